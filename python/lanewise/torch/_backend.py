"""The backend "lanewise" of torch.compile.

AOTAutograd gives a forward and a backward graph of ATen ops, and each is
outlined as it stands. So gradients are PyTorch's own formulas, and the sums
that autograd puts between them are fused too.
"""

from __future__ import annotations

import contextlib
import functools
import gc
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.partitioners import min_cut_rematerialization_partition
from torch.fx import Graph, GraphModule, Node
from torch.utils._pytree import tree_leaves

from .._core import Error
from .._kernel import kernel
from ._graph import aten
from ._graph.rewrite import Explanation, rewrite
from ._loss import cross_entropy, read_cross_entropy

_OPTIONS = ("accuracy", "assume_finite", "name")
_RESHAPES = ("view", "reshape", "flatten", "contiguous")


def _example(value: Any) -> Any:
    return (
        value.meta.get("example_value") if isinstance(value, Node) else value
    )


def _before_widening(logits: Node) -> Node:
    """Models cast their logits to f32 for the loss. The kernel need not."""
    source = logits.args[0] if logits.op == "call_method" else None
    before, after = _example(source), _example(logits)
    # A version counts the changes in place, anywhere in the graph.
    if (not isinstance(source, Node) or not isinstance(before, torch.Tensor)
            or any(each.is_inference() or each._version
                   for each in (before, after))):
        return logits
    if (logits.target in ("float", "to") and before.dtype in aten.FLOATS
            and (after.dtype, after.device) == (torch.float32, before.device)):
        return source
    if logits.target not in _RESHAPES or before.dtype != after.dtype:
        return logits
    narrow = _before_widening(source)
    return logits if narrow is source else logits.graph.call_method(
        "reshape" if logits.target == "view" else str(logits.target),
        (narrow, *logits.args[1:]), logits.kwargs)


def _use_library_loss(module: GraphModule) -> None:
    """Its backward kernel reads the logits once. PyTorch's formula would store
    their logarithms, and read them twice."""
    graph = module.graph
    for node in graph.find_nodes(op="call_function", target=F.cross_entropy):
        if not (found := read_cross_entropy(node.args, node.kwargs, _example)):
            continue
        with graph.inserting_before(node):
            node.replace_all_uses_with(graph.call_function(cross_entropy, (
                _before_widening(found[0]), *found[1:], _example(node).dtype)))
        graph.erase_node(node)
        module.recompile()


def _write_in_place(graph: Graph) -> None:
    """Functionalization makes a write to a cache into a copy of all of it."""
    for copy in graph.find_nodes(op="call_function",
                                 target=torch.ops.aten.copy_.default):
        cache, changed = copy.args[:2]
        name = aten.name_of(changed)
        if (
            name in ("index_copy", "index_put", "index_add", "scatter")
            and changed.args[0] is cache
            and {*cache.users} == {changed, copy}
            and cache not in tree_leaves(changed.args[1:])
        ):
            changed.target = getattr(getattr(torch.ops.aten, name + "_"),
                                     changed.target._overloadname)
            copy.replace_all_uses_with(changed)
            graph.erase_node(copy)


@contextlib.contextmanager
def _without_collector() -> Iterator[None]:
    """Tracing keeps most of what it makes, so looking for garbage only adds a
    sixth to its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@_without_collector()
def _compile(module: GraphModule, examples: Sequence[Any],
             keys: Mapping[str, object],
             explanation: Explanation | None) -> Callable[..., Any]:
    def outline(graph: GraphModule, _: Any = None,
                is_explained: bool = True) -> Callable[..., Any]:
        _write_in_place(graph.graph)
        run, found = rewrite(graph.graph, graph, keys, is_differentiated=False)
        if explanation and is_explained:
            explanation.fused += found.fused
            explanation.left += found.left

        def boxed(arguments: list[Any]) -> Any:
            return run(arguments)
        setattr(boxed, "_boxed_call", True)
        return boxed

    def partition(*ordered: Any, **named: Any) -> Any:
        graphs = min_cut_rematerialization_partition(*ordered, **named)
        if explanation:
            # It is compiled only if a backward pass comes.
            outline(graphs[1])
        return graphs

    for each in module.modules():
        if isinstance(each, GraphModule):
            _use_library_loss(each)
    compiled: Callable[..., Any] = aot_autograd(
        fw_compiler=outline,
        bw_compiler=functools.partial(outline, is_explained=False),
        partition_fn=partition,
        # Below autograd, a detached tensor is one more view.
        decompositions=aten.decompositions() | {
            torch.ops.aten.detach.default: torch.ops.aten.alias.default},
        keep_inference_input_mutations=True)(module, examples)
    return compiled


def compile_graph(module: GraphModule, examples: Sequence[Any], *,
                  mode: str | None = None,
                  options: Mapping[str, object] | None = None
                  ) -> Callable[..., Any]:
    """What torch.compile calls. `options` are keys for every kernel."""
    if mode not in (None, "default"):
        raise Error(f"mode={mode!r} is Inductor's; this backend has no modes, "
                    "and can be captured with torch.cuda.graph")
    for key in options or ():
        if key not in _OPTIONS:
            raise Error(f"unknown option {key!r}; valid choices: "
                        + ", ".join(_OPTIONS))
    kernel("expr", body="x", **options or {})
    return _compile(module, examples, options or {}, None)


def explain(function: Callable[..., Any], /, *ordered: Any,
            **named: Any) -> Explanation:
    """Calls a function or a model once through the backend. The result says
    what was fused, forward and backward, and what was left and why."""
    explanation = Explanation()
    torch.compile(function, backend=functools.partial(
        _compile, keys={}, explanation=explanation))(*ordered, **named)
    return explanation
