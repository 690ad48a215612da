"""A model's RoPE, and the norms of q and k before it.

transformers rotates in a function of the model's Python module, which all
instances share. So an attention module runs its own code with other globals.
"""

from __future__ import annotations

import ast
import functools
import inspect
import operator
import re
import textwrap
import types
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from .._core import Error
from ._function import LenientOp
from ._patch_slots import DEFERRAL, runs_whole

NORMS = ("q_norm", "k_norm")


def rotating_names(forward: Any) -> list[str]:
    """The functions that it calls to rotate, globals or not."""
    code = getattr(inspect.unwrap(forward), "__code__", None)
    return [name for name in (code.co_names if code else ())
            if re.match("_?apply_.*(rotary|rope)", name)]


def _with_globals(function: Any, changes: dict[str, Any]) -> Any:
    """The same code, for which some global names mean other things."""
    closure = getattr(function, "__closure__", None)
    if hasattr(function, "__wrapped__"):
        inner = types.CellType(function.__wrapped__)
        if not closure or inner not in closure:
            raise Error("its forward has a decorator of no usual form")
        changed = types.CellType(_with_globals(inner.cell_contents, changes))
        closure = tuple(changed if cell == inner else cell for cell in closure)
        scope = function.__globals__
    else:
        scope = function.__globals__ | changes
    copy = types.FunctionType(function.__code__, scope, closure=closure,
                              argdefs=function.__defaults__)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


def check_rotates(forward: Any) -> None:
    names = rotating_names(forward)
    if inspect.unwrap(forward).__globals__.keys().isdisjoint(names):
        raise Error(f"{names[0]} is no function of its Python module")
    _with_globals(forward, {})


@dataclass(frozen=True)
class NormedRotation:
    """A call that rotates q and k, and alone sees what their norms give."""

    name: str
    condition: Any
    """Code that says whether the call is made. It reads only `self`."""


def _mentions(tree: ast.AST, name: str) -> int:
    return sum(name in (getattr(each, "id", None), getattr(each, "attr", None))
               for each in ast.walk(tree))


def _comes_from_norm(statements: list[ast.stmt], variable: str,
                     norm: str) -> bool:
    """Whether, since the norm gave it, it has at most been transposed."""
    swap = r"(\.transpose\(1, 2\))"
    for statement in reversed(statements):
        text = ast.unparse(statement)
        if any(isinstance(each, ast.Return) for each in ast.walk(statement)):
            return False
        if isinstance(statement, ast.If) and _mentions(statement, norm):
            return not _mentions(
                statement.test, variable
            ) and _comes_from_norm(statement.body, variable, norm)
        if isinstance(statement, ast.Assign) and _mentions(statement, norm):
            call = statement.value
            if re.search(swap + "$", text):
                call = call.func.value  # type: ignore[attr-defined]
            return (text.startswith(f"{variable} = ")
                    and len(statement.targets) == 1
                    and isinstance(call, ast.Call) and len(call.args) == 1
                    and not call.keywords
                    and ast.unparse(call.func) == f"self.{norm}")
        if _mentions(statement, variable) and not re.fullmatch(
                f"{variable} = {variable}{swap}", text):
            return False
    return False


@functools.cache
def find_normed_rotation(forward: Any) -> NormedRotation | None:
    """Finds `q, k = rotate(q, k, ...)` in the source, and the steps before."""
    try:
        function: Any = ast.parse(textwrap.dedent(
            inspect.getsource(forward))).body[0]
    except (OSError, SyntaxError):
        return None
    for place, statement in enumerate(function.body):
        test: ast.expr = ast.Constant(True)
        if isinstance(statement, ast.If):
            test, statement = statement.test, statement.body[0]
        call = re.match(r"\(?(\w+), (\w+)\)? = (\w+)\(\1, \2, (.*)\)$",
                        ast.unparse(statement))
        if (
            call
            and call[3] in rotating_names(forward)
            and not any(
                isinstance(each, ast.Call)
                or isinstance(each, ast.Name)
                and each.id != "self"
                for each in ast.walk(test)
            )
            and sum(_mentions(function, name) for name in NORMS) == 2
            and _mentions(function, call[3]) == 1
            and all(
                _mentions(statement, variable) == 2
                and _comes_from_norm(function.body[:place], variable, norm)
                for variable, norm in zip(call.groups(), NORMS)
            )
        ):
            return NormedRotation(call[3], compile(ast.unparse(test),
                                                   "<condition>", "eval"))
    return None


def fuses_norms(module: torch.nn.Module, forward: Any) -> bool:
    rotation = find_normed_rotation(forward)
    norms = set(map(module._modules.get, NORMS))
    return bool(rotation and len(norms) == 2 and all(map(runs_whole, norms))
                and eval(rotation.condition, {"self": module}))


def _norm_and_rotate(rotate: Callable[..., Any], q_norm: Any, k_norm: Any,
                     swaps: tuple[bool, ...]) -> Callable[..., Any]:
    def function(q: Any, k: Any, /, *ordered: Any, **named: Any) -> Any:
        q, k = q_norm(q), k_norm(k)
        return rotate(q.transpose(1, 2) if swaps[0] else q,
                      k.transpose(1, 2) if swaps[1] else k, *ordered, **named)
    return function


class Attention:
    """An attention module's forward, in which each rotation is an op."""

    def __init__(self, module: Any, forward: Any):
        self.module, self.original = module, forward
        inner = inspect.unwrap(forward)
        self.scope = getattr(inner, "__globals__", {})
        self.names = [name for name in getattr(getattr(
            inner, "__code__", None), "co_names", ()) if name in self.scope]
        self.prepare()

    def prepare(self) -> None:
        self.known = list(map(self.scope.get, self.names))
        self.with_norms: dict[Any, LenientOp] = {}
        try:
            self.forward = _with_globals(
                self.original,
                {
                    name: functools.partial(
                        self.rotate, LenientOp(self.scope[name], {})
                    )
                    for name in rotating_names(self.original)
                    if name in self.scope
                },
            )
        except (Error, AttributeError):
            # Another library has since given the class a forward of its own.
            self.forward = self.original

    def __call__(self, *ordered: Any, **named: Any) -> Any:
        if not all(map(operator.is_, map(self.scope.get, self.names),
                       self.known)):
            self.prepare()
        outer, DEFERRAL.inputs = DEFERRAL.inputs, {}
        if self.forward is not self.original and fuses_norms(self.module,
                                                             self.original):
            DEFERRAL.inputs = dict.fromkeys(
                map(self.module._modules.get, NORMS)
            )
        try:
            return self.forward(self.module, *ordered, **named)
        finally:
            DEFERRAL.inputs = outer

    def rotate(self, plain: LenientOp, /, *ordered: Any, **named: Any) -> Any:
        given, DEFERRAL.inputs = DEFERRAL.inputs, {}
        if all(x is None for x in given.values()):
            return plain(*ordered, **named)
        inputs = [turned if x is None else x
                  for x, turned in zip(given.values(), ordered)]
        key: Any = (
            *(torch.clone if x is None else norm for norm, x in given.items()),
            tuple(
                x.stride() != turned.stride() or x.shape != turned.shape
                for x, turned in zip(inputs, ordered)
            ),
        )
        if key not in self.with_norms:
            self.with_norms = {key: LenientOp(
                _norm_and_rotate(plain.function, *key), {})}
        return self.with_norms[key](*inputs, *ordered[2:], **named)
