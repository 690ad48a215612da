"""Part of every ttnn op: the way that each tile takes to or from Dst."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import ttnn

from arguments import _INTEGERS, _Sizes
from description import _SIDE, _ceil_div, _Tile


_PAGE_BYTES = {ttnn.bfloat16: 2048, ttnn.uint16: 2048, ttnn.bfloat8_b: 1088,
               ttnn.bfloat4_b: 576, ttnn.float32: 4096, ttnn.int32: 4096,
               ttnn.uint32: 4096}
_WIDE = (ttnn.float32, *_INTEGERS)


def _is_whole(tile: _Tile, width: int, writes: bool, columns: int) -> bool:
    """Whether the tile can move as a page, given the tensor's `columns`."""
    if tile.whole is None or tile.half is not None and width % _SIDE:
        return False
    if not writes:
        return True
    # Its other cells must fall on padding.
    return not (tile.end % _SIDE and tile.end < columns) and all(
        tile.whole * _SIDE + cell >= columns
        for cell, column in enumerate(tile.columns) if column is None)


def _as_pages(tiles: Sequence[_Tile], sizes: _Sizes
              ) -> tuple[list[_Tile], list[tuple[int, int]]]:
    """Restates the tiles as a tensor's own, wherever Dst can do the rest. It
    repeats a lone column, and deals two tiles' columns out into an even and an
    odd tile. The indices of such pairs come second."""
    def own(tile: _Tile, page: int, **changes: Any) -> _Tile:
        return replace(tile, whole=page, **changes,
                       columns=range(page * _SIDE, (page + 1) * _SIDE))

    result = {tile.index: tile for tile in tiles}
    pairs = []
    for tile in tiles:
        columns, first = sizes.shapes[tile.tensor][-1], tile.columns[0]
        if columns == 1 and tile.fill is None:
            result[tile.index] = own(tile, 0, advance=0, divisor=1, half=None)
        if first is None or first % (2 * _SIDE) or 0 < tile.end < columns - 1 \
                or tile.columns != range(first, first + 2 * _SIDE, 2):
            continue
        for odd in tiles:
            if odd.tensor == tile.tensor \
                    and odd.columns == range(first + 1, first + 2 * _SIDE, 2):
                result[tile.index] = own(tile, first // _SIDE, end=0)
                result[odd.index] = own(odd, first // _SIDE + 1, end=0)
                pairs.append((tile.index, odd.index))
    return list(result.values()), pairs


def _strides(sizes: Sequence[int], rows: Sequence[int]) -> list[int]:
    """Row-major, and 0 along what is broadcast."""
    return [math.prod(sizes[axis + 1:]) if size > 1 or each == 1 else 0
            for axis, (size, each) in enumerate(zip(sizes, rows))]


class _Port:
    """The pages of one tensor that a call takes or gives together, and their
    circular buffer. Tiles that no page holds as they are have a port of their
    own, whose pages the SFPU gathers them from or scatters them to."""

    def __init__(self, tile: _Tile, values: Mapping[str, Any], writes: bool,
                 sizes: _Sizes):
        self.tile, self.writes = tile, writes
        self.is_summed = tile.tensor.is_summed
        self.name = tile.tensor.workspace if self.is_summed \
            else tile.tensor.name
        self.value = values[self.name]
        *leading, height, self.columns = sizes.shapes[tile.tensor]
        self.is_row_major: bool = self.value.layout != ttnn.TILE_LAYOUT
        self.repeats_row = height == 1 < sizes.rows[-1]
        self.repeats_column = self.columns == 1 and not writes
        self.is_gathered = not _is_whole(tile, sizes.width, writes,
                                         self.columns)
        self.format = self._choose_format()
        self.pages: list[int] = []  # From the call's first.
        self.offsets = range(0)  # The `columns` of the tiles that it gathers.
        # If it scatters, the port that brings its pages as they were before.
        self.earlier: _Port | None = None
        self.across = _ceil_div(self.columns, _SIDE)
        # In rows of tiles.
        self.strides = _strides([*leading, _ceil_div(height, _SIDE)],
                                [*sizes.rows[:-1], 1 + self.repeats_row])
        self.first = (tile.half or 0) * sizes.width
        self.end = self.columns if tile.half is None \
            else self.first + sizes.width
        # Those whose calls each take or give its pages in one go.
        self.passes: list[int] = []
        # If its pages lie on the core that needs them, the tensor's shards.
        self.shards: Any = None
        # If a row stays in the buffer for all its passes, that row's calls.
        self.resident_calls = 0
        self.buffer = 0

    def _choose_format(self) -> Any:
        dtype = self.value.dtype
        if self.is_gathered and self.is_summed:
            raise ValueError(
                f"'{self.tile.tensor.name}' is summed, so each of its parts "
                "must start at a multiple of 32 columns")
        if self.is_gathered and self.writes and dtype == ttnn.bfloat8_b:
            raise ValueError(f"'{self.name}' cannot be bfloat8_b at this "
                             "width: its tiles are written in pieces")
        # The packer leaves an integer's bits alone.
        return ttnn.uint16 if self.writes and dtype == ttnn.bfloat16 else dtype

    def cover(self, tiles: Sequence[_Tile]) -> None:
        """Takes as many pages as a call can need for gathering these tiles."""
        offsets = [column for tile in tiles for column in tile.columns
                   if column is not None] or [0]
        self.offsets = range(min(offsets), max(offsets) + 1)
        page = _SIDE * self.tile.divisor
        last = max((self.first + call * self.tile.advance + min(offsets))
                   % page for call in range(page)) + len(self.offsets) - 1
        self.pages = list(range(last // page + 1))

    def key(self) -> Any:
        """Ports with one key can be one port."""
        tile = self.tile
        return self.name, self.writes, tile.advance, tile.half, self.offsets

    def slot_of(self, tile: _Tile) -> int:
        """The place of the tile's page among those of a call."""
        page = tile.whole or 0
        if page not in self.pages:
            self.pages.append(page)
        return self.pages.index(page)

    def broadcast(self) -> str:
        """What the unpacker does. The SFPU repeats 32-bit cells."""
        kinds = [["NONE", "COL"], ["ROW", "SCALAR"]]
        if self.format in _WIDE:
            return "NONE"
        return kinds[self.repeats_row][self.repeats_column]

    def varies(self, loop: int) -> bool:
        return [*self.strides, self.tile.advance][loop] != 0

    def page_numbers(self, across: int) -> tuple[int, list[int]]:
        """The first call's first page, and its stride along each loop, where
        a row of tiles has `across` pages."""
        return self.first // _SIDE, [*(each * across for each in self.strides),
                                     self.tile.advance // _SIDE]
