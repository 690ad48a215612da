"""What ATen's ops compute.

PyTorch has promoted types and removed mutation by now, and decomposes most ops
into the few that are here. A template names the arguments of the op's schema.
"""

from __future__ import annotations

import functools
import math
import operator
import string
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch._decomp import get_decompositions
from torch._ops import OpOverload
from torch.fx import Node
from torch.fx.node import map_arg
from torch.utils._python_dispatch import _disable_current_modes
from torch.utils._pytree import tree_leaves

from .index import (Index, Place, Size, broadcast, example, memory_order,
                    reshape, same, with_place)

FLOATS = {torch.float32: "f32", torch.bfloat16: "bf16", torch.float16: "f16"}
TYPES = FLOATS | {torch.bool: "bool"}
#: A kernel can store these, but cannot round to them and go on.
STORED_TYPES = {torch.float8_e4m3fn: "e4m3fn",
                torch.float8_e4m3fnuz: "e4m3fnuz"}

Arguments = dict[str, Any]
#: A function gives None for arguments that no template covers.
Template = str | Callable[[Arguments], str | None]


def value_of(node: Node) -> Any:
    """The fake tensor, or the symbolic number, that it gave when traced."""
    return node.meta.get("val")


def name_of(node: Node) -> str:
    """The name of an op of ATen, or "" for any other node."""
    target = node.target
    is_aten = (isinstance(target, OpOverload)
               and target.namespace in ("aten", "prims"))
    return str(target).split(".")[1] if is_aten else ""


def arguments_of(node: Node) -> Arguments:
    """By name, with defaults. Only tensors are still nodes."""
    if "arguments" not in node.meta:
        assert isinstance(node.target, OpOverload)
        schema = node.target._schema.arguments
        found = {each.name: each.default_value for each in schema}
        found.update(zip(list(found), node.args), **node.kwargs)
        node.meta["arguments"] = dict(map_arg(found, lambda each: (
            each if isinstance(value_of(each), torch.Tensor)
            else value_of(each))))
    arguments: Arguments = node.meta["arguments"]
    return arguments


def _is(value: Any, number: float) -> bool:
    return isinstance(value, (int, float)) and value == number


def _times(name: str, factor: str, arguments: Arguments) -> str:
    return f"{{{name}}}" + (
        "" if _is(arguments.get(factor, 1), 1) else f" * {{{factor}}}")


def _clamp(arguments: Arguments) -> str:
    # At a tie, the gradient goes to max's second argument, or min's first.
    text = "{self}" if arguments.get("min") is None else "max({min}, {self})"
    return text if arguments.get("max") is None else f"min({text}, {{max}})"


def _softplus(arguments: Arguments) -> str:
    scaled = _times("self", "beta", arguments)
    text = f"softplus({scaled})" + " / {beta}" * (scaled != "{self}")
    # From 20 up, the two arms are the same in f32.
    return text if arguments["threshold"] >= 20 else (
        f"{scaled} > {{threshold}} ? {{self}} : {text}")


# Slopes are spelled as in ir/FunctionFacts.cpp, and so get their recipes.


def _within(limit: int) -> str:
    return f"min(max({{self}}, -{limit}), {limit})"


def _gated_slope(inner: str, scaled_slope: str) -> str:
    return f"(sigmoid({inner}) * (1 + {scaled_slope} * sigmoid(-{inner})))"


def _gelu_backward(arguments: Arguments) -> str:
    if arguments["approximate"] == "tanh":
        x, linear = _within(12), math.sqrt(8 / math.pi)
        return "{grad_output} * " + _gated_slope(*(
            f"({x} * ({linear} + {cubic * linear} * ({x} * {x})))"
            for cubic in (0.044715, 3 * 0.044715)))
    x = _within(16)
    return (f"{{grad_output}} * (0.5 * erfc({-math.sqrt(0.5)} * {x}) + "
            f"{math.sqrt(0.5 / math.pi)} * {x} * exp(-0.5 * ({x} * {x})))")


def _cast(arguments: Arguments) -> str:
    """A kernel saturates fp8. PyTorch may give NaN, past the last rounding."""
    if (dtype := arguments.get("dtype")) not in STORED_TYPES:
        return "1 * {self}"
    largest = torch.finfo(dtype).max
    edge = largest + 2**math.floor(math.log2(largest) - 4)
    with _disable_current_modes():
        at, beyond = torch.tensor([edge, 2 * edge], device="cpu").to(
            dtype).float().isnan().tolist()
    return (f"abs({{self}}) {'>=' if at else '>'} {edge} ? nan : {{self}}"
            if beyond else "1 * {self}")


def _table(rows: dict[str, Template]) -> dict[str, Template]:
    return {name: template for names, template in rows.items()
            for name in names.split()}


#: Ops that only copy or fill. One of them alone is not worth a kernel.
_COPIES = _table({
    "clone lift_fresh_copy": "1 * {self}",
    "_to_copy": _cast,
    "convert_element_type": "1 * {a}",
    "copy": "1 * {src}",
    "detach": "detach({self})",
    "zeros zeros_like new_zeros empty empty_like new_empty": "0",
    "ones ones_like new_ones": "1",
    "full full_like new_full": "{fill_value}",
    "fill": "1 * {value}",
    "scalar_tensor": "{s}",
})

#: Ops in which an operand's last place can decide the whole result.
_STEPS = _table({
    "lt": "{self} < {other}", "le": "{self} <= {other}",
    "gt": "{self} > {other}", "ge": "{self} >= {other}",
    "eq": "{self} == {other}", "ne": "{self} != {other}",
    "isnan": "{self} != {self}",
    "isinf": "abs({self}) == inf",
    "isposinf": "{self} == inf", "isneginf": "{self} == -inf",
    "logical_not bitwise_not": "{self} == 0",
    "logical_and bitwise_and": "{self} != 0 && {other} != 0",
    "logical_or bitwise_or": "{self} != 0 || {other} != 0",
    "logical_xor bitwise_xor": "({self} != 0) != ({other} != 0)",
    "floor": "floor({self})",
    "ceil": "-floor(-{self})",
    "trunc": "copysign(floor(abs({self})), {self})",
    "round": lambda given: None if given.get("decimals") else "round({self})",
    "sign sgn": "{self} > 0 ? 1 : {self} < 0 ? -1 : 0",
    "threshold": "{self} <= {threshold} ? {value} : {self}",
    "fmod": "fmod({self}, {other})",
    "remainder": "remainder({self}, {other})",
})

_POINTWISE = _COPIES | _STEPS | _table({
    **{name: name + "({self})" for name in """abs cos erf erfc exp exp2 expm1
       hardswish log log1p mish relu rsqrt sigmoid silu sin sqrt
       tanh""".split()},
    "neg": "-{self}",
    "reciprocal": "rcp({self})",
    "log2": f"log({{self}}) * {1 / math.log(2)}",
    "log10": f"log({{self}}) * {1 / math.log(10)}",
    "tan": "sin({self}) / cos({self})",
    "add": lambda given: "{self} + " + _times("other", "alpha", given),
    "sub": lambda given: "{self} - " + _times("other", "alpha", given),
    "rsub": lambda given: "{other} - " + _times("self", "alpha", given),
    "mul": "{self} * {other}",
    "div": lambda given:
        None if given.get("rounding_mode") else "{self} / {other}",
    "pow": lambda given:
        "{self} * {self}" if _is(given["exponent"], 2)
        else "sqrt({self})" if _is(given["exponent"], 0.5)
        else "pow({self}, {exponent})",
    "copysign": "copysign({self}, {other})",
    "maximum": "max({self}, {other})",
    "minimum": "min({self}, {other})",
    "fmax": "maxnum({other}, {self})",
    "fmin": "minnum({self}, {other})",
    "where": "{condition} ? {self} : {other}",
    "masked_fill": "{mask} ? {value} : {self}",
    "clamp clamp_min clamp_max": _clamp,
    # These decompose to clamps, which have other slopes at their corners.
    "hardtanh": "min({max_val}, max({self}, {min_val}))",
    "hardsigmoid": "min(1, max({self} / 6 + 0.5, 0))",
    "leaky_relu": "{self} > 0 ? {self} : {self} * {negative_slope}",
    "elu": lambda given:
        f"{{self}} > 0 ? {_times('self', 'scale', given)} : "
        f"expm1({_times('self', 'input_scale', given)}) * {{alpha}}"
        + " * {scale}" * (not _is(given["scale"], 1)),
    "gelu": lambda given:
        "gelu_tanh({self})" if given["approximate"] == "tanh"
        else "gelu({self})",
    "softplus": _softplus,
    "silu_backward": "{grad_output} * " + _gated_slope("{self}", _within(128)),
    "gelu_backward": _gelu_backward,
})

_ROWWISE = _table({
    "sum": "sum({self})",
    "mean": "mean({self})",
    "amax": "row_max({self})",
    "amin": "row_min({self})",
    "any": "row_max({self} != 0)",
    "all": "row_min({self} != 0)",
    "logsumexp": "logsumexp({self})",
    "_softmax": "softmax({self})",
    "_log_softmax": "log_softmax({self})",
})

#: A reduction of two parts of a row is that of these combinations of them.
COMBINATIONS = {"sum({0})": "{0} + {1}", "mean({0})": "({0} + {1}) / 2",
                "row_max({0})": "max({0}, {1})",
                "row_min({0})": "min({0}, {1})"}


def _sharing_ties(name: str) -> str:
    extreme = f"detach({name}({{self}}))"
    is_tied = f"{{self}} == {extreme}"
    return (f"{extreme} + sum({is_tied} && abs({{self}}) < inf ? {{self}} - "
            f"detach({{self}}) : 0) / sum({is_tied})")


#: PyTorch shares a gradient among equal operands. These longer forms do too.
_WITH_TIES = _table({
    **{name: "{self} == {other} ? {self} / 2 + {other} / 2 : "
       + str(_POINTWISE[name]) for name in ("maximum", "minimum")},
    "amax": _sharing_ties("row_max"),
    "amin": _sharing_ties("row_min"),
})


def is_draw(node: Node) -> bool:
    """Whether it is a dropout's mask. A kernel may draw that, if it is called
    as an op, which finds a seed and keeps it for the backward pass."""
    return "is_draw" in node.meta


def _write_draw(arguments: Arguments) -> str:
    return f"dropout(1, {1 - arguments['p']!r}) != 0 ? 1 : 0"


@dataclass(frozen=True)
class Formula:
    template: str
    """It has {0}, {1} and so on for the operands."""
    operands: list[Any]
    """Nodes and numbers."""
    dims: list[int] | None
    """For an op on whole rows, the dimensions of its operand that form one."""
    is_copy: bool
    is_step: bool


def formula_of(node: Node, is_differentiated: bool) -> Formula | None:
    name = name_of(node)
    template = _POINTWISE.get(name) or _ROWWISE.get(name)
    if is_differentiated:
        template = (_write_draw if is_draw(node)
                    else _WITH_TIES.get(name, template))
    if template is None:
        return None
    given = arguments_of(node)
    text = template if isinstance(template, str) else template(given)
    if text is None:
        return None
    fields = list(dict.fromkeys(
        field for _, field, _, _ in string.Formatter().parse(text) if field))
    dims = None
    if name in _ROWWISE:
        rank, listed = value_of(given["self"]).dim(), given.get("dim")
        listed = [listed] if isinstance(listed, int) else listed or range(rank)
        dims = sorted(dim % rank for dim in listed) if rank else []
    return Formula(
        text.format(**{field: f"{{{place}}}"
                       for place, field in enumerate(fields)}),
        [given[field] for field in fields], dims, name in _COPIES,
        name in _STEPS)


def is_row(tensor: torch.Tensor, dims: list[int]) -> bool:
    """Whether these dimensions are the last one, in order or in memory."""
    long = [dim for dim in memory_order(tensor)
            if example(tensor.shape[dim]) > 1]
    own = [dim for dim in long if dim in dims]
    return len(own) == 1 and own[0] in (long[-1], max(long))


# Views


def _clip(position: Size, size: Size, default: Size) -> Size:
    """An end of a slice, as Python reads it."""
    if position is None:
        return default
    if position < 0:
        position = position + size
    return 0 if position < 0 else size if position > size else position


def _slice(index: Index, shape: list[Size], dim: int, start: Size,
           step: Size = 1) -> Index:
    dim %= len(shape)
    return with_place(index, dim, index[dim] * step
                      + Place(_clip(start, shape[dim], 0)))


def _select(
    index: Index, shape: list[Size], dim: int, position: Size
) -> Index:
    dim %= len(shape)
    return (*index[:dim], Place(_clip(position, shape[dim], 0)), *index[dim:])


def _swap(index: Index, first: int, second: int) -> Index:
    places = list(index)
    if len(places) > 1:
        places[first], places[second] = places[second], places[first]
    return tuple(places)


_RESHAPES = {"view", "_unsafe_view", "squeeze", "unsqueeze", "alias"}
_SPLITS = {"split", "split_with_sizes", "unbind"}
_VIEWS = _RESHAPES | _SPLITS | {"t", "transpose", "permute", "expand", "slice",
                                "select"}


def viewed_by(node: Node) -> Node | None:
    """The node that it is a view of, if it is one."""
    if not node.args or not isinstance(source := node.args[0], Node):
        return None
    if node.target is operator.getitem:
        return source if name_of(source) in _SPLITS else None
    is_view = name_of(node) in _VIEWS and "dtype" not in arguments_of(node)
    return source if is_view else None


def base_of(node: Node) -> Node:
    while source := viewed_by(node):
        node = source
    return node


def through_view(node: Node, index: Index) -> tuple[Node, Index]:
    """The tensor that `node` views, and its element at `index`."""
    view: Any = node.args[0] if node.target is operator.getitem else node
    name, given = name_of(view), arguments_of(view)
    source = given["self"]
    shape = list(value_of(source).shape)
    if name == "unbind":
        index = _select(index, shape, given["dim"], node.args[1])
    elif name in _SPLITS:
        before = value_of(view)[:node.args[1]]
        index = _slice(index, shape, given["dim"],
                       sum(piece.shape[given["dim"]] for piece in before))
    elif name == "select":
        index = _select(index, shape, given["dim"], given["index"])
    elif name == "slice":
        index = _slice(index, shape, given["dim"], given["start"],
                       given["step"])
    elif name in ("t", "transpose"):
        index = _swap(index, given.get("dim0", 0), given.get("dim1", 1))
    elif name == "permute":
        dims = [dim % len(shape) for dim in given["dims"]]
        index = tuple(index[dims.index(dim)] for dim in range(len(shape)))
    elif name == "expand":
        index = broadcast(index, shape)
    else:
        index = reshape(index, value_of(node).shape, shape)
    return source, index


# Ops that join tensors


@dataclass(frozen=True)
class Piece:
    """`source` gives `count` positions along a dimension."""

    source: Node
    start: Size
    count: Size
    step: Size = 1


@dataclass(frozen=True)
class Join:
    dim: int
    pieces: list[Piece]
    rest: Node | None = None
    """It gives the positions that no piece does."""


def join_of(node: Node) -> Join | None:
    name = name_of(node)
    if name not in ("cat", "slice_scatter", "select_scatter"):
        return None
    given, shape = arguments_of(node), value_of(node).shape
    dim = given["dim"] % len(shape)
    if name == "cat":
        pieces, start = [], 0
        for source in given["tensors"]:
            if not same(value_of(source).numel(), 0):
                pieces.append(
                    Piece(source, start, value_of(source).shape[dim])
                )
                start = start + pieces[-1].count
        return Join(dim, pieces)
    start = _clip(given.get("start", given.get("index")), shape[dim], 0)
    count = 1 if "index" in given else value_of(given["src"]).shape[dim]
    return Join(dim, [Piece(given["src"], start, count, given.get("step", 1))],
                given["self"])


# Decompositions

_DECOMPOSED = """
    addcdiv addcmul binary_cross_entropy_with_logits celu elu_backward frac
    glu hardshrink hardsigmoid_backward hardswish_backward hardtanh_backward
    huber_loss huber_loss_backward leaky_relu_backward lerp
    log_sigmoid_backward mish_backward mse_loss
    mse_loss_backward nan_to_num native_dropout_backward native_layer_norm
    native_layer_norm_backward select_backward sigmoid_backward
    slice_backward smooth_l1_loss smooth_l1_loss_backward softplus_backward
    softshrink stack tanh_backward threshold_backward _fused_rms_norm
    _fused_rms_norm_backward _log_softmax_backward_data _prelu_kernel
    _softmax_backward_data""".split()


def _root(x: torch.Tensor) -> torch.Tensor:
    """A square root whose slope is 0 at 0, as that of a norm is."""
    return torch.where(x == 0, 0, torch.where(x == 0, 1, x).sqrt())


# PyTorch decomposes the next ones to primitives that have no gradients.


def _var_mean(x: torch.Tensor, dim: list[int] | None = None, *,
              correction: float | None = None, keepdim: bool = False,
              finish: Callable[[torch.Tensor], torch.Tensor] = lambda x: x
              ) -> tuple[torch.Tensor, torch.Tensor]:
    dims = dim or list(range(x.dim()))
    wide = x.float()
    mean = wide.mean(dims, keepdim=True)
    squares = (wide - mean).square()
    count = x.numel() // mean.numel()
    variance = (squares.mean(dims, keepdim) if correction == 0
                else squares.sum(dims, keepdim) / torch.sym_max(
                    0, count - (1 if correction is None else correction)))
    return finish(variance).to(x.dtype), mean.view(variance.shape).to(x.dtype)


def _norm(x: torch.Tensor, ord: float = 2, dim: list[int] | None = None,
          keepdim: bool = False, *, dtype: torch.dtype | None = None) -> Any:
    if ord not in (1, 2, math.inf) or (dtype or x.dtype) not in FLOATS:
        return NotImplemented
    dims, wide = dim or list(range(x.dim())), x.float()
    norm = (_root(wide.square().sum(dims, keepdim)) if ord == 2
            else wide.abs().sum(dims, keepdim) if ord == 1
            else wide.abs().amax(dims, keepdim))
    return norm.to(dtype or x.dtype)


def _log_sigmoid(x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """Softplus has recipes of its own. The second result is what PyTorch's
    backward op expects on this device."""
    return (-torch.nn.functional.softplus(-x),
            x.new_zeros(0) if x.is_cuda else torch.exp(-x.abs()))


def _if_it_fuses(target: OpOverload,
                 decompose: Callable[..., Any]) -> Callable[..., Any]:
    """An op that no kernel would take is faster whole."""
    names = [each.name for each in target._schema.arguments]
    reduces = any(word in str(target) for word in ("softmax", "norm", "var",
                                                   "std"))

    def decomposition(*ordered: Any, **named: Any) -> Any:
        given = dict(zip(names, ordered), **named)
        tensors = [each for each in tree_leaves(given)
                   if isinstance(each, torch.Tensor)]
        if any(find_obstacle(each) or each.dtype not in TYPES
               for each in tensors):
            return NotImplemented
        if reduces:
            rank, dims = tensors[0].dim(), given.get("dim")
            dims = [dims] if isinstance(dims, int) else dims or range(
                -len(given.get("normalized_shape", tensors[0].shape)), 0)
            if not rank or not is_row(tensors[0], [d % rank for d in dims]):
                return NotImplemented
        return decompose(*ordered, **named)
    return decomposition


@functools.cache
def decompositions() -> dict[Any, Callable[..., Any]]:
    aten = torch.ops.aten
    std_mean = functools.partial(_var_mean, finish=_root)
    table: dict[Any, Callable[..., Any]] = {
        **get_decompositions([getattr(aten, name) for name in _DECOMPOSED
                              if hasattr(aten, name)]),
        aten.var_mean.correction: _var_mean,
        aten.std_mean.correction: std_mean,
        aten.var.correction: lambda *a, **k: _var_mean(*a, **k)[0],
        aten.std.correction: lambda *a, **k: std_mean(*a, **k)[0],
        aten.linalg_vector_norm.default: _norm,
        aten.log_sigmoid_forward.default: _log_sigmoid}
    return {target: _if_it_fuses(target, decompose)
            for target, decompose in table.items()
            if not target._schema.is_mutable}


def find_obstacle(tensor: Any) -> str | None:
    """Why no kernel can read or write it, whatever its type."""
    if not isinstance(tensor, torch.Tensor):
        return "it gives no tensor"
    if tensor.device.type not in ("cpu", "cuda"):
        return f"no kernel runs on {tensor.device.type}"
    if tensor.layout != torch.strided or tensor.is_nested:
        return "a tensor is sparse or nested"
    if any(isinstance(size, torch.SymInt) and size.node.hint is None
           for size in (*tensor.shape, *tensor.stride())):
        return "a size depends on data"
    return None if all(map(example, tensor.shape)) else "a tensor is empty"
