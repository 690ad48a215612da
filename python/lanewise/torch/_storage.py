"""What a kernel cannot learn of a tensor from its memory alone."""

import torch
from torch.autograd import forward_ad

from .. import _core
from .._core import Error
from ._variant import Tensors, Variant


def refuse_transforms(variant: Variant, tensors: Tensors,
                      is_batched: bool = False) -> None:
    """A kernel would drop a batch dimension or a tangent that rides along."""
    if is_batched or torch._C._are_functorch_transforms_active():
        raise Error(f"{variant.kernel.name} does not run under vmap or any "
                    "other transform of torch.func")
    if forward_ad._current_level < 0:
        return
    for name, tensor in tensors.items():
        if forward_ad.unpack_dual(tensor).tangent is not None:
            raise Error(f"tensor '{name}' has a tangent, but "
                        f"{variant.kernel.name} has no forward-mode "
                        "derivative")


def check_overlap(variant: Variant, tensors: Tensors) -> None:
    """A launch checks its own tensors, but cannot see behind a copy."""
    _core.check_overlap(
        [(name, t.element_size(), t.shape, t.stride(), name in variant.written)
         for name, t in tensors.items()], list(tensors.values()))
