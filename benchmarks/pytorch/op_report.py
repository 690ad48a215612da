"""Prints the rows that ops.py has measured."""
import statistics
from collections.abc import Iterator
from typing import Any, NamedTuple

Row = dict[str, Any]
OURS = ("library", "function")


class Figure(NamedTuple):
    """One pass of one of Lanewise's ops."""

    row: Row
    form: str
    step: str

    @property
    def time(self) -> float:
        return float(self.row["times"][self.form][self.step])

    @property
    def share(self) -> float:
        return float(self.row["times"]["copy"][self.step]) / self.time

    @property
    def ratio(self) -> tuple[float, str] | None:
        """The best peer's time over ours, and that peer."""
        return min(((times[self.step] / self.time, name)
                    for name, times in self.row["times"].items()
                    if name not in (*OURS, "copy")), default=None)


def figures(row: Row, form: str) -> list[Figure]:
    return [Figure(row, form, step) for step in row["bytes"]
            if form in row["times"]]


def lines(row: Row) -> Iterator[str]:
    """Each pass's microseconds, share of a copy, and ratio to the peers."""
    head = f"{row['name'][:38]:38} {row['tokens']:7}"
    for form in OURS:
        if cells := [f"{each.step[:4]} {each.time:7.1f} {each.share:.2f}"
                     + (" {:5.2f} {:.4}".format(*each.ratio)
                        if each.ratio else "") for each in figures(row, form)]:
            yield f"{head} {form[:3]}  " + " | ".join(cells)
    for name, why in row["failures"].items():
        yield f"{head} {name} FAILED: {' '.join(why.split())[:160]}"


def spread(values: list[float]) -> str:
    return (f"{statistics.median(values):.2f} ({min(values):.2f})"
            if values else "")


def summary(rows: list[Row]) -> str:
    """A table of each group's medians, with the worst figure in brackets."""
    table = ["| Group | Cases | Forward, of a copy | Backward, of a copy "
             "| Forward, to peers | Backward, to peers | 16 tokens, to peers "
             "|", "|---|---:|---|---|---|---|---|"]
    for group in dict.fromkeys(row["group"] for row in rows):
        found = [each for row in rows if row["group"] == group
                 for form in OURS for each in figures(row, form)]
        small = [each for each in found if each.row["size"] == "small"]
        large = [[each for each in found if each.row["size"] == "large"
                  and (each.step == "forward") == is_forward]
                 for is_forward in (True, False)]
        cells = [spread([each.share for each in part]) for part in large] + [
            spread([each.ratio[0] for each in part if each.ratio])
            for part in (*large, small)]
        count = len({each.row["name"] for each in found})
        table.append(f"| {' | '.join([group, str(count), *cells])} |")
    ratios = [each.ratio[0] for row in rows for form in OURS
              for each in figures(row, form) if each.ratio]
    if ratios:
        behind = sum(each < 0.95 for each in ratios)
        table += ["", f"Over all {len(ratios)} figures, the geometric mean to "
                  f"the best peer is {statistics.geometric_mean(ratios):.2f},"
                  f" and {behind} are below 0.95."]
    return "\n".join(table)


def failed(rows: list[Row]) -> list[str]:
    """The cases in which Lanewise gave a wrong result, or none."""
    return list(dict.fromkeys(
        row["name"] for row in rows
        if row["failures"].keys() & {*OURS, "process"}))
