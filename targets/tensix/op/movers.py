"""Part of every ttnn op: the sources of its reader and its writer."""

from collections.abc import Sequence

import ttnn

from arguments import _IS_CURRENT
from description import _SIDE, _ceil_div
from headers import _EXCHANGE, _MOVE, _WALK
from ports import _PAGE_BYTES, _Port
from source import _Function, _Source
from work import _Core, _Job


# A page up to the end of its first row, which is all that a bias needs.
_FIRST_ROW_BYTES = {2048: 544, 4096: 1088, 1088: 336, 576: 208}


class _Mover:
    def __init__(self, writes: bool):
        self.writes = writes
        self.constants: list[int] = []
        self.locators: dict[str, str] = {}
        self._firsts: dict[tuple[int, ...], int] = {}

    def _locator(self, port: _Port) -> str:
        """A function that finds pages. Tensors that lie alike share one."""
        if _IS_CURRENT:
            words = (*ttnn.TensorAccessorArgs(port.value)
                     .get_compile_time_args(),)
            if words not in self._firsts:
                self._firsts[words] = len(self.constants)
                self.constants += words
            pages = ("TensorAccessor(TensorAccessorArgs<"
                     f"{self._firsts[words]}>(), address, pageBytes)")
        else:
            in_dram = (port.value.memory_config().buffer_type
                       == ttnn.BufferType.DRAM)
            pages = (f"InterleavedAddrGen<{str(in_dram).lower()}>"
                     "{address, pageBytes}")
        return self.locators.setdefault(pages, f"locate{len(self.locators)}")

    def _tensor(self, function: _Function, port: _Port) -> str:
        """C++ for something that reads or writes the tensor's tiles."""
        size = _PAGE_BYTES[port.value.dtype]
        place = f"{self._locator(port)}, {function.take(port.name)}"
        if not port.is_row_major:
            count = _FIRST_ROW_BYTES[size] if port.repeats_row else size
            return f"Tiled{{{place}, {size}, {count}}}"
        length, cell = port.value.shape[-1], size // _SIDE**2
        page = port.value.buffer_aligned_page_size() if _IS_CURRENT \
            else length * cell
        return (f"RowMajor<{cell}>{{{place}, {function.take(page)}, "
                f"{function.take(_ceil_div(length, _SIDE))}}}")

    def _move_pages(self, function: _Function, port: _Port) -> None:
        verb, end = ("write", "read") if self.writes else ("read", "write")
        first = function.number(port, "page", function.job.affine(
            *port.page_numbers(port.across)))
        function.add(f"const auto tensor = {self._tensor(function, port)};", *(
            f"{function.has_page(port, page)}tensor.{verb}({first} + {page}, "
            f"get_{end}_ptr({port.buffer}) + {slot * _PAGE_BYTES[port.format]}"
            ");" for slot, page in enumerate(port.pages)))

    def _write_sums(self, function: _Function, port: _Port) -> None:
        job = function.job
        first, strides = port.page_numbers(1)
        row = function.number(port, "row", job.affine(0, [*strides[:-1], 0]))
        page = function.number(port, "page", job.along_row(first, strides[-1]))
        across = function.take(port.value.shape[-1] // _SIDE)
        function.add(f"const auto tensor = {self._tensor(function, port)};", *(
            f"{function.has_page(port, each)}tensor.writeSum("
            f"({page} + {each}) * {across}, {row}, "
            f"get_read_ptr({port.buffer}) + "
            f"{slot * _PAGE_BYTES[port.format]});"
            for slot, each in enumerate(port.pages)))

    def _page_of_row(self, function: _Function, port: _Port, verb: str,
                     pointer: str) -> list[str]:
        """Moves the page of `each_page`, unless the row has ended."""
        row = function.number(port.name, "row", function.job.affine(
            0, [*port.page_numbers(port.across)[1][:-1], 0]))
        return [f"if (page < {function.take(port.across)})",
                f"  {self._tensor(function, port)}.{verb}({row} + page, "
                f"{pointer});"]

    def _read_overlapping(self, function: _Function, port: _Port) -> None:
        with function.each_page(port):
            function.add(*self._page_of_row(
                function, port, "read", f"get_write_ptr({port.buffer}) + "
                f"slot * {_PAGE_BYTES[port.format]}"))

    def _rewrite(self, function: _Function, port: _Port) -> None:
        """Each page goes to the SFPU, which puts some columns in it. No other
        core has a share in these rows, so none changes their pages."""
        assert port.earlier, "only a port that scatters rewrites its pages"
        old, new = port.earlier.buffer, port.buffer
        with function.each_page(port):
            function.add(
                f"cb_reserve_back({old}, 1);", "noc_async_write_barrier();",
                *self._page_of_row(function, port, "read",
                                   f"get_write_ptr({old})"),
                "noc_async_read_barrier();", f"cb_push_back({old}, 1);",
                f"cb_wait_front({new}, 1);",
                *self._page_of_row(function, port, "write",
                                   f"get_read_ptr({new})"),
                "noc_async_writes_flushed();", f"cb_pop_front({new}, 1);")

    def _move(self, function: _Function, ports: Sequence[_Port]) -> None:
        """One call's pages are all on their way before it waits for any."""
        before, wait, after = (
            ("cb_wait_front", "noc_async_writes_flushed", "cb_pop_front")
            if self.writes else
            ("cb_reserve_back", "noc_async_read_barrier", "cb_push_back"))
        # A row-major read waits, so it goes last.
        for port in sorted(ports, key=lambda port: port.is_row_major):
            function.add(f"{before}({port.buffer}, {len(port.pages)});")
            with function.block(""):
                if port.is_gathered:
                    self._read_overlapping(function, port)
                elif port.is_summed:
                    self._write_sums(function, port)
                else:
                    self._move_pages(function, port)
        function.add(f"{wait}();", *(
            f"{after}({port.buffer}, {len(port.pages)});" for port in ports))

    def do(self, job: _Job) -> _Function | None:
        ports = [port for port in job.ports
                 if port.writes == self.writes and not port.shards]
        exchanges = self.writes and bool(job.relatives)
        if not ports and not exchanges:
            return None
        function = _Function(job)
        if exchanges:
            function.add(function.declare_relatives(),
                         "uint32_t exchanges = 0;")
        with function.each_run():
            for number, each in enumerate(job.passes):
                used = [port for port in ports if number in port.passes[
                    :1 if port.resident_calls else None]]
                rewritten = [port for _, writes in job.transfers[number]
                             for port in writes.gathered if self.writes]
                if held := [port for port in used if job.is_held(port)]:
                    with function.each_call(sweeps=False):
                        self._move(function, held)
                if (moved := [port for port in used if port not in held]) \
                        or rewritten:
                    with function.each_call(each.sweeps):
                        for port in rewritten:
                            self._rewrite(function, port)
                        self._move(function, moved)
                if exchanges and each.merge and (slots := job.kernel.slots):
                    size = 4096 if job.kernel.fp32_dst else 2048
                    function.add(f"exchange<{slots.partial_tiles}, {size}>"
                                 "(relatives, ++exchanges);")
        if self.writes:
            function.add("noc_async_write_barrier();")
        return function


def _mover_source(jobs: Sequence[_Job], cores: Sequence[_Core],
                  writes: bool) -> _Source | None:
    """None if every tile is already where it is needed."""
    mover = _Mover(writes)
    functions = [function for job in jobs if (function := mover.do(job))]
    if not functions:
        return None
    locators = "".join(
        f"\nNOINLINE uint64_t {name}(uint32_t address, uint32_t pageBytes, "
        f"uint32_t page) {{\n  return {pages}.get_noc_addr(page);\n}}\n"
        for pages, name in mover.locators.items())
    exchange = _EXCHANGE if writes and jobs[0].relatives else ""
    return _Source(_WALK + _MOVE + exchange + locators, [], functions, cores,
                   mover.constants)
