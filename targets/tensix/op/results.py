"""Part of every ttnn op: the types and the memory of its results."""

import math
from collections.abc import Mapping
from typing import Any

import ttnn

from arguments import _DTYPES, _NARROW_FLOATS, _check_dtype, _padded, _Sizes
from description import _SIDE, _ceil_div, _Group, _Tensor, _Tile
from ports import _as_pages, _is_whole


def _interleaved(memory: Any) -> Any:
    return ttnn.MemoryConfig(ttnn.TensorMemoryLayout.INTERLEAVED,
                             memory.buffer_type)


def _result_dtype(tensor: _Tensor, group: _Group, sizes: _Sizes, lead: Any,
                  dtype: Any) -> Any:
    """By default bfloat8_b gives bfloat8_b, if whole tiles are written."""
    choices = _DTYPES[tensor.type]
    if tensor.is_summed:
        return choices[0]
    if dtype is not None and tensor.type in ("bf16", "f32"):
        _check_dtype("dtype", dtype, choices)
        return dtype
    follows = choices == _NARROW_FLOATS and lead.dtype in choices and all(
        _is_whole(tile, sizes.width, True, sizes.shapes[tensor][-1])
        for each in group.passes for step in each.steps
        for tile in _as_pages(step.writes, sizes)[0] if tile.tensor == tensor)
    return lead.dtype if follows else choices[0]


def _spread(memory: Any, shape: list[int], device: Any) -> Any:
    """A stock sharded config names no cores. It gets as many as it can use."""
    *leading, height, width = _padded(shape, 2)
    tiles = [max(1, math.prod(leading) * _ceil_div(height, _SIDE)),
             max(1, _ceil_div(width, _SIDE))]
    grid = device.compute_with_storage_grid_size()
    layouts = ttnn.TensorMemoryLayout
    most = {layouts.HEIGHT_SHARDED: (grid.x * grid.y, 1),
            layouts.WIDTH_SHARDED: (1, grid.x * grid.y),
            layouts.BLOCK_SHARDED: (grid.y, grid.x)}[memory.memory_layout]
    shard = list(map(_ceil_div, tiles, most))
    down, across = map(_ceil_div, tiles, shard)
    if memory.memory_layout == layouts.BLOCK_SHARDED:
        cores = ttnn.CoreRangeSet([ttnn.CoreRange(
            ttnn.CoreCoord(0, 0), ttnn.CoreCoord(across - 1, down - 1))])
    else:
        cores = ttnn.num_cores_to_corerangeset(down * across, grid, True)
    return ttnn.MemoryConfig(
        memory.memory_layout, memory.buffer_type,
        ttnn.ShardSpec(cores, [size * _SIDE for size in shard],
                       ttnn.ShardOrientation.ROW_MAJOR))


def _result_memory(shape: list[int], lead: Any, memory: Any) -> Any:
    own, is_alike = lead.memory_config(), list(lead.shape) == shape
    if memory is None:
        return own if is_alike else _interleaved(own)
    if not memory.is_sharded() or memory.shard_spec or memory.nd_shard_spec:
        return memory
    if is_alike and (own.memory_layout, own.buffer_type) == (
            memory.memory_layout, memory.buffer_type):
        return own
    return _spread(memory, shape, lead.device())


def _may_replace(result: _Tensor, source: _Tensor, group: _Group,
                 sizes: _Sizes, values: Mapping[str, Any]) -> bool:
    """Whether one tensor can be both, since each call writes what it read."""
    def cells(tiles: list[_Tile], tensor: _Tensor) -> set[Any]:
        return {(tuple(tile.columns), tile.advance, tile.half)
                for tile in tiles if tile.tensor == tensor}

    # A row's value is written before the last sweep, which may still read it.
    return (not result.is_summed
            and (len(group.passes) == 1 or result.columns(2) > 1)
            and source not in group.tensors(True)
            and sizes.shapes.get(source) == sizes.shapes.get(result)
            and values[source.name].dtype == values[result.name].dtype
            and cells(group.tiles(False), source)
            == cells(group.tiles(True), result))
