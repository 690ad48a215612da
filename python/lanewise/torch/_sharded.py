"""Ops on DTensors: each rank computes its shard of the whole result."""

from __future__ import annotations

import itertools
import math
from typing import TYPE_CHECKING, Any

import torch
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard
from torch.distributed.tensor._utils import \
    compute_local_shape_and_global_offset

from .._core import Error
from ._fitting import draw_seed, draws
from ._variant import Numbers, Tensors

if TYPE_CHECKING:
    from ._op import Op


def _may_split_columns(op: Op, width: int, ranks: int) -> bool:
    return ("lw.reduce" not in op.kernel.ir
            and all(p.parts == 1 for p in op.kernel.native.parameters)
            and not (draws(op.kernel) and width % (32 * ranks)))


def _choose_placements(op: Op, leader: DTensor) -> list[Any]:
    """The leader's own, where a rank can work alone."""
    last = leader.ndim - 1
    keeps_columns = _may_split_columns(op, leader.shape[last],
                                       leader.device_mesh.size())
    return [placement if type(placement) is Shard
            and (placement.dim < last or keeps_columns) else Replicate()
            for placement in leader.placements]


def _take_shard(tensor: DTensor, leader: DTensor,
                placements: list[Any]) -> torch.Tensor:
    """`tensor` is broadcast along the axes that it lacks."""
    own: list[Any] = []
    for placement in placements:
        axis = getattr(placement, "dim", -1)
        own_axis = axis - leader.ndim + tensor.ndim
        has_axis = (axis >= 0 and own_axis >= 0
                    and tensor.shape[own_axis] == leader.shape[axis])
        own.append(Shard(own_axis) if has_axis else Replicate())
    return tensor.redistribute(placements=own).to_local(grad_placements=[
        Partial() if whole.is_shard() and not part.is_shard() else part
        for whole, part in zip(placements, own)])


def _call(op: Op, tensors: Tensors, scalars: Numbers) -> list[torch.Tensor]:
    results = op(**tensors, **scalars)
    return list(results) if isinstance(results, tuple) else [results]


def _call_with_offsets(op: Op, shards: Tensors, scalars: Numbers,
                       leader: DTensor,
                       placements: list[Any]) -> list[torch.Tensor]:
    """One launch for each run of rows that are neighbours in the whole."""
    if "seed" not in scalars and "seed" not in shards:
        shards = shards | {"seed": draw_seed(leader.device)}
        op = op.with_keys(device_scalars=[
            name for name in shards if name in op.kernel.scalars])
    sizes, origin = compute_local_shape_and_global_offset(
        leader.shape, leader.device_mesh, placements)
    rows = leader.shape[:-1]
    outer = max([axis for axis in range(len(rows))
                 if sizes[axis] != rows[axis] and all(sizes)], default=0)
    runs = []
    for index in itertools.product(*map(range, sizes[:outer])):
        first = sum(
            (start + step) * math.prod(rows[axis + 1:])
            for axis, (start, step) in enumerate(
                itertools.zip_longest(origin[:-1], index, fillvalue=0)
            )
        )
        pieces = {name: shard[tuple(
            step % size for step, size in zip(
                index[leader.ndim - shard.ndim:], shard.shape))]
            for name, shard in shards.items()}
        runs.append(_call(op, pieces, {
            **scalars, "offset": scalars.get("offset", 0) + first,
            "column_offset": scalars.get("column_offset", 0) + origin[-1]}))
    return [torch.stack(pieces).unflatten(0, sizes[:outer]) if outer
            else pieces[0] for pieces in zip(*runs)]


def call_on_shards(op: Op, tensors: Tensors,
                   scalars: Numbers) -> list[torch.Tensor]:
    parameters = op.kernel.native.parameters
    if any(p.head_size or p.row_map or p.is_read and p.is_written
           or p.indexing not in ("element", "column", "group")
           for p in parameters):
        raise Error(f"{op.kernel.name} takes no DTensor; give it the tensors "
                    "of to_local()")
    whole: dict[str, DTensor] = {}
    for name in op.kernel.inputs:
        tensor = tensors[name]
        if not isinstance(tensor, DTensor):
            raise Error(f"tensor '{name}' must be a DTensor, as others are")
        whole[name] = tensor
    leader = max(whole.values(), key=torch.numel)
    placements = _choose_placements(op, leader)
    shards = tensors | {name: _take_shard(tensor, leader, placements)
                        for name, tensor in whole.items()}
    results = (_call_with_offsets(op, shards, scalars, leader, placements)
               if draws(op.kernel) else _call(op, shards, scalars))
    split = {placement.dim for placement in placements if placement.is_shard()}
    joined: list[torch.Tensor] = []
    for result in results:
        like = torch.empty([leader.shape[axis] if axis in split else size
                            for axis, size in enumerate(result.shape)],
                           device="meta")
        joined.append(
            DTensor.from_local(
                result,
                leader.device_mesh,
                placements,
                shape=like.shape,
                stride=like.stride(),
            )
        )
    return joined
