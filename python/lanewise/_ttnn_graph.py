"""A graph of ATen ops as steps on ttnn's tensors.

PyTorch's side of the package outlines it. Each region becomes one ttnn op, and
ttnn's own ops stand for the views and the few other ops that it has too.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch
import ttnn  # type: ignore[import-not-found]
from torch.fx import Graph, Node
from torch.fx.node import map_arg
from torch.utils._sympy.interp import sympy_interp
from torch.utils._sympy.reference import PythonReferenceAnalysis

from ._core import Error
from ._kernel import kernel
from .torch._graph import aten
from .torch._graph.aten import value_of
from .torch._graph.index import Axis, Place
from .torch._graph.kernels import Call, Operand, Step
from .torch._graph.outline import Outline
from .torch._graph.region import Domain
from .torch._graph.rewrite import drop_unused_indices, find_line
from .ttnn import Op

_RESHAPES = ("view", "_unsafe_view", "squeeze", "unsqueeze", "alias")
_REDUCTIONS = {"sum": "sum", "mean": "mean", "amax": "max", "amin": "min"}
_TYPES = {torch.float32: ttnn.float32, torch.bfloat16: ttnn.bfloat16,
          torch.bool: ttnn.bfloat16, torch.int32: ttnn.int32,
          torch.int64: ttnn.int32}


def _reshape(tensor: Any, shape: Sequence[int]) -> Any:
    is_alike = tuple(tensor.shape) == tuple(shape)
    return tensor if is_alike else ttnn.reshape(tensor, shape)


def _expand(tensor: Any, shape: Sequence[int]) -> Any:
    own = [1] * (len(shape) - len(tensor.shape)) + list(tensor.shape)
    tensor = _reshape(tensor, own)
    return tensor if own == list(shape) else ttnn.repeat(
        tensor, [size // each for size, each in zip(shape, own)])


def _apply(tensor: Any, steps: Sequence[Step]) -> Any:
    """An op broadcasts its inputs by itself, so nothing is expanded."""
    for method, arguments in steps:
        if method == "reshape":
            shape = () if arguments == ((),) else arguments
            tensor = tensor.reshape(shape) if isinstance(
                tensor, torch.Tensor) else _reshape(tensor, shape)
        elif method == "permute":
            tensor = tensor.permute(arguments) if isinstance(
                tensor, torch.Tensor) else ttnn.permute(tensor, arguments)
        elif method == "__getitem__":
            tensor = tensor[arguments[0]]
    return tensor


def _evaluate(expression: Any, symbols: Sequence[Any], *numbers: float) -> Any:
    return sympy_interp(PythonReferenceAnalysis, dict(zip(symbols, numbers)),
                        expression)


@dataclass(frozen=True)
class _Slot:
    """A value that only a call knows."""

    number: int


class Steps:
    """Whatever follows from the function's own tensors alone, PyTorch computes
    at once. Its result goes to the device once, and stays there."""

    def __init__(self, graph: Graph, constants: Mapping[str, torch.Tensor],
                 held: Sequence[torch.Tensor], keys: Mapping[str, object],
                 device: Any, cores: Any):
        """`held` are the graph's last inputs."""
        self._keys, self._device, self._cores = keys, device, cores
        drop_unused_indices(graph)
        self._outline = Outline(graph, False, {}, is_tiled=True)
        inputs = graph.find_nodes(op="placeholder")
        self._count = len(inputs) - len(held)
        self._values: dict[Node, Any] = {
            **{node: _Slot(number) for number, node in enumerate(inputs)},
            **dict(zip(inputs[self._count:], held)),
            **{node: constants[node.target]
               for node in graph.find_nodes(op="get_attr")}}
        self._symbols = {
            value_of(node).node.expr: self._values[node] for node in inputs
            if isinstance(value_of(node), torch.SymFloat)}
        self._varying = set(inputs[:self._count])
        for node in graph.nodes:
            if (isinstance(value_of(node), torch.SymFloat)
                    or self._varying.intersection(node.all_input_nodes)
                    or torch.Tag.nondeterministic_seeded
                    in getattr(node.target, "tags", ())):
                self._varying.add(node)
        self._steps: list[tuple[Callable[..., Any], Sequence[Any]]] = []
        self._results = [
            self._on_device(self._write(each)) if isinstance(each, Node)
            else each for each in graph.find_nodes(op="output")[0].args[0]]

    def __call__(self, inputs: list[Any]) -> list[Any]:
        values = inputs[:self._count]

        def read(arguments: Sequence[Any]) -> list[Any]:
            return [values[each.number] if type(each) is _Slot else each
                    for each in arguments]

        for function, arguments in self._steps:
            values.append(function(*read(arguments)))
        return read(self._results)

    def _add(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if not any(isinstance(each, _Slot) for each in arguments):
            return function(*arguments)
        self._steps.append((function, arguments))
        return _Slot(self._count + len(self._steps) - 1)

    def _on_device(self, value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return value
        dtype = _TYPES.get(value.dtype, ttnn.float32)
        return ttnn.from_torch(
            value.detach().cpu().to(torch.int32 if dtype == ttnn.int32
                                    else torch.float32).contiguous(),
            dtype=dtype, layout=ttnn.TILE_LAYOUT, device=self._device)

    def _number(self, number: Any) -> Any:
        expression = number.node.expr
        symbols = list(expression.free_symbols)
        return self._symbols.get(expression) or self._add(
            functools.partial(_evaluate, expression, symbols),
            *map(self._symbols.get, symbols))

    def _write(self, node: Node) -> Any:
        if node in self._values:
            pass
        elif node not in self._varying:
            assert callable(node.target), "all other nodes have values"
            ordered, named = map_arg((node.args, node.kwargs), self._write)
            self._values[node] = node.target(*ordered, **named)
        elif isinstance(value_of(node), torch.SymFloat):
            self._values[node] = self._number(value_of(node))
        elif region := self._outline.regions.get(node):
            self._write_call(*region.calls)
        elif aten.viewed_by(node):
            self._values[node] = self._write_view(node)
        else:
            self._values[node] = self._write_other(node)
        return self._values[node]

    def _write_input(self, operand: Operand) -> Any:
        value = self._write(operand.node)
        if value_of(operand.node).dtype != operand.dtype:
            value = value.float() if isinstance(value, torch.Tensor) \
                else self._add(ttnn.typecast, value, ttnn.float32)
        steps = operand.views()
        return self._on_device(
            self._add(_apply, value, steps) if steps else value)

    def _write_call(self, call: Call) -> None:
        op = Op(kernel("expr", **{"name": "fused", **self._keys,
                                  **call.write_keys()}), finds_type=False)
        count, cores = len(call.inputs), self._cores
        rows = [axis.size for axis in call.tile.domain.axes[:-1]]
        line = find_line(call.outputs[0].node)

        def launch(*arguments: Any) -> Any:
            try:
                made = op(*arguments[:count], cores=cores, **{
                    f"s{place}": each
                    for place, each in enumerate(arguments[count:])})
            except Error as error:
                raise Error(f"{line}: {error}") from error
            return made if isinstance(made, tuple) else (made,)

        def finish(made: Any, place: int, steps: Any) -> Any:
            result = made[place]
            return _apply(_expand(result, [*rows, result.shape[-1]]), steps)

        made = self._add(launch, *map(self._write_input, call.inputs),
                         *map(self._number, call.scalars))
        for place, output in enumerate(call.outputs):
            self._values[output.node] = self._add(finish, made, place,
                                                  output.views_back())

    def _write_view(self, node: Node) -> Any:
        shape = tuple(value_of(node).shape)
        if aten.name_of(node) in _RESHAPES:
            return self._add(_reshape, self._write(node.all_input_nodes[0]),
                             shape)
        axes = tuple(map(Axis, shape))
        source, index = aten.through_view(node, tuple(map(Place.along, axes)))
        steps = Operand(source, index, Domain(axes or (Axis(1),), {})).views()
        viewed = self._add(_apply, self._write(source), steps)
        return self._add(_expand if shape else _reshape, viewed, shape)

    def _write_other(self, node: Node) -> Any:
        """An op that no kernel has."""
        name, value = aten.name_of(node), value_of(node)
        given = aten.arguments_of(node) if name else {}

        def add(function: Callable[..., Any], *tensors: Node) -> Any:
            return self._add(function, *(
                self._on_device(self._write(each)) for each in tensors))

        if name in ("mm", "bmm"):
            return add(ttnn.matmul, given["self"], given["mat2"])
        if name == "addmm" and given["alpha"] == given["beta"] == 1:
            return add(lambda a, b, bias: ttnn.add(ttnn.matmul(a, b), bias),
                       given["mat1"], given["mat2"], given["self"])
        if name == "cat" and all(value_of(each).dtype == value.dtype
                                 for each in given["tensors"]):
            return add(
                lambda *pieces: ttnn.concat(list(pieces), given["dim"]),
                *(each for each in given["tensors"] if value_of(each).numel()))
        if name in _REDUCTIONS \
                and value_of(given["self"]).dtype == value.dtype:
            dims = given.get("dim") or range(value_of(given["self"]).dim())
            reduce = getattr(ttnn, _REDUCTIONS[name])
            return add(lambda x: _reshape(reduce(x, list(dims), keepdim=True),
                                          tuple(value.shape)), given["self"])
        while not name and node.all_input_nodes:
            name = aten.name_of(node := node.all_input_nodes[0])
        raise Error(f"{find_line(node)}: a ttnn op cannot compute {name}, "
                    f"since {self._outline.reasons[node]}")
