"""All that a function can read beside its arguments.

That is its closure, the globals and attributes that its code names, and the
contents of its modules. A traced graph holds for as long as these do.
"""

from __future__ import annotations

import functools
import numbers
import operator
import types
from collections.abc import Callable, Iterable, MutableMapping
from typing import Any

import torch

from .. import _core
from .._lines import is_library

_PLAIN = (numbers.Number, str, bytes, type(None), torch.dtype, torch.device)
#: A longer list or dict is taken for data that the function does not use.
_MOST_ITEMS = 1024
_HOOKS = ("_forward_hooks", "_forward_pre_hooks", "_backward_hooks",
          "_backward_pre_hooks")
_GLOBAL_HOOKS = [getattr(torch.nn.modules.module, "_global" + name)
                 for name in _HOOKS]


class Unwatched:
    """An attribute of this class has no part in what its module computes."""


def has_hooks(module: torch.nn.Module) -> bool:
    """Whether a call of it runs anything but its class's forward."""
    own = vars(module)
    return bool("forward" in own or own.get("_compiled_call_impl")
                or any(map(own.get, _HOOKS)) or any(_GLOBAL_HOOKS))


def _names_in(code: types.CodeType) -> set[str]:
    return set(code.co_names).union(*(
        _names_in(each) for each in code.co_consts
        if isinstance(each, types.CodeType)))


_EMPTY_CELL = types.CellType()


def _is_bound(cell: types.CellType) -> bool:
    return cell != _EMPTY_CELL


_read_cell = operator.attrgetter("cell_contents")


def _refill(mapping: MutableMapping[Any, Any], items: dict[Any, Any]) -> None:
    mapping.clear()
    mapping.update(items)


class State:
    """What a function holds now. Finding it is slow, and checking it quick."""

    def __init__(self, function: Callable[..., Any]):
        self.names: set[str] = set()
        """The globals and attributes that any of its code names."""
        known = -1
        while known < len(self.names):
            known = len(self.names)
            self.tensors: list[torch.Tensor] = []
            self.libraries: set[str] = set()
            self.has_values = False
            """Whether it holds any number, tensor or module."""
            self.has_hooks = False
            """Whether it may call a module that has some."""
            self._described: list[Any] = []
            self._seen: dict[int, tuple[int, Any]] = {}
            self._containers: list[Any] = [*_GLOBAL_HOOKS]
            self._entries: list[Any] = []
            """Mappings, each followed by a key."""
            self._attributes: list[Any] = []
            """Objects, each followed by a name."""
            self._restorers: list[Callable[[], object]] = []
            self._visit(function)
        self.description = tuple(self._described)
        """Equal states have it alike, whichever tensors they hold."""
        places = self._containers, self._entries, self._attributes
        self.is_current: Callable[[], bool] = functools.partial(
            _core.still_hold, places, _core.read_places(places))

    def restore(self) -> None:
        """Undoes what the function has changed since."""
        for restore in self._restorers:
            restore()

    def _visit_all(self, values: Iterable[Any]) -> None:
        items = list(values)
        self._described.append(len(items))
        for item in items:
            self._visit(item)

    def _watch_dict(
        self, mapping: Any, names: list[str] | None = None
    ) -> None:
        """Watches those of its entries, or all of them."""
        before = dict(mapping) if names is None else {
            name: mapping[name] for name in names}
        if isinstance(mapping, MutableMapping):
            self._restorers.append(
                functools.partial(_refill, mapping, before) if names is None
                else functools.partial(mapping.update, before))
        self._described.append(tuple(before))
        if names is None:
            self._containers.append(mapping)
            self._visit_all(mapping.values())
        elif names:
            for name in names:
                self._entries += mapping, name
            self._visit_all(before.values())

    def _watch_named(self, mapping: Any, *more: str) -> None:
        self._watch_dict(
            mapping, sorted({*self.names, *more} & mapping.keys())
        )

    def _visit_class(self, kind: type, *more: str) -> None:
        self._described.append(kind)
        for each in kind.__mro__:
            if not is_library(each.__module__):
                self._watch_named(vars(each), *more)

    def _visit_module(self, module: torch.nn.Module, method: str) -> None:
        own = vars(module)
        self.has_values = True
        if method == "__call__":
            self.has_hooks |= has_hooks(module)
            self._containers += [own[name] for name in _HOOKS]
        self._containers.append(own)
        self._attributes += module, "__class__"
        self._restorers.append(functools.partial(_refill, own, dict(own)))
        is_whole = method in ("__call__", "forward")
        self._visit_class(type(module), *["forward"] * (method == "__call__"))
        for name in ("_parameters", "_buffers", "_modules"):
            (self._watch_dict if is_whole else self._watch_named)(own[name])
        for name, value in own.items():
            if name in self.names or is_whole and name[0] != "_" and (
                    name != "forward"):
                self._described.append(name)
                self._visit(value)

    def _visit_function(self, function: types.FunctionType) -> None:
        self._described.append(function.__code__)
        if not is_library(function.__globals__.get("__name__")):
            names = _names_in(function.__code__)
            self.names |= names
            self._watch_dict(function.__globals__,
                             sorted(names & function.__globals__.keys()))
        # Equal code may stand in two modules, whose globals differ.
        self._described.append(function.__module__)
        for default in (*(function.__defaults__ or ()),
                        *(function.__kwdefaults__ or {}).values()):
            self._visit(default)
        cells = list(filter(_is_bound, function.__closure__ or ()))
        for cell in function.__closure__ or ():
            self._attributes += cell, "cell_contents"
        self._restorers += [
            functools.partial(setattr, cell, "cell_contents", _read_cell(cell))
            for cell in cells]
        self._visit_all(map(_read_cell, cells))

    def _visit(self, value: Any) -> None:
        if isinstance(value, _PLAIN):
            self.has_values = True
            return self._described.append((type(value), repr(value)))
        if id(value) in self._seen:
            return self._described.append(self._seen[id(value)][0])
        self._seen[id(value)] = len(self._seen), value
        self._described.append(type(value))
        home = (value.__name__ if isinstance(value, types.ModuleType)
                else getattr(value, "__module__", type(value).__module__))
        self.libraries.add(str(home).partition(".")[0])
        if isinstance(value, torch.Tensor):
            self.has_values = True
            self.tensors.append(value)
        elif isinstance(value, types.FunctionType):
            self._visit_function(value)
        elif isinstance(value, types.MethodType):
            self._visit(value.__func__)
            owner = value.__self__
            if isinstance(owner, torch.nn.Module):
                self._visit_module(owner, value.__name__)
            else:
                self._visit(owner)
        elif isinstance(value, functools.partial):
            self._visit((value.func, value.args, value.keywords))
        elif isinstance(value, (staticmethod, classmethod)):
            self._visit(value.__func__)
        elif isinstance(value, property):
            self._visit(value.fget)
        elif isinstance(value, dict) and len(value) <= _MOST_ITEMS:
            self._watch_dict(value)
        elif isinstance(value, (list, tuple)) and len(value) <= _MOST_ITEMS:
            if isinstance(value, list):
                self._restorers.append(functools.partial(
                    value.__setitem__, slice(None), value[:]))
                self._containers.append(value)
            self._visit_all(value)
        elif isinstance(value, torch.nn.Module):
            self._visit_module(value, "__call__")
        elif isinstance(value, type):
            self._visit_class(value, "forward", "backward")
        elif not isinstance(value, Unwatched):
            self._described.append(_Identity(value))
            if not is_library(home):
                self._visit_class(type(value), "__call__")
                self._watch_named(getattr(value, "__dict__", {}))


class _Identity:
    """Compares by identity, and keeps that from being used again."""

    def __init__(self, value: object):
        self.value = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Identity) and self.value is other.value

    def __hash__(self) -> int:
        return id(self.value)
