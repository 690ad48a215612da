"""The cross-entropy loss of a transformers model."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
import torch.nn.functional as F
from torch.compiler import is_compiling
from torch.overrides import TorchFunctionMode

from ._loss import cross_entropy, read_cross_entropy

#: These only widen and reshape their logits, and then call F.cross_entropy.
LOSSES = ("ForCausalLMLoss", "ForMaskedLMLoss")


class _NarrowLogits(TorchFunctionMode):
    """The kernel widens the logits as it reads them, so no copy is made."""

    def __torch_function__(self, function: Any, types: Any,
                           ordered: tuple[Any, ...] = (),
                           named: Any = None) -> Any:
        named = named or {}
        if function is torch.Tensor.float and ordered[0].dim() > 1:
            return ordered[0]
        if function is not F.cross_entropy:
            return function(*ordered, **named)
        if arguments := read_cross_entropy(ordered, named, lambda x: x):
            arguments += (torch.float32,)
            return cross_entropy(*arguments)
        return function(ordered[0].float(), *ordered[1:], **named)


@dataclass(frozen=True)
class Loss:
    original: Callable[..., Any]
    was_set: bool
    """Whether the model held it, and did not just look it up."""

    def __call__(self, *ordered: Any, **named: Any) -> Any:
        # Another library may have put its own function there.
        if is_compiling() or F.cross_entropy.__module__ != F.__name__:
            return self.original(*ordered, **named)
        with _NarrowLogits():
            return self.original(*ordered, **named)
