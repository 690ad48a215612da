"""Usage, under run.py: check.py FOLDER CC [FLAG ...]

Calls launchers that are linked with the real HIP, and compares the packets
that reach each device's queue with the manifest and the code object.
"""
import ctypes
import json
import os
import re
import struct
import subprocess
import sys
from pathlib import Path

FOLDER, CC, *FLAGS = sys.argv[1:]
CHIPS = os.environ["REAL_HIP_CHIPS"].split(",")
HIP = f"{os.environ['LANEWISE_HIP']}/lib/libamdhip64.so"
KERNELS = ["silu_and_mul dropout=true", "rope qk_norm=rms kv_cache=paged",
           "cross_entropy", "layer_norm backward=true"]
SHAPES = [(3, 3424), (70001, 64), (5, 200000)]
NO_BINARY_FOR_GPU = 209

hip = ctypes.CDLL(HIP)
packets = []


@ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int)
def on_dispatch(packet, device):
    *sizes, scratch, descriptor, arguments = struct.unpack(
        "<4x3H2x4I4xQQ", ctypes.string_at(packet, 48))
    size, entry = struct.unpack("<8xI4xq", ctypes.string_at(descriptor, 24))
    packets.append({"device": device, "block": sizes[:3], "threads": sizes[3:],
                    "scratch": scratch,
                    "code": ctypes.string_at(descriptor + entry, 512),
                    "arguments": ctypes.string_at(arguments, size)})


def make(create, *arguments):
    handle = ctypes.c_void_p()
    assert create(ctypes.byref(handle), *arguments) == 0
    return handle


class Launcher:
    def __init__(self, keys, chip):
        def emit(form):
            return subprocess.check_output(
                ["lanewise", "emit", *keys.split(), "--target", chip, "--emit",
                 form])

        self.manifest, self.code = json.loads(emit("manifest")), emit("hsaco")
        self.places = [(each["name"], each["offset"], each["bytes"])
                       for each in self.manifest["arguments"]]
        symbol, header = self.manifest["symbol"], emit("header").decode()
        prototype = re.search(r"_launch\((.*?)\w+ stream\);", header, re.S)[1]
        self.parameters = re.findall(r"^ +[\w ]+ \*?(\w+),", prototype, re.M)
        path = Path(FOLDER, f"{symbol}.{chip}.so")
        subprocess.run(
            [CC, *FLAGS, "-shared", "-fPIC", "-o", path, HIP, "-xc", "-"],
            input=f"{header}void *launch = {symbol}_launch;".encode(),
            check=True)
        self.launch = ctypes.CFUNCTYPE(ctypes.c_int)(
            ctypes.c_void_p.in_dll(ctypes.CDLL(path), "launch").value)

    def choose_arguments(self, rows, width):
        """A different value for each parameter."""
        by_name = {each["name"]: each for each in self.manifest["arguments"]}
        values = {}
        for i, name in enumerate(self.parameters, 1):
            kind, type_name = by_name[name]["kind"], by_name[name]["type"]
            if kind in ("data", "workspace"):
                values[name] = ctypes.c_uint64((i << 40) + 256 * i)
            elif kind == "scalar" and type_name != "i64":
                values[name] = (ctypes.c_float(1 / (16 + i))
                                if type_name == "f32" else ctypes.c_int32(96))
            else:
                other = 2 * width + 128 * i if "stride" in name else i
                values[name] = ctypes.c_int64(
                    {"rows": rows, "width": width}.get(name, other))
        return values

    def expect_packets(self, values, device):
        """What the manifest says of a launch. The code is compared apart."""
        rule = self.manifest["launch"]
        names = {name: value.value for name, value in values.items()}
        names.update(ceil_div=lambda a, b: -(-a // b),
                     ceil_log2=lambda a: max(a - 1, 0).bit_length())
        for name, formula in rule["definitions"].items():
            names[name] = eval(formula, names) % 2 ** 64
        for stage, each in enumerate([rule, *rule.get("later_stages", [])]):
            block, grid = ([eval(str(size), names) for size in each[key]]
                           for key in ("block", "grid"))
            names["stage"] = stage
            packed = [bytes(values[name]) if name in values
                      else names[name].to_bytes(size, "little")
                      for name, _, size in self.places]
            if all(grid):
                yield {"device": device, "block": block, "scratch": 0,
                       "threads": [a * b for a, b in zip(block, grid)],
                       "arguments": packed}

    def take_packets(self):
        """Those that run this code. HIP also launches kernels of its own."""
        assert hip.hipDeviceSynchronize() == 0
        taken = [each for each in packets if each.pop("code") in self.code]
        packets.clear()
        # A graph does not keep the bytes between the arguments.
        for each in taken:
            each["arguments"] = [each["arguments"][at:at + size]
                                 for _, at, size in self.places]
        return taken

    def check_packets(self, values, device):
        taken = self.take_packets()
        expected = list(self.expect_packets(values, device))
        assert taken and taken == expected, (taken, expected)
        return len(taken)


def check(launcher, device):
    """Gives the most stages that a launch had."""
    assert hip.hipSetDevice(device) == 0
    stream, graph = make(hip.hipStreamCreate), ctypes.c_void_p()
    # The first launch loads the code, which must not end the capture.
    values = launcher.choose_arguments(*SHAPES[0])
    assert hip.hipStreamBeginCapture(stream, 0) == 0
    assert launcher.launch(*values.values(), stream) == 0
    assert hip.hipStreamEndCapture(stream, ctypes.byref(graph)) == 0
    assert not launcher.take_packets()
    replay = make(hip.hipGraphInstantiate, graph, None, None, None)
    assert hip.hipGraphLaunch(replay, stream) == 0
    counts = [launcher.check_packets(values, device)]
    for shape, queue in zip(SHAPES, [stream, None, stream]):
        values = launcher.choose_arguments(*shape)
        assert launcher.launch(*values.values(), queue) == 0
        counts.append(launcher.check_packets(values, device))
    assert hip.hipSetDevice((device + 1) % len(CHIPS)) == 0
    assert launcher.launch(*values.values(), None) == NO_BINARY_FOR_GPU
    return max(counts)


hook = ctypes.c_void_p.in_dll(ctypes.CDLL(None), "real_hip_on_dispatch")
hook.value = ctypes.cast(on_dispatch, ctypes.c_void_p).value
try:
    for device, chip in enumerate(CHIPS):
        for keys in KERNELS:
            stages = check(Launcher(keys, chip), device)
            assert (stages > 1) == ("backward" in keys), (keys, stages)
finally:
    # HIP outlives the interpreter.
    hook.value = None
