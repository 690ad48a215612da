"""The values that `trace` calls a function on.

Each operation on one adds a definition to the body of an `expr` kernel. The
library gives that text its meaning, and PyTorch that of its own functions.
"""

from __future__ import annotations

import importlib.util
import inspect
import numbers
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from . import _spellings
from ._lines import refuse


class Body:
    """The definitions made so far."""

    def __init__(self, taken_names: Iterable[str]):
        self.definitions: list[str] = []
        self.keys: dict[str, object] = {}
        self.used: set[str] = set()
        self.first_input: Value | None = None
        self.needs_symbols = False
        """Whether the function has called any that takes no torch.Tensor."""
        self.prefix = "t"
        names = list(taken_names)
        while any(name.startswith(self.prefix)
                  and name.removeprefix(self.prefix).isdigit()
                  for name in names):
            self.prefix += "t"

    def define(self, template: str, *operands: object,
               is_condition: bool = False) -> Value:
        """`template` has {0}, {1} and so on for the operands."""
        name = f"{self.prefix}{len(self.definitions)}"
        text = template.format(*map(self.spell, operands))
        self.definitions.append(f"{name} = {text};")
        values = [each for each in operands if isinstance(each, Value)]
        return Value(self, name, is_condition, is_scalar=bool(values) and all(
            each.is_scalar for each in values))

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


def _call(name: str, function: Callable[..., Any] | None, /, *arguments: Any,
          **keywords: Any) -> Any:
    """Applies a function of numpy's, or else `function`, of PyTorch's."""
    body = _find_body([*arguments, *keywords.values()])
    spelling = (_spellings.OF_NUMPY if function is None
                else _spellings.OF_ROWS).get(name)
    try:
        if spelling:
            try:
                inspect.signature(spelling).bind(body, *arguments, **keywords)
            except TypeError as error:
                raise _spellings.Unsupported(error) from None
            return spelling(body, *arguments, **keywords)
        if function is None or not importlib.util.find_spec("torch"):
            refuse(f"{name} cannot be compiled in a kernel")
        from .torch._symbols import call_on_values
        return call_on_values(body, function, arguments, keywords)
    except _spellings.Unsupported as error:
        refuse(f"this call of {name} cannot be compiled: {error}")


def expression_function(name: str) -> Callable[..., Value]:
    def function(*operands: object) -> Value:
        body = _find_body(operands)
        body.needs_symbols = True
        return body.define(_spellings.call_of(name, len(operands)), *operands)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"The function {name} of expressions, for `trace`."
    return function


def _operator(template: str) -> Callable[..., Value]:
    return lambda *operands: operands[0].body.define(template, *operands)


def _condition(template: str) -> Callable[..., Value]:
    return lambda *operands: operands[0].body.define(template, *operands,
                                                     is_condition=True)


def _add(first: Value, second: Any) -> Value:
    """In PyTorch and numpy, the sum of two masks is their union."""
    is_union = first.is_condition and getattr(second, "is_condition", False)
    return first.body.define("{0} || {1}" if is_union else "{0} + {1}", first,
                             second, is_condition=is_union)


def _in_place(operator: Callable[..., Value]) -> Callable[..., Value]:
    return lambda *operands: operands[0].become(operator(*operands))


def _refusal(problem: str) -> Callable[..., NoReturn]:
    return lambda *_: refuse(problem)


class OwnType:
    """What `x.dtype` gives. A body computes in f32, whatever tensors hold."""

    __eq__ = __ne__ = _refusal(
        "a traced kernel serves several types, so it cannot ask for its own")
    __hash__ = object.__hash__


class Value:
    """One element of a tensor, while a function is traced.

    It has Python's operators, and the elementwise methods of a torch.Tensor.
    """

    dtype = OwnType()

    def __init__(self, body: Body, text: str, is_condition: bool = False,
                 is_scalar: bool = False):
        self.body = body
        self.text = text
        self.is_condition = is_condition
        self.is_scalar = is_scalar

    def become(self, other: Value) -> Value:
        """A step in place shows under each of the value's names."""
        vars(self).update(vars(other))
        return self

    __add__, __radd__ = _add, _operator("{1} + {0}")
    __sub__, __rsub__ = _operator("{0} - {1}"), _operator("{1} - {0}")
    __mul__, __rmul__ = _operator("{0} * {1}"), _operator("{1} * {0}")
    __truediv__, __rtruediv__ = _operator("{0} / {1}"), _operator("{1} / {0}")
    __pow__, __rpow__ = _operator("pow({0}, {1})"), _operator("pow({1}, {0})")
    __mod__ = _operator("remainder({0}, {1})")
    __rmod__ = _operator("remainder({1}, {0})")
    __neg__, __abs__ = _operator("-{0}"), _operator("abs({0})")
    __pos__ = _operator("+{0}")
    __lt__, __le__ = _condition("{0} < {1}"), _condition("{0} <= {1}")
    __gt__, __ge__ = _condition("{0} > {1}"), _condition("{0} >= {1}")
    __eq__: Any = _condition("{0} == {1}")
    __ne__: Any = _condition("{0} != {1}")
    __and__, __or__ = _condition("{0} && {1}"), _condition("{0} || {1}")
    __invert__ = _condition("!{0}")
    __iadd__, __isub__ = _in_place(__add__), _in_place(__sub__)
    __imul__, __itruediv__ = _in_place(__mul__), _in_place(__truediv__)
    __ipow__, __imod__ = _in_place(__pow__), _in_place(__mod__)
    __iand__, __ior__ = _in_place(__and__), _in_place(__or__)
    __hash__ = object.__hash__

    __bool__ = _refusal("a kernel cannot branch on a value, as `if`, `and`, "
                        "min and max do; use torch.where or lanewise.where")
    __float__ = __int__ = __index__ = _refusal(
        "a value is no Python number; use torch's or Lanewise's functions")
    __getitem__ = __setitem__ = __iter__ = __len__ = _refusal(
        "a kernel cannot index a value; x.chunk(2, -1) splits the first input")
    __matmul__ = __rmatmul__ = _refusal("a kernel has no matrix product")
    __floordiv__ = __rfloordiv__ = __xor__ = _refusal(
        "this operator cannot be compiled in a kernel")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name in _spellings.SHAPE_ATTRIBUTES:
            refuse(f"{name} cannot be compiled in a kernel")

        def method(*arguments: Any, **keywords: Any) -> Any:
            if not keywords and _spellings.METHODS.get(name) == len(arguments):
                return self.body.define(_spellings.call_of(
                    name, 1 + len(arguments)), self, *arguments)
            return _call(name, lambda tensor, *ordered, **named: getattr(
                tensor, name)(*ordered, **named), self, *arguments, **keywords)
        return method

    @classmethod
    def __torch_function__(cls, function: Any, types: object,
                           arguments: tuple[Any, ...] = (),
                           keywords: dict[str, Any] | None = None) -> Any:
        return _call(function.__name__, function, *arguments,
                     **(keywords or {}))

    def __array_ufunc__(self, function: Any, method: str, *arguments: Any,
                        **keywords: Any) -> Any:
        name = function.__name__ if method == "__call__" else method
        # A number of numpy's goes with a tensor too, in `np.float32(2) * x`.
        self.body.needs_symbols |= not isinstance(arguments[0], numbers.Real)
        return _call(name, None, *arguments, **keywords)

    def __array_function__(self, function: Any, types: object,
                           arguments: tuple[Any, ...],
                           keywords: dict[str, Any]) -> Any:
        self.body.needs_symbols = True
        return _call(function.__name__, None, *arguments, **keywords)
