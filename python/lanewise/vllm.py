"""Lanewise's kernels as the provider "lanewise" of the ops in `vllm.ir`.

vLLM calls `register` in each of its processes, through an entry point. It runs
a provider only where the user's list of priorities names it.

vLLM compares each function here with its own op, down to the names, types and
defaults of the parameters.
"""

import functools
import importlib
import logging
from collections.abc import Callable
from typing import Any, TypeVar, cast

import torch
from torch import Tensor
from torch.fx.experimental.symbolic_shapes import statically_known_true

from ._core import Error
from .torch import Op, _devices, op

__all__ = ["register"]

PROVIDER = "lanewise"
_FLOATS = (torch.bfloat16, torch.float16, torch.float32)
_ROUNDINGS = {torch.bfloat16: "round_to_bf16", torch.float16: "round_to_f16"}
_GELUS = {"none": "gelu", "tanh": "gelu_tanh"}
_MAX_HEAD_SIZE = 65536

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _untraced(function: _Function) -> _Function:
    """Dynamo cannot make an op. The tracers after it can."""
    return cast(_Function, torch.compiler.allow_in_graph(function))


@functools.cache
def _op(name: str, /, **keys: object) -> Op:
    return op(name, **keys)


_has_targets: dict[torch.device, bool] = {}


@torch.compiler.assume_constant_result  # type: ignore[untyped-decorator]
def _has_target(device: torch.device) -> bool:
    if device not in _has_targets:
        try:
            _has_targets[device] = (device.type in ("cpu", "cuda")
                                    and bool(_devices.find(device).target))
        except Error:
            _has_targets[device] = False
    return _has_targets[device]


def _takes(x: Tensor) -> bool:
    return (x.dtype in _FLOATS and x.dim() > 0 and x.shape[-1] > 0
            and _has_target(x.device))


def _takes_norm(x: Tensor, weight: Tensor | None, epsilon: float,
                variance_size: int | None = None) -> bool:
    # The native op would round to a weight's type that is narrower than x's.
    return (_takes(x) and 0 <= epsilon <= 1
            and (variance_size is None or variance_size == x.shape[-1])
            and (weight is None or weight.shape == x.shape[-1:]
                 and weight.dtype in (x.dtype, torch.float32)))


def _takes_sum_and_norm(x: Tensor, x_residual: Tensor, weight: Tensor | None,
                        epsilon: float,
                        variance_size: int | None = None) -> bool:
    return (_takes_norm(x, weight, epsilon, variance_size)
            and x_residual.dtype == x.dtype
            and x_residual.shape[-1:] == x.shape[-1:])


def _normalise(name: str, inputs: tuple[Tensor, ...], weight: Tensor | None,
               epsilon: float) -> Any:
    if weight is None:
        return _op(name, eps=float(epsilon), weight="none")(*inputs)
    return _op(name, eps=float(epsilon))(*inputs, weight)


@_untraced
def _rms_norm(x: Tensor, weight: Tensor | None, epsilon: float,
              variance_size: int | None = None) -> Tensor:
    y: Tensor = _normalise("rms_norm", (x,), weight, epsilon)
    return y


@_untraced
def _add_rms_norm(x: Tensor, x_residual: Tensor, weight: Tensor | None,
                  epsilon: float,
                  variance_size: int | None = None) -> tuple[Tensor, Tensor]:
    y, total = _normalise("add_rms_norm", (x, x_residual), weight, epsilon)
    return y, total


def _takes_gate(x: Tensor, std_multiplier: float,
                approximate: str = "none") -> bool:
    return _takes(x) and x.shape[-1] % 2 == 0 and approximate in _GELUS


@_untraced
def _sparse_gelu(x: Tensor, std_multiplier: float,
                 approximate: str = "none") -> Tensor:
    # The cutoff decides which columns are 0, so it is rounded as the model's.
    narrow = _ROUNDINGS.get(x.dtype, "")
    body = (f"spread = {narrow}({narrow}(sqrt(var(gate))) * multiplier);"
            f"cutoff = {narrow}({narrow}(mean(gate)) + spread);"
            f"{_GELUS[approximate]}(relu({narrow}(gate - cutoff))) * up")
    y: Tensor = _op("expr", body=body, gating="halves", scalars="multiplier",
                    name="gelu_and_mul_sparse")(x, multiplier=std_multiplier)
    return y


def _has_heads(x: Tensor, positions: Tensor, head_size: int) -> bool:
    """Whether each position has a row of `x`, or a matrix of heads."""
    if x.dim() == positions.dim() + 1:
        return x.shape[-1] % head_size == 0
    return x.dim() == positions.dim() + 2 and x.shape[-1] == head_size


def _takes_query(positions: Tensor, query: Tensor, head_size: int,
                 cos_sin_cache: Tensor, is_neox: bool) -> bool:
    # A graph must not come to depend on how the numbers of tokens compare.
    return (_takes(query) and positions.dim() > 0
            and positions.dtype in (torch.int32, torch.int64)
            and not statically_known_true(positions.shape[0] < query.shape[0])
            and (positions.dim() == 1
                 or query.shape[:positions.dim()] == positions.shape)
            and cos_sin_cache.dim() == 2 and cos_sin_cache.dtype in _FLOATS
            and 0 < cos_sin_cache.shape[1] <= head_size <= _MAX_HEAD_SIZE
            and cos_sin_cache.shape[1] % 2 == head_size % 2 == 0
            and _has_heads(query, positions, head_size))


def _takes_query_and_key(positions: Tensor, query: Tensor, key: Tensor,
                         head_size: int, cos_sin_cache: Tensor,
                         is_neox: bool) -> bool:
    return (key.dtype == query.dtype
            and _takes_query(positions, query, head_size, cos_sin_cache,
                             is_neox)
            and _takes_query(positions, key, head_size, cos_sin_cache,
                             is_neox))


def _rotate(positions: Tensor, query: Tensor, key: Tensor | None,
            head_size: int, table: Tensor, is_neox: bool,
            in_place: bool) -> Any:
    def split(x: Tensor) -> Tensor:
        has_heads = x.dim() > positions.dim() + 1
        return x if has_heads else x.unflatten(-1, (-1, head_size))

    rope = _op("rope", head_dim=int(head_size), rotary_dim=int(table.shape[1]),
               pairing="half" if is_neox else "adjacent", in_place=in_place)
    # A server may pad the positions beyond its tokens.
    return rope(split(query), None if key is None else split(key), table,
                positions[:query.shape[0]])


@_untraced
def _rope(positions: Tensor, query: Tensor, key: Tensor, head_size: int,
          cos_sin_cache: Tensor, is_neox: bool) -> tuple[Tensor, Tensor]:
    q, k = _rotate(positions, query, key, head_size, cos_sin_cache, is_neox,
                   in_place=False)
    return q.view(query.shape), k.view(key.shape)


@_untraced
def _rope_in_place(positions: Tensor, query: Tensor, key: Tensor,
                   head_size: int, cos_sin_cache: Tensor,
                   is_neox: bool) -> tuple[Tensor, Tensor]:
    _rotate(positions, query, key, head_size, cos_sin_cache, is_neox,
            in_place=True)
    return query, key


@_untraced
def _query_rope(positions: Tensor, query: Tensor, head_size: int,
                cos_sin_cache: Tensor, is_neox: bool) -> Tensor:
    q: Tensor = _rotate(positions, query, None, head_size, cos_sin_cache,
                        is_neox, in_place=False)
    return q.view(query.shape)


@_untraced
def _query_rope_in_place(positions: Tensor, query: Tensor, head_size: int,
                         cos_sin_cache: Tensor, is_neox: bool) -> Tensor:
    _rotate(positions, query, None, head_size, cos_sin_cache, is_neox,
            in_place=True)
    return query


_PROVIDERS: dict[str, tuple[Callable[..., Any], dict[str, Any]]] = {
    "rms_norm": (_rms_norm, {"supports_args": _takes_norm}),
    "fused_add_rms_norm": (
        _add_rms_norm, {"supports_args": _takes_sum_and_norm}),
    "gelu_and_mul_sparse": (_sparse_gelu, {"supports_args": _takes_gate}),
    "rotary_embedding": (_rope_in_place, {
        "supports_args": _takes_query_and_key, "inplace": True,
        "functional_impl": _rope}),
    "rotary_embedding_query_only": (_query_rope_in_place, {
        "supports_args": _takes_query, "inplace": True,
        "functional_impl": _query_rope}),
}


def register() -> None:
    """Offers each kernel for which this vLLM has an op.

    An error here would stop every server that has Lanewise installed. So an op
    that vLLM lacks is passed over, and one that it has changed is logged.
    """
    try:
        ops = importlib.import_module("vllm.ir").ops
    except ImportError:
        return
    for name, (function, options) in _PROVIDERS.items():
        known = getattr(ops, name, None)
        if known is None or PROVIDER in known.impls:
            continue
        try:
            known.register_impl(PROVIDER, **options)(function)
        except (TypeError, ValueError) as error:
            logging.getLogger(__name__).warning(
                "Lanewise does not provide this vLLM's %s: %s", name, error)
