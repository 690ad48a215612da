"""A region's launches, as one call of a graph that autograd does not see.

Views and binding would cost the host more than the launches do. So they are
done once for each shape of the inputs, and `_core.Site` replays the result.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.fx.node import map_aggregate

from ... import _core
from .. import _devices
from .._launch import are_plain, is_watched, run
from .._typed import TypedKernel
from .kernels import Step


@dataclass(frozen=True)
class Slot:
    """Stands for one of a call's arguments. The results come after those, and
    are counted back from the end."""

    place: int


@dataclass(frozen=True)
class Launch:
    kernel: TypedKernel | None
    """Without one, it fills each tensor with the scalar of that name."""
    tensors: dict[str, tuple[Slot, list[Step]]]
    """Each is a view of an argument or a result."""
    scalars: dict[str, Slot | float]


def _fill_in(template: Any, values: Sequence[Any]) -> Any:
    return map_aggregate(template, lambda each: (
        values[each.place] if isinstance(each, Slot) else each))


def _take_view(tensor: torch.Tensor, steps: list[Step]) -> torch.Tensor:
    for method, arguments in steps:
        tensor = getattr(tensor, method)(*arguments)
    return tensor


def make_site(device: torch.device, dtypes: list[torch.dtype],
              results: list[tuple[Any, Any, torch.dtype]],
              launches: list[Launch]) -> Callable[..., list[Any]]:
    """The function takes tensors of these dtypes, and then numbers. It gives
    `results`, which each have a shape, strides and a dtype."""
    native = _core.Site(_devices.find(device), dtypes)

    def launch_and_record(given: tuple[Any, ...]) -> list[Any]:
        made = [torch.empty_strided(shape, strides, dtype=dtype, device=device)
                for shape, strides, dtype in _fill_in(results, given)]
        values, calls = [*given, *made], []
        for launch in launches:
            tensors = {name: _take_view(*_fill_in(view, values))
                       for name, view in launch.tensors.items()}
            scalars = _fill_in(launch.scalars, values)
            if not launch.kernel:
                for name, tensor in tensors.items():
                    tensor.fill_(scalars[name])
                continue
            run(launch.kernel, tensors, scalars)
            if are_plain(tensors) and (
                    sources := _find_sources(launch, tensors, values)):
                calls.append((launch.kernel.load(device),
                              tensors | scalars, sources))
        if len(calls) == len(launches):
            native.record(given, made, calls)
        return made

    def site(*given: Any) -> list[Any]:
        return (not is_watched() and native.replay(given)
                or launch_and_record(given))
    return site


def _find_sources(launch: Launch, views: dict[str, torch.Tensor],
                  values: list[Any]) -> dict[str, tuple[int, int]] | None:
    """Each argument's slot and offset, unless a reshape had to copy one."""
    sources = {name: (slot.place, 0) for name, slot in launch.scalars.items()
               if isinstance(slot, Slot)}
    for name, (slot, _) in launch.tensors.items():
        view, whole = views[name], values[slot.place]
        if view.untyped_storage() is not whole.untyped_storage():
            return None
        sources[name] = (slot.place % len(values),
                         view.data_ptr() - whole.data_ptr())
    return sources
