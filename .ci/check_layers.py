"""Fails if a layer of the tree includes what it may not."""

import re
import sys
from pathlib import Path

# What describes a kernel's arguments and chip, with nothing of MLIR in it.
PLAIN_DATA = {"ir/Signature.h", "ir/Target.h", "ir/layout/IndexMap.h"}
COMPILER = {"support", "ir", "builders", "lowering", "runtime", "targets"}
MAY_INCLUDE: dict[str, set[str]] = {
    "support": set(),
    "ir": {"support"},
    "builders": {"support", "ir"},
    "lowering": {"support", "ir", "runtime"},
    "runtime": {"support"} | PLAIN_DATA,
    "targets": {"support", "ir", "lowering", "runtime"},
    "emit": COMPILER,
    "verify": COMPILER | {"emit"},
    "tools": COMPILER | {"emit", "verify"},
    "python": COMPILER | {"emit", "verify", "tools"},
}
INCLUDE = re.compile(r'^\s*#?\s*include\s*["<]([\w/.-]+)', re.MULTILINE)


def objection(layer: str, is_public: bool, included: str) -> str | None:
    header = included.removeprefix("lanewise/")
    other = header.split("/")[0]
    if layer == "runtime" and other == "mlir":
        return "runtime/ must not need MLIR"
    if other not in MAY_INCLUDE:
        return None
    if is_public and header == included:
        return "an installed header may include only installed ones"
    if other != layer and not {other, header} & MAY_INCLUDE[layer]:
        return f"{layer}/ may not include {other}/"
    return None


def violations(root: Path) -> list[str]:
    found = []
    for layer in MAY_INCLUDE:
        for is_public in (False, True):
            folder = root / ("include/lanewise" if is_public else "") / layer
            for path in sorted(folder.rglob("*")):
                if path.suffix not in {".h", ".cpp", ".td", ".inc"}:
                    continue
                for included in INCLUDE.findall(path.read_text()):
                    if reason := objection(layer, is_public, included):
                        found.append(f"{path}: {included}: {reason}")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path(__file__).parent.parent)) or None)
