"""Part of every ttnn op: the text and the arguments of one of its kernels."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from ports import _Port
from work import _Core, _Job


class _Function:
    """A kernel's function for one job. Sizes, addresses and scalars are among
    its arguments, so that a new one compiles nothing. A string among `shared`
    names a word that each launch supplies."""

    def __init__(self, job: _Job):
        self.job = job
        self.lines: list[str] = []
        self.depth = 1
        self.shared: list[int | str] = [*job.affine(0, job.extents)[1:]]
        self.own = {core: share.words() for core, share in job.shares.items()}
        self.own_count = 3 + len(job.order)
        self._numbers: dict[tuple[Any, str], str] = {}
        self._affines: list[str] = []

    def add(self, *lines: str) -> None:
        self.lines += ["  " * self.depth + line for line in lines]

    def insert(self, place: int, lines: Sequence[str]) -> None:
        """Puts them before an earlier line, and indents them as that is."""
        indent = self.lines[place].removesuffix(self.lines[place].lstrip())
        self.lines[place:place] = (indent + line for line in lines)

    @contextmanager
    def block(self, head: str) -> Iterator[None]:
        self.add(f"{head} {{".lstrip())
        self.depth += 1
        yield
        self.depth -= 1
        self.add("}")

    @contextmanager
    def each_run(self) -> Iterator[None]:
        with self.block(f"for (Walk<{len(self.job.order) - 1}> walk(shared, "
                        "own); walk.left > 0; walk.next())"):
            head = self.lines[-1]
            yield
            self.insert(self.lines.index(head) + 1, self._affines)

    @contextmanager
    def each_call(self, sweeps: bool) -> Iterator[None]:
        with self.block("for (uint32_t call = 0; call < "
                        f"{'walk.calls' if sweeps else 1}; ++call)"):
            yield

    def take(self, word: int | str) -> str:
        if isinstance(word, str) and word in self.shared:
            return f"shared[{self.shared.index(word)}]"
        self.shared.append(word)
        return f"shared[{len(self.shared) - 1}]"

    def take_own(self, words: Mapping[_Core, Sequence[int]]) -> str:
        """C++ for the address of words that differ from core to core."""
        first = self.own_count
        for core, own in self.own.items():
            own += words[core]
            self.own_count = len(own)
        return f"(own + {first})"

    def declare_relatives(self) -> str:
        return ("const Relatives &relatives = "
                f"relativesAt{self.take_own(self.job.relatives)};")

    def number(self, owner: Any, what: str, affine: Sequence[int]) -> str:
        """C++ for a number in the current call, which grows evenly."""
        if (owner, what) not in self._numbers:
            name = self._numbers[owner, what] = f"{what}{len(self._numbers)}"
            self._affines.append(
                f"const Affine {name} = walk.at(shared + {len(self.shared)});")
            self.shared += (word % 2**32 for word in affine)
        return f"{self._numbers[owner, what]}(call)"

    def column(self, port: _Port) -> str:
        """C++ for the column at which the call starts."""
        return self.number((port.first, port.tile.advance), "column",
                           self.job.along_row(port.first, port.tile.advance))

    @contextmanager
    def each_page(self, port: _Port) -> Iterator[None]:
        """A loop over the pages of a port that gathers. `page` counts along
        the row, and `slot` within the call."""
        with self.block(
                f"for (uint32_t slot = 0, page = ({self.column(port)} + "
                f"{port.offsets.start}) / {32 * port.tile.divisor}; "
                f"slot < {len(port.pages)}; ++slot, ++page)"):
            yield

    def has_page(self, port: _Port, page: int) -> str:
        """What goes before a statement about one of the port's pages. The
        second of a pair may lie past the end of the row."""
        if port.tile.advance < 64 or page == 0 \
                or self.job.kernel.whole_spans:
            return ""
        left = self.job.along_row(port.across, -port.tile.advance // 32)
        return f"if ({self.number(port, 'left', left)} > {page}) "


class _Source:
    """One of a program's kernels, which does each job in turn."""

    def __init__(self, preamble: str, start: Sequence[str],
                 functions: Sequence[_Function], cores: Sequence[_Core],
                 constants: Sequence[int] = ()):
        self.constants = list(constants)
        self.shared: list[int | str] = []
        self.own: dict[_Core, list[int]] = {core: [] for core in cores}
        # q and k share a function where they can, since code space is scarce.
        names: dict[str, str] = {}
        main = [f"  {line}" for line in start]
        for function in functions:
            name = names.setdefault("\n".join(function.lines),
                                    f"job{len(names)}")
            main.append(f"  {name}(sharedWords() + {len(self.shared)}, "
                        f"ownWords() + {len(self.own[cores[0]])});")
            self.shared += function.shared
            for core, own in self.own.items():
                own += function.own.get(core, [0] * function.own_count)
        self.text = "\n".join([
            preamble,
            *(f"NOINLINE void {name}(Words shared, Words own) {{\n{body}\n}}\n"
              for body, name in names.items()),
            "void kernel_main() {", *main, "}\n"])
