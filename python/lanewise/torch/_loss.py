"""PyTorch's cross-entropy, from the library's kernel."""

import functools
import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch

from ._graph import aten
from ._op import Op, op

_SIGNATURE = inspect.signature(torch.nn.CrossEntropyLoss)


@functools.cache
def _losses(ignore_index: int, label_smoothing: float) -> Op:
    return op("cross_entropy", ignore_index=ignore_index,
              label_smoothing=label_smoothing)


def read_cross_entropy(
    ordered: Sequence[Any],
    named: Mapping[str, Any],
    example: Callable[[Any], Any],
) -> tuple[Any, ...] | None:
    """From the arguments of F.cross_entropy, those of `cross_entropy`, if the
    kernel takes them. `example` gives the tensor behind an argument."""
    named = dict(named)
    tensors = [*ordered[:2], *(named.pop(name) for name in
                               ("input", "target")[len(ordered):])]
    bound = _SIGNATURE.bind(*ordered[2:], **named)
    bound.apply_defaults()
    options = [bound.arguments.pop(name)
               for name in ("reduction", "ignore_index", "label_smoothing")]
    logits, labels = map(example, tensors)
    if (any(each is not None for each in bound.arguments.values())
            or options[0] not in ("none", "sum", "mean")
            or not all(isinstance(each, (int, float)) for each in options[1:])
            or any(aten.find_obstacle(each) or each.device != logits.device
                   or hasattr(each, "__tensor_flatten__")
                   for each in (logits, labels))
            or logits.dtype not in aten.FLOATS or labels.dtype != torch.int64
            or (logits.dim(), labels.dim()) != (2, 1)):
        return None
    return *tensors, *options


def cross_entropy(logits: torch.Tensor, labels: torch.Tensor, reduction: str,
                  ignore_index: int, label_smoothing: float,
                  dtype: torch.dtype) -> torch.Tensor:
    """As F.cross_entropy gives it for `logits.to(dtype)`."""
    losses: torch.Tensor = _losses(ignore_index, label_smoothing)(
        logits, labels
    )
    if reduction != "none":
        losses = losses.sum()
    if reduction == "mean":
        losses = losses / (labels != ignore_index).sum()
    return losses.to(dtype)
