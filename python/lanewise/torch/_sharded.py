"""Ops on DTensors: each rank computes its shard of the whole result.

A rank that raises alone leaves the others waiting. So every check and every
choice here rests on the whole shapes, which all ranks see alike.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import torch
from torch.distributed.device_mesh import DeviceMesh
from torch.distributed.tensor import DTensor, Partial, Replicate, Shard
from torch.distributed.tensor._utils import \
    compute_local_shape_and_global_offset

from .._core import Error
from ._fitting import draw_seed
from ._typed import Numbers, Output, Tensors

if TYPE_CHECKING:
    from ._op import Op


def _infer(op: Op, tensors: Tensors, scalars: Numbers) -> dict[str, Output]:
    """Checks the call on the whole tensors, and gives its outputs."""
    stand_ins = {name: torch.empty((), dtype=t.dtype, device=t.device)
                 .expand(t.shape) for name, t in tensors.items()}
    # With a seed among the scalars, none is drawn.
    typed, fitted = op._fitter.fit(stand_ins, {"seed": 0, **scalars})
    return typed.infer(fitted)


def _broadcasts_to(sizes: Sequence[int], whole: Sequence[int]) -> bool:
    return len(sizes) <= len(whole) and all(
        size in (1, full) for size, full in zip(sizes[::-1], whole[::-1]))


def _choose_placements(op: Op, inputs: list[DTensor],
                       shape: torch.Size) -> list[Any]:
    """Follows the largest inputs, where a rank can work alone."""
    mesh = inputs[0].device_mesh
    placements: list[Any] = [Replicate()] * mesh.ndim
    # A kernel also takes rows that one tensor has merged and another has not.
    if not shape or not all(_broadcasts_to(tensor.shape[:-1], shape[:-1])
                            for tensor in inputs):
        return placements
    grain = op._fitter.declared.layout.column_grain
    keeps_columns = grain == 1 or grain and not shape[-1] % (
        grain * mesh.size())
    for tensor in sorted(inputs, key=torch.numel, reverse=True):
        for index, placement in enumerate(tensor.placements):
            if type(placement) is not Shard or placements[index].is_shard():
                continue
            axis = placement.dim - tensor.ndim
            if tensor.shape[axis] > 1 and (axis < -1 or keeps_columns):
                placements[index] = Shard(len(shape) + axis)
    return placements


def _take_shard(tensor: DTensor, shape: torch.Size,
                placements: list[Any]) -> torch.Tensor:
    """`tensor` is broadcast along the axes of `shape` that it lacks."""
    own: list[Any] = []
    for placement in placements:
        axis = getattr(placement, "dim", -1)
        own_axis = axis - len(shape) + tensor.ndim
        has_axis = (axis >= 0 and own_axis >= 0
                    and tensor.shape[own_axis] == shape[axis])
        own.append(Shard(own_axis) if has_axis else Replicate())
    return tensor.redistribute(placements=own).to_local(grad_placements=[
        Partial() if whole.is_shard() and not part.is_shard() else part
        for whole, part in zip(placements, own)])


def _call(op: Op, tensors: Tensors, scalars: Numbers) -> list[torch.Tensor]:
    results = op(**tensors, **scalars)
    return list(results) if isinstance(results, tuple) else [results]


def _call_with_offsets(op: Op, shards: Tensors, scalars: Numbers,
                       shape: torch.Size, mesh: DeviceMesh,
                       placements: list[Any]) -> list[torch.Tensor]:
    """One launch for each run of rows that are neighbours in the whole."""
    if "seed" not in scalars and "seed" not in shards:
        device = next(iter(shards.values())).device
        shards = shards | {"seed": draw_seed(device)}
        op = op.with_keys(device_scalars=[
            name for name in shards if name in op.kernel.scalars])
    sizes, origin = compute_local_shape_and_global_offset(
        shape, mesh, placements)
    rows = shape[:-1]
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
                index[len(shape) - shard.ndim:], shard.shape))]
            for name, shard in shards.items()}
        runs.append(_call(op, pieces, {
            **scalars, "offset": scalars.get("offset", 0) + first,
            "column_offset": scalars.get("column_offset", 0) + origin[-1]}))
    return [torch.stack(pieces).unflatten(0, sizes[:outer]) if outer
            else pieces[0] for pieces in zip(*runs)]


def call_on_shards(op: Op, tensors: Tensors,
                   scalars: Numbers) -> list[torch.Tensor]:
    if not op._fitter.declared.layout.takes_shards:
        raise Error(f"{op.kernel.name} takes no DTensor; give it the tensors "
                    "of to_local()")
    whole = {name: tensor for name, tensor in tensors.items()
             if isinstance(tensor, DTensor)}
    mesh = next(iter(whole.values())).device_mesh
    for name in [*op.kernel.inputs, *whole]:
        if name not in whole or whole[name].device_mesh != mesh:
            raise Error(f"tensor '{name}' must be a DTensor on the same mesh "
                        "as the others")
    outputs = list(_infer(op, tensors, scalars).values())
    shape = torch.Size(outputs[0].shape)
    placements = _choose_placements(op, list(whole.values()), shape)
    shards = tensors | {name: _take_shard(tensor, shape, placements)
                        for name, tensor in whole.items()}
    if mesh.get_coordinate() is None:
        # A rank outside the mesh holds nothing.
        empty = shards[op.kernel.inputs[0]]
        results = [empty.to(output.dtype) for output in outputs]
    elif op._fitter.draws and shape:
        results = _call_with_offsets(op, shards, scalars, shape, mesh,
                                     placements)
    else:
        results = _call(op, shards, scalars)
    # Ranks could not agree on another order of dimensions from their shards.
    return [DTensor.from_local(
        result.contiguous(), mesh, placements, shape=torch.Size(output.shape),
        stride=tuple(output.strides))
        for result, output in zip(results, outputs)]
