"""A model's activations, and the gated products around them."""

import functools
import operator
from collections.abc import Callable
from typing import Any

import torch
import torch.fx

from .._core import Error
from ._op import Op, op


class Activation(torch.nn.Module):
    """Takes the place of an activation module."""

    def __init__(self, kernel: Op, original: torch.nn.Module):
        super().__init__()
        self.op = kernel
        self.original = repr(original)

    def forward(self, input: torch.Tensor) -> Any:
        return self.op(input)

    def extra_repr(self) -> str:
        return self.original


def trace_activation(module: torch.nn.Module) -> Op:
    if module.state_dict():
        raise Error("it has learned state")
    return op(lambda x: module(x), name="activation")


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


class _ChildTracer(torch.fx.Tracer):
    def is_leaf_module(self, m: torch.nn.Module, _: str) -> bool:
        return True


def _dataflow(mlp: torch.nn.Module, forward: Callable[[Any], Any]) -> object:
    """What `forward` does with the children, whatever its order and names."""
    def describe(value: Any) -> object:
        if not isinstance(value, torch.fx.Node):
            return repr(value)
        if value.op == "placeholder":
            return "input"
        operands = [describe(argument) for argument in value.args]
        return (value.target, repr(value.kwargs), frozenset(operands)
                if value.target is operator.mul else tuple(operands))

    class Caller(torch.nn.Module):
        def forward(self, x: Any) -> Any:
            return forward(x)

    caller = Caller()
    caller.add_module("mlp", mlp)
    try:
        *_, output = _ChildTracer().trace(caller).nodes
    except Exception:
        # A model's code may refuse a symbolic input in any way.
        return object()
    return describe(output)


def fuse_gate(mlp: torch.nn.Module, act: torch.nn.Module) -> bool:
    """Gives `mlp` one kernel for act(gate) * up, if it has a usual form."""
    if "forward" in vars(mlp) or not hasattr(mlp, "down_proj"):
        return False
    # Dropout, for one, may be there only in training.
    was_training, flows = mlp.training, set()
    for mlp.training in (False, True):
        flows.add(_dataflow(mlp, mlp.forward))
    mlp.training = was_training
    for form, gated in _gated_forms(act).items():
        if flows == {_dataflow(mlp, functools.partial(form, mlp, gated))}:
            # Unlike a closure, a partial follows its module into a copy.
            mlp.forward = functools.partial(form, mlp,
                                            op(gated, name="gated_activation"))
            return True
    return False
