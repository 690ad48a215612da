"""Swaps Lanewise's kernels into a transformers model."""

from dataclasses import dataclass, field

import torch

from .._core import Error
from ._patch_activations import Activation, fuse_gate, trace_activation
from ._patch_attention import Rotations, patch_attention, uses_rope


@dataclass
class PatchReport:
    """What `patch` did, by the name of each module."""

    replaced: dict[str, str] = field(default_factory=dict)
    """What now runs in its place."""
    left: dict[str, str] = field(default_factory=dict)
    """Why it was left as it was."""

    def __str__(self) -> str:
        return "\n".join(
            f"{verb} {name}: {text}"
            for verb, found in [
                ("replaced", self.replaced),
                ("left", self.left),
            ]
            for name, text in found.items()
        )


def _patch_activations(name: str, parent: torch.nn.Module,
                       report: PatchReport) -> None:
    # Importing transformers takes seconds, which only `patch` should cost.
    from transformers.activations import ACT2CLS, LinearActivation
    classes = {entry[0] if isinstance(entry, tuple) else entry
               for entry in ACT2CLS.values()} - {LinearActivation}
    for attribute, child in list(parent.named_children()):
        path = f"{name}.{attribute}".lstrip(".")
        if isinstance(child, Activation):
            report.left[path] = "it is patched already"
        if type(child) not in classes | {torch.nn.GELU}:
            continue
        try:
            op = trace_activation(child)
        except Error as error:
            report.left[path] = str(error)
            continue
        is_fused = fuse_gate(parent, child)
        setattr(parent, attribute, Activation(op, child))
        report.replaced[path] = type(child).__name__ + (
            ", fused with the product after it" if is_fused else "")


def patch(model: torch.nn.Module) -> PatchReport:
    """Swaps in the activations, QK-norm and RoPE of a transformers model.

    It changes this instance alone, and keeps its state dict. A module is
    replaced only where a trial shows that it has the usual form.
    """
    if not isinstance(model, torch.nn.Module):
        raise Error(f"patch takes a torch.nn.Module, not a "
                    f"{type(model).__name__}")
    report, rotations = PatchReport(), Rotations()
    for name, module in list(model.named_modules()):
        _patch_activations(name, module, report)
        if uses_rope(module):
            config = getattr(module, "config", getattr(model, "config", None))
            replaced, left = patch_attention(module, config, rotations)
            for found, texts in [(report.replaced, replaced),
                                 (report.left, left)]:
                found.update({f"{name}.{part}".strip("."): text
                              for part, text in texts.items()})
    return report
