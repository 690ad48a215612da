"""check_skips.py TESTS REPORTS [NAME...]: fails if a test did not run.

TESTS is the folder of tests, and REPORTS holds the JUnit files that lit,
GoogleTest and pytest wrote. Only the tests NAME may have been skipped. A name
is a path below TESTS, GoogleTest's Suite.Test, pytest's module.function, or
the reason that tests give for being skipped.
"""

import re
import sys
from pathlib import Path
from xml.etree import ElementTree

GTEST = re.compile(r"^TEST(?:_F|_P)?\(\s*(\w+),\s*(\w+)\)", re.MULTILINE)
PYTEST = re.compile(r"^def (test_\w+)", re.MULTILINE)
LIT = re.compile(r"^\W*RUN:", re.MULTILINE)


def name_of(case: ElementTree.Element) -> str:
    suite, name = case.attrib["classname"], case.attrib["name"]
    if not suite.startswith("Lanewise."):
        suite = suite.removeprefix("tests.python.")
        return f"{suite}.{name}"
    folder = suite.removeprefix("Lanewise.")
    return name if folder == "Lanewise" else f"{folder}/{name}"


def is_accounted_for(case: ElementTree.Element, may_skip: set[str]) -> bool:
    skip = case.find("skipped")
    if skip is None:
        return case.get("status") != "notrun"
    return skip.get("message") in may_skip


def without_parameters(name: str) -> str:
    """Prefix/Suite.Test/3 and Suite.Test[3] become Suite.Test."""
    suite, _, test = name.partition(".")
    return f"{suite.split('/')[-1]}.{re.split('[/[]', test)[0]}"


def written_tests(tests: Path) -> set[str]:
    """Taken from the sources, because a runner omits what it never finds."""
    names = set()
    for path in tests.rglob("*"):
        relative = path.relative_to(tests)
        if not path.is_file() or {"Inputs", "__pycache__"} & {*relative.parts}:
            continue
        text = path.read_text(errors="replace")
        if LIT.search(text):
            names.add(str(relative))
        elif path.suffix == ".cpp":
            names.update(map(".".join, GTEST.findall(text)))
        elif path.suffix == ".py":
            names.update(
                f"{path.stem}.{test}" for test in PYTEST.findall(text)
            )
    return names


def problems(tests: Path, reports: Path, may_skip: set[str]) -> list[str]:
    cases = {name_of(case): is_accounted_for(case, may_skip)
             for report in reports.glob("*.xml")
             for case in ElementTree.parse(report).iter("testcase")}
    skipped = {name for name, is_fine in cases.items() if not is_fine}
    reported = {*cases, *map(without_parameters, cases)}
    return ([f"skipped: {name}" for name in sorted(skipped - may_skip)]
            + [f"in no report: {name}"
               for name in sorted(written_tests(tests) - reported)])


if __name__ == "__main__":
    tests, reports, *names = sys.argv[1:]
    found = problems(Path(tests), Path(reports), set(names))
    sys.exit("\n".join(found) or None)
