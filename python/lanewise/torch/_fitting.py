"""Settles what a kernel leaves to each call: its types, and its seed."""

import functools

import torch

from .. import _core
from .._core import Error
from ._typed import Numbers, Tensors, TypedKernel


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


def draw_seed(device: torch.device) -> torch.Tensor:
    """From the generator that manual_seed, checkpoints and graphs know of."""
    return torch.randint(2**63 - 1, (), device=device)


class Fitter:
    def __init__(self, declared: TypedKernel):
        self.declared = declared
        self.keys = declared.kernel.spec or {}
        self.type_keys = {p.name: p.type_key
                          for p in declared.parameters.values()
                          if p.is_read and p.type_key}
        self.on_device = [name for name, scalar in declared.scalars.items()
                          if scalar.is_on_device]
        self.draws = declared.layout.draws

    def fit(self, tensors: Tensors,
            numbers: Numbers) -> tuple[TypedKernel, Tensors]:
        device = _check_devices(tensors)
        if device.type != "meta" and torch.is_autocast_enabled(device.type):
            tensors = self._promote(tensors)
        typed = self._follow_types(tensors)
        if self.draws and "seed" not in numbers and "seed" not in tensors:
            # A call that is refused must leave the generator alone.
            typed.bind(tensors)
            for name, scalar in typed.scalars.items():
                value = numbers.get(name)
                if not (name in tensors or isinstance(value, torch.SymInt)):
                    _core.check_scalar(scalar, value)
            typed = typed.with_keys(device_scalars=(*self.on_device, "seed"))
            tensors = tensors | {"seed": draw_seed(device)}
        return typed, tensors

    def _promote(self, tensors: Tensors) -> Tensors:
        """Under autocast, an elementwise op takes its widest input's type."""
        data = {name: tensor for name, tensor in tensors.items()
                if self.type_keys.get(name) == "dtype"
                and tensor.is_floating_point()}
        fixed = [tensor.dtype for name, tensor in data.items()
                 if name in self.declared.written]
        if "dtype" in self.keys:
            fixed += [self.declared.dtypes[name] for name in data]
        if not data:
            return tensors
        dtype = fixed[0] if fixed else functools.reduce(
            torch.promote_types, (tensor.dtype for tensor in data.values()))
        return tensors | {name: tensor.to(dtype)
                          for name, tensor in data.items()
                          if name not in self.declared.written}

    def _own_types(self, tensors: Tensors) -> dict[str, object]:
        """An expression's inputs may differ in type. As in PyTorch, its
        results then take the widest."""
        types = {name: tensor.dtype for name, tensor in tensors.items()
                 if self.type_keys.get(name) == "dtype"}
        floats = [each for each in types.values()
                  if each in (torch.bfloat16, torch.float16, torch.float32)]
        if (self.keys.get("kernel") != "expr" or "dtype" in self.keys
                or not floats or len(set(types.values())) == 1):
            return {}
        widest = functools.reduce(torch.promote_types, floats)
        given = self.keys.get("types", "").strip("[]")
        return {"dtype": widest, "types": ",".join(filter(None, [given, *(
            f"{name}:{each}" for name, each in types.items()
            if each != widest)]))}

    def _follow_types(self, tensors: Tensors) -> TypedKernel:
        """A key that the user left out follows the first of its tensors."""
        typed, settled = self.declared, set(self.keys)
        if keys := self._own_types(tensors):
            typed = typed.with_keys(**keys)
            settled.add("dtype")
        for name, key in self.type_keys.items():
            if key in settled or name not in tensors:
                continue
            settled.add(key)
            try:
                typed = typed.with_keys(**{key: tensors[name].dtype})
            except Error as error:
                raise Error(f"tensor '{name}' has type {tensors[name].dtype}: "
                            f"{error}") from None
        return typed
