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

# Blocks that rarely run come after the end.
vector, on_main_path = (len(re.findall(r"^\s+v_", text, re.M))
                        for text in (LISTING, LISTING.split("s_endpgm")[0]))
# Each store holds eight bf16.
elements = 8 * len(re.findall(r"global_store_(?:dwordx4|b128)", LISTING))
assert MANIFEST["cost"] == {
    "source": "counted", "elements_per_thread": elements,
    "vector_instructions": vector,
    "vector_instructions_per_element": on_main_path / elements}


def broken_rules(**changes):
    """Follows the manifest's checks, as a host in Python would."""
    names = {argument["name"]: 4096 for argument in MANIFEST["arguments"]}
    names.update(changes, ceil_div=lambda a, b: -(-a // b), magnitude=abs,
                 ceil_log2=lambda a: max(a - 1, 0).bit_length())
    for name, formula in MANIFEST["launch"]["definitions"].items():
        names[name] = eval(formula, names)
    checks = MANIFEST["checks"]
    return [check["rule"] for check in checks["values"] + checks["layout"]
            if all(eval(given, names) for given in check.get("given", []))
            and not eval(check["holds"], names)]


assert broken_rules() == []
assert "rows" in MANIFEST["checks"]["work"]
assert broken_rules(rows=1 << 60)[0].startswith("rows must be from 0 to")
FIRST = next(each["name"] for each in MANIFEST["arguments"]
             if each["kind"] == "data")
assert broken_rules(**{FIRST: 0}) == [f"{FIRST} must not be null"]
