"""Part of every ttnn op: the checks of a call's arguments, and its sizes."""

import numbers
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import ttnn

from description import _SIDE, _ceil_div, _Group, _Kernel, _Scalar, _Tensor


# tt-metal 0.59 has no TensorAccessor, and keeps its enums elsewhere.
_IS_CURRENT = hasattr(ttnn, "TensorAccessorArgs")
_NARROW_FLOATS = (ttnn.bfloat16, ttnn.bfloat8_b)
_INTEGERS = (ttnn.int32, ttnn.uint32)
# The first is what a result has, unless `dtype` or the inputs say otherwise.
_DTYPES = {"bf16": _NARROW_FLOATS, "f32": (ttnn.float32, *_NARROW_FLOATS),
           "bool": (ttnn.bfloat16,), "i32": _INTEGERS, "i64": _INTEGERS}
_SCALAR_RANGES = {"f32": (-3.4028235e38, 3.4028235e38), "i64": (0, 2**64 - 1),
                  "i32": (-2**31, 2**31 - 1)}
_TABLE_LAYOUTS = {"prefill": "[..., tokens or more, R]",
                  "decode": "[1, users, 1, R]", "blocks": "[blocks, 32, R]"}


def _scalar_bits(scalar: _Scalar, value: Any) -> int:
    is_float = scalar.type == "f32"
    if not isinstance(value, numbers.Real if is_float else numbers.Integral):
        raise TypeError(f"'{scalar.name}' must be a "
                        f"{'' if is_float else 'whole '}number, not {value!r}")
    least, most = _SCALAR_RANGES[scalar.type]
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


def _padded(sizes: Sequence[int], rank: int) -> list[int]:
    return [1] * (rank - len(sizes)) + list(sizes)


def _check_dtype(name: str, dtype: Any, choices: Sequence[Any]) -> None:
    if dtype not in choices:
        raise TypeError(f"'{name}' is {dtype}, and must be "
                        + " or ".join(map(str, choices)))


def _check_on_device(name: str, value: Any) -> None:
    if not isinstance(value, ttnn.Tensor):
        raise TypeError(
            f"'{name}' must be a ttnn.Tensor, not {type(value).__name__}")
    if value.storage_type() != ttnn.StorageType.DEVICE \
            or not value.is_allocated():
        raise ValueError(f"'{name}' must be on a device")


def _check_tensor(kernel: _Kernel, tensor: _Tensor, value: Any,
                  is_written: bool) -> None:
    name, choices = tensor.name, _DTYPES[tensor.type]
    if tensor.is_summed:
        choices = choices[:1]
    if not is_written and ttnn.bfloat8_b in choices:
        choices += (ttnn.bfloat4_b,)
    _check_dtype(name, value.dtype, choices)
    if kernel.chip not in str(value.device().arch()).lower():
        raise ValueError(f"'{name}' is on {value.device().arch()}, and "
                         f"{kernel.name} was generated for {kernel.chip}")
    if value.layout != ttnn.TILE_LAYOUT:
        if is_written or tensor.has_rows or value.memory_config().is_sharded():
            raise ValueError(
                f"'{name}' is {value.layout}, and must be TILE_LAYOUT. Only "
                "an interleaved weight or bias may be row-major")
        return
    shape = _padded(value.shape, 2)
    shape[-2:] = (size + -size % _SIDE for size in shape[-2:])
    if list(value.tile.tile_shape) != [_SIDE, _SIDE] \
            or list(value.padded_shape) != shape:
        raise ValueError(f"'{name}' must have tiles of 32 by 32, and no more "
                         "padding than they need")


def _shape_of(value: Any) -> list[int]:
    shape = _padded(value.shape, 1)
    # The weight of ttnn's own norms is one row, cut into rows of 32.
    if value.layout != ttnn.TILE_LAYOUT and len(shape) > 1 \
            and shape[-1] == _SIDE and set(shape[:-2]) <= {1}:
        return [shape[-2] * _SIDE]
    return shape


def _broadcasts(sizes: Sequence[int], rows: Sequence[int]) -> bool:
    return all(size in (1, each)
               for size, each in zip(sizes, rows, strict=True))


def _read_table(name: str, shape: list[int], rows: list[int],
                layout: str | None) -> list[int]:
    """A table's shape, with a dimension for each of those of q. Its own shape
    does not always say what its dimensions stand for."""
    *sizes, last = shape
    while len(sizes) > len(rows) and sizes[0] == 1:
        del sizes[0]
    aligned = _padded(sizes, len(rows))
    readings = [("prefill", aligned)]
    if len(sizes) == 2 and len(rows) == 3:
        # The tables of transformers have no dimension for the heads.
        readings.append(("prefill", [sizes[0], 1, sizes[1]]))
    if aligned[-1] == 1:
        readings.append(("decode", aligned))
    if len(shape) == 3 and shape[1] == _SIDE:
        readings.append(("blocks", _padded([shape[0] * _SIDE], len(rows))))
    fits = {tuple(each): kind for kind, each in readings
            if layout in (None, kind) and len(each) == len(rows)
            and _broadcasts(each[:-1], rows[:-1])
            and (kind == "decode" or each[-1] >= rows[-1])}
    has = f"'{name}' has shape {shape}"
    if not fits:
        raise ValueError(
            f"{has}, and heads whose leading dimensions are {rows} need "
            + " or ".join(f"{form} for layout='{kind}'"
                          for kind, form in _TABLE_LAYOUTS.items()
                          if layout in (None, kind)))
    if len(fits) > 1:
        raise ValueError(
            f"{has}, which could stand for "
            + " or ".join(f"{[*each, last]} with layout='{kind}'"
                          for each, kind in fits.items())
            + "; name the layout, or give the table that shape")
    return [*next(iter(fits)), last]


@dataclass(frozen=True)
class _Sizes:
    rows: list[int]  # The results' dimensions before the last; at least one.
    width: int
    shapes: dict[_Tensor, list[int]]  # Each has one more than `rows`.
    lead: _Tensor  # The input that new tensors follow.
    rank: int  # That of new tensors.

    def result_shape(self, tensor: _Tensor) -> list[int]:
        rank = 1 if tensor.is_summed else self.rank
        return [*self.rows, tensor.columns(self.width)][-rank:]

    def calls_across(self, kernel: _Kernel) -> int:
        return _ceil_div(self.width, kernel.call_columns)


def _common_size(sizes: Sequence[int]) -> int:
    return next((size for size in sizes if size != 1), 1)


def _measure(kernel: _Kernel, group: _Group, values: Mapping[str, Any],
             layout: str | None) -> _Sizes:
    """Inputs broadcast against each other, as in NumPy."""
    inputs, written = group.tensors(False), group.tensors(True)
    given = {each: _shape_of(values[each.name]) for each in inputs}
    data = [each for each in inputs if not each.is_table] or inputs
    data.sort(key=lambda each: (each not in written, not each.has_rows))
    rank = max(len(given[each]) for each in data)
    shapes = {each: _padded(given[each], max(2, rank)) for each in data}
    rows = [_common_size(sizes) for sizes in zip(*shapes.values())][:-1]
    wide = [each for each in data if each.columns(2) > each.columns(1)]
    width = kernel.width or _common_size(
        [shapes[each][-1] // each.columns(1) for each in wide])
    for tensor in inputs:
        if tensor not in data:
            shapes[tensor] = _read_table(tensor.name, given[tensor], rows,
                                         layout)
        *sizes, last = shapes[tensor]
        has = f"'{tensor.name}' has shape {list(values[tensor.name].shape)}"
        wanted = rows if tensor.has_rows else [*rows[:-1], 1]
        if tensor in written and sizes != wanted \
                or tensor in data and not _broadcasts(sizes, wanted):
            verb = "be" if tensor in written else "broadcast to"
            raise ValueError(
                f"{has}, and its leading dimensions must {verb} {wanted}")
        # A reduction would count a repeated column once for each repeat.
        is_one_column = last == tensor.columns(1) == 1 \
            and not (kernel.slots or kernel.whole_spans)
        if last != tensor.columns(width) \
                and (tensor in written or not is_one_column):
            raise ValueError(f"{has}, and its last dimension must be "
                             f"{tensor.columns(width)}")
        if tensor in wide and kernel.whole_spans \
                and width % kernel.call_columns:
            raise ValueError(f"{has}, and must hold whole groups of "
                             f"{kernel.call_columns} columns")
    for tensor in written:
        shapes[tensor] = [*rows, tensor.columns(width)]
    lead = next((each for each in data
                 if shapes[each] == [*rows, each.columns(width)]), data[0])
    return _Sizes(rows, width, shapes, lead, rank)
