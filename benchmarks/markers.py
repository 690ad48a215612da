"""Writes generated text into a Markdown page, between two marker lines."""
from pathlib import Path


def replace_between(page: Path, name: str, text: str) -> None:
    """Puts `text` between `<!-- begin NAME -->` and `<!-- end NAME -->`.

    Exits, and leaves the page as it is, unless each stands there once.
    """
    begin, end = f"<!-- begin {name} -->", f"<!-- end {name} -->"
    old = page.read_text(encoding="utf-8")
    head, _, rest = old.partition(begin)
    if old.count(begin) != 1 or old.count(end) != 1 or end not in rest:
        raise SystemExit(f"{page} must have one {begin}, then one {end}")
    tail = rest.partition(end)[2]
    page.write_text(f"{head}{begin}\n\n{text.strip()}\n\n{end}{tail}",
                    encoding="utf-8")
