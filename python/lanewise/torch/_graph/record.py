"""Runs a function on fake tensors, and records the ATen ops that it calls.

make_fx does as much, but changes torch.nn.Module for all threads while it
traces, and does not say where autograd was told to look away.
"""

from __future__ import annotations

import functools
import operator
import re
import sys
from collections.abc import Callable, Container, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import torch
import torch.nn.functional as F
from torch._dynamo.source import ConstantSource
from torch._subclasses import FakeTensor, FakeTensorMode
from torch.fx import Graph, Node
from torch.fx.experimental.symbolic_shapes import (DimDynamic, ShapeEnv,
                                                   StatelessSymbolicContext)
from torch.fx.node import map_aggregate, map_arg
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import (TorchDispatchMode,
                                          _get_current_dispatch_mode_stack)
from torch.utils._pytree import tree_flatten, tree_leaves, tree_map_only

from ..._lines import is_users
from .._loss import cross_entropy, read_cross_entropy
from . import aten
from .index import example

T = TypeVar("T")
_SYMBOLIC = (torch.SymInt, torch.SymFloat)
_FACTORY = re.compile("empty|zeros|ones|full")

#: These change what autograd does, with no op that would show it.
_STEERS_AUTOGRAD = {torch.Tensor.register_hook, torch.Tensor.detach_,
                    torch.Tensor.requires_grad_, torch.Tensor.retain_grad,
                    vars(torch._C.TensorBase)["data"]}


def symbolic() -> None:
    """Its node stands for a number that follows from those of the inputs."""


def apart(function: Callable[[], T]) -> T:
    """Calls it in a new thread, where no mode of the caller is on."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


class Fakes:
    """Makes fake tensors and symbolic numbers."""

    def __init__(self, reads_items: bool = False):
        self.shapes = ShapeEnv(allow_scalar_outputs=reads_items,
                               allow_dynamic_output_shape_ops=False)
        self.mode = FakeTensorMode(shape_env=self.shapes, static_shapes=True,
                                   allow_non_fake_inputs=True)
        # A Triton or C++ kernel would be launched on a null pointer.
        self.mode._allow_unsafe_data_ptr_access = False
        self._count = 0

    def _source(self) -> ConstantSource:
        self._count += 1
        return ConstantSource(f"argument{self._count}")

    def tensor(self, like: torch.Tensor, is_symbolic: bool,
               fixed: Container[int] = ()) -> torch.Tensor:
        shape: Any = [example(size) for size in like.shape]
        strides: Any = [example(stride) for stride in like.stride()]
        if is_symbolic:
            kinds = [DimDynamic.STATIC if isinstance(size, int)
                     and size in fixed else DimDynamic.DUCK
                     for size in like.shape]
            shape, strides, _ = (
                self.shapes.create_symbolic_sizes_strides_storage_offset(
                    torch.empty_strided(shape, strides, device="meta"),
                    self._source(),
                    symbolic_context=StatelessSymbolicContext(kinds)))
        with self.mode:
            fake = torch.empty_strided(shape, strides, dtype=like.dtype,
                                       device=like.device)
            if not like.requires_grad:
                return fake
            # A leaf could not be changed in place.
            fake.requires_grad_()
            make_inner: Any = _Inner.apply
            return fake if like.is_leaf else make_inner(fake)

    def number(self, value: int | float) -> Any:
        source = self._source()
        symbol = self.shapes.create_unspecified_symbol(value, source,
                                                       DimDynamic.DYNAMIC)
        make = (self.shapes.create_symfloatnode if isinstance(value, float)
                else self.shapes.create_symintnode)
        return make(symbol, hint=value, source=source)


class _Inner(torch.autograd.Function):
    """Gives a tensor like its argument, which is neither a leaf nor a view."""

    @staticmethod
    def forward(ctx: Any, leaf: torch.Tensor) -> torch.Tensor:
        return leaf.new_empty_strided(leaf.shape, leaf.stride())


class _Recorder(TorchDispatchMode):
    def __init__(self, inputs: Sequence[Any], constants: dict[str, Any]):
        super().__init__()  # type: ignore[no-untyped-call]
        self.graph, self.constants = Graph(), constants
        self.decompositions = dict(aten.decompositions())
        self.decompositions |= {
            torch.ops.aten.view_as_real.default: self._multiply_parts}
        self.line: str | None = None
        """Stands for the stack, while a graph is run again."""
        self.ignores_gradients = self.mutates = False
        self._nodes: dict[Any, Node] = {}
        for place, value in enumerate(inputs):
            self._note(self.graph.placeholder(f"input{place}"), value)

    def _note(self, node: Node, value: Any) -> None:
        node.meta["val"] = value
        if isinstance(value, torch.Tensor):
            self._nodes[id(value)] = node
        elif isinstance(value, _SYMBOLIC):
            self._nodes[value.node.expr] = node
        elif isinstance(value, (list, tuple)):
            for place, each in enumerate(value):
                item = self.graph.call_function(
                    operator.getitem, (node, place)
                )
                item.stack_trace = node.stack_trace
                self._note(item, each)

    def node_of(self, value: Any) -> Any:
        if isinstance(value, _SYMBOLIC):
            if value.node.expr not in self._nodes:
                self._note(self.graph.call_function(symbolic), value)
            return self._nodes[value.node.expr]
        if not isinstance(value, torch.Tensor):
            return value
        if id(value) not in self._nodes:
            name = f"constant{len(self.constants)}"
            self.constants[name] = value
            self._note(self.graph.create_node("get_attr", name), value)
        return self._nodes[id(value)]

    def _find_line(self) -> str:
        frame: Any = sys._getframe()
        while frame and not is_users(frame):
            frame = frame.f_back
        return (f'File "{frame.f_code.co_filename}", line {frame.f_lineno}'
                if frame else "")

    def _is_new(self, tensor: torch.Tensor) -> bool:
        """PyTorch's factories detach what they make, to no effect."""
        node = self.node_of(tensor)
        return not node.users and bool(_FACTORY.search(aten.name_of(node)))

    def _multiply_parts(self, product: torch.Tensor) -> Any:
        """view_as_real of a complex product, which is how some RoPEs turn."""
        node = self.node_of(product)
        if aten.name_of(node) != "mul" or self.mutates or not all(
                isinstance(each, Node) and aten.value_of(each).dtype
                == torch.complex64 for each in node.args):
            return NotImplemented
        (a, b), (c, d) = (
            (aten.value_of(each.args[0])
             if aten.name_of(each) == "view_as_complex"
             else torch.view_as_real(aten.value_of(each))).unbind(-1)
            for each in node.args)
        return torch.stack([a * c - b * d, a * d + b * c], -1)

    def draw(self, like: torch.Tensor, kept: float) -> torch.Tensor:
        mask = torch.bernoulli(like, kept)
        self.node_of(_unwrap(mask)).meta["is_draw"] = True
        return mask

    def drop_out(self, input: torch.Tensor, p: float = 0.5,
                 training: bool = True, inplace: bool = False, *,
                 train: bool = True) -> torch.Tensor:
        """F.dropout or torch.dropout, with a mask that a kernel can draw."""
        training = training and train
        if not (training and 0 < p < 1 and input.dtype in aten.FLOATS):
            return F.dropout(input, p, training, inplace)
        kept = float(1 - p)
        factors = self.draw(torch.empty_like(input), kept) / kept
        return input.mul_(factors) if inplace else input * factors

    def note_loss(self, loss: torch.Tensor, logits: torch.Tensor,
                  *others: Any) -> None:
        """The library's kernel takes the place of the ops that gave `loss`."""
        source: Any = self.node_of(logits)
        while aten.name_of(source) in ("view", "_unsafe_view"):
            source = source.args[0]
        if aten.name_of(source) == "_to_copy" and not self.mutates:
            narrow = aten.value_of(source.args[0])
            if (narrow.dtype in aten.FLOATS and narrow.device == logits.device
                    and logits.dtype == torch.float32):
                logits = narrow.reshape(logits.shape)
        self._note(self.graph.call_function(cross_entropy, (
            *map(self.node_of, (logits, *others)), loss.dtype)), loss)

    def __torch_dispatch__(self, target: Any, types: Any,
                           ordered: tuple[Any, ...] = (),
                           named: Any = None) -> Any:
        named = named or {}
        # Within a decomposition, PyTorch no longer takes composite ops apart.
        gives_tensors = "Tensor" in str(target._schema).rpartition("->")[2]
        for decompose in filter(None, [
                self.decompositions.get(target),
                target.decompose if gives_tensors else None]):
            with self:
                result = decompose(*ordered, **named)
            if result is not NotImplemented:
                return result
        result = target(*ordered, **named)
        if target is torch.ops.aten.detach.default and self._is_new(*ordered):
            target = torch.ops.aten.alias.default
        if target._schema.is_mutable or any(
                isinstance(each, (torch.Tensor, torch.SymFloat))
                for each in tree_leaves(result)):
            self.mutates |= target._schema.is_mutable
            self.ignores_gradients |= not torch.is_grad_enabled()
            if target is torch.ops.aten.lift_fresh.default:
                # Each call of the function gets a tensor of its own.
                target = torch.ops.aten.lift_fresh_copy.default
            node = self.graph.call_function(
                target, *map_aggregate((ordered, named), self.node_of))
            node.stack_trace = self.line or self._find_line()
            self._note(node, result)
        return result


def is_recording() -> bool:
    return bool(torch._C._len_torch_dispatch_stack()) and any(
        isinstance(mode, _Recorder)
        for mode in _get_current_dispatch_mode_stack())


class _StandIns(TorchFunctionMode):
    """Swaps fakes for the tensors that a function holds, before autograd or a
    step in place can reach those."""

    def __init__(self, fakes: Mapping[int, torch.Tensor], recorder: _Recorder):
        super().__init__()
        self.fakes, self.recorder = fakes, recorder
        self.steers_autograd = False

    def __torch_function__(self, function: Any, types: Any,
                           ordered: tuple[Any, ...] = (),
                           named: Any = None) -> Any:
        if function is torch.Tensor.data_ptr:
            raise RuntimeError("it takes the address of a tensor")
        self.steers_autograd |= any(
            each is function or each is getattr(function, "__self__", None)
            for each in _STEERS_AUTOGRAD)
        ordered, named = tree_map_only(
            torch.Tensor, lambda each: self.fakes.get(id(each), each),
            (ordered, named or {}))
        if function in (F.dropout, torch.dropout):
            function = self.recorder.drop_out
        result = function(*ordered, **named)
        if function is F.cross_entropy and (found := read_cross_entropy(
                ordered, named, lambda each: each)):
            self.recorder.note_loss(result, *found)
        return result


class Recording:
    """The graph of one call. It is functional unless it `changes_inputs`."""

    def __init__(self, function: Callable[[], Any], inputs: Sequence[Any],
                 fakes: Fakes, stand_ins: Mapping[int, torch.Tensor]):
        constants: dict[str, Any] = {}
        tensors = [each for each in inputs if isinstance(each, FakeTensor)]
        recorder = _Recorder(inputs, constants)
        swapper = _StandIns(stand_ins, recorder)
        with fakes.mode, recorder, swapper:
            result = function()
        leaves, self.structure = tree_flatten(result)
        self.results = [stand_ins.get(id(each), each) for each in leaves]
        recorder.graph.output(
            [recorder.node_of(each) for each in self.results]
        )

        self.changes_inputs = any(each._version for each in tensors) or any(
            node.op == "get_attr" and any(
                aten.name_of(user).endswith("_") for user in node.users)
            for node in recorder.graph.nodes)
        self.has_own_gradients = (
            recorder.ignores_gradients or swapper.steers_autograd
            or recorder.mutates and any(
                aten.name_of(node) == "detach" and node.users
                for node in recorder.graph.nodes))
        """Whether the slopes of its ops may not add up to eager's gradient."""
        if recorder.mutates and not self.changes_inputs:
            first = recorder.graph
            recorder = _Recorder(inputs, constants)
            with fakes.mode, recorder, torch._C._DisableAutocast():
                results = torch.func.functionalize(functools.partial(
                    _run_again, first, recorder))(inputs)
            recorder.graph.output([recorder.node_of(each) for each in results])
        self.graph, self.constants = recorder.graph, constants
        _share_views(self.graph)
        self.graph.eliminate_dead_code(_has_effect)


def _share_views(graph: Graph) -> None:
    """Then it shows that two parts of the graph read the same elements."""
    first: dict[str, Node] = {}
    for node in graph.nodes:
        if getattr(node.target, "is_view", False):
            key = repr((node.target, node.args, node.kwargs))
            if first.setdefault(key, node) is not node:
                node.replace_all_uses_with(first[key])


def _has_effect(node: Node) -> bool:
    return (node.op in ("placeholder", "output")
            or torch.Tag.nondeterministic_seeded
            in getattr(node.target, "tags", ()))


def _run_again(
    graph: Graph, recorder: _Recorder, inputs: Sequence[Any]
) -> Any:
    values = dict(zip(graph.nodes, inputs))
    for node in list(graph.nodes)[len(inputs):]:
        ordered, named = map_arg((node.args, node.kwargs), values.get)
        recorder.line = node.stack_trace
        if node.op == "output":
            return list(ordered[0])
        if node.op == "get_attr" or node.target is symbolic:
            values[node] = aten.value_of(node)
        elif node.target is cross_entropy:
            values[node] = _note_loss_again(recorder, *ordered)
        elif aten.is_draw(node):
            values[node] = recorder.draw(*ordered)
        else:
            values[node] = node.target(*ordered, **named)


def _unwrap(tensor: torch.Tensor) -> Any:
    """What the recorder sees of a tensor under functionalization."""
    if not torch._is_functional_tensor(tensor):
        return tensor
    torch._functionalize_sync(tensor)
    return torch._from_functional_tensor(tensor)


def _note_loss_again(recorder: _Recorder, logits: Any, labels: Any,
                     *options: Any) -> torch.Tensor:
    """The library's op would refuse to run under functionalization."""
    reduction, ignore_index, label_smoothing, dtype = options
    loss = F.cross_entropy(logits.to(dtype), labels, reduction=reduction,
                           ignore_index=ignore_index)
    recorder.note_loss(*map(_unwrap, (loss, logits, labels)), reduction,
                       ignore_index, label_smoothing)
    return loss
