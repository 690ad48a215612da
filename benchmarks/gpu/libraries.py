"""The same kernels in Liger and FlashInfer, for those that they have."""
import importlib
from typing import Any, Callable, NamedTuple

import torch
from torch import Tensor

from workloads import HEAD_DIM


class Contender(NamedTuple):
    #: Gives a workload's inputs the library's layout. It is not timed.
    adapt: Callable[..., tuple[Any, ...]]
    call: Callable[..., Any]


def two_tensors(x: Tensor) -> tuple[Tensor, ...]:
    return tuple(half.contiguous() for half in x.chunk(2, dim=-1))


def as_transformers(q: Tensor, k: Tensor, _: Tensor, __: Tensor,
                    table: Tensor) -> tuple[Tensor, ...]:
    cos, sin = (half.repeat(1, 2)[None] for half in table.chunk(2, dim=-1))
    return q[None].transpose(1, 2), k[None].transpose(1, 2), cos, sin


def as_vllm(q: Tensor, k: Tensor, positions: Tensor, table: Tensor,
            _: Tensor) -> tuple[Any, ...]:
    return positions, q.flatten(1), k.flatten(1), HEAD_DIM, table


def liger(kernel: str) -> Contender | None:
    known: dict[str, tuple[str, Callable[..., tuple[Any, ...]]]] = {
        "silu_and_mul": ("swiglu", two_tensors),
        "gelu_tanh_and_mul": ("geglu", two_tensors),
        "rope": ("rope", as_transformers)}
    if kernel not in known:
        return None
    name, adapt = known[kernel]
    module = importlib.import_module(f"liger_kernel.ops.{name}")
    return Contender(adapt, getattr(module, f"{name}_forward"))


def flashinfer(kernel: str) -> Contender | None:
    if kernel == "rope":
        module = importlib.import_module("flashinfer.rope")
        return Contender(as_vllm, module.apply_rope_with_cos_sin_cache_inplace)
    if kernel in ("silu_and_mul", "gelu_and_mul", "gelu_tanh_and_mul"):
        module = importlib.import_module("flashinfer.activation")
        return Contender(lambda x: (x,),
                         torch.no_grad()(getattr(module, kernel)))
    return None


LIBRARIES = {"liger": liger, "flashinfer": flashinfer}
