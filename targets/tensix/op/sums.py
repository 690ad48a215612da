"""Part of every ttnn op: the program that finishes a sum across rows, which
sums.h explains."""

import math

from arguments import _Sizes
from description import (
    _SIDE, _ceil_div, _Code, _Group, _Kernel, _Pass, _Scalar, _Step, _Tensor,
    _Tile)


_SUMS_IN_TILE = 16


def _count_sums(sizes: _Sizes) -> int:
    """One for each row of tiles."""
    return math.prod(sizes.rows[:-1]) * _ceil_div(sizes.rows[-1], _SIDE)


def _workspace_shape(tensor: _Tensor, sizes: _Sizes) -> list[int]:
    return [_SIDE * _ceil_div(tensor.columns(sizes.width), _SIDE),
            _SIDE * max(1, _ceil_div(_count_sums(sizes), _SUMS_IN_TILE))]


def _finish_sum(tensor: _Tensor, sizes: _Sizes, chip: str
                ) -> tuple[_Kernel, _Sizes]:
    """To this kernel the result is a column, which has the pages of a row."""
    partial = _Tensor(tensor.workspace, "bf16", lambda width: width)
    total = _Tensor(tensor.name, tensor.type, lambda width: 1)
    add = _Step(_Code("add_sums", "", 0), [
        _Tile(0, partial, range(_SIDE), whole=0, advance=_SIDE)], [])
    store = _Step(_Code("store_sums", "", 0), [],
                  [_Tile(0, total, range(_SIDE), whole=0)])
    kernel = _Kernel(
        "sums", chip, fp32_dst=True, full_dst=False, width=0,
        call_columns=_SIDE, whole_spans=False, results=[tensor.name],
        groups=[_Group([_Pass([add]), _Pass([store], sweeps=False)])],
        scalars=[_Scalar(tensor.workspace + " count", "i32")], adds_sums=True)
    height, width = _workspace_shape(tensor, sizes)
    return kernel, _Sizes([height], width, {partial: [height, width],
                                            total: [height, 1]}, partial, 2)
