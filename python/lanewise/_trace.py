"""From a Python function to a kernel."""

import inspect
import os
import re
from collections.abc import Callable, Mapping
from inspect import Parameter
from typing import Any

from ._core import Error
from ._kernel import Kernel, kernel, spell
from ._value import Body, Value

#: Of a function's op, these keys go to each kernel.
KERNEL_KEYS = {"accuracy", "assume_finite", "name"}
#: These say only what a call's arguments show.
IMPLIED_KEYS = {"per_column", "scalars"}
_UNNAMED = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


def _parameters(function: Callable[..., Any]) -> list[Parameter]:
    try:
        found = inspect.signature(getattr(function, "forward", function))
    except ValueError:
        # One of PyTorch's native functions.
        return [Parameter("x", Parameter.POSITIONAL_ONLY)]
    return [p for p in found.parameters.values() if p.kind not in _UNNAMED]


def _name_results(result: object, body: Body) -> dict[str, str]:
    """Defines each output. The key "" stands for a lone one."""
    if isinstance(result, (tuple, list)):
        result = {f"out{index}": value for index, value in enumerate(result)}
    named = result if isinstance(result, Mapping) else {"": result}
    for value in named.values():
        if not isinstance(value, Value):
            raise Error("the function must return values computed from its "
                        f"arguments, not {value!r}")
    for name in filter(None, named):
        if not (isinstance(name, str) and name.isidentifier()):
            raise Error(f"{name!r} cannot name an output")
    return {name: body.spell(value) for name, value in named.items()}


def trace(function: Callable[..., Any], /, **keys: object) -> Kernel:
    """The kernel that computes what `function` does, for each element.

    The function may use operators, Lanewise's functions and PyTorch's. Its
    parameters become the input tensors. One that has a default keeps it. One
    that is annotated `float`, or listed in the key `scalars`, becomes a
    run-time scalar. It may return a value, or a tuple or a dict of them.

    The keys are those of the kernel `expr`, such as dtype, per_column and
    quant.
    """
    return trace_with_body(function, keys)[0]


def trace_with_body(function: Callable[..., Any],
                    given: Mapping[str, object]) -> tuple[Kernel, Body]:
    keys = dict(given)
    parameters = _parameters(function)
    listed = re.findall(r"[^\[\], ]+", spell(keys.pop("scalars", "")))
    scalars = {item.partition("=")[0]: item for item in listed}
    for p in parameters:
        if p.default is p.empty and p.annotation in (float, "float"):
            scalars.setdefault(p.name, p.name)
        elif scalars.get(p.name) == p.name and p.default is not p.empty:
            scalars[p.name] = f"{p.name}={p.default}"

    body = Body(p.name for p in parameters)
    values = {p.name: Value(body, p.name, is_scalar=p.name in scalars)
              for p in parameters if p.default is p.empty or p.name in scalars}
    inputs = [name for name in values if name not in scalars]
    if not inputs:
        raise Error("the function has no parameter for a tensor")
    body.first_input = values[inputs[0]]
    result = function(
        *(values.get(p.name, p.default) for p in parameters
          if p.kind != p.KEYWORD_ONLY),
        **{p.name: values.get(p.name, p.default) for p in parameters
           if p.kind == p.KEYWORD_ONLY})

    results = _name_results(result, body)
    endings = [f"{name} = {text};" if name else text
               for name, text in results.items()]
    text = " ".join(body.definitions + endings)
    if "gating" in body.keys and inputs[0] in body.used:
        raise Error(f"'{inputs[0]}' is split in two, so it cannot be used "
                    "whole as well")
    # These keys declare the inputs that they lay out.
    merged = {**body.keys, **keys}
    declared = (inputs[:1] if "gating" in body.keys
                else ["gate", "up"] if "gating" in keys
                else ["x"] if spell(keys.get("bias")) == "true" else [])
    return kernel("expr", **{
        "body": text,
        "inputs": [name for name in inputs if name not in declared] or None,
        "scalars": list(scalars.values()) or None,
        "outputs": [name for name in results if name] or None, **merged}), body


def as_kernel(source: str | os.PathLike[str] | Kernel | Callable[..., Any],
              keys: Mapping[str, object]) -> Kernel:
    """From any of the things that an op can be made of."""
    if isinstance(source, Kernel):
        return source.with_keys(**keys)
    if callable(source):
        return trace(source, **keys)
    return kernel(source, **keys)
