"""A kernel whose types are settled, with its code for each device."""

from __future__ import annotations

import functools
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import torch

from .. import _core
from .._arrays import TYPE_NAMES
from .._kernel import Kernel, spell_all
from . import _devices

Tensors = dict[str, torch.Tensor]
Numbers = Mapping[str, Any]

_FUNCTIONS = {"ceil_div": lambda a, b: a if b == 1 else (a + b - 1) // b}


def _example(size: int | torch.SymInt) -> int:
    """A value of a symbolic size. Taking it fixes nothing in the graph."""
    if isinstance(size, int):
        return size
    hint: int | None = size.node.hint
    return 2 if hint is None else hint


@dataclass(frozen=True)
class Output:
    shape: tuple[Any, ...]
    dtype: torch.dtype
    coordinates: list[_core.Coordinate]


class Variant:
    def __init__(self, kernel: Kernel):
        self.kernel = kernel
        self.serialized = kernel.serialized
        self.parameters = {p.name: p for p in kernel.native.parameters}
        self.written = {p.name for p in self.parameters.values()
                        if p.is_written}
        self.scalars = set(kernel.scalars)
        self._loaded: dict[torch.device, _core.LoadedKernel] = {}
        self._loading = threading.Lock()

    def dtype_of(self, name: str) -> torch.dtype:
        dtype: torch.dtype = getattr(
            torch, TYPE_NAMES[self.parameters[name].type])
        return dtype

    def infer(self, tensors: Tensors) -> dict[str, Output]:
        """Checks the inputs, and gives the tensors that a launch makes."""
        shapes = {name: tensor.shape for name, tensor in tensors.items()}
        formulas = self._find_outputs(tuple(
            (name, tensor.dtype, tuple(map(_example, shapes[name])))
            for name, tensor in tensors.items()))
        # The library's formulas work on symbolic sizes as they do on numbers.
        return {name: Output(eval(code, {**_FUNCTIONS, "shapes": shapes}),
                             dtype, coordinates)
                for name, code, dtype, coordinates in formulas}

    @functools.lru_cache(maxsize=1024)
    def _find_outputs(self, inputs: tuple[Any, ...]) -> list[tuple[Any, ...]]:
        outputs = _core.bind(self.kernel.native, [
            (name, str(dtype), shape, (), 0)
            for name, dtype, shape in inputs]).outputs
        return [
            (
                name,
                compile(
                    f"({''.join(a.formula + ',' for a in outputs[name])})",
                    "<shape>",
                    "eval",
                ),
                self.dtype_of(name),
                [a.coordinate for a in outputs[name]],
            )
            for name in self.parameters
            if name in outputs
        ]

    def check_numbers(self, numbers: Numbers) -> None:
        _core.check_scalars(self.kernel.native, spell_all({
            name: value for name, value in numbers.items()
            if not isinstance(value, torch.SymInt)}))

    def find_unreachable(self, tensors: Tensors) -> list[str]:
        """The tensors whose strides the kernel cannot follow."""
        return _core.bind(self.kernel.native, _describe(tensors)).need_copies

    def prepare(self, tensors: Tensors, numbers: Numbers,
                device: torch.device) -> _core.PreparedLaunch:
        """Compiles the kernel, if it is new to this device."""
        with self._loading:
            if device not in self._loaded:
                self._loaded[device] = _devices.load(self.kernel.native,
                                                     device)
        return self._loaded[device].prepare(_describe(tensors),
                                            spell_all(numbers))


def _describe(tensors: Tensors) -> list[tuple[Any, ...]]:
    return [(name, str(t.dtype), t.shape, t.stride(), t.data_ptr())
            for name, t in tensors.items()]


@functools.cache
def variant_of(serialized: str) -> Variant:
    return Variant(Kernel.deserialize(serialized))


@functools.cache
def with_keys(variant: Variant, **keys: object) -> Variant:
    return variant_of(variant.kernel.with_keys(**keys).serialized)
