"""The gated product between the projections of an MLP."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import torch
import torch.fx

from ._function import LenientOp
from ._patch_slots import runs_whole


def _apart(mlp: Any, gated: Callable[..., Any], x: Any) -> Any:
    return mlp.down_proj(gated(mlp.gate_proj(x), mlp.up_proj(x)))


def _joined(mlp: Any, gated: Callable[..., Any], x: Any) -> Any:
    return mlp.down_proj(gated(mlp.gate_up_proj(x)))


def _gated_forms(act: torch.nn.Module) -> dict[Any, Callable[..., Any]]:
    """Each usual form of an MLP, with what it computes between projections."""
    def apart(gate: Any, up: Any) -> Any:
        return act(gate) * up

    def joined(x: Any) -> Any:
        gate, up = x.chunk(2, dim=-1)
        return apart(gate, up)

    return {_apart: apart, _joined: joined}


class _Outline:
    """Stands for a module whose children only note that they are called."""

    def __init__(self, module: torch.nn.Module, tracer: Any):
        self._module, self._tracer = module, tracer

    def __getattr__(self, name: str) -> Any:
        if name not in self._module._modules:
            return getattr(self._module, name)
        return lambda *ordered, **named: self._tracer.create_proxy(
            "call_module", name, ordered, named)


def _dataflow(mlp: torch.nn.Module, forward: Callable[..., Any]) -> object:
    """What `forward` does with the children, whatever its order and names."""
    def describe(value: Any) -> object:
        if not isinstance(value, torch.fx.Node):
            return repr(value)
        operands = [describe(argument) for argument in value.args]
        return (value.target, repr(value.kwargs), frozenset(operands)
                if value.target is operator.mul else tuple(operands))

    graph = torch.fx.Graph()
    tracer = torch.fx.proxy.GraphAppendingTracer(graph)
    try:
        x = torch.fx.Proxy(graph.placeholder("x"), tracer)
        graph.output(forward(_Outline(mlp, tracer), x).node)
    except Exception:
        # A model's code may refuse a symbolic input in any way.
        return object()
    # Nothing need use the result of a step in place, so every step counts.
    return frozenset((describe(node), len(node.users)) for node in graph.nodes)


def find_form(mlp: torch.nn.Module, forward: Any, name: str) -> Any:
    """The usual form that it has now, around the activation of this name."""
    flow = _dataflow(mlp, forward)
    for form in (_apart, _joined):
        if flow == _dataflow(mlp, lambda outline, x: form(
                outline, _gated_forms(getattr(outline, name))[form], x)):
            return form
    return None


class Gate:
    """An MLP's forward, with one kernel between its projections."""

    def __init__(self, name: str, mlp: torch.nn.Module, forward: Any):
        self.name, self.mlp, self.forward = name, mlp, forward
        self.known: list[Any] = []
        """What the module held when `run` was chosen."""
        self.run: Callable[[Any], Any] | None = None

    def __call__(self, *ordered: Any, **named: Any) -> Any:
        act: Any = self.mlp._modules.get(self.name)
        if len(ordered) == 1 and not named and runs_whole(act):
            # Dropout, for one, may be there only in training.
            held = [act, *vars(self.mlp).values()]
            if (len(held) != len(self.known)
                    or not all(map(operator.is_, held, self.known))):
                form = find_form(self.mlp, self.forward, self.name)
                self.run = form and functools.partial(
                    form, self.mlp, LenientOp(_gated_forms(act)[form], {}))
                self.known = held
            if self.run:
                return self.run(*ordered)
        return self.forward(self.mlp, *ordered, **named)
