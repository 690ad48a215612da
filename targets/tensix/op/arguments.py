"""The first part of every ttnn op: what a kernel takes, and the checks."""

import math
import numbers
import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import ttnn


_SIDE = 32
# The first is what a result has, unless `dtype` or the inputs say otherwise.
_DTYPES = {"bf16": (ttnn.bfloat16, ttnn.bfloat8_b), "bool": (ttnn.bfloat16,),
           "f32": (ttnn.float32,), "i32": (ttnn.int32,)}


def _ceil_div(count: int, step: int) -> int:
    return -(-count // step)


@dataclass(frozen=True)
class _Tensor:
    """`rows` gives each leading dimension, from that of the results."""

    name: str
    type: str
    rows: Callable[[int], int]
    columns: Callable[[int], int]
    broadcasts: bool = False  # A leading dimension may also be 1.
    is_table: bool = False  # It may have rows to spare.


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
class _Launch:
    """A kernel with heads has one for q, and one for k."""

    reads: Sequence[_Tile]
    writes: Sequence[_Tile]


@dataclass(frozen=True)
class _Scalar:
    name: str
    type: str
    least: float = -math.inf
    most: float = math.inf
    multiple: int = 1


@dataclass(frozen=True)
class _Kernel:
    name: str
    chip: str
    header: str
    fp32_dst: bool
    full_dst: bool
    width: int  # 0 if the tensors give it.
    call_columns: int
    whole_spans: bool
    launches: Sequence[_Launch]
    scalars: Sequence[_Scalar] = ()
    draw_scalars: Sequence[_Scalar] = ()
    takes_place: bool = False
    seeds_generator: bool = False


def _tensors_of(tiles: Sequence[_Tile]) -> list[_Tensor]:
    return list(dict.fromkeys(tile.tensor for tile in tiles))


def _scalar_bits(scalar: _Scalar, value: Any) -> int:
    is_float = scalar.type == "f32"
    if not isinstance(value, numbers.Real if is_float else numbers.Integral):
        raise TypeError(f"'{scalar.name}' must be a "
                        f"{'' if is_float else 'whole '}number, not {value!r}")
    least, most = {"f32": (-3.4028235e38, 3.4028235e38), "i64": (0, 2**64 - 1),
                   "i32": (-2**31, 2**31 - 1)}[scalar.type]
    least, most = max(least, scalar.least), min(most, scalar.most)
    number: Any = value
    if not least <= number <= most:
        raise ValueError(
            f"'{scalar.name}' is {value}, and must be from {least} to {most}")
    if is_float:
        return int.from_bytes(struct.pack(">f", number), "big")
    if number % scalar.multiple:
        raise ValueError(f"'{scalar.name}' is {value}, and must be a multiple "
                         f"of {scalar.multiple}")
    return int(number) % (1 << (64 if scalar.type == "i64" else 32))


def _check_tensor(kernel: _Kernel, tensor: _Tensor, value: Any) -> None:
    name = f"'{tensor.name}'"
    if not isinstance(value, ttnn.Tensor):
        raise TypeError(
            f"{name} must be a ttnn.Tensor, not {type(value).__name__}")
    if value.dtype not in _DTYPES[tensor.type]:
        raise TypeError(f"{name} is {value.dtype}, and must be "
                        + " or ".join(map(str, _DTYPES[tensor.type])))
    if value.layout != ttnn.TILE_LAYOUT:
        raise ValueError(f"{name} is {value.layout}, and must be TILE_LAYOUT")
    shape = _padded(value.shape, 2)
    shape[-2:] = (size + -size % _SIDE for size in shape[-2:])
    if list(value.tile.tile_shape) != [_SIDE, _SIDE] \
            or list(value.padded_shape) != shape:
        raise ValueError(f"{name} must have tiles of 32 by 32, and no more "
                         "padding than they need")
    if value.storage_type() != ttnn.StorageType.DEVICE \
            or not value.is_allocated():
        raise ValueError(f"{name} must be on a device")
    if kernel.chip not in str(value.device().arch()).lower():
        raise ValueError(f"{name} is on {value.device().arch()}, and "
                         f"{kernel.name} was generated for {kernel.chip}")


def _check_overlap(tensors: Mapping[str, Any], written: Sequence[str]) -> None:
    """Tensors that share memory in ttnn share a buffer, and so its address."""
    if not any(name in tensors for name in written):
        return
    places = {name: (value.memory_config().buffer_type, value.buffer_address())
              for name, value in tensors.items() if all(list(value.shape))}
    for name, place in places.items():
        for other in places:
            if name in written and other != name and places[other] == place:
                raise ValueError(f"'{name}' is written, and overlaps "
                                 f"'{other}'; pass a copy")


def _padded(sizes: Sequence[int], rank: int) -> list[int]:
    return [1] * (rank - len(sizes)) + list(sizes)


def _shape_of(tensor: _Tensor, value: Any) -> list[int]:
    shape = _padded(value.shape, 1)
    # `lanewise table` cuts the positions into blocks of a tile's height.
    if tensor.is_table and len(shape) == 3 and shape[1] == _SIDE:
        return [shape[0] * _SIDE, shape[2]]
    return shape


def _measure(kernel: _Kernel, tensors: Sequence[_Tensor],
             values: Mapping[str, Any]) -> tuple[list[int], int, _Tensor, int]:
    """The results' dimensions before the last, of which there is at least one,
    and the width. Then the tensor that results follow, and their rank."""
    shapes = {each: _shape_of(each, values[each.name]) for each in tensors}
    rank = max(2, *map(len, shapes.values()))
    shapes = {each: _padded(shape, rank) for each, shape in shapes.items()}
    full = [each for each in tensors
            if each.rows(2) == 2 and not each.broadcasts]
    rows = shapes[full[0]][:-1] if full else [
        max(sizes) for sizes in zip(*shapes.values())][:-1]
    wide = [each for each in tensors if each.columns(2) > each.columns(1)]
    width = kernel.width or next(
        (shapes[each][-1] // each.columns(1) for each in wide), 1)
    for tensor, (*sizes, last) in shapes.items():
        has = f"'{tensor.name}' has shape {list(values[tensor.name].shape)}"
        wanted = list(map(tensor.rows, rows))
        if tensor.is_table:
            sizes[-1] = min(sizes[-1], rows[-1])
        if any(size != each and not (tensor.broadcasts and size == 1)
               for size, each in zip(sizes, wanted)):
            verb = "broadcast to" if tensor.broadcasts else "be"
            raise ValueError(
                f"{has}, and its leading dimensions must {verb} {wanted}")
        if last != tensor.columns(width):
            raise ValueError(f"{has}, and its last dimension must be "
                             f"{tensor.columns(width)}")
        if tensor in wide and kernel.whole_spans \
                and width % kernel.call_columns:
            raise ValueError(f"{has}, and must hold whole groups of "
                             f"{kernel.call_columns} columns")
    return rows, width, (full or tensors)[0], max(
        1, *(len(values[each.name].shape) for each in full or tensors))
