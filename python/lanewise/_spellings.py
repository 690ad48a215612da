"""The functions that `trace` knows without asking PyTorch.

Each takes the body, and then its namesake's arguments.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._value import Body, Value


class Unsupported(Exception):
    """Says which of a call's arguments no kernel can follow."""


def call_of(name: str, arity: int) -> str:
    return f"{name}({', '.join(f'{{{place}}}' for place in range(arity))})"


_COMMON = "cos exp exp2 expm1 floor log log1p sin sqrt tanh".split()

#: Methods that are functions of expressions, with their numbers of arguments.
METHODS = dict.fromkeys(
    _COMMON + "abs erf erfc relu round rsqrt sigmoid".split(), 0) | {"pow": 1}
SHAPE_ATTRIBUTES = {
    "shape",
    "size",
    "dim",
    "ndim",
    "numel",
    "stride",
    "device",
}

_NUMPY_VALUES = {
    **{name: call_of(name, 1) for name in _COMMON},
    "absolute": "abs({0})",
    "negative": "-{0}",
    "positive": "+{0}",
    "square": "{0} * {0}",
    "reciprocal": "rcp({0})",
    "ceil": "-floor(-{0})",
    "rint": "round({0})",
    "sign": "{0} > 0 ? 1 : {0} < 0 ? -1 : 0",
    "log2": "log({0}) * 1.4426950408889634",
    "log10": "log({0}) * 0.4342944819032518",
    "add": "{0} + {1}",
    "subtract": "{0} - {1}",
    "multiply": "{0} * {1}",
    "divide": "{0} / {1}",
    "true_divide": "{0} / {1}",
    "power": "pow({0}, {1})",
    "copysign": "copysign({0}, {1})",
    "maximum": "max({0}, {1})",
    "minimum": "min({0}, {1})",
    "fmax": "maxnum({0}, {1})",
    "fmin": "minnum({0}, {1})",
    "where": "{0} ? {1} : {2}",
    "zeros_like": "0",
    "ones_like": "1",
    "full_like": "{1}",
}
_NUMPY_CONDITIONS = {
    "less": "{0} < {1}", "less_equal": "{0} <= {1}", "greater": "{0} > {1}",
    "greater_equal": "{0} >= {1}", "equal": "{0} == {1}",
    "not_equal": "{0} != {1}", "isnan": "{0} != {0}", "logical_not": "!{0}",
    "invert": "!{0}", "logical_and": "{0} && {1}", "bitwise_and": "{0} && {1}",
    "logical_or": "{0} || {1}", "bitwise_or": "{0} || {1}"}


def _filling(template: str, is_condition: bool) -> Callable[..., Value]:
    return lambda body, *operands: body.define(template, *operands,
                                               is_condition=is_condition)


def _clip(body: Body, input: Any, min: Any = None, max: Any = None) -> Any:
    if min is not None:
        input = body.define("max({1}, {0})", input, min)
    return input if max is None else body.define("min({0}, {1})", input, max)


def _check_last(dim: Any, keepdim: bool = True) -> None:
    if dim not in (-1, (-1,), [-1]) or not keepdim:
        raise Unsupported("it must have dim=-1"
                          + ("" if keepdim else " and keepdim=True"))


def _reduction(name: str) -> Callable[..., Value]:
    def reduce(body: Body, input: Value, dim: Any = None,
               keepdim: bool = False) -> Value:
        _check_last(dim, keepdim)
        return body.define(call_of(name, 1), input)
    return reduce


OF_NUMPY: dict[str, Callable[..., Any]] = {
    **{name: _filling(template, table is _NUMPY_CONDITIONS)
       for table in (_NUMPY_VALUES, _NUMPY_CONDITIONS)
       for name, template in table.items()},
    "clip": _clip}


def _dropout(body: Body, input: Any, p: Any = 0.5, training: bool = True,
             inplace: bool = False, train: bool = True) -> Value:
    result = body.define("dropout({0}, {1})" if training and train else "{0}",
                         input, p)
    return input.become(result) if inplace else result


def _rms_norm(
    body: Body,
    input: Any,
    normalized_shape: Any,
    weight: Any = None,
    eps: float | None = None,
) -> Any:
    if len(normalized_shape) != 1 or eps is None:
        raise Unsupported("it must have an eps, and norm the last dimension")
    normed = body.define("{0} * rsqrt(mean({0} * {0}) + {1})", input, eps)
    return normed if weight is None else normed * weight


def _layer_norm(
    body: Body,
    input: Any,
    normalized_shape: Any,
    weight: Any = None,
    bias: Any = None,
    eps: float = 1e-5,
) -> Any:
    centred = body.define("{0} - mean({0})", input)
    normed = _rms_norm(body, centred, normalized_shape, weight, eps)
    return normed if bias is None else normed + bias


def _chunk(body: Body, input: Value, chunks: int,
           dim: int = 0) -> tuple[Value, Value]:
    _check_last(dim)
    if chunks != 2 or input is not body.first_input:
        raise Unsupported("only the first input can be split, and only in two")
    body.keys["gating"] = "halves"
    return body.define("gate"), body.define("up")


def _glu(body: Body, input: Value, dim: int = -1) -> Value:
    return body.define("{0} * sigmoid({1})", *_chunk(body, input, 2, dim))


#: PyTorch cannot decompose these without a shape, or has another generator.
OF_ROWS: dict[str, Callable[..., Any]] = {
    "sum": _reduction("sum"), "mean": _reduction("mean"), "dropout": _dropout,
    "rms_norm": _rms_norm, "layer_norm": _layer_norm, "chunk": _chunk,
    "glu": _glu}
