"""Holds the launches on standard input to the manifest of FILE for TARGET."""
import json
import subprocess
import sys

path, target = sys.argv[1:]
manifest = json.loads(subprocess.check_output(
    ["lanewise", "emit", path, "--target", target, "--emit", "manifest"]))
rule = manifest["launch"]

# The call without rows launches nothing.
for line, size in zip(sys.stdin, (7, 70001), strict=True):
    symbol, *numbers = line.split()
    numbers = [int(number) for number in numbers]
    arguments = list(zip(manifest["arguments"], numbers[6:], strict=True))
    values = {"rows": size, "width": size, "row_stride_x": size,
              "row_stride_y": 1000003, "ceil_div": lambda a, b: -(-a // b),
              "ceil_log2": lambda a: max(a - 1, 0).bit_length()}
    values |= {argument["name"]: given for argument, given in arguments
               if argument["kind"] == "data"}
    for name, formula in rule["definitions"].items():
        values[name] = eval(formula, values)
    assert symbol == manifest["symbol"]
    assert numbers[:3] == [eval(formula, values) for formula in rule["grid"]]
    assert numbers[3:6] == rule["block"]
    for argument, given in arguments:
        assert given == values[argument["name"]]
