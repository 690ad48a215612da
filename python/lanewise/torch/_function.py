"""A Python function, or a module, as an op."""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import functools
import inspect
import itertools
import pickle
import threading
import weakref
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import torch
from torch._C import _are_functorch_transforms_active, _is_tracing
from torch._subclasses import FakeTensor
from torch._subclasses.functional_tensor import FunctionalTensor
from torch.autograd import forward_ad
from torch.compiler import is_compiling, is_dynamo_compiling
from torch.utils._pytree import tree_flatten

from .._core import Error
from .._kernel import Kernel, kernel, spell_all
from .._lines import refuse
from .._trace import IMPLIED_KEYS, KERNEL_KEYS, trace, trace_with_body
from ._backend import compile_graph
from ._graph.record import is_recording
from ._launch import is_watched
from ._op import Op, op, op_of
from ._plan import (Plan, Planner, is_input, list_numbers, list_sizes,
                    read_autocast)
from ._state import State

_MOST_PLANS = 64
_MOST_CALLS = 1024
_ORDINARY = (torch.Tensor, torch.nn.Parameter)


class _Plans(list[Plan]):
    """For one kind of call. Equal layers of a model share them."""

    first_sizes: frozenset[int] = frozenset()


_shared: weakref.WeakValueDictionary[Hashable, _Plans]
_shared = weakref.WeakValueDictionary()
_by_number: weakref.WeakValueDictionary[str, FunctionOp]
_by_number = weakref.WeakValueDictionary()
_numbers = itertools.count()
#: A graph holds only an op's number, and may be run again at any time.
_graphs_op = functools.cache(_by_number.__getitem__)


def _call_in_graph(number: str, /, *ordered: Any, **named: Any) -> Any:
    return _graphs_op(number)(*ordered, **named)


torch.compiler.allow_in_graph(_call_in_graph)


def _remember(cache: dict[Any, Any], key: Hashable, value: Any,
              limit: int) -> Any:
    if len(cache) >= limit:
        cache.clear()
    return cache.setdefault(key, value)


def _is_opaque(leaf: Any) -> bool:
    """Whether tracing could not learn what the function does with it."""
    if isinstance(leaf, torch.Tensor):
        return (type(leaf) not in (*_ORDINARY, FakeTensor, FunctionalTensor)
                or leaf.layout != torch.strided or leaf.is_nested
                or leaf.is_quantized or any(
                    isinstance(size, torch.SymInt) and size.node.hint is None
                    for size in leaf.shape))
    return not isinstance(leaf, (
        int, float, complex, str, type(None), type(...), torch.dtype,
        torch.device, torch.layout, torch.memory_format, torch.SymInt,
        torch.SymFloat))


def _kind_of(leaf: Any) -> Hashable:
    """What a plan fixes of an argument, beside what its guards do."""
    if isinstance(leaf, torch.Tensor):
        return leaf.dtype, leaf.device, leaf.dim(), leaf.requires_grad
    is_float = isinstance(leaf, (float, torch.SymFloat))
    return is_float if is_input(leaf) else repr(leaf)


class FunctionOp(Op):
    """It takes what its function takes, and gives what that gives."""

    def __init__(self, function: Callable[..., Any], keys: dict[str, str]):
        self.function, self.keys = function, keys
        self._kernel_keys = {
            key: keys[key] for key in keys.keys() & KERNEL_KEYS
        }
        # A wrong key is refused now, not at the first call.
        if self._kernel_keys:
            kernel("expr", body="x", **self._kernel_keys)
        self._state = State(function)
        self._holds_values = self._state.has_values
        self._plans: dict[Hashable, _Plans] = {}
        self._calls: dict[Hashable, Plan] = {}
        """The plans for the very sizes that it has met, in this state."""
        self._lock = threading.RLock()
        # The compiler would make a symbol of an int.
        self._number = str(next(_numbers))
        _by_number[self._number] = self
        self._parameters: Any = None
        with contextlib.suppress(ValueError):
            found = inspect.signature(getattr(function, "forward", function))
            if all(each.kind != each.VAR_KEYWORD
                   for each in found.parameters.values()):
                self._parameters = frozenset(found.parameters)

    @functools.cached_property
    def _traced(self) -> Op:
        return op_of(trace(self.function, **self.keys).serialized)

    @property
    def kernel(self) -> Kernel:  # type: ignore[override]
        """What `lanewise.trace` makes of the function."""
        return self._traced.kernel

    @property
    def _opoverload(self) -> Any:  # type: ignore[override]
        return self._traced._opoverload

    @functools.cached_property
    def _compiled(self) -> Callable[..., Any]:
        return torch.compile(self.function, backend=functools.partial(
            compile_graph, options=self._kernel_keys))

    def __call__(self, /, *ordered: Any, **named: Any) -> Any:
        if not is_dynamo_compiling():
            result = self._call(ordered, named)
        elif self._holds_values:
            # The compiler must see what the function reads, to guard on it.
            result = self.function(*ordered, **named)
        else:
            result = _call_in_graph(self._number, *ordered, **named)
        if type(result) is not dict:
            return result
        results = tuple(result.values())
        return results[0] if len(results) == 1 else results

    def _call(self, ordered: tuple[Any, ...], named: dict[str, Any]) -> Any:
        if _is_tracing():
            # Under torch.jit.trace, sizes are tensors, and no guard can hold.
            return self.function(*ordered, **named)
        state = self._state
        if not state.is_current():
            # Another thread may be tracing the function, and will undo that.
            with self._lock:
                self._calls = {}
                state = self._state = State(self.function)
        inputs = [*ordered, *named.values(), *state.tensors]
        key: list[Any] = [
            torch.is_grad_enabled(),
            read_autocast(),
            is_watched(),
            torch.get_default_dtype(),
            *named,
        ]
        for each in inputs:
            if type(each) in _ORDINARY and each.layout is torch.strided and (
                    not each.is_nested):
                key += (each.dtype, each.device, each.shape, each.stride(),
                        each.requires_grad)
            elif type(each) in (int, float) and is_input(each):
                key += type(each), each
            else:
                return self._call_slowly(ordered, named, state, None)
        if (plan := self._calls.get(tuple(key))) is None:
            return self._call_slowly(ordered, named, state, tuple(key))
        if plan.run:
            return plan.run(inputs)
        return self._choose_other(inputs, named)(*ordered, **named)

    def _call_slowly(self, ordered: tuple[Any, ...], named: dict[str, Any],
                     state: State, key: Hashable) -> Any:
        if is_recording():
            return self.function(*ordered, **named)
        leaves, structure = tree_flatten((ordered, named))
        plan, inputs = None, [*filter(is_input, leaves), *state.tensors]
        if not (
            state.has_hooks
            or any(map(_is_opaque, leaves + state.tensors))
            or self._parameters
            and not self._parameters.issuperset(named)
        ):
            with self._lock:
                plan = self._find_plan(Planner(
                    self.function, self._kernel_keys, state, leaves, structure,
                    is_watched() or is_compiling()), inputs)
                if key and state is self._state:
                    _remember(self._calls, key, plan, _MOST_CALLS)
        if plan and plan.run:
            return plan.run(inputs)
        return self._choose_other(leaves, named)(*ordered, **named)

    def _choose_other(self, leaves: list[Any],
                      named: dict[str, Any]) -> Callable[..., Any]:
        """What runs a call that has no graph."""
        if (self._parameters and not self._parameters.issuperset(named)
                or not self._state.tensors
                and any(hasattr(leaf, "placements") for leaf in leaves)):
            # Only the kernel knows of scalars such as a seed, and of shards.
            return self._traced
        return self.function if is_compiling() or is_watched() else (
            self._compiled)

    def _make_plan(self, planner: Planner, is_symbolic: bool) -> Plan:
        try:
            return planner.make(is_symbolic)
        except Error:
            raise
        except Exception as error:
            refuse(describe(error), error)

    def _find_plan(self, planner: Planner, inputs: list[Any]) -> Plan:
        """The first plan for a kind of arguments is for their sizes alone,
        which is quick to trace. Later ones hold for all that they can."""
        kind: Any = (
            type(self), planner.state.description, repr(planner.structure),
            *sorted(self._kernel_keys.items()), planner.is_watched,
            torch.is_grad_enabled(), read_autocast(),
            torch.get_default_dtype(),
            *map(_kind_of, planner.leaves + planner.state.tensors))
        plans: _Plans = _remember(
            self._plans, kind, _shared.setdefault(kind, _Plans()), _MOST_PLANS
        )
        numbers = list_numbers(inputs)
        has_symbols = any(isinstance(each, torch.SymInt) for each in numbers)
        for plan in plans:
            if (plan.is_symbolic or not has_symbols) and plan.holds_for(
                numbers
            ):
                return plan
        if not plans:
            plans.first_sizes = list_sizes(inputs)
        # A parameter keeps its size, and its kernels gain from knowing it.
        fixed = plans.first_sizes | list_sizes(
            [each for each in inputs if type(each) is torch.nn.Parameter])
        plan = self._make_plan(
            dataclasses.replace(planner, fixed_sizes=fixed),
            has_symbols or bool(plans))
        # This adds the plan's guards to those of a graph that is being traced.
        plan.holds_for(numbers)
        plans[:] = [*plans[1 - _MOST_PLANS:], plan]
        return plan

    def with_keys(self, **keys: object) -> Op:
        return op(self.function, **{**self.keys, **keys})

    def __deepcopy__(self, memo: dict[int, Any]) -> Op:
        function = copy.deepcopy(self.function, memo)
        return self if function is self.function else FunctionOp(function,
                                                                 self.keys)

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            if inspect.isfunction(self.function):
                pickle.dumps(self.function)
        except (pickle.PicklingError, AttributeError):
            # A lambda has no name to be found by, but its kernel is text.
            return self._traced.__reduce__()
        return function_op, (self.function, self.keys)

    def __repr__(self) -> str:
        return f"<lanewise.torch.Op of {self.function!r}>"


class LenientOp(FunctionOp):
    """Where it has no graph, it calls the function. So it never fails a call
    that the function would take."""

    def _choose_other(self, leaves: list[Any],
                      named: dict[str, Any]) -> Callable[..., Any]:
        return self.function

    def _make_plan(self, planner: Planner, is_symbolic: bool) -> Plan:
        try:
            return planner.make(is_symbolic)
        except Exception:
            return Plan(lambda numbers: True, is_symbolic, None)

    def __call__(self, /, *ordered: Any, **named: Any) -> Any:
        if (
            _are_functorch_transforms_active()
            or forward_ad._current_level >= 0
        ):
            return self.function(*ordered, **named)
        return self._call(ordered, named)


def describe(error: Exception) -> str:
    if "DataDependent" in type(error).__name__ or "DynamicOutput" in type(
            error).__name__:
        return ("an op cannot branch on a value, or turn one into a Python "
                "number or a size; use torch.where, or torch.compile with "
                "backend='lanewise'")
    return f"{type(error).__name__}: {error}".partition("\n")[0]


@functools.lru_cache(maxsize=16)
def _recent_op(function: Callable[..., Any], **keys: str) -> FunctionOp:
    """An op that is made anew for each call must not be traced anew."""
    return FunctionOp(function, keys)


def function_op(
    function: Callable[..., Any], keys: Mapping[str, object]
) -> Op:
    spelled = spell_all(keys)
    if (not spelled.keys() <= KERNEL_KEYS | IMPLIED_KEYS
            or "=" in spelled.get("scalars", "")):
        # With such a key, the op is no longer just the function.
        return op_of(trace(function, **keys).serialized)
    # A module, which may be large, must go when its user drops it.
    made = (_recent_op(function, **spelled) if inspect.isfunction(function)
            and not State(function).tensors else FunctionOp(function, spelled))
    if made._state.libraries & {"lanewise", "numpy"}:
        state = State(function)
        try:
            traced, body = trace_with_body(function, keys)
            if body.needs_symbols:
                return op_of(traced.serialized)
        except Exception:
            # It may still run on tensors, and its first call tells if not.
            pass
        finally:
            if not state.is_current():
                state.restore()
    return made
