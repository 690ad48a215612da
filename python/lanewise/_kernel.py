"""Kernels: making, emitting, checking and running them."""

from __future__ import annotations

import json
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from . import _core
from ._arrays import Array, as_array, to_arrays, to_tensor
from ._core import Error

_BINARY_FORMATS = {"hsaco", "object"}


def spell(value: object) -> str:
    """A key's or a scalar's value, as the command takes it."""
    if isinstance(value, (bool, np.bool_)):
        return str(value).lower()
    if isinstance(value, (list, tuple, np.ndarray)):
        return "[" + ",".join(map(spell, value)) + "]"
    # A numpy scalar type, such as np.float32, is a class.
    return value.__name__ if isinstance(value, type) else str(value)


def spell_all(values: Mapping[str, object]) -> dict[str, str]:
    return {name: spell(value) for name, value in values.items()
            if value is not None}


def warn(messages: Iterable[str]) -> None:
    """Blames the caller of the public function that calls this."""
    for message in messages:
        warnings.warn(message, stacklevel=3)


def name_tensors(
    kernel_name: str,
    names: Sequence[str],
    ordered: Sequence[Any],
    named: Mapping[str, Any],
) -> dict[str, Any]:
    """All of a call's arguments by name. Those in order are `names`."""
    if len(ordered) > len(names):
        raise Error(f"{kernel_name} takes the tensors {', '.join(names)}, but "
                    f"{len(ordered)} were given; scalars go by name")
    arguments = dict(zip(names, ordered))
    for name in named:
        if name in arguments:
            raise Error(f"tensor '{name}' is given twice")
    return {**arguments, **named}


@dataclass(frozen=True)
class CheckReport:
    """What `Kernel.check` found. It is true if the kernel passed."""

    passed: bool
    """Whether the numerical contract held."""
    max_ulp: float
    """The worst error among the results that are measured in ULP."""
    details: dict[str, Any] = field(repr=False)
    """All that `lanewise check --json` prints."""
    text: str = field(repr=False)
    """What `lanewise check` prints."""

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        return self.text


class Kernel:
    """A kernel for no target in particular. It never changes.

    `lanewise.kernel`, `lanewise.trace` and `Kernel.parse` make one.
    """

    def __init__(self, native: _core.Kernel):
        self.native = native

    @staticmethod
    def parse(text: str, /, **keys: object) -> Kernel:
        """Reads the text of an lw.kernel, or of a function in linalg."""
        return Kernel(_core.Kernel.parse(text, spell_all(keys)))

    @property
    def name(self) -> str:
        """The name in its symbols."""
        return self.native.name

    @property
    def ir(self) -> str:
        """Its text in the lw dialect, the same bytes every time."""
        return self.native.ir

    @property
    def spec(self) -> dict[str, str] | None:
        """The library's name for it under "kernel", and its keys.

        A kernel from MLIR has none.
        """
        spec = self.native.spec
        return spec and {"kernel": spec[0], **spec[1]}

    @property
    def inputs(self) -> list[str]:
        """The tensors that a caller gives, in order."""
        return self.native.inputs

    @property
    def outputs(self) -> list[str]:
        """The tensors that it writes, in order. Some may be inputs too."""
        return self.native.outputs

    @property
    def scalars(self) -> list[str]:
        """The numbers that it takes at run time."""
        return [scalar.name for scalar in self.native.scalars]

    def with_keys(self, **keys: object) -> Kernel:
        """The same kernel, with these keys added or changed."""
        if not keys:
            return self
        return _rebuild(self.serialized, keys)

    def backward(self, gradients: Sequence[str] = (),
                 no_gradient: Sequence[str] = (),
                 summed: Sequence[str] = ()) -> Kernel:
        """The kernel that takes `dy` and gives `dx`.

        The broadcast inputs in `summed` get theirs in their own shapes, and
        those in `gradients` unreduced. The inputs in `no_gradient` get none.
        """
        is_backward = (self.spec or {}).get("backward") == "true"
        forward = Kernel.parse(self.ir) if is_backward else self
        result = forward.with_keys(backward=True, gradients=gradients or None,
                                   no_gradient=no_gradient or None,
                                   summed=summed or None)
        warn(result.native.warnings)
        return result

    def emit(self, format: str = "ir", target: str = "",
             **scalars: float) -> str | bytes:
        """The code for `target`: bytes for "hsaco" and "object", else text.

        Only the format "words" has the values of scalars in it.
        """
        code, cautions = self.native.emit(format, target, spell_all(scalars))
        warn(cautions)
        return code if format in _BINARY_FORMATS else code.decode()

    def check(self, target: str, *, exhaustive: bool = False,
              **scalars: float) -> CheckReport:
        """Measures the error on `target`, against a reference in double.

        Scalars that are not given take several values in turn. `exhaustive`
        tries every value of an f32 input, which takes minutes to hours. It
        shows its progress on `sys.stderr`, and Ctrl-C ends it.
        """
        text, report = self.native.check(target, exhaustive,
                                         spell_all(scalars))
        details = json.loads(report)
        return CheckReport(details["passed"], float(details["max_ulp"]),
                           details, text)

    def run(self, target: str, /, *tensors: Any,
            **arguments: Any) -> dict[str, Array]:
        """Runs the code for `target` here, in a model of it if need be.

        It takes numpy or DLPack arrays, in order or by name, and scalars by
        name. It leaves them alone, and gives its results by name, as numpy
        arrays. Those in bf16 and fp8 have the types of `ml_dtypes`.
        """
        given = name_tensors(self.name, self.inputs, tensors, arguments)
        scalars = {name: value for name, value in given.items()
                   if name in self.scalars or name not in self.inputs
                   and isinstance(value, (int, float))}
        outputs, cautions = self.native.run(
            target, {name: to_tensor(name, value)
                     for name, value in given.items()
                     if name not in scalars and value is not None},
            spell_all(scalars))
        warn(cautions)
        return to_arrays(outputs)

    def tables(self, positions: Any, target: str = "cpu") -> dict[str, Array]:
        """The cosines and sines that the library's RoPE takes, by name.

        `positions` is a count, for the positions from 0, or an array of them,
        [tokens] or [axes, tokens], for a row for each token.
        """
        listed = np.asarray(
            positions if isinstance(positions, (int, list, tuple, range))
            else as_array("positions", positions))
        count = listed.shape[-1] if listed.ndim else listed.item()
        if listed.dtype.kind not in "iu" or listed.ndim > 2 or count < 1:
            raise Error("positions must be a count from 1 up, or whole "
                        "numbers, [tokens] or [axes, tokens]")
        return to_arrays(self.native.tables(
            target, count, listed.ravel().tolist() if listed.ndim else []))

    @property
    def serialized(self) -> str:
        """Text from which `Kernel.deserialize` makes it again."""
        return json.dumps(self.spec or {"ir": self.ir})

    @staticmethod
    def deserialize(serialized: str) -> Kernel:
        """The kernel whose `serialized` text this is."""
        return _rebuild(serialized, {})

    def __reduce__(self) -> tuple[Any, ...]:
        return Kernel.deserialize, (self.serialized,)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Kernel) and self.ir == other.ir

    def __hash__(self) -> int:
        return hash(self.ir)

    def __repr__(self) -> str:
        return (f"<lanewise.Kernel {self.name}({', '.join(self.inputs)}) -> "
                f"{', '.join(self.outputs)}>")


def _rebuild(serialized: str, changes: Mapping[str, object]) -> Kernel:
    keys = json.loads(serialized)
    if "kernel" not in keys:
        return Kernel.parse(keys["ir"], **changes)
    return kernel(keys.pop("kernel"), **{**keys, **changes})


def kernel(source: str | os.PathLike[str], /, **keys: object) -> Kernel:
    """A kernel of the library, or the one in a .json or .mlir file.

    The keys are the command's: `kernel("rope", head_dim=64, dtype="f16")`.
    """
    return Kernel(_core.Kernel.load(os.fspath(source), spell_all(keys)))


def library() -> dict[str, str]:
    """The library's kernels, each with a line on what it computes."""
    return _core.library()


def targets() -> list[str]:
    """The chips that a kernel can be compiled for."""
    return _core.targets()
