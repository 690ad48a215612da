"""Holds each public function of a file to what upstream's lowering computes.

Usage: against_upstream.py FILE FOLDER RUNNER...
Each must become one call, and is then run both outlined and imported. Results
are f32. An argument with dynamic sizes has its shape in `test.shape`.
"""
import json
import math
import random
import re
import struct
import subprocess
import sys
from pathlib import Path

FUNCTION = re.compile(
    r"func\.func @(\w+)\((.*?)\)\s*->\s*\(?(.*?)\)? {\n", re.S)
ARGUMENT = re.compile(
    r"%\w+: (tensor<(.*?)f32>)(?: {test.shape = (\[.*?\])})?")
TO_LLVM = (Path(__file__).parent / "to-llvm.txt").read_text().strip()


def run(*command, given=None):
    return subprocess.run([str(word) for word in command], input=given,
                          check=True, stdout=subprocess.PIPE, text=True).stdout


def make_main(name, inputs, results):
    lines = []
    for n, (declared, shape, data) in enumerate(inputs):
        fixed = f"tensor<{''.join(f'{size}x' for size in shape)}f32>"
        lines += [f'%c{n} = arith.constant dense<"0x{data.hex()}"> : {fixed}',
                  f"%a{n} = tensor.cast %c{n} : {fixed} to {declared}"]
    lines.append(
        f"%r:{len(results)} = call @{name}("
        f"{', '.join(f'%a{n}' for n in range(len(inputs)))}) : "
        f"({', '.join(each[0] for each in inputs)}) -> ({', '.join(results)})")
    for n, result in enumerate(results):
        lines += [f"%p{n} = tensor.cast %r#{n} : {result} to tensor<*xf32>",
                  f"call @printMemrefF32(%p{n}) : (tensor<*xf32>) -> ()"]
    return "func.func private @printMemrefF32(tensor<*xf32>)\n" \
        "func.func @main() {\n" + "\n".join(lines) + "\nreturn\n}\n"


def execute(module, runner):
    lowered = run("mlir-opt", f"--pass-pipeline={TO_LLVM}", given=module)
    printed = run(*runner, "-entry-point-result=void", given=lowered)
    tensors = re.findall(r"data = \n(.*?)(?:Unranked|\Z)", printed, re.S)
    return [float(number) for data in tensors
            for number in re.findall(r"[^\s,\[\]]+", data)]


def run_imported(path, name, inputs, folder):
    words = [path, f"name={name}", "--target", "gfx942"]
    views = json.loads(run("lanewise", "emit", *words, "--emit", "manifest"))
    header, data = {}, b""
    for n, (_, shape, raw) in enumerate(inputs):
        header[f"arg{n}" if len(inputs) > 1 else "x"] = {
            "dtype": "F32", "shape": shape,
            "data_offsets": [len(data), len(data) + len(raw)]}
        data += raw
    text = json.dumps(header).encode()
    given, made = folder / "in.safetensors", folder / "out.safetensors"
    given.write_bytes(struct.pack("<Q", len(text)) + text + data)
    run("lanewise", "run", *words, "--input", given, "--output", made)
    raw = made.read_bytes()
    start = 8 + struct.unpack_from("<Q", raw)[0]
    header = json.loads(raw[8:start])
    spans = [slice(*header[view["name"]]["data_offsets"])
             for view in views["tensors"] if view["role"] == "output"]
    return [number for span in spans
            for number, in struct.iter_unpack("<f", raw[start:][span])]


def assert_close(got, expected, what):
    assert expected and len(got) == len(expected), what
    for index, (a, b) in enumerate(zip(got, expected)):
        assert math.isclose(a, b, rel_tol=2e-5, abs_tol=2e-5), \
            (what, index, a, b)


def main(path, folder, *runner):
    text, draw = Path(path).read_text(), random.Random(1)
    for name, arguments, results in FUNCTION.findall(text):
        inputs = []
        for declared, sizes, given in ARGUMENT.findall(arguments):
            shape = json.loads(given or f"[{sizes[:-1].replace('x', ',')}]")
            inputs.append((declared, shape, b"".join(
                struct.pack("<f", draw.gauss(0, 1))
                for _ in range(math.prod(shape)))))
        module = text + make_main(name, inputs, results.split(", "))
        expected = execute(module, runner)
        outlined = run("lanewise-opt", "--lw-outline", given=module)
        body = outlined.split(f"func.func @{name}(")[1].split("return")[0]
        assert body.count("lw.call") == 1 and "linalg." not in body, body
        assert_close(execute(run("lanewise-opt", "--lanewise-cpu",
                                 given=outlined), runner),
                     expected, f"{name}, outlined")
        assert_close(run_imported(path, name, inputs, Path(folder)), expected,
                     f"{name}, imported")
        print("agrees:", name)


if __name__ == "__main__":
    main(*sys.argv[1:])
