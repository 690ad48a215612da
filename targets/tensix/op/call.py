"""Part of every ttnn op: a call, and what it leaves for the next like it."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import ttnn

from arguments import (
    _IS_CURRENT, _TABLE_LAYOUTS, _check_on_device, _check_tensor, _measure,
    _scalar_bits, _Sizes)
from compute import _Piece
from description import _Kernel, _Tensor
from program import _Program
from results import _interleaved, _may_replace, _result_dtype, _result_memory
from sums import _count_sums, _finish_sum, _workspace_shape
from work import _Core, _cores_in, _Job


# For each kind of call, planning takes a hundred times as long as launching.
_MAX_PLANS = 256
_PLANS: dict[Any, list["_Plan"]] = {}


@dataclass(frozen=True)
class _Options:
    dtype: Any
    memory: Any
    cores: Any
    layout: str | None


def _list_cores(cores: Any, device: Any) -> list[_Core]:
    grid = device.compute_with_storage_grid_size()
    every = [(x, y) for y in range(grid.y) for x in range(grid.x)]
    chosen = every if cores is None else _cores_in(cores)
    if not chosen or not set(chosen) <= set(every):
        raise ValueError(
            f"'cores' must be some of the device's {grid.x} by {grid.y}")
    return sorted(chosen, key=lambda core: core[::-1])


def _find_pieces(value: Any) -> dict[Any, _Piece]:
    """What each chip of a mesh has of a tensor, by the chip's coordinates."""
    if not _IS_CURRENT:
        raise ValueError("dropout on a mesh needs a ttnn whose tensors say "
                         "how they are shared out, such as 0.81")
    topology, rank = value.tensor_topology(), len(value.shape)
    extents, pieces = list(topology.distribution_shape()), {}
    for chip, indices in zip(topology.mesh_coords(),
                             itertools.product(*map(range, extents))):
        places, counts = [0] * rank, [1] * rank
        for how, index, extent in zip(topology.placements(), indices, extents):
            if isinstance(how, ttnn.PlacementShard):
                axis = rank - 1 - how.dim % rank
                places[axis] = places[axis] * extent + index
                counts[axis] *= extent
        pieces[tuple(chip)] = _Piece(tuple(places), tuple(counts))
    return pieces


class _Plan:
    """All that follows from the tensors' shapes, types and memories."""

    def __init__(self, kernel: _Kernel, tensors: Mapping[str, Any],
                 options: _Options, key: Any):
        self.kernel, self.options, self.key = kernel, options, key
        self.groups = []
        # For each new tensor: its shape, type and memory, and what it follows.
        self.allocations: dict[str, tuple[Any, Any, Any, str]] = {}
        self.sums: dict[_Tensor, _Sizes] = {}
        # By a chip's piece of the tensors, or by the sum that it finishes.
        self.programs: dict[_Piece | _Tensor, _Program] = {}
        if options.layout not in (None, *_TABLE_LAYOUTS):
            raise ValueError(f"'layout' is {options.layout!r}, and must be "
                             + " or ".join(map(repr, _TABLE_LAYOUTS)))
        may_share = []
        for group in kernel.groups:
            inputs, written = group.tensors(False), group.tensors(True)
            if inputs[0].name not in tensors:
                continue
            for tensor in (*inputs, *written):
                if tensor.name in tensors:
                    _check_tensor(kernel, tensor, tensors[tensor.name],
                                  tensor in written)
            sizes = _measure(kernel, group, tensors, options.layout)
            self.groups.append((group, sizes))
            lead = tensors[sizes.lead.name]
            for tensor in (each for each in written if each not in inputs):
                shape = sizes.result_shape(tensor)
                if tensor.is_summed:
                    self.sums[tensor] = sizes
                    self.allocations[tensor.workspace] = (
                        ttnn.Shape(_workspace_shape(tensor, sizes)),
                        ttnn.bfloat16, ttnn.DRAM_MEMORY_CONFIG,
                        sizes.lead.name)
                if tensor.name not in tensors:
                    self.allocations[tensor.name] = (
                        ttnn.Shape(shape),
                        _result_dtype(tensor, group, sizes, lead,
                                      options.dtype),
                        _result_memory(shape, lead, None if tensor.is_summed
                                       else options.memory),
                        sizes.lead.name)
                    continue
                if (given := list(tensors[tensor.name].shape)) != shape:
                    raise ValueError(
                        f"the output_tensor for '{tensor.name}' has shape "
                        f"{given}, and must have {shape}")
                may_share += [
                    (tensor.name, each.name) for each in inputs
                    if _may_replace(tensor, each, group, sizes, tensors)]
        self.lead = self.groups[0][1].lead.name
        device = tensors[self.lead].device()
        self.cores = _list_cores(options.cores, device)
        self.is_on_mesh = device.get_num_devices() > 1
        for name, value in tensors.items():
            if value.device().id() != device.id():
                raise ValueError(
                    f"'{name}' and '{self.lead}' are on different devices")
        # Tensors that share memory in ttnn share a buffer, and so its address.
        memories = {name: value.memory_config().buffer_type
                    for name, value in tensors.items()
                    if all(list(value.shape))}
        self.apart = [
            (name, other)
            for name, other in itertools.permutations(memories, 2)
            if name in kernel.results and memories[name] == memories[other]
            and (name, other) not in may_share]

    def _make_jobs(self, tensors: Mapping[str, Any]) -> list[_Job]:
        jobs, cores = [], self.cores
        for group, sizes in self.groups:
            if not (sizes.width and all(sizes.rows)):
                continue
            jobs.append(job := _Job(self.kernel, group, tensors, sizes))
            follows_shards = self.options.cores is None \
                and not self.kernel.seeds_generator and job.share_by_shards()
            if not (follows_shards or job.share_by_parts(cores)):
                # The next job starts with the cores that this one spared.
                extra = job.share_evenly(cores)
                cores = cores[extra:] + cores[:extra]
            job.keep_rows()
            for port in job.ports:
                if not (_IS_CURRENT or port.shards) \
                        and port.value.memory_config().is_sharded():
                    raise ValueError(
                        f"ttnn 0.59 cannot write '{port.name}' in place: it "
                        "must be interleaved, or be sharded by height in L1 "
                        "and be written in whole tiles by its own cores")
        return jobs

    def _program(self, piece: _Piece, tensors: Mapping[str, Any],
                 words: Mapping[str, int]) -> Any:
        if piece in self.programs:
            self.programs[piece].update(words)
        elif jobs := self._make_jobs(tensors):
            self.programs[piece] = _Program(self.kernel, jobs, piece, words)
        else:
            return None
        return self.programs[piece].descriptor

    def _finish_sums(self, tensors: Mapping[str, Any],
                     words: dict[str, int]) -> None:
        for tensor, sizes in self.sums.items():
            words[tensor.workspace + " count"] = _count_sums(sizes)
            if tensor in self.programs:
                self.programs[tensor].update(words)
            elif sizes.width:
                kernel, own = _finish_sum(tensor, sizes, self.kernel.chip)
                job = _Job(kernel, kernel.groups[0], tensors, own)
                job.share_evenly(self.cores)
                self.programs[tensor] = _Program(kernel, [job], _Piece(),
                                                 words)
            else:
                continue
            ttnn.generic_op([tensors[tensor.workspace], tensors[tensor.name]],
                            self.programs[tensor].descriptor)

    def launch(self, tensors: dict[str, Any], words: dict[str, int]) -> None:
        """Adds the new tensors to `tensors`."""
        for name, other in self.apart:
            if tensors[name].buffer_address() \
                    == tensors[other].buffer_address():
                raise ValueError(f"'{name}' is written, and overlaps "
                                 f"'{other}'; pass a copy")
        for name, (shape, dtype, memory, lead) in self.allocations.items():
            tensors[name] = ttnn.allocate_tensor_on_device(
                shape, dtype, ttnn.TILE_LAYOUT, tensors[lead].device(),
                memory if _IS_CURRENT else _interleaved(memory))
        for name, value in tensors.items():
            words[name] = value.buffer_address()
        if self.is_on_mesh and self.kernel.draw_scalars:
            programs = {
                ttnn.MeshCoordinateRange(*[ttnn.MeshCoordinate(chip)] * 2):
                self._program(piece, tensors, words)
                for chip, piece in _find_pieces(tensors[self.lead]).items()}
            program = all(programs.values()) \
                and ttnn.MeshProgramDescriptor(programs)
        else:
            program = self._program(_Piece(), tensors, words)
        if program:
            # It takes the last for the result, and wants at least two.
            results = [tensors[name] for name in self.kernel.results
                       if name in tensors]
            ttnn.generic_op([*tensors.values(), results[-1]], program)
        self._finish_sums(tensors, words)
        for name, (_, _, memory, lead) in self.allocations.items():
            if not _IS_CURRENT:
                tensors[name] = ttnn.to_memory_config(tensors[name], memory)
            elif self.is_on_mesh:
                tensors[name].update_tensor_topology(
                    tensors[lead].tensor_topology())


def _find_plan(kernel: _Kernel, tensors: Mapping[str, Any],
               options: _Options) -> _Plan:
    """Specs can be compared but not hashed, so the volumes narrow the search.
    Under ttnn 0.59 no two are equal, and every call makes a new plan."""
    key = [(value.spec, value.device().id()) for value in tensors.values()]
    kind = (options.dtype, options.layout, options.memory is None,
            options.cores is None, *tensors,
            *(value.logical_volume() for value in tensors.values()))
    for plan in _PLANS.get(kind, ()):
        if plan.key == key and plan.options == options:
            return plan
    plan = _Plan(kernel, tensors, options, key)
    if sum(map(len, _PLANS.values())) == _MAX_PLANS:
        del _PLANS[next(iter(_PLANS))]
    _PLANS.setdefault(kind, []).append(plan)
    return plan


def _collect_tensors(kernel: _Kernel, values: Mapping[str, Any],
                     outputs: Any) -> dict[str, Any]:
    # A later group of heads, such as k, may be left out.
    groups = [kernel.groups[0], *(group for group in kernel.groups[1:]
                                  if values[group.inputs[0]] is not None)]
    tensors = {name: values[name] for group in groups for name in group.inputs}
    if outputs is None:
        return tensors
    written = {each.name for group in groups for each in group.tensors(True)}
    names = [name for name in kernel.results
             if name in written and name not in tensors]
    outputs = outputs if isinstance(outputs, (tuple, list)) else [outputs]
    if len(outputs) != len(names):
        raise ValueError(f"'output_tensor' has {len(outputs)} tensors, and "
                         f"the op makes {names or 'none'}")
    return tensors | {name: value for name, value in zip(names, outputs)
                      if value is not None}


def _run(kernel: _Kernel, values: Mapping[str, Any], outputs: Any,
         options: _Options) -> Any:
    words = {}
    for scalar in (*kernel.scalars, *kernel.draw_scalars):
        bits = _scalar_bits(scalar, values[scalar.name])
        words[scalar.name + " high"], words[scalar.name] = divmod(bits, 2**32)
    tensors = _collect_tensors(kernel, values, outputs)
    for name, value in tensors.items():
        _check_on_device(name, value)
    plan = _find_plan(kernel, tensors, options)
    if not _IS_CURRENT:
        # It has no TensorAccessor, with which to find another core's shard.
        tensors.update(
            (name, ttnn.to_memory_config(value, _interleaved(memory)))
            for name, value in tensors.items() if name not in kernel.results
            and (memory := value.memory_config()).is_sharded())
    plan.launch(tensors, words)
    given = tuple(map(tensors.get, kernel.results))
    return given[0] if len(given) == 1 else given
