"""Runs the manual's Python."""

import re
import shlex
from pathlib import Path

import lanewise
import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["README.md", "docs/python.md",
                                  "docs/pytorch.md"])
def test_the_examples_run(page):
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text(),
                        re.MULTILINE | re.DOTALL)
    assert blocks
    exec(compile("".join(blocks), page, "exec"), {})


def test_the_table_of_other_libraries_names_real_kernels():
    text = (ROOT / "README.md").read_text()
    table = text.partition("## Coming from")[2].partition("\n## ")[0]
    cells = "".join(re.findall(r"^\| (`.*?) \|", table, re.MULTILINE))
    calls = [shlex.split(call) for call in re.findall("`(.*?)`", cells)]
    assert len(calls) > 10
    for name, *keys in calls:
        lanewise.kernel(name, **dict(key.split("=", 1) for key in keys))
