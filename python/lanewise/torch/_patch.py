"""Swaps Lanewise's kernels into a model.

A name only says which modules are worth a kernel. What each then computes is
its own code, as an op, so a wrong guess cannot give a wrong result.
"""

import functools
import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch.nn.utils.parametrize import is_parametrized

from .._core import Error
from ._graph.aten import FLOATS
from ._patch_attention import (NORMS, Attention, check_rotates, fuses_norms,
                               rotating_names)
from ._patch_gates import Gate, find_form
from ._patch_loss import LOSSES, Loss
from ._patch_slots import (Builder, build_whole, install, is_patched,
                           runs_whole, uninstall)

_ACTIVATION = re.compile("Activation$|[Ee]LU|SiLU|Mish|Sigmoid|Tanh|[Ss]wish"
                         "|Softplus|Snake")
_ACROSS_ROWS = re.compile("(Batch|Group|Instance|Response)Norm")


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


def _join(*names: str) -> str:
    return ".".join(filter(None, names))


def _replace(module: torch.nn.Module, method: str, build: Builder) -> None:
    if is_patched(module):
        raise Error("it is patched already")
    if method in vars(module):
        raise Error(f"its {method} is replaced already")
    if is_parametrized(module) or isinstance(module, torch.jit.ScriptModule):
        raise Error("its class is made by PyTorch")
    for parameter in module.parameters():
        if parameter.is_floating_point() and parameter.itemsize > 4:
            raise Error(
                f"it computes with {parameter.dtype}, and kernels with "
                + ", ".join(map(str, FLOATS))
            )
    install(module, method, build)


def _patch_leaf(module: torch.nn.Module) -> str | None:
    name = type(module).__name__
    if not ("Norm" in name or _ACTIVATION.search(name)) or (
            name == "LinearActivation"):
        return None
    if _ACROSS_ROWS.search(name):
        raise Error("it does not norm along the last dimension")
    if getattr(module, "inplace", False):
        raise Error("it works in place")
    _replace(module, "forward", build_whole)
    return name if "Norm" not in name else (
        "RMS norm" if "RMS" in name else "norm")


def _patch_parent(path: str, module: torch.nn.Module,
                  report: PatchReport) -> str | None:
    """Its children have been patched."""
    def add_to(child: str, words: str) -> None:
        if _join(path, child) in report.replaced:
            report.replaced[_join(path, child)] += words

    forward = type(module).forward
    if hasattr(module, "_apply_gate"):
        _replace(module, "_apply_gate", build_whole)
        return "the experts' gated product, unless they run in a Python loop"
    if rotating_names(forward):
        check_rotates(forward)
        _replace(module, "forward", Attention)
        for norm in NORMS * fuses_norms(module, forward):
            add_to(norm, ", fused with RoPE")
        return "RoPE"
    acts = [name for name, child in module._modules.items()
            if _ACTIVATION.search(type(child).__name__)]
    if acts and any(re.match("gate(_up)?_proj$|w3$|wi_1$", name)
                    for name in dir(module)):
        if not is_patched(module) and not (
                runs_whole(module._modules[acts[0]])
                and find_form(module, forward, acts[0])):
            raise Error("the product after its activation has no usual form")
        _replace(module, "forward", functools.partial(Gate, acts[0]))
        add_to(acts[0], ", fused with the product after it")
    return None


def _patch_loss(model: Any) -> str:
    loss = model.loss_function
    if isinstance(loss, Loss):
        raise Error("it is patched already")
    if (getattr(loss, "__name__", "") not in LOSSES
            or not loss.__module__.startswith("transformers.")):
        raise Error("it is no usual cross-entropy")
    setattr(
        model, "loss_function", Loss(loss, "_loss_function" in vars(model))
    )
    return "cross-entropy"


def _has_loss(module: torch.nn.Module) -> bool:
    """Every model of transformers has the attribute. Some use it."""
    code = getattr(inspect.unwrap(type(module).forward), "__code__", None)
    return hasattr(type(module), "loss_function") and (
        "loss_function" in getattr(code, "co_names", ()))


def patch(model: torch.nn.Module) -> PatchReport:
    """Swaps in kernels for a model's norms, activations, gated products, RoPE
    and loss.

    It changes this instance alone, and keeps its state dict.
    """
    if not isinstance(model, torch.nn.Module):
        raise Error(f"patch takes a torch.nn.Module, not a "
                    f"{type(model).__name__}")
    report = PatchReport()

    def attempt(path: str, replace: Callable[..., str | None],
                *arguments: Any) -> None:
        try:
            if text := replace(*arguments):
                report.replaced[path] = text
        except Error as error:
            report.left[path] = str(error)

    modules = dict(model.named_modules())
    for path, module in modules.items():
        if not module._modules:
            attempt(path, _patch_leaf, module)
    for path, module in modules.items():
        if path not in report.replaced and path not in report.left:
            attempt(path, _patch_parent, path, module, report)
        if _has_loss(module):
            attempt(_join(path, "loss_function"), _patch_loss, module)
    return report


def unpatch(model: torch.nn.Module) -> None:
    """Undoes `patch`, and keeps whatever else was done to the model."""
    for module in model.modules():
        uninstall(module)
        loss = vars(module).get("_loss_function")
        if isinstance(loss, Loss):
            vars(module)["_loss_function"] = loss.original
            if not loss.was_set:
                del vars(module)["_loss_function"]
