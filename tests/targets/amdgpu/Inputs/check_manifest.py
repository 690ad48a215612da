"""Usage: check_manifest.py HSACO MANIFEST

Holds the manifest of a kernel without a tail to what LLVM's own tools find in
the code object.
"""
import json
import re
import subprocess
import sys

CODE = sys.argv[1]
with open(sys.argv[2]) as file:
    MANIFEST = json.load(file)
NOTES = subprocess.check_output(["llvm-readelf", "--notes", CODE], text=True)
LISTING = subprocess.check_output(["llvm-objdump", "-d", CODE], text=True)


def note(key):
    return int(re.search(rf"\.{key}: +(\d+)", NOTES)[1])


assert MANIFEST["code_object"] == {
    "version": 5, "wave_size": note("wavefront_size")}
assert MANIFEST["registers"] == {
    "vgprs": note("vgpr_count"), "sgprs": note("sgpr_count"),
    "scratch_bytes": note("private_segment_fixed_size"),
    "lds_bytes": note("group_segment_fixed_size")}
assert MANIFEST["argument_bytes"] == note("kernarg_segment_size")

vector = len(re.findall(r"^\s+v_", LISTING, re.M))
# Each store holds eight bf16.
elements = 8 * len(re.findall(r"global_store_(?:dwordx4|b128)", LISTING))
assert MANIFEST["cost"] == {
    "source": "counted", "elements_per_thread": elements,
    "vector_instructions": vector,
    "vector_instructions_per_element": vector / elements}
