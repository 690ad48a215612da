"""Part of every ttnn op: the loops over its calls, and each core's share."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import ttnn

from arguments import _IS_CURRENT, _Sizes
from description import _SIDE, _ceil_div, _Group, _Kernel, _Tile
from ports import _PAGE_BYTES, _as_pages, _Port


_Core = tuple[int, int]
# How much of a core's L1 may hold rows, so that they are read only once.
_RESIDENT_BYTES = 512 * 1024
_MAX_CHILDREN = 8
_MOST_PARTS, _LEAST_CALLS_IN_PART = 8, 8
# Merging the parts of a row across cores takes about as long as these calls.
_CALLS_IN_EXCHANGE = 4


def _cores_in(ranges: Any, by_rows: bool = True) -> list[_Core]:
    return [core for each in ranges.ranges() for core in sorted(
        ((x, y) for x in range(each.start.x, each.end.x + 1)
         for y in range(each.start.y, each.end.y + 1)),
        key=lambda core: core[::-1] if by_rows else core)]


@dataclass(frozen=True)
class _Shards:
    """How a tensor is cut up among the cores' L1, in tiles."""

    height: int
    width: int
    corners: dict[_Core, tuple[int, int]]  # Each shard's row and column.

    def holds(self, core: _Core, row: int, column: int) -> bool:
        top, left = self.corners.get(core, (-self.height, 0))
        return 0 <= row - top < self.height and 0 <= column - left < self.width


def _find_shards(port: _Port) -> _Shards | None:
    memory = port.value.memory_config()
    spec = memory.shard_spec
    if spec is None or memory.buffer_type == ttnn.BufferType.DRAM:
        return None
    height, width = (size // _SIDE for size in spec.shape)
    across = _ceil_div(port.across, width)
    if _IS_CURRENT:
        cores = [(core.x, core.y) for core in
                 ttnn.get_optimal_worker_cores_for_sharded_tensor(port.value)]
    elif memory.memory_layout == ttnn.TensorMemoryLayout.HEIGHT_SHARDED:
        cores = _cores_in(spec.grid,
                          spec.orientation == ttnn.ShardOrientation.ROW_MAJOR)
    else:
        return None
    return _Shards(height, width, {
        core: (number // across * height, number % across * width)
        for number, core in enumerate(cores)})


@dataclass(frozen=True)
class _Share:
    """A core makes `calls` calls, in runs along the innermost loop. The first
    run starts at `start`, and later ones take the trips in `inner`."""

    calls: int
    start: list[int]
    inner: range

    def words(self) -> list[int]:
        return [self.calls, self.inner.start, self.inner.stop, *self.start]


@dataclass(frozen=True)
class _Transfer:
    """A step's way in or out."""

    # For each tile that moves whole: its port, and its slot there.
    tiles: list[tuple[_Tile, _Port, int]]
    pairs: list[tuple[int, int]]
    gathered: dict[_Port, list[_Tile]]
    spare: int  # The tile of Dst through which their pages go.


def _find_spare(kernel: _Kernel, ports: Sequence[_Port]) -> int:
    """Gathering comes first, so it may borrow a tile that is loaded whole."""
    after = max(port.tile.index for port in ports) + 1
    if after < kernel.dst_tiles:
        return after
    for port in ports:
        if not port.writes and not port.is_gathered:
            return port.tile.index
    raise ValueError(f"{kernel.name} fills Dst, and needs one more tile for "
                     "columns that do not start at a multiple of 32")


class _Job:
    """A group's calls on given tensors. There is a loop for each leading
    dimension, one over rows of tiles, and one along them."""

    def __init__(self, kernel: _Kernel, group: _Group,
                 values: Mapping[str, Any], sizes: _Sizes):
        self.kernel, self.passes, self.sizes = kernel, group.passes, sizes
        self.extents = [*sizes.rows[:-1], _ceil_div(sizes.rows[-1], _SIDE),
                        sizes.calls_across(kernel)]
        last = len(self.extents) - 1
        self.order = [loop for loop, extent in enumerate(self.extents)
                      if extent > 1 or loop >= last - 1]
        self.shares: dict[_Core, _Share] = {}
        # If cores must combine their parts of a row, each one's `Relatives`.
        self.relatives: dict[_Core, list[int]] = {}
        self._ports: dict[Any, _Port] = {}
        self.transfers = [
            [(self._connect(number, step.reads, values, False),
              self._connect(number, step.writes, values, True))
             for step in each.steps]
            for number, each in enumerate(self.passes)]
        self.ports = list(self._ports.values())
        self.ports += [port.earlier for port in self.ports if port.earlier]
        # Dst must keep its results while a page is scattered to and packed.
        self.needs_all_of_dst = kernel.full_dst or any(
            any(port.earlier for port in transfer.gathered)
            or 2 * transfer.spare >= kernel.dst_tiles
            for steps in self.transfers for step in steps for transfer in step)
        # Tiling.h says why a row is reduced in parts.
        self.part = max(_LEAST_CALLS_IN_PART,
                        _ceil_div(self.extents[-1], _MOST_PARTS))

    def _connect(self, number: int, tiles: Sequence[_Tile],
                 values: Mapping[str, Any], writes: bool) -> _Transfer:
        tiles, pairs = _as_pages(tiles, self.sizes)
        ports = [_Port(tile, values, writes, self.sizes) for tile in tiles]
        gathered = [port for port in ports if port.is_gathered]
        transfer = _Transfer([], pairs, {}, _find_spare(self.kernel, ports)
                             if gathered else 0)
        for tile, port in zip(tiles, ports):
            if port.is_gathered:
                port.cover([each.tile for each in gathered if (
                    each.name, each.first) == (port.name, port.first)])
            port = self._ports.setdefault(port.key(), port)
            if port.is_gathered and writes:
                port.earlier = _Port(tile, values, False, self.sizes)
                port.earlier.is_gathered, port.earlier.pages = True, port.pages
            elif number not in port.passes:
                port.passes.append(number)
            if port.is_gathered:
                transfer.gathered.setdefault(port, []).append(tile)
            else:
                transfer.tiles.append((tile, port, port.slot_of(tile)))
        return transfer

    def affine(self, first: int, strides: Sequence[int]) -> list[int]:
        """What `Walk::at` reads, for a number that has these strides."""
        return [first, *(strides[loop] for loop in self.order)]

    def along_row(self, first: int, stride: int) -> list[int]:
        return self.affine(first, [0] * (len(self.extents) - 1) + [stride])

    def is_held(self, port: _Port) -> bool:
        """Whether all calls of a run take the same pages."""
        return not port.writes and not port.varies(self.order[-1])

    def _digits(self, number: int, loops: Sequence[int]) -> list[int]:
        extents = [self.extents[loop] for loop in loops]
        return [number // math.prod(extents[place + 1:]) % extent
                for place, extent in enumerate(extents)]

    def _needs_whole_rows(self) -> bool:
        """Two cores must not both write pieces of one page, nor both change a
        value that a row shares."""
        read = {port.name for port in self.ports if not port.writes}
        return any(port.writes and (port.is_gathered or (
            port.name in read and port.columns < self.sizes.width))
            for port in self.ports)

    def share_evenly(self, cores: Sequence[_Core]) -> int:
        """The first cores get what is left over. Returns how many do."""
        by_rows = len(self.passes) > 1 or self._needs_whole_rows()
        unit = self.extents[-1] if by_rows else 1
        # The generator's draws follow the order of the calls, which the
        # backward kernel must therefore share with the forward one.
        if not by_rows and not self.kernel.seeds_generator:
            # Innermost goes the loop along which most tiles repeat.
            self.order.sort(key=lambda loop: -sum(
                len(port.pages) for port in self.ports if port.varies(loop)))
        each, extra = divmod(math.prod(self.extents) // unit, len(cores))
        for number, core in enumerate(cores[:None if each else extra]):
            first = (number * each + min(number, extra)) * unit
            self.shares[core] = _Share(
                (each + (number < extra)) * unit,
                self._digits(first, self.order),
                range(self.extents[self.order[-1]]))
        return extra

    def share_by_parts(self, cores: Sequence[_Core]) -> bool:
        """Gives each part of a row to another core, if that ends sooner."""
        rows, calls = math.prod(self.extents[:-1]), self.extents[-1]
        size = _ceil_div(calls, self.part)
        teams = min(rows, len(cores) // size)
        if not (_IS_CURRENT and teams and self._merges()) \
                or self._needs_whole_rows() \
                or _ceil_div(rows, teams) * (self.part + _CALLS_IN_EXCHANGE) \
                >= _ceil_div(rows, len(cores)) * calls:
            return False
        for number, core in enumerate(cores[:teams * size]):
            team, place = divmod(number, size)
            top, bottom = (rows * each // teams for each in (team, team + 1))
            self._give(core, top, bottom - top,
                       range(calls)[place * self.part:][:self.part])
        self._relate_cores()
        return True

    def _merges(self) -> bool:
        return any(each.merge for each in self.passes)

    def _give(self, core: _Core, top: int, height: int, inner: range) -> None:
        """Gives a core the calls `inner` of some rows of tiles."""
        if height > 0 and inner:
            self.shares[core] = _Share(
                height * len(inner),
                [*self._digits(top, self.order[:-1]), inner.start], inner)

    def share_by_shards(self) -> bool:
        """Gives each core the calls on its own shard of a tensor, if one will
        do. Every tensor whose shards agree with that then stays in place."""
        rows = math.prod(self.extents[:-1])
        for port in sorted(self.ports, key=lambda port: not port.writes):
            shards = _find_shards(port)
            if not shards or port.tile.tensor.is_table \
                    or not all(map(port.varies, self.order[:-1])):
                continue
            if shards.width < port.across and (
                    self._needs_whole_rows() or port.is_gathered):
                continue
            for core, (top, left) in shards.corners.items():
                self._give(core, top, min(shards.height, rows - top),
                           self._calls_on(port,
                                          range(left, left + shards.width)))
            for each in self.ports:
                each.shards = self._shards_in_reach(each)
            if shards.width < port.across and self._merges():
                self._relate_cores()
            return True
        return False

    def _relate_cores(self) -> None:
        """The cores that have the same rows make a tree, as a heap does."""
        device = self.ports[0].value.device()
        teams: dict[Any, list[_Core]] = {}
        for core, share in self.shares.items():
            teams.setdefault((*share.start[:-1],), []).append(core)
        for team in teams.values():
            places = [
                device.worker_core_from_logical_core(ttnn.CoreCoord(*core))
                for core in team]
            codes = [place.x + 256 * place.y for place in places]
            for number, core in enumerate(team):
                parent, place = divmod(number - 1, _MAX_CHILDREN)
                children = codes[number * _MAX_CHILDREN + 1:][:_MAX_CHILDREN]
                self.relatives[core] = [
                    place if number else _MAX_CHILDREN, len(children),
                    codes[parent], *children,
                    *[0] * (_MAX_CHILDREN - len(children))]

    def keep_rows(self) -> None:
        """Leaves a row in its buffer from one pass to the next, if it fits."""
        shares = self.shares.values()
        calls = max(len(share.inner) for share in shares)
        # After a row that does not fill the buffer, the next would wrap round.
        room = _RESIDENT_BYTES * all(len(share.inner) in (calls, share.calls)
                                     for share in shares)
        for port in self.ports:
            size = calls * len(port.pages) * _PAGE_BYTES[port.format]
            if len(port.passes) > 1 and not self.is_held(port) \
                    and not port.shards and size <= room:
                port.resident_calls = calls
                room -= size

    def _calls_on(self, port: _Port, columns: range) -> range:
        """The calls of a row whose first page of `port` is in `columns`."""
        if len(columns) >= port.across:
            return range(self.extents[-1])
        first = port.first // _SIDE + port.pages[0]
        calls = [call for call in range(self.extents[-1])
                 if first + call * port.tile.advance // _SIDE in columns]
        return range(calls[0], calls[-1] + 1) if calls else range(0)

    def _shards_in_reach(self, port: _Port) -> _Shards | None:
        shards = None if port.is_gathered else _find_shards(port)
        if not shards:
            return None
        first, strides = port.page_numbers(1)
        outer = self.order[:-1]
        for core, share in self.shares.items():
            top = sum(index * math.prod(self.extents[loop + 1:-1])
                      for loop, index in zip(outer, share.start))
            columns = (first + strides[-1] * share.inner[0] + min(port.pages),
                       min(first + strides[-1] * share.inner[-1]
                           + max(port.pages), port.across - 1))
            for number in range(top, top + share.calls // len(share.inner)):
                row = sum(strides[loop] * index for loop, index
                          in zip(outer, self._digits(number, outer)))
                if not all(shards.holds(core, row, each) for each in columns):
                    return None
        return shards
