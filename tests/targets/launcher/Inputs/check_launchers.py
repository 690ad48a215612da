"""Usage: check_launchers.py TARGET FOLDER CC CXX [FLAG ...]

Runs behaviour.c as C and as C++. Then compares what each launcher hands the
stand-in runtime with what the code that it loaded says of itself.
"""
import ctypes
import json
import re
import struct
import subprocess
import sys
from pathlib import Path

TARGET, FOLDER, CC, CXX, *FLAGS = sys.argv[1:]
FOLDER = Path(FOLDER)
HERE = Path(__file__).parent
KERNELS = {
    "dropout": ["dropout"],
    "gated": ["silu_and_mul", "aligned=true", "name=gated"],
    "rope": ["rope", "head_dim=128"],
    "launch": [HERE / "odd_names.mlir"],
    "scaled": ["gelu", "dropout=true", "quant=group", "experts=true",
               "device_scalars=seed,p", "name=scaled"],
    "cached": ["rope", "qk_norm=rms", "kv_cache=split", "name=cached"],
    "norm_backward": ["rms_norm", "backward=true", "name=norm"],
}
FLAGS += ["-I", FOLDER, "-I", HERE, "-pthread", "-D_GNU_SOURCE=1", "-Werror",
          "-Wall", "-Wextra", "-Wshadow", "-pedantic"]
# Rows and width. The last two overflow one dimension of a grid.
SHAPES = [(1, 8), (3, 3424), (74900, 14336), (2 ** 31 + 5, 8), (1, 2 ** 40)]


class Record(ctypes.Structure):
    _fields_ = [("image", ctypes.c_void_p), ("name", ctypes.c_char_p),
                ("device", ctypes.c_int), ("stream", ctypes.c_void_p),
                ("size", ctypes.c_size_t), ("grid", ctypes.c_uint * 3),
                ("block", ctypes.c_uint * 3), ("starts_early", ctypes.c_int),
                ("arguments", ctypes.c_ubyte * 4096)]


def run(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def emit(kernel, form):
    return run("lanewise", "emit", *KERNELS[kernel], "--target", TARGET,
               "--emit", form)


def read_code_object(image):
    """Symbol, (offset, size) of each argument, their total, block limit."""
    sections, entry_size, count = struct.unpack(
        "<40xQ10xHH", ctypes.string_at(image, 62))
    path = FOLDER / "loaded.hsaco"
    path.write_bytes(ctypes.string_at(image, sections + entry_size * count))
    notes = run("llvm-readelf", "--notes", path).decode()
    assert f"amdhsa--{TARGET}" in notes and "hidden_" not in notes

    def numbers(key):
        return [int(n) for n in re.findall(rf"\.{key}: +(\d+)", notes)]
    return (re.search(r"\.symbol: +(\w+)\.kd", notes)[1],
            list(zip(numbers("offset"), numbers("size"))),
            *numbers("kernarg_segment_size"),
            *numbers("max_flat_workgroup_size"))


def read_ptx(image):
    ptx = ctypes.string_at(image).decode()
    assert f".target {TARGET}" in ptx
    places, end = [], 0
    for bits in re.findall(r"^\s*\.param \.[a-z](\d+)", ptx, re.M):
        size = int(bits) // 8
        places.append((end + -end % size, size))
        end = sum(places[-1])
    return (re.search(r"\.entry (\w+)", ptx)[1], places, end,
            int(re.search(r"\.(?:max|req)ntid (\d+)", ptx)[1]))


def choose_arguments(header, rows, width):
    """A different value for each parameter that the header declares."""
    prototype = re.search(r"_launch\((.*?)\w+ stream\);", header, re.S)[1]
    values = {}
    for i, (c_type, name) in enumerate(
            re.findall(r"^ +(\w+)[\w ]* \*?(\w+),", prototype, re.M), 1):
        if name.startswith(("data_", "address_", "workspace")):
            values[name] = ctypes.c_void_p((i << 40) + 16 * i)
        elif c_type == "float":
            values[name] = ctypes.c_float(1 / (16 + i))
        elif c_type == "int32_t":
            values[name] = ctypes.c_int32(96 if "offset" in name else -1)
        elif c_type == "uint64_t":
            values[name] = ctypes.c_uint64(2 ** 64 - i)
        else:
            stride = 2 * width + 128 * i if "stride" in name else i
            values[name] = ctypes.c_int64(
                {"rows": rows, "width": width}.get(name, stride))
    return values


def evaluate_launch(rule, values):
    """The definitions, and the grid and block of the last stage."""
    names = {name: value.value for name, value in values.items()}
    names.update(ceil_div=lambda a, b: -(-a // b),
                 ceil_log2=lambda a: max(a - 1, 0).bit_length())
    for name, formula in rule["definitions"].items():
        names[name] = eval(formula, names)
    names["stage"] = len(rule.get("later_stages", []))
    last = rule.get("later_stages", [rule])[-1]
    return names, *([eval(str(formula), names) for formula in last[key]]
                    for key in ("grid", "block"))


def check_metadata(library, kernel):
    header = (FOLDER / f"{kernel}.h").read_text()
    manifest = json.loads(emit(kernel, "manifest"))
    launch = ctypes.CFUNCTYPE(ctypes.c_int)(
        ctypes.c_void_p.in_dll(library, f"address_{kernel}").value)
    # A sum of no rows is still written.
    shapes = SHAPES[:3] + [(0, 8)] if "workspace" in manifest else SHAPES
    for rows, width in shapes:
        values = choose_arguments(header, rows, width)
        assert launch(*values.values(), ctypes.c_void_p(77)) == 0
        record = library.last_record().contents
        read = read_ptx if TARGET.startswith("sm_") else read_code_object
        symbol, places, size, threads = read(record.image)
        assert record.name.decode() == symbol == manifest["symbol"]
        assert record.size == size and record.stream == 77
        waits = b"griddepcontrol.wait" in ctypes.string_at(record.image)
        assert (record.starts_early == waits
                == manifest["launch"]["may_start_early"])

        names, grid, block = evaluate_launch(manifest["launch"], values)
        assert list(record.grid) == grid and list(record.block) == block
        if "workspace" in manifest:
            assert block[0] <= threads
            assert names[manifest["workspace"]["bytes"]] == library.workspace(
                values["rows"], values["width"])
            values["workspace"], kept = None, values["workspace"]
            assert (launch(*values.values(), None) == 0) == (rows == 0)
            values["workspace"] = kept
            assert launch(*values.values(), ctypes.c_void_p(77)) == 0
        else:
            assert block == [threads, 1, 1]
        assert len(places) == len(manifest["arguments"])
        for (offset, length), argument in zip(places, manifest["arguments"]):
            name = argument["name"]
            expected = (bytes(values[name]) if name in values
                        else names[name].to_bytes(length, "little"))
            assert bytes(record.arguments[offset:offset + length]) == expected


FOLDER.mkdir(exist_ok=True)
for kernel in KERNELS:
    (FOLDER / f"{kernel}.h").write_bytes(emit(kernel, "header"))
for compiler in [CC, "-std=c99"], [CXX, "-std=c++11", "-xc++"]:
    run(*compiler, *FLAGS, HERE / "behaviour.c", "-o", FOLDER / "behaviour")
    run(FOLDER / "behaviour")

(FOLDER / "all.c").write_text("".join(
    f'#include "{kernel}.h"\n'
    f"void (*address_{kernel})(void) = "
    f"(void (*)(void))lanewise_{kernel}_launch;\n" for kernel in KERNELS)
    + '#include "runtime.h"\nRecord *last_record(void) { return &last; }\n'
    "int workspace(int64_t rows, int64_t width) "
    "{ return lanewise_norm_backward_workspace_bytes(rows, width); }\n")
run(CC, *FLAGS, "-shared", "-fPIC", FOLDER / "all.c", "-o", FOLDER / "all.so")
stand_in = ctypes.CDLL(str(FOLDER / "all.so"))
stand_in.last_record.restype = ctypes.POINTER(Record)
for kernel in KERNELS:
    check_metadata(stand_in, kernel)
