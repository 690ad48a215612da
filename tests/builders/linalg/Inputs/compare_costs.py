"""Fails if an outlined kernel is over a tenth dearer than the library's.

Usage: compare_costs.py FILE KERNEL 'LIBRARY KEYS...' TARGET...
"""
import json
import subprocess
import sys


def cost_of(words, target):
    cost = json.loads(subprocess.check_output(
        ["lanewise", "emit", *words, "--target", target, "--emit", "manifest"])
    )["cost"]
    return cost.get("cycles_per_tile") \
        or cost["vector_instructions_per_element"]


path, kernel, library, *targets = sys.argv[1:]
for target in targets:
    ours = cost_of([path, f"name={kernel}"], target)
    theirs = cost_of(library.split(), target)
    assert ours <= 1.1 * theirs, (kernel, target, ours, theirs)
