"""The values that a traced function computes with.

Each operation on one adds a definition to the body of an `expr` kernel. The
library gives that text its meaning.
"""

from __future__ import annotations

import functools
import inspect
import numbers
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from . import _spellings
from ._core import Error

_NOT_THE_USERS = {"lanewise", "torch", "numpy"}


def refuse(problem: str) -> NoReturn:
    """Raises an error that names the line of the user's code."""
    for caller in inspect.stack():
        module = caller.frame.f_globals.get("__name__", "")
        if module.partition(".")[0] not in _NOT_THE_USERS:
            break
    source = "".join(f"\n  {line.strip()}"
                     for line in caller.code_context or ())
    raise Error(f"{caller.filename}:{caller.lineno}: {problem}{source}")


class Body:
    """The definitions made so far."""

    def __init__(self, taken_names: Iterable[str]):
        self.definitions: list[str] = []
        self.keys: dict[str, object] = {}
        self.used: set[str] = set()
        self.first_input: Value | None = None
        self.prefix = "t"
        names = list(taken_names)
        while any(name.startswith(self.prefix)
                  and name.removeprefix(self.prefix).isdigit()
                  for name in names):
            self.prefix += "t"

    def define(self, template: str, *operands: object) -> Value:
        """`template` has {0}, {1} and so on for the operands."""
        name = f"{self.prefix}{len(self.definitions)}"
        text = template.format(*map(self.spell, operands))
        self.definitions.append(f"{name} = {text};")
        return Value(self, name)

    def spell(self, operand: Any) -> str:
        if isinstance(operand, Value):
            if operand.body is not self:
                refuse("this value belongs to another trace")
            self.used.add(operand.text)
            return operand.text
        if hasattr(operand, "shape") and not isinstance(operand, numbers.Real):
            if any(size != 1 for size in operand.shape) or getattr(
                    operand, "requires_grad", False):
                refuse("a kernel cannot hold a tensor or learned state; make "
                       "it an argument of the function")
            operand = operand.item()
        if not isinstance(operand, numbers.Real):
            refuse(f"a kernel cannot compute with {operand!r}")
        return f"({float(operand)!r})"


def _find_body(arguments: Iterable[object]) -> Body:
    for argument in arguments:
        if isinstance(argument, (list, tuple)):
            return _find_body(argument)
        if isinstance(argument, Value):
            return argument.body
    refuse("Lanewise's functions take the values of a traced function")


def _call(name: str, /, *arguments: Any, **keywords: Any) -> Any:
    """Applies the function that PyTorch or numpy calls `name`."""
    body = _find_body([*arguments, *keywords.values()])
    in_place = keywords.pop("inplace", False) or (
        name.endswith("_") and not name.endswith("__"))
    spelling = _spellings.find(name.strip("_"))
    if spelling is None:
        refuse(f"{name} cannot be compiled in a kernel")
    try:
        inspect.signature(spelling).bind(body, *arguments, **keywords)
    except TypeError as error:
        refuse(f"this call of {name} cannot be compiled: {error}")
    try:
        result = spelling(body, *arguments, **keywords)
    except _spellings.Unsupported as error:
        refuse(f"this call of {name} cannot be compiled: {error}")
    if not in_place:
        return result
    vars(arguments[0]).update(vars(result))
    return arguments[0]


def expression_function(name: str) -> Callable[..., Value]:
    def function(*operands: object) -> Value:
        places = ", ".join(f"{{{index}}}" for index in range(len(operands)))
        return _find_body(operands).define(f"{name}({places})", *operands)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"The function {name} of expressions, for `trace`."
    return function


def _operator(template: str) -> Callable[..., Value]:
    return lambda *operands: operands[0].body.define(template, *operands)


def _method(name: str) -> Callable[..., Value]:
    return lambda *operands: _call(name, *operands)


def _refusal(problem: str) -> Callable[..., NoReturn]:
    return lambda *_: refuse(problem)


class Value:
    """One element of a tensor, while a function is traced.

    It has Python's operators, and the elementwise methods of a torch.Tensor.
    """

    dtype = _spellings.OWN_TYPE

    def __init__(self, body: Body, text: str):
        self.body = body
        self.text = text
        # Set on the result of abs, whose maximum is a reduction of its own.
        self.magnitude_of: Value | None = None

    __add__, __radd__ = _operator("{0} + {1}"), _operator("{1} + {0}")
    __sub__, __rsub__ = _operator("{0} - {1}"), _operator("{1} - {0}")
    __mul__, __rmul__ = _operator("{0} * {1}"), _operator("{1} * {0}")
    __truediv__, __rtruediv__ = _operator("{0} / {1}"), _operator("{1} / {0}")
    __pow__, __rpow__ = _operator("pow({0}, {1})"), _operator("pow({1}, {0})")
    __iadd__, __isub__ = _method("add_"), _method("sub_")
    __imul__, __itruediv__ = _method("mul_"), _method("div_")
    __neg__, __pos__, __abs__ = (
        _method("neg"),
        _method("clone"),
        _method("abs"),
    )
    __lt__, __le__ = _method("lt"), _method("le")
    __gt__, __ge__ = _method("gt"), _method("ge")
    __and__, __or__ = _method("logical_and"), _method("logical_or")
    __invert__ = _method("logical_not")

    def __eq__(self, other: object) -> Value:  # type: ignore[override]
        return self.body.define("{0} == {1}", self, other)

    def __ne__(self, other: object) -> Value:  # type: ignore[override]
        return self.body.define("{0} != {1}", self, other)

    __hash__ = object.__hash__

    __bool__ = _refusal("a kernel cannot branch on a value, as `if`, `and`, "
                        "min and max do; use torch.where or lanewise.where")
    __float__ = __int__ = __index__ = _refusal(
        "a value is no Python number; use torch's or Lanewise's functions")
    __getitem__ = __setitem__ = __iter__ = __len__ = _refusal(
        "a kernel cannot index a value; x.chunk(2, -1) splits the first input")
    __matmul__ = __rmatmul__ = _refusal("a kernel has no matrix product")
    __floordiv__ = __rfloordiv__ = __mod__ = __rmod__ = __xor__ = _refusal(
        "this operator cannot be compiled in a kernel")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if _spellings.find(name.strip("_")) is None:
            refuse(f"{name} cannot be compiled in a kernel")
        return functools.partial(_call, name, self)

    @classmethod
    def __torch_function__(cls, function: Any, types: object,
                           arguments: tuple[Any, ...] = (),
                           keywords: dict[str, Any] | None = None) -> Any:
        return _call(function.__name__, *arguments, **(keywords or {}))

    def __array_ufunc__(self, function: Any, method: str, *arguments: Any,
                        **keywords: Any) -> Any:
        name = function.__name__ if method == "__call__" else method
        return _call(name, *arguments, **keywords)

    def __array_function__(self, function: Any, types: object,
                           arguments: tuple[Any, ...],
                           keywords: dict[str, Any]) -> Any:
        return _call(function.__name__, *arguments, **keywords)
