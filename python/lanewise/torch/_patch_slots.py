"""How a module is patched: it gets a subclass, in which one method differs.

A `forward` on the instance would stay bound to it in a replica, and would be
another function in each layer for torch.compile. It is also where other
libraries put theirs, which so take precedence over ours.
"""

from __future__ import annotations

import functools
import threading
import types
from collections.abc import Callable
from typing import Any

import torch
from torch.compiler import is_compiling

from ._function import LenientOp
from ._graph.record import is_recording
from ._state import Unwatched, has_hooks

_SLOT = "_lanewise_slot"
#: Takes a module and its own method, and gives what runs in that one's place.
Builder = Callable[[Any, Any], Callable[..., Any]]


class Slot(Unwatched):
    """What runs in a module's method. A copy of the module builds its own."""

    def __init__(self, build: Builder):
        self.build = build
        self.module = self.method = None
        self.run: Callable[..., Any]

    def __reduce__(self) -> tuple[Any, ...]:
        return Slot, (self.build,)


def _revive(original: Any, name: str) -> Any:
    return object.__new__(_subclass(original, name))


@functools.cache
def _subclass(original: Any, name: str) -> type:
    @functools.wraps(getattr(original, name))
    def patched(module: Any, /, *ordered: Any, **named: Any) -> Any:
        method = getattr(original, name)
        # A compiler fuses more than this can, given the model's own code.
        if (is_compiling() or is_recording()
                or (slot := vars(module).get(_SLOT)) is None):
            return method(module, *ordered, **named)
        if slot.module is not module or slot.method is not method:
            slot = Slot(slot.build)
            slot.module, slot.method = module, method
            slot.run = slot.build(module, method)
            vars(module)[_SLOT] = slot
        return slot.run(*ordered, **named)

    def reduce(module: Any, protocol: int) -> Any:
        reduced = original.__reduce_ex__(module, protocol)
        return ((_revive, (original, name), *reduced[2:])
                if type(module) is made else reduced)

    made = type(
        original.__name__,
        (original,),
        {
            name: patched,
            "__reduce_ex__": reduce,
            "__module__": original.__module__,
            "__qualname__": original.__qualname__,
            "_lanewise_original": original,
        },
    )
    return made


def is_patched(module: torch.nn.Module) -> bool:
    return _SLOT in vars(module)


def install(module: Any, name: str, build: Builder) -> None:
    module.__class__ = _subclass(module.__class__, name)
    vars(module)[_SLOT] = Slot(build)


def uninstall(module: torch.nn.Module) -> None:
    """If another library has put its subclass on top, ours stays, idle."""
    vars(module).pop(_SLOT, None)
    module.__class__ = vars(type(module)).get(
        "_lanewise_original", type(module)
    )


class _Deferral(threading.local):
    inputs: dict[torch.nn.Module, Any] = {}
    """The norms whose attention will apply them, with what each was given."""


DEFERRAL = _Deferral()


def build_whole(module: torch.nn.Module, method: Any) -> Callable[..., Any]:
    """The method's own code, as an op."""
    fused = LenientOp(types.MethodType(method, module), {})

    def run(*ordered: Any, **named: Any) -> Any:
        if module in DEFERRAL.inputs:
            DEFERRAL.inputs[module], = ordered
            return ordered[0]
        return fused(*ordered, **named)
    return run


def runs_whole(module: Any) -> bool:
    """Whether a call of it is a call of `build_whole`'s op, and no more."""
    slot = getattr(module, "__dict__", {}).get(_SLOT)
    return (slot is not None and slot.build is build_whole
            and "_lanewise_original" in vars(type(module))
            and not has_hooks(module))
