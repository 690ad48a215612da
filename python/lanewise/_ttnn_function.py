"""A function of PyTorch's, or a module, on ttnn's tensors."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Hashable, Mapping
from typing import Any

import torch
import ttnn  # type: ignore[import-not-found]
from torch.fx import Graph
from torch.utils._pytree import TreeSpec, tree_flatten

from ._core import Error
from ._lines import refuse
from ._trace import KERNEL_KEYS
from ._ttnn_graph import Steps
from .torch._function import describe
from .torch._plan import Plan, Planner, is_input, list_numbers
from .torch._state import State

_OPTIONS = ("cores", "dtype", "memory_config", "output_tensor")
_MOST_KINDS = 64
_TYPES = {"FLOAT32": torch.float32, "INT32": torch.int32,
          "UINT32": torch.int32, "BFLOAT16": torch.bfloat16,
          "BFLOAT8_B": torch.bfloat16, "BFLOAT4_B": torch.bfloat16}


def _kind_of(leaf: Any) -> Hashable:
    """All that a plan fixes of an argument, beside its guards on a float."""
    if isinstance(leaf, ttnn.Tensor):
        if leaf.device() is None or leaf.dtype.name not in _TYPES:
            raise Error("each tensor must be on a device, and be one of "
                        + ", ".join(_TYPES))
        return tuple(leaf.shape), _TYPES[leaf.dtype.name], leaf.device().id()
    if isinstance(leaf, torch.Tensor):
        raise Error("a ttnn op takes ttnn.Tensor, not torch.Tensor")
    return float if type(leaf) is float and is_input(leaf) else repr(leaf)


def _stand_in(leaf: Any) -> Any:
    """A tensor for PyTorch to trace. Nothing reads its memory."""
    if not isinstance(leaf, ttnn.Tensor):
        return leaf
    return torch.empty(tuple(leaf.shape), dtype=_TYPES[leaf.dtype.name],
                       device="cpu")


def _deliver(result: Any, options: Mapping[str, Any], target: Any) -> Any:
    if target is not None:
        if tuple(target.shape) != tuple(result.shape):
            raise Error(f"an output_tensor has shape {list(target.shape)}, "
                        f"and must have {list(result.shape)}")
        ttnn.copy(result, target)
        return target
    if options.get("dtype") not in (None, result.dtype):
        result = ttnn.typecast(result, options["dtype"])
    memory = options.get("memory_config")
    return result if memory is None else ttnn.to_memory_config(result, memory)


class Graphs:
    """It traces the function once for each kind of call."""

    def __init__(self, function: Callable[..., Any],
                 keys: Mapping[str, object]):
        self._function = function
        self._keys = {key: keys[key] for key in keys.keys() & KERNEL_KEYS}
        self._state = State(function)
        self._versions: list[Any] = []
        self._kinds: dict[Hashable, tuple[list[Any], list[Plan]]] = {}
        try:
            own = inspect.signature(getattr(function, "forward", function))
            self._options = set(_OPTIONS).difference(own.parameters)
        except ValueError:
            self._options = set(_OPTIONS)

    def _follow_state(self) -> None:
        """The plans have copies of the function's tensors on the device."""
        if not self._state.is_current():
            self._state, self._kinds = State(self._function), {}
        versions = [(each.data_ptr(), each.is_inference() or each._version)
                    for each in self._state.tensors]
        if versions != self._versions:
            self._versions, self._kinds = versions, {}

    def _make_plan(self, leaves: list[Any], structure: TreeSpec,
                   device: Any, cores: Any) -> Plan:
        def write(graph: Graph, constants: Any, *_: Any) -> tuple[Steps, None]:
            return Steps(graph, constants, self._state.tensors, self._keys,
                         device, cores), None

        try:
            with torch.no_grad():
                return Planner(self._function, {}, self._state, leaves,
                               structure, False, write=write).make(False)
        except Error:
            raise
        except Exception as error:
            refuse(describe(error), error)

    def _run(self, leaves: list[Any], structure: TreeSpec, cores: Any) -> Any:
        self._follow_state()
        kind = structure, repr(cores), *map(_kind_of, leaves)
        tensors = [each for each in leaves if isinstance(each, ttnn.Tensor)]
        if not tensors:
            raise Error("the function must be given a ttnn.Tensor on a device")
        if kind not in self._kinds:
            if len(self._kinds) == _MOST_KINDS:
                self._kinds.clear()
            self._kinds[kind] = [*map(_stand_in, leaves)], []
        stand_ins, plans = self._kinds[kind]
        stand_ins = [leaf if type(leaf) is float else each
                     for leaf, each in zip(leaves, stand_ins)]
        numbers = list_numbers([*filter(is_input, stand_ins),
                                *self._state.tensors])
        plan = next((each for each in plans if each.holds_for(numbers)), None)
        if not plan:
            plan = self._make_plan(stand_ins, structure, tensors[0].device(),
                                   cores)
            plans[:] = [*plans[1 - _MOST_KINDS:], plan]
        if not plan.run:
            refuse("a ttnn op's function cannot change its arguments or its "
                   "own state")
        return plan.run([leaf for leaf, each in zip(leaves, stand_ins)
                         if is_input(each)])

    def __call__(self, ordered: tuple[Any, ...], named: dict[str, Any]) -> Any:
        options = {key: named[key] for key in named.keys() & self._options}
        result = self._run(*tree_flatten((ordered, {
            key: named[key] for key in named if key not in options})),
            options.get("cores"))
        if type(result) is dict:
            result = tuple(result.values())
            result = result[0] if len(result) == 1 else result
        if not options:
            return result
        results, structure = tree_flatten(result)
        targets = options.get("output_tensor")
        targets = [None] * len(results) if targets is None \
            else tree_flatten(targets)[0]
        if len(targets) != len(results):
            raise Error(f"'output_tensor' has {len(targets)} tensors, and the "
                        f"op makes {len(results)}")
        return structure.unflatten([
            _deliver(each, options, target)
            if isinstance(each, ttnn.Tensor) else each
            for each, target in zip(results, targets)])
