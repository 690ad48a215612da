"""A kernel whose types are settled, with its code for each device."""

from __future__ import annotations

import functools
import threading
import weakref
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch

from .. import _core
from .._arrays import TYPE_NAMES
from .._kernel import Kernel
from . import _devices

Tensors = dict[str, torch.Tensor]
#: Scalars by name, and the shapes of any summed outputs that are to be made.
Numbers = Mapping[str, Any]


@dataclass(frozen=True)
class Output:
    """A tensor that a launch makes. Its sizes may be symbolic."""

    shape: list[Any]
    strides: list[Any]
    dtype: torch.dtype


def _example(size: int | torch.SymInt) -> int:
    """A value of a symbolic size. Taking it fixes nothing in the graph."""
    if isinstance(size, int):
        return size
    hint: int | None = size.node.hint
    return 2 if hint is None else hint


def _example_strides(tensor: torch.Tensor) -> tuple[int, ...]:
    """Strides in an order that holds wherever the graph is used."""
    strides: tuple[Any, ...] = tensor.stride()
    symbols = [each for each in strides if not isinstance(each, int)]
    if all(symbol.node.hint is not None for symbol in symbols):
        if symbols and not tensor.is_contiguous():
            # Comparing symbols adds guards to the graph.
            sorted(strides)
        return tuple(map(_example, strides))
    # A size depends on data. Its example must show in the strides too.
    sizes: tuple[Any, ...] = tensor.shape
    known = {size.node.expr: _example(size) for size in sizes
             if not isinstance(size, int)}
    return tuple(each if isinstance(each, int) else int(
        each.node.expr.subs(known).subs(
            dict.fromkeys(each.node.expr.free_symbols, 2)))
        for each in strides)


class TypedKernel:
    """It owns the kernels that are derived from it, and they go with it."""

    def __init__(self, text: str):
        self.text = text
        self.kernel = Kernel.deserialize(text)
        self.layout = _core.Layout(self.kernel.native)
        self.parameters = {p.name: p for p in self.layout.parameters}
        self.scalars = {s.name: s for s in self.kernel.native.scalars}
        self.written = {p.name for p in self.parameters.values()
                        if p.is_written}
        self.dtypes: dict[str, Any] = {
            name: getattr(torch, TYPE_NAMES[each.type])
            for each_kind in (self.parameters, self.scalars)
            for name, each in each_kind.items()}
        self.derived: dict[object, Any] = {}
        self.loaded: list[_core.TorchKernel] = []
        self._devices: dict[torch.device, _core.TorchKernel] = {}

    def with_keys(self, **keys: object) -> TypedKernel:
        key = tuple(keys.items())
        if key not in self.derived:
            self.derived[key] = typed_kernel(
                self.kernel.with_keys(**keys).serialized)
        found: TypedKernel = self.derived[key]
        return found

    def load(self, device: torch.device) -> _core.TorchKernel:
        """The result compiles when it first meets a kind of strides."""
        if device not in self._devices:
            made = _core.TorchKernel(self.kernel.native, _devices.find(device),
                                     self.dtypes)
            if self._devices.setdefault(device, made) is made:
                self.loaded.append(made)
        return self._devices[device]

    def bind(self, tensors: Tensors,
             with_addresses: bool = False) -> _core.Bound:
        """Checks the tensors' types and shapes."""
        return _core.Bound(self.layout, {
            name: (str(t.dtype), tuple(map(_example, t.shape)),
                   _example_strides(t), t.data_ptr() if with_addresses else 0)
            for name, t in tensors.items()})

    def bind_shapes(self, shapes: Mapping[str, torch.Size]) -> _core.Bound:
        """For tensors that have been checked, and may be gone."""
        return _core.Bound(self.layout, {
            name: (self.parameters[name].type, tuple(map(_example, shape)),
                   (), 0)
            for name, shape in shapes.items() if name in self.parameters})

    def infer(self, tensors: Tensors) -> dict[str, Output]:
        """Checks the tensors, and gives those that a launch would add."""
        outputs = {}
        for name, shape, order in self.bind(tensors).outputs(
                {name: tensor.shape for name, tensor in tensors.items()}):
            strides, dense = list(shape), 1
            for axis in order:
                strides[axis] = dense
                dense *= torch.sym_max(shape[axis], 1)
            outputs[name] = Output(shape, strides, self.dtypes[name])
        return outputs


_alive: weakref.WeakValueDictionary[str, TypedKernel]
_alive = weakref.WeakValueDictionary()
_lock = threading.RLock()


def typed_kernel(text: str) -> TypedKernel:
    """All who ask for a kernel share its code, until the last one drops it."""
    with _lock:
        return _alive.get(text) or _alive.setdefault(text, TypedKernel(text))


#: An op that is made anew for each call must not compile anew.
recent_kernel = functools.lru_cache(maxsize=16)(typed_kernel)
