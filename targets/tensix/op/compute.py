"""Part of every ttnn op: the source of its compute kernel."""

import struct
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import ttnn

from description import _SIDE, _Code, _Pass, _Step, _Tile
from headers import _COMPUTE, _DST, _EXCHANGE, _GATHER, _SUMS, _WALK
from ports import _PAGE_BYTES, _WIDE, _Port, _strides
from source import _Function, _Source
from work import _Core, _Job, _Transfer


@dataclass(frozen=True)
class _Piece:
    """The part of a mesh's whole tensor that one chip has. It is number
    `places[d]` of `counts[d]` along dimension d, counted from the last."""

    places: tuple[int, ...] = ()
    counts: tuple[int, ...] = ()

    def draw_places(self, job: _Job) -> tuple[list[int], list[int]]:
        """The whole tensor's row and column at each call."""
        sizes = [*job.sizes.rows, job.sizes.width]
        places = [*self.places, *[0] * len(sizes)][len(sizes) - 1::-1]
        counts = [*self.counts, *[1] * len(sizes)][len(sizes) - 1::-1]
        if counts[-1] > 1 and sizes[-1] % _SIDE:
            raise ValueError("dropout needs a multiple of 32 columns on each "
                             f"chip of a mesh, not {sizes[-1]}")
        whole = [size * count for size, count in zip(sizes[:-1], counts)]
        strides = _strides(whole, whole)
        row = sum(stride * size * place
                  for stride, size, place in zip(strides, sizes, places))
        return (job.affine(row, [*strides[:-1], _SIDE, 0]),
                job.along_row(places[-1] * sizes[-1], job.kernel.call_columns))


def _runs(columns: Sequence[int | None]) -> list[list[int]]:
    """Evenly spaced cells with evenly spaced columns, as the first cell, its
    step, the first column, its step, and how many there are."""
    def continues(run: list[int], cell: int, column: int) -> bool:
        first, step, offset, stride, count = run
        return (cell, column) == (first + step * count,
                                  offset + stride * count)

    runs: list[list[int]] = []
    for cell, column in enumerate(columns):
        if column is None:
            continue
        if runs and runs[-1][4] == 1:
            runs[-1][1::2] = cell - runs[-1][0], column - runs[-1][2]
        if runs and continues(runs[-1], cell, column):
            runs[-1][4] += 1
        else:
            runs.append([cell, 0, column, 0, 1])
    return runs


class _Compute(_Function):
    """It keeps track of what the unpacker, the packer and the SFPU are set up
    for, and sets each up again only when that must change."""

    def __init__(self, job: _Job, piece: _Piece, jobs: Sequence[_Job]):
        """`jobs` are all of the program's."""
        super().__init__(job)
        ports = [port for each in jobs for port in each.ports]
        self._has_all_of_dst = any(each.needs_all_of_dst for each in jobs)
        self.piece = piece
        self.codes: dict[_Code, None] = {}
        self._is_mixed = {
            writes: len({port.format for port in ports
                         if port.writes == writes}) > 1 or bool(job.relatives)
            for writes in (False, True)}
        # For each unit, the states that a call puts it in, and the statements.
        self._states: dict[str, list[tuple[Any, str]]] = {}
        self._words: dict[Any, str] = {}
        if job.kernel.draw_scalars:
            self.add(*(f"const uint64_t {name} = uint64_t("
                       f"{self.take(name + ' high')}) << 32 | "
                       f"{self.take(name)};" for name in ("seed", "offset")))
        scalars = [self.take(each.name) for each in job.kernel.scalars]
        if slots := job.kernel.slots:
            scalars += [self.take(job.sizes.width),
                        f"own[1] * {job.kernel.call_columns}"]
            if job.relatives:
                self.add(self.declare_relatives(),
                         f"prepareExchanges<{slots.partial_tiles}>();")
        self._has_scalars = bool(scalars)
        before_runs = len(self.lines)
        with self.each_run():
            if job.kernel.seeds_generator:
                self.add(
                    "if (constexpr uint32_t call = 0; walk.left == own[0])",
                    f"  seedGenerator({', '.join(self._place())});")
            for number, each in enumerate(job.passes):
                self._do_pass(number, each, before_runs)
        self.insert(before_runs, [
            f"const sfpu::lanewise_{code.name}_scalars of_{code.name}"
            f"{{{', '.join(scalars)}}};" for code in self.codes if scalars])
        if slots:
            self.add("clearDst();")

    def _place(self) -> list[str]:
        rows, columns = self.piece.draw_places(self.job)
        row = f"offset + {self.number(None, 'row', rows)}"
        return ["seed", "seed >> 32", row, f"({row}) >> 32",
                f"{self.take('column_offset')} + "
                f"{self.number(None, 'column', columns)}"]

    def _need(self, unit: str, state: Any, line: str) -> None:
        states = self._states.setdefault(unit, [])
        if not states or states[-1][0] != state:
            states.append((state, line))
            self.add(line)

    def _set_up_for(self, port: _Port) -> None:
        if self._is_mixed[port.writes]:
            self._need(f"format {port.writes}", port.format,
                       f"format{'Output' if port.writes else 'Input'}"
                       f"({port.buffer});")
        if not port.writes:
            self._need("unpacker", (port.broadcast(), port.format),
                       f"prepareLoads{self._kind(port)}({port.buffer});")

    def _clobber(self, line: str) -> None:
        """Adds a statement that overwrites the SFPU's registers."""
        self.add(line)
        self._states.setdefault("sfpu", []).append((None, ""))

    @staticmethod
    def _kind(port: _Port) -> str:
        return (f"<BroadcastType::{port.broadcast()}, "
                f"{str(port.format in _WIDE).lower()}>")

    def _aim(self, port: _Port) -> str:
        """Lays the port's buffer on the call's first page of the shard."""
        shards = port.shards
        if port not in self._words:
            corner = self.take_own({
                core: [top * shards.width + left]
                for core, (top, left) in shards.corners.items()})
            self._words[port] = f"{self.take(port.name)}, {{}} - *{corner}"
        page = self.number(port, "page", self.job.affine(
            *port.page_numbers(shards.width)))
        return (f"aim{'Output' if port.writes else 'Input'}({port.buffer}, "
                f"{_PAGE_BYTES[port.format]}, "
                f"{self._words[port].format(page)});")

    def _calls_before(self, port: _Port, number: int) -> str:
        """C++ that adds the pages of earlier calls that are still in the
        buffer. A resident row leaves it only in the last pass that uses it."""
        stays = port.resident_calls and number != port.passes[-1]
        return f"call * {len(port.pages)} + " if stays else ""

    def _copy_overlaps(self, port: _Port, tiles: Sequence[_Tile],
                       spare: int) -> None:
        """Between the tiles and the page of `each_page`, which is in Dst."""
        for tile in tiles:
            overlap = (f"Overlap{{{tile.index}, {spare}, page, "
                       f"{self.column(port)}, {tile.divisor}, "
                       f"{tile.end or self.take(port.end)}, "
                       f"{int(port.writes)}, {int(tile.negated)}}}")
            for run in _runs(tile.columns):
                self._clobber(f"{overlap}.copy({', '.join(map(str, run))});")

    def _gather(self, transfer: _Transfer, number: int) -> None:
        for port, tiles in transfer.gathered.items():
            for tile in tiles:
                if tile.fill is not None:
                    bits = struct.pack(">f", tile.fill).hex()
                    self._clobber(f"fillTile({tile.index}, 0x{bits});")
            self._set_up_for(port)
            with self.each_page(port):
                self.add(f"load{self._kind(port)}({port.buffer}, "
                         f"{self._calls_before(port, number)}slot, "
                         f"{transfer.spare});")
                if port.format in _WIDE and port.repeats_row:
                    self._clobber(f"repeatRow({transfer.spare});")
                self._copy_overlaps(port, tiles, transfer.spare)

    def _scatter(self, transfer: _Transfer, scratch: int) -> None:
        for port, tiles in transfer.gathered.items():
            old, spare = port.earlier, transfer.spare
            assert old, "a port that scatters gets its pages first"
            self._set_up_for(old)
            self._set_up_for(port)
            with self.each_page(port):
                self.add(f"cb_wait_front({old.buffer}, 1);",
                         f"load{self._kind(old)}({old.buffer}, 0, {spare});",
                         f"cb_pop_front({old.buffer}, 1);")
                self._copy_overlaps(port, tiles, spare)
                self._make_raw(port, spare, scratch)
                self.add(f"packAndGoOn({spare}, {port.buffer});")

    def _make_raw(self, port: _Port, tile: int, scratch: int) -> None:
        if port.format == ttnn.uint16 and self.job.kernel.fp32_dst:
            self._clobber(f"roundToRaw({tile});")
        elif port.format == ttnn.uint16:
            self.add(f"makeRaw<{scratch}>({tile});")

    def _load(self, transfer: _Transfer, number: int) -> None:
        self._gather(transfer, number)
        # Each kind of load comes once.
        for tile, port, slot in sorted(transfer.tiles, key=lambda each: (
                each[1].broadcast(), str(each[1].format))):
            self._set_up_for(port)
            self.add(f"load{self._kind(port)}({port.buffer}, "
                     f"{self._calls_before(port, number)}"
                     f"{port.pages[slot] if port.shards else slot}, "
                     f"{tile.index});")
            if port.format in _WIDE and port.repeats_column:
                self._clobber(f"repeatColumn({tile.index});")
            if port.format in _WIDE and port.repeats_row:
                self._clobber(f"repeatRow({tile.index});")
        for even, odd in transfer.pairs:
            self._clobber(f"separateColumns<{odd - even}>({even});")

    def _prepare_results(self, transfer: _Transfer, is_raw: bool,
                         scratch: int) -> None:
        for even, odd in transfer.pairs:
            self._clobber(f"interleaveColumns<{odd - even}>({even});")
        for tile, port, slot in transfer.tiles:
            if port.is_summed:
                down = [0] * (len(self.job.extents) - 2) + [-_SIDE, 0]
                left = self.number(None, "left_rows", self.job.affine(
                    self.job.sizes.rows[-1], down))
                self._clobber(f"sumTile({tile.index}, {left});")
            elif port.format == ttnn.bfloat8_b and port.columns % 16:
                # Padding would have a say in its block's exponent.
                left = self.number(port, "left_columns", self.job.along_row(
                    port.columns - port.first, -tile.advance))
                self._clobber(f"clearColumns({tile.index}, {left} - "
                              f"{port.pages[slot] * _SIDE});")
            elif not is_raw:
                self._make_raw(port, tile.index, scratch)

    def _call(self, code: _Code) -> str:
        self.codes[code] = None
        arguments = ["0", *[f"of_{code.name}"] * self._has_scalars,
                     *(self._place() if code.takes_place else [])]
        return f"lanewise_{code.name}_tile({', '.join(arguments)});"

    def _share_slots(self, addresses: Sequence[int], scratch: int) -> None:
        if not self._has_all_of_dst:
            self.add(*(f"shareSlot<{scratch}>({each});" for each in addresses))

    def _do_step(self, number: int, step: _Step, reads: _Transfer,
                 writes: _Transfer) -> None:
        code, job = step.code, self.job
        if code.raw and not writes.gathered and all(
                port.format == ttnn.uint16 for _, port, _ in writes.tiles):
            code = code.raw
        self.add("tile_regs_acquire();")
        self._load(reads, number)
        self._need("sfpu", code, f"lanewise_{code.name}_tile_init();")
        if step.short and job.sizes.width % _SIDE:
            left = self.number(None, "left_columns",
                               job.along_row(job.sizes.width, -_SIDE))
            with self.block(f"if ({left} < {_SIDE})"):
                self.add(f"lanewise_{step.short.name}_tile_init();",
                         self._call(step.short))
            self.add("else")
        self.add(self._call(code))
        self._share_slots(step.shares, code.scratch)
        if not step.writes:
            return
        self._scatter(writes, code.scratch)
        self._prepare_results(writes, code is step.code.raw, code.scratch)
        self.add("tile_regs_commit();", "tile_regs_wait();")
        for tile, port, slot in writes.tiles:
            self._set_up_for(port)
            page = port.pages[slot]
            self.add(f"{self.has_page(port, page) if port.shards else ''}"
                     f"pack_tile<true>({tile.index}, {port.buffer}, "
                     f"{page if port.shards else slot});")
        self.add("releaseWithoutClearing();" if job.kernel.slots
                 else "tile_regs_release();")

    def _do_call(self, number: int, ports: Sequence[_Port]) -> None:
        for port in ports:
            wait = "cb_reserve_back" if port.writes else "cb_wait_front"
            self.add(self._aim(port) if port.shards else
                     f"{wait}({port.buffer}, "
                     f"{self._calls_before(port, number)}{len(port.pages)});")
        for step, transfers in zip(self.job.passes[number].steps,
                                   self.job.transfers[number]):
            self._do_step(number, step, *transfers)
        self._release([port for port in ports if not self.job.is_held(port)
                       and not self._calls_before(port, number)])

    def _release(self, ports: Sequence[_Port]) -> None:
        self.add(*(f"cb_{'push_back' if port.writes else 'pop_front'}"
                   f"({port.buffer}, {len(port.pages)});"
                   for port in ports if not port.shards))

    def _run_stage(self, code: _Code) -> list[str]:
        return [f"lanewise_{code.name}_tile_init();", self._call(code)]

    @contextmanager
    def _each_part(self, merge: _Code, set_aside: _Code) -> Iterator[None]:
        part = self.take(self.job.part)
        with self.block("for (uint32_t first = 0; first < walk.calls; "
                        f"first += {part})"):
            with self.block("if (first > 0)"):
                self.add(*self._run_stage(set_aside))
            self.add(f"const uint32_t end = lesser(first + {part}, "
                     "walk.calls);")
            yield
            with self.block("if (first > 0)"):
                self.add(*self._run_stage(merge))

    def _do_calls(self, number: int, ports: Sequence[_Port],
                  first: str, end: str) -> list[str]:
        """Returns the set-ups that must go before them."""
        start = len(self.lines)
        self._states.clear()
        with self.block(f"for (uint32_t call = {first}; call < {end}; "
                        "++call)"):
            self._do_call(number, ports)
        # A unit that a call leaves in one state needs only one set-up.
        once = [states[0][1] for states in self._states.values()
                if len(states) == 1]
        self.lines[start:] = (line for line in self.lines[start:]
                              if line.strip() not in once)
        return once

    def _do_pass(self, number: int, each: _Pass, before_runs: int) -> None:
        ports = [port for port in self.job.ports if number in port.passes]
        if each.merge and each.set_aside:
            with self._each_part(each.merge, each.set_aside):
                self.insert(len(self.lines),
                            self._do_calls(number, ports, "first", "end"))
        else:
            start = len(self.lines) if self.job.passes[1:] else before_runs
            self.insert(start, self._do_calls(
                number, ports, "0", "walk.calls" if each.sweeps else "1"))
        self._release([port for port in ports if self.job.is_held(port)])
        if each.merge and self.job.relatives:
            self._exchange(each.merge)

    def _exchange(self, merge: _Code) -> None:
        slots = self.job.kernel.slots
        assert slots, "only stages are merged"
        self.add(f"lanewise_{merge.name}_tile_init();")
        self._share_slots(slots.carried, merge.scratch)
        self.add(f"exchange<{slots.partial_tiles}, {slots.tiles}>(relatives, "
                 f"[&, call = 0U] {{ {self._call(merge)} }});")


def _compute_source(jobs: Sequence[_Job], cores: Sequence[_Core],
                    piece: _Piece) -> _Source:
    ports = [port for job in jobs for port in job.ports]
    functions = [_Compute(job, piece, jobs) for job in jobs]
    headers = {code.header: None for each in functions for code in each.codes}
    first = [next(port.buffer for port in ports if port.writes == writes)
             for writes in (False, True)]
    exchange = _EXCHANGE if jobs[0].relatives else ""
    sums = jobs[0].kernel.adds_sums or any(port.is_summed for port in ports)
    gathers = any(port.is_gathered for port in ports)
    return _Source("".join([_WALK, _COMPUTE, _DST, exchange, _SUMS * sums,
                            _GATHER * gathers, *headers]),
                   [f"start({first[0]}, {first[1]});"], functions, cores)
