"""A kernel as a PyTorch op."""

from __future__ import annotations

import functools
import hashlib
import keyword
import numbers
import os
import threading
import weakref
from collections.abc import Callable
from typing import Any

import torch
from torch._C import _is_tracing
from torch._library.custom_ops import CustomOpDef
from torch.compiler import is_compiling, is_dynamo_compiling

from .. import _core
from .._core import Error
from .._kernel import Kernel, name_tensors
from .._trace import as_kernel
from ._autograd import Recorder, needs_gradients, run_with_gradients
from ._fitting import Fitter
from ._launch import LIBRARY, are_plain, is_watched, refuse_transforms, run
from ._typed import Numbers, Tensors, recent_kernel

_VERSION = _core.version()


def _escape(name: str) -> str:
    """A schema takes no keyword, and no kernel's name has two underscores."""
    is_taken = keyword.iskeyword(name) or name in ("Ellipsis", "NoneType")
    return name + "__" * is_taken


class Op(CustomOpDef):
    """A kernel that is called on torch tensors. `lanewise.torch.op` makes one.

    It takes tensors in order or by name, and scalars by name. It returns its
    one output, or a tuple of them. A tensor that is changed in place counts as
    an output.
    """

    kernel: Kernel
    """What it runs, before the types have followed the tensors."""

    # torch.library.opcheck takes this base class, and reads only _opoverload.
    # The base's constructor would register a backward of its own.
    def __init__(self, text: str):
        declared = recent_kernel(text)
        self.kernel = declared.kernel
        self._text = text
        self._name = self.kernel.name
        self._fitter = Fitter(declared)
        parameters = declared.parameters.values()
        self._inputs = [p.name for p in parameters if p.is_given]
        self._optional = {p.name for p in parameters if p.is_optional}
        self._tables = {p.name for p in parameters if p.is_table}
        self._results = [p.name for p in parameters if p.is_written]
        self._made = [p.name for p in parameters if not p.is_given]
        self._on_device = self._fitter.on_device
        self._number_types = {
            name: float if scalar.type == "f32" else int
            for name, scalar in declared.scalars.items()
            if not scalar.is_on_device}
        # It has code for each of the types and devices that it has met.
        self._loaded: list[_core.TorchKernel | Recorder] = []
        self._met: set[tuple[str, torch.device, bool]] = set()
        self._opoverload = self._register()

    def _register(self) -> Any:
        """Defines an op of its own, for opcheck and torch.jit.trace."""
        digest = hashlib.sha256(
            (_core.version() + self._text).encode()).hexdigest()
        name = f"{self._name}_{digest[:12]}"
        tensors = [
            "Tensor" + (f"(a{index}!)" if tensor in self._results else "")
            + ("?" if tensor in self._optional else "")
            + f" {_escape(tensor)}"
            + ("=None" if self._optional.issuperset(self._inputs[index:])
               else "")
            for index, tensor in enumerate(self._inputs)]
        kinds = dict.fromkeys(self._on_device, "Tensor") | {
            scalar: "Scalar" if kind is float else "SymInt"
            for scalar, kind in self._number_types.items()}
        self._escaped = {scalar: _escape(scalar) for scalar in kinds}
        scalars = [f"{kind}? {self._escaped[scalar]}=None"
                   for scalar, kind in kinds.items()]
        arguments = tensors + (["*"] + scalars if scalars else [])
        # A definition outlives its op, since an exported graph may name it.
        if not hasattr(torch.ops.lanewise, name):
            LIBRARY.define(f"{name}({', '.join(arguments)}) -> Tensor[]")
            LIBRARY.impl(name, functools.partial(_decompose, self._text),
                         "CompositeImplicitAutograd")
        return getattr(torch.ops.lanewise, name).default

    def _sort(self, ordered: tuple[Any, ...],
              named: dict[str, Any]) -> tuple[Tensors, Numbers]:
        """Checks which arguments there are, and of what kind."""
        given = name_tensors(self._name, self._inputs, ordered, named)
        tensors, scalars = {}, {}
        for name in self._inputs + self._on_device:
            value = given.pop(name, None)
            if isinstance(value, torch.Tensor):
                tensors[name] = value
            elif value is not None:
                raise Error(f"'{name}' must be a tensor, not a "
                            + type(value).__name__)
            elif name not in self._optional:
                raise Error(f"tensor '{name}' is missing" + (
                    "; op.kernel.tables makes it" * (name in self._tables)))
        for name, value in given.items():
            if name not in self._number_types:
                raise Error(
                    f"{self._name} takes no '{name}'; it takes "
                    + ", ".join(
                        [*self._inputs, *self._on_device, *self._number_types]
                    )
                )
            if value is not None:
                scalars[name] = self._as_number(name, value)
        return tensors, scalars

    def _as_number(self, name: str, value: Any) -> Any:
        if self._number_types[name] is float:
            if isinstance(value, (numbers.Real, torch.SymFloat, torch.SymInt)):
                return torch.sym_float(value)
        elif type(value) in (int, torch.SymInt):
            # PyTorch's ops hold 64 bits as a signed number.
            wraps = name == "seed" and 2**63 <= value < 2**64
            return value - 2**64 if wraps else value
        elif isinstance(value, numbers.Integral):
            return self._as_number(name, int(value))
        raise Error(f"scalar '{name}' must be a Python "
                    f"{self._number_types[name].__name__}; with the key "
                    f"device_scalars={name} it is a tensor")

    def _apply(self, given: Tensors, scalars: Numbers) -> Tensors:
        """Gives the outputs that the launch makes."""
        if changing := {name: value for name, value in scalars.items()
                        if isinstance(value, torch.SymFloat)}:
            # A graph serves any value of a number only if a tensor holds it.
            first: Any = next(iter(given.values()))
            one = first.new_ones((), dtype=torch.float32)
            return _graphs_op(
                self.kernel.with_keys(
                    device_scalars=[*self._on_device, *changing]
                ).serialized
            )._apply(
                given | {name: one * changing[name] for name in changing},
                {n: v for n, v in scalars.items() if n not in changing},
            )
        refuse_transforms(self._fitter.declared, given)
        typed, tensors = self._fitter.fit(given, scalars)
        is_recorded = needs_gradients(tensors)
        outputs = (run_with_gradients if is_recorded else run)(
            typed, tensors, scalars)
        # A kernel for a drawn seed takes other arguments than the op.
        if are_plain(tensors) and len(tensors) == len(given):
            device = next(iter(tensors.values())).device
            if (kind := (typed.text, device, is_recorded)) not in self._met:
                self._met.add(kind)
                self._loaded.append(Recorder(typed, device) if is_recorded
                                    else typed.load(device))
        return outputs

    def _call_by_text(self, tensors: Tensors, scalars: Numbers) -> Any:
        """A process that loads an export may not have defined this op."""
        reals = [name for name in scalars if self._number_types[name] is float]
        groups = [
            {n: v for n, v in scalars.items() if n not in reals},
            # An export cannot hold an empty list of scalars. Compiled graphs
            # are cached on disk, so they must hold the version.
            {**{name: scalars[name] for name in reals}, _VERSION: 0.0},
            {n: t for n, t in tensors.items() if n not in self._results},
            {n: t for n, t in tensors.items() if n in self._results}]
        return torch.ops.lanewise.call(
            self._text, " ".join([name for group in groups for name in group]),
            *[list(group.values()) for group in groups])

    def __call__(self, /, *ordered: Any, **named: Any) -> Any:
        if not (is_dynamo_compiling() or is_watched()):
            # Most calls end here, with all of their work done in C++.
            for loaded in self._loaded:
                result = loaded.call(ordered, named)
                if result is not None:
                    return result

        tensors, scalars = self._sort(ordered, named)
        if any(hasattr(tensor, "placements") for tensor in tensors.values()):
            # Only those who use DTensors should pay for importing them.
            from ._sharded import call_on_shards
            outputs = dict(zip(self._made,
                               call_on_shards(self, tensors, scalars)))
        elif is_compiling():
            outputs = dict(
                zip(self._made, self._call_by_text(tensors, scalars))
            )
        elif _is_tracing():
            given = {**tensors, **scalars}
            made = self._opoverload(
                *[tensors.get(name) for name in self._inputs],
                **{escaped: given[name]
                   for name, escaped in self._escaped.items()
                   if name in given})
            # Outputs that are left out, with their inputs, come last.
            outputs = dict(zip(self._made, made))
        else:
            outputs = self._apply(tensors, scalars)
        # Before PyTorch 2.8, the compiler cannot trace | on dicts.
        found = {**tensors, **outputs}
        results = [name for name in self._results if name in found]
        if len(results) == 1:
            return found[results[0]]
        return tuple(found[name] for name in results)

    def with_keys(self, **keys: object) -> Op:
        """The op of the same kernel, with these keys added or changed."""
        return op(self.kernel, **keys)

    def __reduce__(self) -> tuple[Any, ...]:
        return op_of, (self._text,)

    def __repr__(self) -> str:
        return repr(self.kernel).replace("Kernel", "torch.Op", 1)


_ops: weakref.WeakValueDictionary[str, Op] = weakref.WeakValueDictionary()
_ops_lock = threading.RLock()


def op_of(text: str) -> Op:
    """PyTorch takes each op's definition only once, whatever the threads."""
    with _ops_lock:
        return _ops.get(text) or _ops.setdefault(text, Op(text))


#: A graph holds only an op's name, and may be run again at any time.
_graphs_op = functools.cache(op_of)


def _decompose(text: str, /, *ordered: Any,
               **named: Any) -> list[torch.Tensor]:
    called = _graphs_op(text)
    named = {name.removesuffix("__"): named[name] for name in named}
    return list(called._apply(*called._sort(ordered, named)).values())


def _call(text: str, names: str, *groups: list[Any]) -> list[torch.Tensor]:
    given = zip(names.split(), sum(groups, []))
    return _decompose(text, **{name: value for name, value in given
                               if name.isidentifier()})


LIBRARY.define("call(str recipe, str names, SymInt[] integers, "
               "Scalar[] reals, Tensor[] reads, Tensor(a!)[] writes) "
               "-> Tensor[]")
LIBRARY.impl("call", _call, "CompositeImplicitAutograd")


def op(source: str | os.PathLike[str] | Kernel | Callable[..., Any], /,
       **keys: object) -> Op:
    """Makes a library kernel, a file's, a Kernel, a function or a module into
    an op.

    It is compiled when it first meets a type and a device. Unless the key
    dtype is given, it follows the tensors.

        swiglu = op("silu_and_mul", quant="group", out_dtype="e4m3fn")
        y, scale = swiglu(x)
    """
    if callable(source):
        # This imports PyTorch's compiler, which a library op does without.
        from ._function import function_op
        return function_op(source, keys)
    return op_of(as_kernel(source, keys).serialized)
