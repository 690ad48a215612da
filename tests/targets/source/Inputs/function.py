"""What `--emit source` gives, with inputs for it and the results it must give.

Values are bit patterns. The first input takes every bf16, widened if it is an
f32, and the others are random.
"""
import json
import random
import re
import shlex
import struct
import subprocess

COUNT = 1 << 16
SCALAR = 0.375
TINY = 2.0 ** -126
FORMATS = {"bf16": "H", "f32": "I"}


def lanewise(*arguments):
    return subprocess.run(["lanewise", *map(str, arguments)], check=True,
                          stdout=subprocess.PIPE, text=True).stdout


def library():
    """The kernels that need no keys, and can be functions."""
    listed = lanewise("list").split("\n\n")[0]
    others = r"expr|rope|dropout|cross_entropy|\w*_norm|\w*softmax"
    return [name for name in re.findall(r"^  (\w+)", listed, re.M)
            if not re.fullmatch(others, name)]


def f32_bits(number):
    return struct.unpack("<I", struct.pack("<f", number))[0]


def f32_value(bits):
    return struct.unpack("<f", struct.pack("<I", bits))[0]


class Function:
    def __init__(self, line, target, name):
        self.line = line
        self.words = [*shlex.split(line), f"name={name}", "--target", target]
        self.source = lanewise("emit", *self.words, "--emit", "source")
        self.manifest = json.loads(
            lanewise("emit", *self.words, "--emit", "manifest"))
        self.name = self.manifest["name"]
        self.scalars = [scalar["name"] for scalar in self.manifest["scalars"]]
        self.inputs, self.outputs = (
            [(view, part) for view in self.manifest["tensors"]
             if view["role"] == role
             for part in range(1 + (view["access"] != "plain"))]
            for role in ("input", "output"))

    def call(self, inputs, outputs):
        """A statement, given an expression for each part of each view."""
        arguments = [*inputs, *(f"{SCALAR}f" for _ in self.scalars)]
        if len(outputs) > 1:
            return f"lanewise_{self.name}({', '.join(arguments + outputs)});"
        return f"{outputs[0]} = lanewise_{self.name}({', '.join(arguments)});"

    def sample(self):
        """For each input, the bits of f32 values that its type can hold."""
        draw = random.Random(1)
        columns = [[bits << 16 for bits in range(COUNT)]]
        return columns + [
            [f32_bits(draw.gauss(0, 4)) & 0xFFFF0000 for _ in range(COUNT)]
            for _ in self.inputs[1:]]

    def expect(self, columns, folder):
        """What `lanewise run` gives for each output, as the bits of f32."""
        header, data = {}, b""
        for (view, part), column in zip(self.inputs, columns):
            code = FORMATS[view["type"]]
            start = header[view["name"]]["data_offsets"][0] if part \
                else len(data)
            data += struct.pack(f"<{COUNT}{code}", *(
                bits >> 16 if code == "H" else bits for bits in column))
            header[view["name"]] = {
                "dtype": view["type"].upper(), "shape": [1, COUNT << part],
                "data_offsets": [start, len(data)]}
        text = json.dumps(header).encode()
        given, made = folder / "in.safetensors", folder / "out.safetensors"
        given.write_bytes(struct.pack("<Q", len(text)) + text + data)
        lanewise("run", *self.words, "--input", given, "--output", made,
                 *(f"--set={name}={SCALAR}" for name in self.scalars))
        raw = made.read_bytes()
        start = 8 + struct.unpack_from("<Q", raw)[0]
        header = json.loads(raw[8:start])
        for view, part in self.outputs:
            code = FORMATS[view["type"]]
            offset = start + header[view["name"]]["data_offsets"][0] \
                + part * COUNT * struct.calcsize(code)
            yield [bits << 16 if code == "H" else bits for bits in
                   struct.unpack_from(f"<{COUNT}{code}", raw, offset)]

    def compare(self, columns, results, folder):
        """All NaNs are alike, and so are all zeros and subnormals."""
        for ours, theirs in zip(results, self.expect(columns, folder),
                                strict=True):
            for index, (a, b) in enumerate(zip(ours, theirs, strict=True)):
                if a != b:
                    a, b = f32_value(a), f32_value(b)
                    assert abs(a) < TINY > abs(b) or (a != a and b != b), (
                        self.line, [hex(each[index]) for each in columns],
                        a, b)
        print("same results:", self.line)
