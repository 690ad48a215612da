"""The first part of every ttnn op: what a kernel takes, and the checks."""

import math
import numbers
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import ttnn


_SIDE = 32
# The first is what a result has, unless `dtype` or the inputs say otherwise.
_DTYPES = {"bf16": (ttnn.bfloat16, ttnn.bfloat8_b), "bool": (ttnn.bfloat16,),
           "f32": (ttnn.float32,), "i32": (ttnn.int32,)}


@dataclass(frozen=True)
class _Tensor:
    """`rows` says how its leading dimensions relate to the results': they are
    the "same", they "broadcast", there is "one" row, or it is a "table", which
    broadcasts and may have rows to spare."""

    name: str
    type: str
    rows: str
    parts: int = 0  # The last dimension is this many times the width,
    group: int = 0  # or has one value for so many columns,
    channels: int = 1  # or is fixed.

    def columns(self, width: int) -> int:
        if self.group:
            return -(-width // self.group)
        return self.parts * width if self.parts else self.channels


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
    if tensor.rows == "table" and len(shape) == 3 and shape[1] == _SIDE:
        return [shape[0] * _SIDE, shape[2]]
    return shape


def _find_width(kernel: _Kernel, tensors: Sequence[_Tensor],
                values: Mapping[str, Any]) -> int:
    width = kernel.width or next(
        (_padded(values[each.name].shape, 1)[-1] // each.parts
         for each in tensors if each.parts), 1)
    for tensor in tensors:
        shape = _padded(values[tensor.name].shape, 1)
        if shape[-1] != tensor.columns(width):
            raise ValueError(
                f"'{tensor.name}' has shape {shape}, and its last "
                f"dimension must be {tensor.columns(width)}"
            )
        if kernel.whole_spans and tensor.parts and width % kernel.call_columns:
            raise ValueError(
                f"'{tensor.name}' has shape {shape}, and must hold "
                f"whole groups of {kernel.call_columns} columns"
            )
    return width


def _find_rows(tensors: Sequence[_Tensor],
               values: Mapping[str, Any]) -> list[int]:
    """The results' dimensions before the last. There is at least one."""
    shapes = {each: _shape_of(each, values[each.name]) for each in tensors}
    rank = max(2, *map(len, shapes.values()))
    leading = {each: _padded(shapes[each], rank)[:-1] for each in tensors}
    rows = next((leading[each] for each in tensors if each.rows == "same"),
                [max(sizes) for sizes in zip(*leading.values())])
    for tensor, sizes in leading.items():
        wanted = [1] * len(rows) if tensor.rows == "one" else rows
        if tensor.rows == "table":
            sizes = [*sizes[:-1], min(sizes[-1], rows[-1])]
        broadcasts = tensor.rows in ("broadcast", "table")
        if any(size != each and not (broadcasts and size == 1)
               for size, each in zip(sizes, wanted)):
            raise ValueError(
                f"'{tensor.name}' has shape {list(values[tensor.name].shape)},"
                f" and its leading dimensions must "
                f"{'broadcast to' if broadcasts else 'be'} {wanted}")
    return rows
