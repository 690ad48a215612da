"""Holds the manual to the product.

Runs each page's `sh` blocks in an empty folder, finds each C and C++ block in
a source file or in a header that the page emitted, and follows each relative
link.
"""

import re
import subprocess
import sys
from pathlib import Path

BLOCK = re.compile(r"^ *```(\w+)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)")
# Stands in for ./dev, which would build again.
DEV = '#!/bin/sh\ntest "$1" = run && shift && exec lanewise "$@"\n'


def squeeze(code):
    return "".join(code.split())


def squeeze_sources(paths):
    return "\n".join(squeeze(path.read_text()) for path in paths
                     if path.suffix in (".c", ".cpp", ".h"))


def run_commands(commands, folder, root):
    folder.mkdir(parents=True)
    (folder / "dev").write_text(DEV)
    (folder / "dev").chmod(0o755)
    (folder / "examples").symlink_to(root / "examples")
    done = subprocess.run(["bash", "-exo", "pipefail", "-c", commands],
                          cwd=folder, capture_output=True)
    if done.returncode != 0:
        yield "a command failed:\n" + done.stderr.decode()[-2000:]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-")
            for heading in headings}


def check_page(page, root, scratch, compiled):
    text = page.read_text()
    blocks = BLOCK.findall(text)
    commands = "".join(code for kind, code in blocks if kind == "sh")
    yield from run_commands(commands, scratch / page.stem, root)
    compiled += squeeze_sources((scratch / page.stem).iterdir())
    for kind, code in blocks:
        parts = re.split(r"^\s*// \.\.\.$", code, flags=re.MULTILINE)
        if kind in ("c", "cpp") and not all(
                squeeze(part) in compiled for part in parts):
            yield "no source file has this snippet:\n" + code
    for path, anchor in LINK.findall(BLOCK.sub("", text)):
        target = page.parent / path if path else page
        if not target.exists() or anchor and anchor not in anchors(target):
            yield f"broken link to {path}#{anchor}"


def main():
    root, scratch = map(Path, sys.argv[1:])
    compiled = squeeze_sources(
        path for folder in ("ir", "lowering", "include", "examples", "tests")
        for path in (root / folder).rglob("*"))
    pages = [root / "README.md", *sorted((root / "docs").glob("*.md"))]
    problems = [f"{page.name}: {problem}" for page in pages
                for problem in check_page(page, root, scratch, compiled)]
    sys.exit("\n".join(problems) or None)


main()
