"""PyTorch's and numpy's functions, as expressions.

Each takes the body, and then its namesake's arguments. They are found by name,
so neither library is imported.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ._value import Body, Value

# What `x.dtype` gives. A body computes in f32, whatever its tensors hold.
OWN_TYPE = "the kernel's type"


class Unsupported(Exception):
    """Says which of a call's arguments no kernel can follow."""


_UNARY = {
    **{name: name + "({0})" for name in (
        "cos erf erfc exp exp2 expm1 floor hardswish log log1p mish relu "
        "rsqrt sigmoid silu sin sqrt tanh").split()},
    "clone contiguous positive": "{0}",
    "float": "1 * {0}",
    "bfloat16": "round_to_bf16({0})",
    "neg negative": "-{0}",
    "square": "{0} * {0}",
    "reciprocal": "rcp({0})",
    "ceil": "-floor(-{0})",
    "sign sgn": "{0} > 0 ? 1 : {0} < 0 ? -1 : 0",
    "log2": "log({0}) * 1.4426950408889634",
    "log10": "log({0}) * 0.4342944819032518",
    "special_expit": "sigmoid({0})",
    "special_erf": "erf({0})",
    "special_erfc": "erfc({0})",
    "relu6": "min(6, max({0}, 0))",
    "hardsigmoid": "min(1, max({0} / 6 + 0.5, 0))",
    "log_sigmoid": "-softplus(-{0})",
    "softsign": "{0} / (1 + abs({0}))",
    "tanhshrink": "{0} - tanh({0})",
    "selu": "1.0507009873554805 * elu({0}, 1.6732632423543772)",
    "isnan": "{0} != {0}",
    "logical_not bitwise_not invert": "!{0}",
    "zeros_like": "0",
    "ones_like": "1",
}

_BINARY = {
    "mul multiply": "{0} * {1}",
    "div divide true_divide truediv": "{0} / {1}",
    "pow power": "pow({0}, {1})",
    "copysign": "copysign({0}, {1})",
    "maximum": "max({0}, {1})",
    "minimum": "min({0}, {1})",
    "fmax": "maxnum({0}, {1})",
    "fmin": "minnum({0}, {1})",
    "clamp_min": "max({1}, {0})",
    "clamp_max": "min({0}, {1})",
    "lt less": "{0} < {1}",
    "le less_equal": "{0} <= {1}",
    "gt greater": "{0} > {1}",
    "ge greater_equal": "{0} >= {1}",
    "eq": "{0} == {1}",
    "ne not_equal": "{0} != {1}",
    "logical_and bitwise_and and": "{0} && {1}",
    "logical_or bitwise_or or": "{0} || {1}",
    "type_as": "1 * {0}",
    "full_like": "{1}",
}


def _unary(template: str) -> Callable[..., Value]:
    return lambda body, input: body.define(template, input)


def _binary(template: str) -> Callable[..., Value]:
    return lambda body, input, other: body.define(template, input, other)


_SPELLINGS: dict[str, Callable[..., Any]] = {
    name: make(template)
    for make, table in [(_unary, _UNARY), (_binary, _BINARY)]
    for names, template in table.items() for name in names.split()}


def find(name: str) -> Callable[..., Any] | None:
    return _SPELLINGS.get(name)


def _spells(names: str) -> Callable[[Callable[..., Any]], None]:
    return lambda function: _SPELLINGS.update(
        dict.fromkeys(names.split(), function))


def _scaled(body: Body, value: Any, factor: Any) -> Any:
    is_one = isinstance(factor, (int, float)) and factor == 1
    return value if is_one else body.define("{0} * {1}", value, factor)


@_spells("add")
def _add(body: Body, input: Any, other: Any, *, alpha: Any = 1) -> Value:
    return body.define("{0} + {1}", input, _scaled(body, other, alpha))


@_spells("sub subtract")
def _sub(body: Body, input: Any, other: Any, *, alpha: Any = 1) -> Value:
    return body.define("{0} - {1}", input, _scaled(body, other, alpha))


@_spells("addcmul")
def _addcmul(body: Body, input: Any, tensor1: Any, tensor2: Any, *,
             value: Any = 1) -> Value:
    return body.define("{0} + {1} * {2}", input, _scaled(body, tensor1, value),
                       tensor2)


@_spells("lerp")
def _lerp(body: Body, input: Any, end: Any, weight: Any) -> Value:
    return body.define("{0} + {2} * ({1} - {0})", input, end, weight)


@_spells("abs absolute")
def _abs(body: Body, input: Value) -> Value:
    result = body.define("abs({0})", input)
    result.magnitude_of = body.define("{0}", input)
    return result


def _extreme(name: str) -> Callable[..., Value]:
    def extreme(body: Body, input: Any, other: Any) -> Any:
        if isinstance(other, int):
            raise Unsupported(f"{other} names a dimension here; to compare "
                              f"with a number, use clamp or {name}")
        return _SPELLINGS[name](body, input, other)
    return extreme


_spells("max")(_extreme("maximum"))
_spells("min")(_extreme("minimum"))


@_spells("where")
def _where(body: Body, condition: Any, input: Any, other: Any) -> Value:
    return body.define("{0} ? {1} : {2}", condition, input, other)


@_spells("masked_fill")
def _masked_fill(body: Body, input: Any, mask: Any, value: Any) -> Value:
    return body.define("{0} ? {1} : {2}", mask, value, input)


@_spells("clamp clip")
def _clamp(body: Body, input: Any, min: Any = None, max: Any = None) -> Any:
    if min is not None:
        input = body.define("max({1}, {0})", input, min)
    return input if max is None else body.define("min({0}, {1})", input, max)


@_spells("hardtanh")
def _hardtanh(body: Body, input: Any, min_val: Any = -1,
              max_val: Any = 1) -> Value:
    # Unlike a clamp, it has no slope at its corners.
    return body.define("min({2}, max({0}, {1}))", input, min_val, max_val)


@_spells("threshold")
def _threshold(body: Body, input: Any, threshold: Any, value: Any) -> Value:
    return body.define("{0} <= {1} ? {2} : {0}", input, threshold, value)


@_spells("gelu")
def _gelu(body: Body, input: Any, approximate: str = "none") -> Value:
    if approximate not in ("none", "tanh"):
        raise Unsupported("approximate must be 'none' or 'tanh'")
    return body.define(
        "gelu({0})" if approximate == "none" else "gelu_tanh({0})", input)


@_spells("leaky_relu prelu")
def _leaky_relu(body: Body, input: Any, negative_slope: Any = 0.01) -> Value:
    is_fixed = isinstance(negative_slope, (int, float))
    return body.define("leaky_relu({0}, {1})" if is_fixed
                       else "{0} > 0 ? {0} : {0} * {1}", input, negative_slope)


@_spells("elu")
def _elu(body: Body, input: Any, alpha: Any = 1) -> Value:
    return body.define("{0} > 0 ? {0} : expm1({0}) * {1}", input, alpha)


@_spells("celu")
def _celu(body: Body, input: Any, alpha: Any = 1) -> Value:
    return body.define("{0} > 0 ? {0} : expm1({0} / {1}) * {1}", input, alpha)


@_spells("softplus")
def _softplus(body: Body, input: Any, beta: Any = 1,
              threshold: float = 20) -> Value:
    scaled = _scaled(body, input, beta)
    result = body.define("softplus({0})" if scaled is input
                         else "softplus({0}) / {1}", scaled, beta)
    # From 20 up, the two arms are the same in f32.
    return result if threshold >= 20 else body.define(
        "{0} > {1} ? {2} : {3}", scaled, threshold, input, result)


@_spells("dropout")
def _dropout(body: Body, input: Any, p: Any = 0.5, training: bool = True,
             train: bool = True) -> Value:
    return body.define("dropout({0}, {1})" if training and train else "{0}",
                       input, p)


@_spells("to type")
def _to(body: Body, input: Any, dtype: Any) -> Value:
    name = "float32" if dtype is OWN_TYPE else str(dtype).split(".")[-1]
    if name not in ("float32", "bfloat16"):
        raise Unsupported("a body has float32, and can round to bfloat16; the "
                          "key out_dtype sets the result's type")
    return body.define(_UNARY[name.removesuffix("32")], input)


def _check_last(dim: Any, keepdim: bool = True) -> None:
    if dim not in (-1, (-1,), [-1]) or not keepdim:
        raise Unsupported("it must have dim=-1"
                          + ("" if keepdim else " and keepdim=True"))


def _reduction(template: str) -> Callable[..., Value]:
    def reduce(body: Body, input: Value, dim: Any = None,
               keepdim: bool = False) -> Value:
        _check_last(dim, keepdim)
        return body.define(template, input)
    return reduce


_spells("sum")(_reduction("sum({0})"))
_spells("mean")(_reduction("mean({0})"))


@_spells("amax")
def _amax(body: Body, input: Value, dim: Any = None,
          keepdim: bool = False) -> Value:
    _check_last(dim, keepdim)
    if input.magnitude_of is None:
        raise Unsupported("only the largest magnitude is found: x.abs().amax")
    return body.define("amax({0})", input.magnitude_of)


@_spells("rms_norm")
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
    return normed if weight is None else _scaled(body, normed, weight)


@_spells("layer_norm")
def _layer_norm(
    body: Body,
    input: Any,
    normalized_shape: Any,
    weight: Any = None,
    bias: Any = None,
    eps: float = 1e-5,
) -> Any:
    centred = body.define("{0} - mean({0})", input)
    normed = _SPELLINGS["rms_norm"](body, centred, normalized_shape, weight,
                                    eps)
    return normed if bias is None else body.define("{0} + {1}", normed, bias)


@_spells("chunk")
def _chunk(body: Body, input: Value, chunks: int,
           dim: int = 0) -> tuple[Value, Value]:
    _check_last(dim)
    if chunks != 2 or input is not body.first_input:
        raise Unsupported("only the first input can be split, and only in two")
    body.keys["gating"] = "halves"
    return body.define("gate"), body.define("up")


@_spells("glu")
def _glu(body: Body, input: Value, dim: int = -1) -> Value:
    return body.define("{0} * sigmoid({1})",
                       *_SPELLINGS["chunk"](body, input, 2, dim))
