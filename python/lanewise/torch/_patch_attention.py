"""A model's RoPE, and the norm of q and k before it.

transformers rotates in a function of the model's Python module, which all
instances share. So an attention module gets its own forward: the same code,
with other globals.
"""

from __future__ import annotations

import functools
import inspect
from dataclasses import dataclass, replace
from typing import Any

import torch

from .._core import Error
from .._model import read_config
from ._op import Op, op
from ._patch_trials import (ROTATE, Convention, Norm,
                            always_rotates_normed_heads, check_rotates,
                            find_convention, find_norm, rotating_names,
                            with_globals)

_NORMS = ("q_norm", "k_norm")


def _undecorated_forward(module: torch.nn.Module) -> Any:
    return inspect.unwrap(type(module).forward)


def uses_rope(module: torch.nn.Module) -> bool:
    return bool(rotating_names(_undecorated_forward(module)))


@dataclass(frozen=True)
class Rotation:
    convention: Convention
    norm: Norm | None
    ops: dict[tuple[int, int], Op]
    """By the channels of a head, and those of them that rotate."""


class AttentionForward:
    def __init__(self, module: Any, rotation: Rotation):
        self.module, self.rotation = module, rotation
        self.original = _undecorated_forward(module).__globals__[ROTATE]
        self.forward = with_globals(type(module).forward,
                                    {ROTATE: self.rotate})

    def __call__(self, *ordered: Any, **named: Any) -> Any:
        return self.forward(self.module, *ordered, **named)

    def __reduce__(self) -> tuple[Any, ...]:
        return AttentionForward, (self.module, self.rotation)

    def rotate(self, q: Any, k: Any, cos: Any, sin: Any, *more: Any,
               **named: Any) -> Any:
        rotation = self.rotation
        spread = [rotation.convention.spread(t) for t in (cos, sin)]
        kernel = rotation.ops.get((q.shape[-1], spread[0].shape[-1]))
        if (kernel is None or more or named or q.dim() != 4 or cos.dim() != 3
                or k.dtype != q.dtype or k.shape[-1] != q.shape[-1]):
            if rotation.norm:
                q, k = (type(norm).forward(norm, x) for norm, x in [
                    (self.module.q_norm, q), (self.module.k_norm, k)])
            return self.original(q, k, cos, sin, *more, **named)
        weights = [] if not rotation.norm else [
            self.module.q_norm.weight, self.module.k_norm.weight]
        # With tokens before heads, results lie as the projections left them.
        q, k = q.transpose(1, 2), k.transpose(1, 2)
        q, k = kernel(q, k, *[w.to(q.dtype) for w in weights],
                      *[t.expand(*q.shape[:2], -1) for t in spread])
        return q.transpose(1, 2), k.transpose(1, 2)


def _unchanged(x: torch.Tensor) -> torch.Tensor:
    return x


class Rotations:
    """Spares the layers of one model the same trials."""

    def __init__(self) -> None:
        self._found: dict[Any, Rotation | Error] = {}

    def find(self, function: Any, config: Any) -> Rotation:
        key = function, id(config)
        if key not in self._found:
            try:
                convention = find_convention(function)
                self._found[key] = Rotation(convention, None, {
                    sizes: _rope(convention, sizes)
                    for sizes in _read_sizes(config)})
            except Error as error:
                self._found[key] = error
        found = self._found[key]
        if isinstance(found, Error):
            raise found
        return found


def _rope(convention: Convention, sizes: tuple[int, int]) -> Op:
    return op("rope", head_dim=sizes[0], rotary_dim=sizes[1], in_place=False,
              pairing=convention.pairing, cos_sin="tensors")


def _read_sizes(config: Any) -> set[tuple[int, int]]:
    sizes = set()
    # The model brings its own cosines and sines, so only the sizes matter.
    for _, kernel in read_config(config, ignore="all").kernels():
        name, keys = kernel.spec or ("", {})
        if name == "rope":
            head = int(keys["head_dim"])
            rotary = int(keys.get("rotary_dim", 0)) or head
            # Some models cut off the channels that do not rotate.
            sizes |= {(head, rotary), (rotary, rotary)}
    if not sizes:
        raise Error("its config has no RoPE")
    return sizes


def _normalise(module: Any, kernel: Op, x: torch.Tensor) -> Any:
    return kernel(x, module.weight.to(x.dtype))


def _replace_norm(module: torch.nn.Module, norm: Norm) -> None:
    weight = "w" if norm.kind == "rms" else "(1 + w)"
    module.forward = functools.partial(_normalise, module, op(
        "expr", body=f"x * rsqrt(mean(x * x) + {norm.eps}) * {weight}",
        per_column="w", name="rms_norm"))


def _find_rotation(module: Any, config: Any, rotations: Rotations,
                   norms: dict[str, Norm]) -> Rotation:
    """With the norms, if they can be fused."""
    forward = _undecorated_forward(module)
    if "forward" in vars(module):
        raise Error("its forward is replaced already")
    check_rotates(module, forward)
    rotation = rotations.find(forward.__globals__[ROTATE], config)
    norm = norms.get("q_norm")
    if (not norm or norm != norms.get("k_norm")
            or not always_rotates_normed_heads(module, forward)):
        return rotation
    ops = {sizes: kernel.with_keys(qk_norm=norm.kind, eps=norm.eps)
           for sizes, kernel in rotation.ops.items()
           if sizes[0] == norm.channels}
    return replace(rotation, norm=norm, ops=ops) if ops else rotation


def patch_attention(module: Any, config: Any, rotations: Rotations
                    ) -> tuple[dict[str, str], dict[str, str]]:
    """Gives what was replaced and what was left, by name within `module`."""
    replaced, left, norms = {}, {}, {}
    for name, child in module.named_children():
        if name in _NORMS and not isinstance(child, torch.nn.Identity):
            try:
                norms[name] = find_norm(child)
            except Error as error:
                left[name] = str(error)
    fuses_norms = False
    try:
        rotation = _find_rotation(module, config, rotations, norms)
        module.forward = AttentionForward(module, rotation)
        replaced[""], fuses_norms = "RoPE", rotation.norm is not None
    except Error as error:
        left[""] = str(error)
    for name, norm in norms.items():
        if fuses_norms:
            getattr(module, name).forward = _unchanged
        else:
            _replace_norm(getattr(module, name), norm)
        replaced[name] = "RMS norm" + ", fused with RoPE" * fuses_norms
    return replaced, left
