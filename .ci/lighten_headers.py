"""lighten_headers.py BUILD OUT: writes compile commands for clang-tidy.

clang-tidy walks all of a precompiled header for every file, and the library's
holds MLIR. A file that includes none of MLIR gets one without it here, which
more than halves its time.
"""

import functools
import json
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'^#include ["<]([\w/.-]+)', re.MULTILINE)


@functools.cache
def uses_mlir(path: Path) -> bool:
    return any(
        name.startswith("mlir/") or any(
            uses_mlir(folder / name) for folder in (ROOT, ROOT / "include")
            if (folder / name).is_file())
        for name in INCLUDE.findall(path.read_text()))


def lighten(build: Path, out: Path) -> None:
    entries = json.loads((build / "compile_commands.json").read_text())
    full = build / "CMakeFiles/Lanewise.dir/cmake_pch.hxx"
    light = out / full.name
    out.mkdir(exist_ok=True)
    light.write_text(re.sub("#include <mlir/.*\n", "", full.read_text()))
    for entry in entries:
        command = entry["command"].replace(str(full), str(light))
        if entry["file"] == f"{full}.cxx":
            Path(f"{light}.cxx").write_text("")
            subprocess.run(f"{command} -o '{light}.pch'", shell=True,
                           check=True, cwd=entry["directory"])
        elif not uses_mlir(Path(entry["file"])):
            entry["command"] = command
    (out / "compile_commands.json").write_text(json.dumps(entries))


if __name__ == "__main__":
    lighten(*(Path(each).absolute() for each in sys.argv[1:]))
