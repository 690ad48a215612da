"""Writes a graph again, with a launch in the place of each region."""

from __future__ import annotations

import functools
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import sympy  # type: ignore[import-untyped]
import torch
from torch.fx import Graph, GraphModule, Node
from torch.fx.node import map_aggregate, map_arg

from ..._kernel import kernel
from .._op import op_of
from .._typed import recent_kernel
from . import aten
from .aten import value_of
from .kernels import Call, Operand, Step
from .outline import Region, find_outline
from .site import Launch, Slot, make_site

_SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)

# These take half as long to call as the same ops of torch.ops do. A kernel's
# result may not have the strides that a view was traced with, so it reshapes.
_METHODS = {"view": "reshape", "_unsafe_view": "reshape", "t": "t",
            "transpose": "transpose", "permute": "permute", "mm": "mm",
            "unsqueeze": "unsqueeze", "expand": "expand", "bmm": "bmm"}


@dataclass
class Explanation:
    """What became of the ops of some graphs."""

    fused: list[list[str]] = field(default_factory=list)
    """For each launch, the ops of ATen that it computes, or its kernel."""
    left: list[tuple[str, str, str]] = field(default_factory=list)
    """Each op that PyTorch runs, views aside: its name, why, and its line."""

    def __str__(self) -> str:
        lines = [f"fused {', '.join(ops)}" for ops in self.fused] + [
            f"left {name}{' at ' * bool(line)}{line}: {reason}"
            for name, reason, line in self.left]
        return "\n".join(
            line + (f" ({count} times)" if (count := lines.count(line)) > 1
                    else "") for line in dict.fromkeys(lines))


def find_line(node: Node) -> str:
    frames = re.findall(r'File "(.*)", line (\d+)', node.stack_trace or "")
    return ":".join(frames[-1]) if frames else ""


def _find_detached(graph: Graph) -> set[Node]:
    """The values through which no gradient reaches an input."""
    found: set[Node] = set()
    for node in graph.nodes:
        if node.op == "call_function" and (
                aten.name_of(node) == "detach"
                or found.issuperset(node.all_input_nodes)):
            found.add(node)
    return found


class _Writer:
    def __init__(self, graph: Graph, keys: Mapping[str, object],
                 is_differentiated: bool):
        self.outline = find_outline(graph, is_differentiated)
        self.keys, self.is_differentiated = keys, is_differentiated
        self.detached = _find_detached(graph) if is_differentiated else set()
        """Autograd would tie these to a kernel's inputs, as it does all."""
        self.explanation = Explanation()
        self.graph = Graph()
        self.written: dict[Node, Any] = {}
        self.reshapes: dict[tuple[Node, str], Node] = {}
        self.numbers: dict[Any, Any] = {}
        """By symbolic expression: its node, or a function that adds that."""
        # Autograd hands over a list, so that each tensor can be freed early.
        given = self.graph.placeholder("arguments")
        for place, node in enumerate(graph.find_nodes(op="placeholder")):
            self.written[node] = self.call(operator.getitem, given, place)
            self.offer_numbers(node)
        self.graph.call_method("clear", (given,))
        for node in self.outline.nodes:
            region = self.outline.regions.get(node)
            if region and node is not region.roots[-1]:
                continue
            if region or node.op == "output" or (
                    node in self.outline.reasons
                    and not isinstance(value_of(node), _SYMBOLIC)):
                self.write(node)
        for reshaped in self.reshapes.values():
            if not reshaped.users:
                self.graph.erase_node(reshaped)

    def call(self, function: Callable[..., Any], *arguments: Any) -> Node:
        return self.graph.call_function(function, self.arguments(arguments))

    def offer_numbers(self, node: Node) -> None:
        """Notes where each symbol of an input can be read."""
        value, written = value_of(node), self.written[node]
        if isinstance(value, _SYMBOLIC):
            self.numbers[value.node.expr] = written
        elif isinstance(value, torch.Tensor) and value.layout == torch.strided:
            for method in ("size", "stride"):
                for dim, size in enumerate(getattr(value, method)()):
                    if (isinstance(size, torch.SymInt)
                            and size.node.expr not in self.numbers):
                        self.numbers[size.node.expr] = functools.partial(
                            self.graph.call_method, method, (written, dim))

    def number(self, expression: Any) -> Any:
        if isinstance(expression, sympy.Number):
            return (int if expression.is_Integer else float)(expression)
        found = self.numbers.get(expression)
        if found is None:
            from torch.utils._sympy.interp import sympy_interp
            from torch.utils._sympy.reference import PythonReferenceAnalysis
            assert not expression.is_Symbol, "an input shows each symbol"
            tracer = torch.fx.proxy.GraphAppendingTracer(self.graph)
            found = sympy_interp(PythonReferenceAnalysis, {
                symbol: torch.fx.Proxy(self.number(symbol), tracer)
                for symbol in expression.free_symbols}, expression)
            found = getattr(found, "node", found)
        self.numbers[expression] = found = (
            found() if callable(found) else found
        )
        return found

    def arguments(self, arguments: Any) -> Any:
        def convert(each: Any) -> Any:
            if isinstance(each, _SYMBOLIC):
                return self.number(each.node.expr)
            is_old = isinstance(each, Node) and each.graph is not self.graph
            return self.write(each) if is_old else each
        return map_aggregate(arguments, convert)

    def write(self, node: Node) -> Any:
        if node in self.written:
            pass
        elif region := self.outline.regions.get(node):
            self.write_region(region)
        else:
            self.written[node] = self.copy(node)
        return self.written[node]

    def copy(self, node: Node) -> Any:
        value = value_of(node)
        if (isinstance(value, _SYMBOLIC[:2]) and value.node.hint is not None
                and value.node.expr.free_symbols <= self.numbers.keys()):
            # Its tensor may no longer be made.
            return self.arguments(value)
        arguments, named = self.arguments((node.args, node.kwargs))
        if node.op == "output":
            return self.graph.output(arguments[0])
        if node.op == "get_attr":
            return self.graph.create_node("get_attr", node.target)
        method = _METHODS.get(aten.name_of(node))
        if method and not named and not any(
                isinstance(each, torch.dtype) for each in arguments):
            made = self.apply(arguments[0], [(method, arguments[1:])])
        elif aten.name_of(node) == "copy" and self.is_differentiated:
            # Autograd knows only the form in place.
            made = self.apply(arguments[0], [("clone", ()),
                                             ("copy_", arguments[1:])])
        else:
            made = self.graph.create_node(node.op, node.target, arguments,
                                          dict(named))
        if node.target in (torch.ops.lanewise.compute.default,
                           torch.ops.lanewise.update.default):
            # The graph came with this launch, as it does for the loss.
            self.explanation.fused.append(
                [recent_kernel(str(node.args[0])).kernel.name])
        elif (not aten.viewed_by(node) and node.target is not operator.getitem
              and not getattr(node.target, "is_view", False)
              and not isinstance(value, (*_SYMBOLIC, int, float))):
            self.explanation.left.append((
                aten.name_of(node) or str(node.target),
                self.outline.reasons.get(node, "it only copies"),
                find_line(node)))
        return made

    def apply(self, tensor: Node, steps: Sequence[Step]) -> Node:
        for method, arguments in steps:
            arguments = self.arguments(arguments)
            tensor = (self.reshape(tensor, arguments) if method == "reshape"
                      else self.graph.call_method(method,
                                                  (tensor, *arguments)))
        return tensor

    def reshape(self, tensor: Any, sizes: Sequence[Any]) -> Node:
        """A view costs the host as much as a third of a launch. So a run of
        reshapes becomes one, and equal ones are shared."""
        if isinstance(sizes[0], (list, tuple)) and sizes[0]:
            sizes = sizes[0]
        if tensor.target == "reshape":
            tensor = tensor.args[0]
        key = tensor, repr(list(sizes))
        if key not in self.reshapes:
            self.reshapes[key] = self.graph.call_method("reshape",
                                                        (tensor, *sizes))
        return self.reshapes[key]

    def write_input(self, operand: Operand, device: torch.device) -> Node:
        tensor = value_of(operand.node)
        is_ready = (tensor.dtype, tensor.device) == (operand.dtype, device)
        return self.apply(self.write(operand.node),
                          [("to", (device, operand.dtype))] * (not is_ready))

    def write_kernel(self, call: Call) -> str:
        ops = [aten.name_of(node) for node in dict.fromkeys(
            term.node for term in call.tile.terms if term.node)]
        self.explanation.fused.append(ops)
        words = dict.fromkeys(name.strip("_") for name in ops)
        name = "_".join(["fused", *words][:5])[:40].rstrip("_")
        return kernel("expr", **{"name": name, **self.keys,
                                 **call.write_keys()},
                      width=call.fixed_width).serialized

    def write_region(self, region: Region) -> None:
        device = value_of(region.roots[0]).device
        if self.is_differentiated:
            for call in region.calls:
                self.write_op(call, device)
        else:
            self.write_site(region, device)

    def write_site(self, region: Region, device: torch.device) -> None:
        inputs = {each.node: each for call in region.calls
                  for each in call.inputs}
        given = [self.write_input(each, device) for each in inputs.values()]
        slots: dict[Any, Slot] = {
            node: Slot(place) for place, node in enumerate(inputs)} | {
            root: Slot(place - len(region.roots))
            for place, root in enumerate(region.roots)}

        def take(argument: Node) -> Any:
            if argument not in slots:
                slots[argument] = Slot(len(given))
                given.append(argument)
            return slots[argument]

        def describe(call: Call) -> Launch:
            tensors = {name: (slots[each.node],
                              map_arg(self.arguments(each.views()), take))
                       for name, each in call.operands.items()}
            if not call.inputs:
                return Launch(None, tensors,
                              dict(zip(tensors, call.constants or ())))
            return Launch(recent_kernel(self.write_kernel(call)), tensors, {
                f"s{place}": take(self.call(torch.sym_float, each))
                for place, each in enumerate(call.scalars)})

        launches = list(map(describe, region.calls))
        results = map_arg(self.arguments([
            (tuple(each.shape), each.stride(), each.dtype)
            for each in map(value_of, region.roots)]), take)
        made = self.graph.call_function(make_site(
            device, [each.dtype for each in inputs.values()], results,
            launches), tuple(given))
        for place, root in enumerate(region.roots):
            self.written[root] = self.call(operator.getitem, made, place)

    def write_op(self, call: Call, device: torch.device) -> None:
        inputs = [self.apply(self.write_input(each, device), each.views())
                  for each in call.inputs]
        made = self.graph.call_function(
            _as_function(op_of(self.write_kernel(call))), tuple(inputs),
            {f"s{place}": self.call(torch.sym_float, each)
             for place, each in enumerate(call.scalars)})
        for place, output in enumerate(call.outputs):
            self.written[output.node] = self.apply(
                made if len(call.outputs) == 1
                else self.call(operator.getitem, made, place),
                [("detach", ())] * (output.node in self.detached)
                + output.views_back()
                + [("contiguous", ())] * value_of(output.node).is_contiguous())


def _as_function(called: Callable[..., Any]) -> Callable[..., Any]:
    """A graph names what it calls."""
    def call_op(*tensors: torch.Tensor, **scalars: Any) -> Any:
        return called(*tensors, **scalars)
    return call_op


def drop_unused_indices(graph: Graph) -> None:
    """Models take `x.max(dim).values`. That is amax, but for its gradient."""
    ops = torch.ops.aten
    for old, new in ((ops.max.dim, ops.amax), (ops.min.dim, ops.amin)):
        for node in graph.find_nodes(op="call_function", target=old):
            given = aten.arguments_of(node)
            used = [user for user in node.users if user.users]
            if [user.args[1:] for user in used] != [(0,)]:
                continue
            used[0].target = new.default
            used[0].args = given["self"], [given["dim"]], given["keepdim"]
            for unused in [*node.users, node]:
                graph.erase_node(unused)


def rewrite(graph: Graph, attributes: torch.nn.Module | dict[str, Any],
            keys: Mapping[str, object], is_differentiated: bool
            ) -> tuple[Callable[[list[Any]], Any], Explanation]:
    """The function takes the graph's inputs in a list, which it empties.

    If it `is_differentiated`, it calls ops that autograd knows. Otherwise it
    launches into tensors that have the strides that were traced.
    """
    if not is_differentiated:
        drop_unused_indices(graph)
    writer = _Writer(graph, keys, is_differentiated)
    return GraphModule(attributes, writer.graph).forward, writer.explanation
