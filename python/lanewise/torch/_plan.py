"""How a function runs on arguments of one kind."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils._pytree import TreeSpec

from ._graph.aten import is_draw
from ._graph.record import Fakes, Recording, apart
from ._graph.rewrite import rewrite
from ._state import State

_DEVICES = ("cpu", "cuda")
_LARGEST_SCALAR = torch.finfo(torch.float32).max


def read_autocast() -> tuple[tuple[str, torch.dtype], ...]:
    if not torch._C._is_any_autocast_enabled():
        return ()
    return tuple((device, torch.get_autocast_dtype(device))
                 for device in _DEVICES if torch.is_autocast_enabled(device))


def is_input(leaf: Any) -> bool:
    """Whether a graph takes it. Any other argument is part of the graph."""
    return (isinstance(leaf, (torch.Tensor, torch.SymInt, torch.SymFloat))
            or type(leaf) is int
            or type(leaf) is float and abs(leaf) <= _LARGEST_SCALAR)


def list_numbers(inputs: Sequence[Any]) -> list[Any]:
    """What a plan's guards speak of."""
    return [number for each in inputs for number in (
        (*each.shape, *each.stride()) if isinstance(each, torch.Tensor)
        else (each,))]


def list_sizes(inputs: Sequence[Any]) -> frozenset[int]:
    return frozenset(size for each in inputs if isinstance(each, torch.Tensor)
                     for size in each.shape if isinstance(size, int))


@dataclass(frozen=True)
class Plan:
    holds_for: Callable[[list[Any]], bool]
    """It takes what `list_numbers` gives."""
    is_symbolic: bool
    run: Callable[[list[Any]], Any] | None
    """It takes the inputs. None if only PyTorch's compiler can follow all that
    the function does to gradients, to its arguments or to its state."""


@dataclass(frozen=True)
class Planner:
    function: Callable[..., Any]
    keys: Mapping[str, object]
    state: State
    leaves: list[Any]
    structure: TreeSpec
    """It makes the function's arguments of the leaves."""
    is_watched: bool
    fixed_sizes: frozenset[int] = frozenset()
    """A dimension of such a size is no symbol. Each further symbol makes
    tracing several times slower."""
    write: Callable[..., tuple[Any, Any]] = rewrite

    def make(self, is_symbolic: bool) -> Plan:
        modes = torch.is_grad_enabled(), read_autocast()
        device = torch.get_default_device()
        # A symbolic number is no instance of float.
        has_symbols = not {"isinstance", "type"} & self.state.names

        def attempt(*choices: bool) -> Plan:
            with contextlib.ExitStack() as stack:
                stack.enter_context(device)
                stack.enter_context(torch.set_grad_enabled(modes[0]))
                for each in modes[1]:
                    stack.enter_context(torch.autocast(*each))
                return self._make(*choices)
        try:
            return apart(lambda: attempt(is_symbolic, has_symbols))
        except Exception:
            # Some of PyTorch's functions, and of the user's, take no symbols.
            if not is_symbolic and float not in map(type, self.leaves):
                raise
            return apart(lambda: attempt(False, False))

    def _make(self, is_symbolic: bool, has_symbolic_numbers: bool) -> Plan:
        fakes = Fakes()

        def fake(leaf: Any) -> Any:
            if isinstance(leaf, torch.Tensor):
                return fakes.tensor(leaf, is_symbolic, self.fixed_sizes)
            number = leaf.node.hint if hasattr(leaf, "node") else leaf
            return fakes.number(number) if has_symbolic_numbers and (
                is_symbolic or isinstance(number, float)) else number

        leaves = [
            fake(leaf) if is_input(leaf) else leaf for leaf in self.leaves
        ]
        stand_ins = {id(each): fake(each) for each in self.state.tensors}
        inputs = [*filter(is_input, leaves), *stand_ins.values()]
        numbers = list_numbers(inputs)
        ordered, named = self.structure.unflatten(leaves)
        try:
            recording = Recording(lambda: self.function(*ordered, **named),
                                  inputs, fakes, stand_ins)
        finally:
            if has_effects := not self.state.is_current():
                self.state.restore()

        needs_gradients = torch.is_grad_enabled() and any(
            getattr(each, "requires_grad", False)
            for each in [*inputs, *recording.constants.values()])
        run = None
        if not (has_effects or recording.changes_inputs
                or needs_gradients and recording.has_own_gradients):
            draws = any(map(is_draw, recording.graph.nodes))
            graph, _ = self.write(
                recording.graph, recording.constants, self.keys,
                needs_gradients or self.is_watched or draws)
            run = _finishing(graph, recording, needs_gradients)
        return Plan(_write_guards(fakes.shapes, numbers), is_symbolic, run)


def _write_guards(shapes: Any,
                  numbers: list[Any]) -> Callable[[list[Any]], bool]:
    # To check a float at all would fix it, in a graph that is being traced.
    tested = set().union(*(guard.expr.free_symbols for guard in shapes.guards))
    is_guarded = [not isinstance(each, torch.SymFloat)
                  or each.node._expr in tested for each in numbers]
    code = compile(shapes.produce_guards_expression(
        [*itertools.compress(numbers, is_guarded)], ignore_static=False)
        or "True", "<guards>", "eval")
    return lambda given: shapes.evaluate_guards_expression(
        code, [*itertools.compress(given, is_guarded)])


def _finishing(graph: Callable[[list[Any]], Any], recording: Recording,
               needs_gradients: bool) -> Callable[[list[Any]], Any]:
    """Gives the graph's results as the function gave them."""
    structure, has_autocast = recording.structure, bool(read_autocast())
    # Autograd ties all of a kernel's results to all of its inputs.
    untied = [place for place, each in enumerate(recording.results)
              if needs_gradients and not getattr(each, "requires_grad", True)]
    if structure.is_leaf() and not untied and not has_autocast:
        return lambda inputs: graph(inputs)[0]

    def run(inputs: list[Any]) -> Any:
        # The graph has autocast's casts in it.
        with torch._C._DisableAutocast():
            results = list(graph(inputs))
        for place in untied:
            results[place] = results[place].detach()
        return structure.unflatten(results)
    return run
