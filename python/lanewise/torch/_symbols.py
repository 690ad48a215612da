"""PyTorch's functions on the values of `lanewise.trace`.

Each call runs on fake rows of f32, and its ops are added to the body.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch.fx import Node
from torch.utils._pytree import tree_leaves, tree_map

from .._spellings import Unsupported
from .._value import Body, OwnType, Value
from ._graph import aten
from ._graph.record import Fakes, Recording, apart, symbolic

_ROUNDINGS = {torch.float32: "{0}", torch.bool: "{0}",
              torch.bfloat16: "round_to_bf16({0})",
              torch.float16: "round_to_f16({0})"}


def _record(function: Callable[..., Any], arguments: Any,
            values: list[Value]) -> tuple[Recording, Value | None]:
    """Also gives the value that the call returns itself, if it does."""
    fakes = Fakes(reads_items=True)
    inputs = [fakes.tensor(
        torch.empty(() if value.is_scalar else (3, 8), device="cpu",
                    dtype=torch.bool if value.is_condition else torch.float32),
        is_symbolic=True) for value in values]
    returned: list[Value] = []

    def call() -> Any:
        copies = {
            id(value): fake.clone() for value, fake in zip(values, inputs)
        }
        ordered, named = tree_map(
            lambda each: torch.float32 if isinstance(each, OwnType)
            else copies.get(id(each), each), arguments)
        result = function(*ordered, **named)
        returned.extend(each for each in values if copies[id(each)] is result)
        return result
    return Recording(call, inputs, fakes, {}), next(iter(returned), None)


def _translate(body: Body, node: Node, known: dict[Any, Any]) -> Any:
    def operand(each: Any) -> Any:
        if not isinstance(each, (torch.SymInt, torch.SymFloat)):
            return known[each] if isinstance(each, Node) else each
        if each.node.expr not in known:
            raise Unsupported("it computes with a size or a scalar in Python")
        return known[each.node.expr]

    name, tensor = aten.name_of(node), aten.value_of(node)
    if node.op == "get_attr":
        return tensor
    if name == "_local_scalar_dense":
        return known.setdefault(tensor.node.expr, operand(node.args[0]))
    if node.target is symbolic:
        return None
    source = aten.viewed_by(node)
    if name == "clone" or source and str(aten.value_of(source).shape) == str(
            tensor.shape) and name in ("view", "expand", "alias"):
        return operand(node.args[0])
    # A maximum along a row keeps the gradient that expressions give it.
    formula = aten.formula_of(node, name in ("maximum", "minimum"))
    if formula is None:
        raise Unsupported(f"no kernel has {name or 'it'} with these arguments")
    if tensor.dtype not in _ROUNDINGS:
        raise Unsupported("a body has float32, and can round to 16 bits; the "
                          "key out_dtype sets the result's type")
    if formula.dims is not None and (formula.dims != [1] or tensor.dim() != 2):
        raise Unsupported("it must have dim=-1 and keepdim=True")
    value = body.define(formula.template, *map(operand, formula.operands))
    is_condition = tensor.dtype == torch.bool
    return body.define("{0} != 0" if is_condition and not formula.is_step
                       else _ROUNDINGS[tensor.dtype], value,
                       is_condition=is_condition)


def call_on_values(body: Body, function: Callable[..., Any],
                   ordered: tuple[Any, ...], named: dict[str, Any]) -> Any:
    leaves = tree_leaves((ordered, named))
    for each in leaves:
        if isinstance(each, (torch.Tensor, Value)):
            body.spell(each)
    values = list({id(each): each for each in leaves
                   if isinstance(each, Value)}.values())
    try:
        recording, returned = apart(
            lambda: _record(function, (ordered, named), values))
    except Exception as error:
        raise Unsupported(str(error).partition("\n")[0]) from error
    *nodes, output = recording.graph.nodes
    known: dict[Any, Any] = dict(zip(nodes, values))
    for node in nodes[len(values):]:
        known[node] = _translate(body, node, known)
    if not all(isinstance(each, Node) for each in output.args[0]):
        raise Unsupported("it gives no tensor")
    results = [known[each] for each in output.args[0]]
    if returned is not None:
        return returned.become(results[0])
    return recording.structure.unflatten([
        body.define("{0}", each, is_condition=each.is_condition)
        for each in results])
