"""Part of every ttnn op: the terms in which Lanewise describes its kernel."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property


_SIDE = 32


def _ceil_div(count: int, step: int) -> int:
    return -(-count // step)


@dataclass(frozen=True, eq=False)
class _Tensor:
    """`columns` gives its last dimension, from the kernel's width."""

    name: str
    type: str
    columns: Callable[[int], int]
    has_rows: bool = True
    is_table: bool = False  # It may have rows to spare.
    is_summed: bool = False  # It gets the sum of all rows.

    @property
    def workspace(self) -> str:
        return self.name + " sums"


@dataclass(frozen=True)
class _Tile:
    """In a row's call j, column c of this Dst tile is the tensor's column
    (columns[c] + j * advance + half * width) // divisor."""

    index: int
    tensor: _Tensor
    columns: Sequence[int | None]
    whole: int | None = None  # If it is a tile of the tensor, which in call 0.
    advance: int = 0
    divisor: int = 1
    half: int | None = None
    end: int = 0
    fill: float | None = None
    negated: bool = False


@dataclass(frozen=True)
class _Code:
    """An SFPU header. Its `raw` twin leaves bf16 results in Dst as the bits
    that L1 is to hold, since the packer turns a NaN into an infinity."""

    name: str
    header: str
    scratch: int  # A register that holds nothing between calls.
    raw: "_Code | None" = None
    takes_place: bool = False


@dataclass(frozen=True)
class _Step:
    """Tiles go to Dst, the SFPU runs, and tiles come back."""

    code: _Code
    reads: Sequence[_Tile]
    writes: Sequence[_Tile]
    short: _Code | None = None  # For a last call that has fewer columns.
    # The addresses of the slots that the other half of Dst needs afterwards.
    shares: Sequence[int] = ()


@dataclass(frozen=True)
class _Pass:
    """One that sweeps runs its steps for each call along a row of tiles. Any
    other runs them once for that row."""

    steps: Sequence[_Step]
    sweeps: bool = True
    # If it reduces a row in parts, the stages that join their results.
    merge: _Code | None = None
    set_aside: _Code | None = None


@dataclass(frozen=True)
class _Group:
    """The work on one group of heads, such as q or k, or else all of it."""

    passes: Sequence[_Pass]

    def tiles(self, writes: bool) -> list[_Tile]:
        return [tile for each in self.passes for step in each.steps
                for tile in (step.writes if writes else step.reads)]

    def tensors(self, writes: bool) -> list[_Tensor]:
        return list(dict.fromkeys(tile.tensor for tile in self.tiles(writes)))

    @cached_property
    def inputs(self) -> list[str]:
        return [tensor.name for tensor in self.tensors(False)]


@dataclass(frozen=True)
class _Scalar:
    name: str
    type: str
    least: float = -math.inf
    most: float = math.inf
    multiple: int = 1


@dataclass(frozen=True)
class _Slots:
    """What the stages of a kernel keep in the first tiles of Dst."""

    tiles: int
    partial_tiles: int  # These have the reductions that are under way.
    carried: Sequence[int]  # The addresses of all other slots.


@dataclass(frozen=True, eq=False)
class _Kernel:
    name: str
    chip: str
    fp32_dst: bool
    full_dst: bool
    width: int  # 0 if the tensors give it.
    call_columns: int
    whole_spans: bool
    groups: Sequence[_Group]
    results: Sequence[str]
    scalars: Sequence[_Scalar] = ()
    draw_scalars: Sequence[_Scalar] = ()
    seeds_generator: bool = False
    slots: _Slots | None = None
    adds_sums: bool = False  # It is the second program of a sum.

    @property
    def dst_tiles(self) -> int:
        return 8 if self.fp32_dst else 16
