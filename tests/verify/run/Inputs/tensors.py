"""Writes and prints safetensors files of F32 and I64, without Lanewise.

    tensors.py FILE 'x F32 1,2 0.5,1' ...   writes
    tensors.py FILE                         prints
"""
import json
import struct
import sys

CODES = {"F32": "f", "I64": "q"}


def write(path, tensors):
    header, data = {}, b""
    for name, dtype, shape, values in map(str.split, tensors):
        numbers = json.loads(f"[{values}]")
        packed = struct.pack(f"<{len(numbers)}{CODES[dtype]}", *numbers)
        header[name] = {"dtype": dtype, "shape": json.loads(f"[{shape}]"),
                        "data_offsets": [len(data), len(data) + len(packed)]}
        data += packed
    text = json.dumps(header).encode()
    with open(path, "wb") as file:
        file.write(struct.pack("<Q", len(text)) + text + data)


def show(path):
    with open(path, "rb") as file:
        header = json.loads(file.read(struct.unpack("<Q", file.read(8))[0]))
        data = file.read()
    for name, entry in header.items():
        begin, end = entry["data_offsets"]
        values = struct.iter_unpack(CODES[entry["dtype"]], data[begin:end])
        print(name, entry["shape"], *(f"{value:.5g}" for value, in values))


if len(sys.argv) > 2:
    write(sys.argv[1], sys.argv[2:])
else:
    show(sys.argv[1])
