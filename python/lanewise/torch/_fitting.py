"""Fits a call's tensors and its kernel to each other."""

import functools
import itertools
from typing import Any

import torch

from .._core import Error
from .._kernel import Kernel
from ._variant import Numbers, Tensors, Variant, with_keys

# RoPE's tensors whose types have keys of their own.
_ROPE_TYPE_KEYS = {"table": "table_dtype", "cos": "table_dtype",
                   "sin": "table_dtype", "positions": "position_dtype"}
_ROPE_CACHES = ("key_cache", "value_cache")


def _check_devices(tensors: Tensors) -> torch.device:
    (first, device), *_ = ((n, t.device) for n, t in tensors.items())
    if device.type not in ("cpu", "cuda", "meta"):
        raise Error(f"tensor '{first}' is on {device}, where no kernel runs")
    for name, tensor in tensors.items():
        if tensor.device != device:
            raise Error(f"tensor '{name}' is on {tensor.device}, but "
                        f"'{first}' is on {device}")
        if tensor.layout != torch.strided or tensor.is_nested:
            raise Error(f"tensor '{name}' must be strided, not sparse or "
                        "nested")
    return device


def _broadcast_shape(tensors: Tensors) -> tuple[Any, ...]:
    shape: tuple[Any, ...] = ()
    for name, tensor in tensors.items():
        rank = max(len(shape), tensor.dim())
        pairs = list(zip(*((1,) * (rank - len(sizes)) + tuple(sizes)
                           for sizes in (shape, tensor.shape))))
        if any(a != 1 and b != 1 and a != b for a, b in pairs):
            raise Error(f"tensor '{name}' has shape {list(tensor.shape)}, "
                        f"which does not broadcast with {list(shape)}")
        shape = tuple(b if a == 1 else a for a, b in pairs)
    return shape


def draws(kernel: Kernel) -> bool:
    return any(scalar.name == "seed" and scalar.type == "i64"
               for scalar in kernel.native.scalars)


def draw_seed(device: torch.device) -> torch.Tensor:
    """From the generator that manual_seed, checkpoints and graphs know of."""
    return torch.randint(2**63 - 1, (), device=device)


class Fitter:
    def __init__(self, declared: Variant):
        self.declared = declared
        self.keys = declared.kernel.spec or {}
        is_rope = self.keys.get("kernel") == "rope"
        given = [p for p in declared.parameters.values() if p.is_given]
        # For each tensor, the key that sets its type.
        self.type_keys = {
            p.name: _ROPE_TYPE_KEYS.get(p.name, "dtype")
            if is_rope
            else "dtype"
            for p in given
            if self.keys
            and (
                declared.dtype_of(p.name).is_floating_point
                or is_rope
                and p.name in _ROPE_TYPE_KEYS
            )
            and not (is_rope and p.name in _ROPE_CACHES)
        }
        # An expression's inputs broadcast as PyTorch's do.
        self.broadcasts = [
            p.name for p in given if p.indexing == "element"
            if self.keys.get("kernel") == "expr"
            and not {"gating", "experts"} & self.keys.keys()]
        self.on_device = [s.name for s in declared.kernel.native.scalars
                          if s.is_on_device]
        self.draws = draws(declared.kernel)

    def fit(
        self, tensors: Tensors, numbers: Numbers
    ) -> tuple[Variant, Tensors]:
        device = _check_devices(tensors)
        if device.type != "meta" and torch.is_autocast_enabled(device.type):
            tensors = self._promote(tensors)
        variant = self._follow_types(tensors)
        tensors = {name: self._split_heads(name, tensor)
                   for name, tensor in tensors.items()}
        variant, tensors = self._broadcast(variant, tensors)
        if self.draws and "seed" not in numbers and "seed" not in tensors:
            # A call that is refused must leave the generator alone.
            variant.infer(tensors)
            variant.check_numbers(numbers)
            variant = with_keys(variant,
                                device_scalars=(*self.on_device, "seed"))
            tensors["seed"] = draw_seed(device)
        return variant, tensors

    def _promote(self, tensors: Tensors) -> Tensors:
        """Under autocast, an elementwise op takes its widest input's type."""
        data = {name: tensor for name, tensor in tensors.items()
                if self.type_keys.get(name) == "dtype"
                and tensor.is_floating_point()}
        fixed = [tensor.dtype for name, tensor in data.items()
                 if name in self.declared.written]
        if "dtype" in self.keys:
            fixed += map(self.declared.dtype_of, data)
        if not data:
            return tensors
        dtype = fixed[0] if fixed else functools.reduce(
            torch.promote_types, (tensor.dtype for tensor in data.values()))
        return tensors | {name: tensor.to(dtype)
                          for name, tensor in data.items()
                          if name not in self.declared.written}

    def _follow_types(self, tensors: Tensors) -> Variant:
        """A key that the user left out follows the first of its tensors."""
        variant, settled = self.declared, set(self.keys)
        for name, key in self.type_keys.items():
            if key in settled or name not in tensors:
                continue
            settled.add(key)
            try:
                variant = with_keys(variant, **{key: tensors[name].dtype})
            except Error as error:
                raise Error(f"tensor '{name}' has type {tensors[name].dtype}: "
                            f"{error}") from None
        return variant

    def _split_heads(self, name: str, tensor: torch.Tensor) -> torch.Tensor:
        """Serving engines hold heads as [tokens, heads * head_dim]."""
        parameter = self.declared.parameters.get(name)
        if (parameter and parameter.head_size and parameter.is_dense
                and tensor.dim() == 2
                and tensor.shape[1] % parameter.head_size == 0):
            return tensor.view(tensor.shape[0],
                               tensor.shape[1] // parameter.head_size,
                               parameter.head_size)
        return tensor

    def _broadcast(self, variant: Variant,
                   tensors: Tensors) -> tuple[Variant, Tensors]:
        inputs = {name: tensors[name] for name in self.broadcasts}
        # Ranks go first, so that no unrelated symbolic sizes are compared.
        if all(a.dim() == b.dim() and a.shape == b.shape
               for a, b in itertools.pairwise(inputs.values())):
            return variant, tensors
        shape = _broadcast_shape(inputs)
        # A stride of 0 serves for rows, but a kernel's columns are neighbours.
        per_row = [name for name, tensor in inputs.items()
                   if shape and shape[-1] != 1 and name != "residual"
                   and (tensor.dim() == 0 or tensor.shape[-1] == 1)
                   and not (name == "x" and "bias" in self.keys)]
        if per_row:
            listed = self.keys.get("per_row", "").strip("[]").split(",")
            variant = with_keys(variant,
                                per_row=(*filter(None, listed), *per_row))
        return variant, tensors | {
            name: tensor.expand(*shape[:-1], 1) if name in per_row
            else tensor.expand(shape) for name, tensor in inputs.items()}
