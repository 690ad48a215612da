"""Runs `dropout rng=hardware` from the state of each `dropout.*` case.

Usage: vendor_dropout.py CHIP CASES.jsonl.xz SCRATCH. The cases hold what the
vendor's own loop gave in the vendor's simulator.
"""
import functools
import json
import lzma
import subprocess
import sys
from pathlib import Path

# The other cases scale by 2.
P = {"p0": 0, "p10": 0.1, "p100": 1, "p_bit31": 1, "tile": 0.25}
HALF_THRESHOLD = 0x3FFFFFFF
LOW_31 = 0x7FFFFFFF


def lanewise(*arguments):
    return subprocess.run(["lanewise", *arguments], check=True,
                          stdout=subprocess.PIPE, text=True).stdout


@functools.cache
def our_words(chip, mode, p):
    words = json.loads(lanewise(
        "emit", "dropout", "rng=hardware", f"dtype={mode}", "--target", chip,
        "--emit", "words", "--set", f"p={p}"))
    return " ".join(words["init"] + words["call"])


def move_draws(case):
    """No p gives these cases' thresholds, so move the draws with them."""
    words = case["words"].split()
    shift = HALF_THRESHOLD - int(words[3][4:] + words[2][4:], 16)
    draws = [(int(draw, 16) & LOW_31) + shift
             for draw in case["init"]["prng"].split()]
    assert any(abs(draw - HALF_THRESHOLD) <= 1 for draw in draws)
    return " ".join(f"{min(max(draw, 0), LOW_31):x}" for draw in draws)


def our_case(chip, case):
    kind = case["name"].removeprefix("dropout.").split("/")[0]
    init = dict(case["init"])
    if kind.startswith("threshold"):
        init["prng"] = move_draws(case)
    return {"name": case["name"], "dst_mode": case["dst_mode"], "init": init,
            "words": our_words(chip, case["dst_mode"], P.get(kind, 0.5))}


def vector(case, index):
    rows = {**case["init"]["dst"], **case["final"].get("dst", {})}
    cells = []
    for row in range(index // 2 * 4, index // 2 * 4 + 4):
        values = [int(cell, 16) for cell in rows[str(row)].split()]
        cells += (values * 16)[index % 2:16:2]
    return cells


def main(chip, path, scratch):
    with lzma.open(path, "rt") as lines:
        cases = [json.loads(line) for line in lines if '"dropout.' in line]
    Path(scratch).write_text(
        "".join(json.dumps(our_case(chip, case)) + "\n" for case in cases))
    results = lanewise("simulate", scratch, "--target", chip).splitlines()
    for theirs, ours in zip(cases, map(json.loads, results), strict=True):
        stores = sum(word[:2] == "72" for word in theirs["words"].split())
        for index in range(stores):
            assert vector(ours, index) == vector(theirs, index), ours["name"]
        if stores == 32:
            assert ours["final"]["prng"] == theirs["final"]["prng"]
    print(len(cases), "cases match")


if __name__ == "__main__":
    main(*sys.argv[1:])
