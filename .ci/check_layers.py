"""Fails if a folder of lanewise/ includes one that it may not."""

import re
import sys
from pathlib import Path

MAY_INCLUDE: dict[str, set[str]] = {
    "support": set(),
    "ir": {"support"},
    "builders": {"support", "ir"},
    "lowering": {"support", "ir"},
    "targets": {"support", "ir", "lowering"},
    "emit": {"support", "ir", "builders", "lowering", "targets"},
}
INCLUDE = re.compile(r'^\s*#?\s*include\s*["<]lanewise/(\w+)/', re.MULTILINE)


def violations(library: Path) -> list[str]:
    found = []
    for path in sorted(library.glob("*/**/*")):
        if path.suffix not in {".h", ".cpp", ".td", ".inc"}:
            continue
        folder = path.relative_to(library).parts[0]
        included = set(INCLUDE.findall(path.read_text()))
        for other in sorted(included - MAY_INCLUDE[folder] - {folder}):
            found.append(f"{path}: {folder}/ may not include {other}/")
    return found


if __name__ == "__main__":
    problems = violations(Path(__file__).parent.parent / "lanewise")
    sys.exit("\n".join(problems) or None)
