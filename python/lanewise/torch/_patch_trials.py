"""Trials that show what a model's own code computes.

That code may fail in any way on an input that it does not expect. A failure
only means that it has no usual form.
"""

import contextlib
import functools
import re
import types
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from .._core import Error

ROTATE = "apply_rotary_pos_emb"


@dataclass(frozen=True)
class Convention:
    """How a rotating function pairs channels, and reads cos and sin."""

    pairing: str
    angles: str
    """"channels": each has its own. "pairs": each pair has. "doubled": each
    pair has, and a second copy follows."""

    def spread(self, values: torch.Tensor) -> torch.Tensor:
        """Gives each channel its own."""
        if self.angles == "channels":
            return values
        if self.angles == "doubled":
            values = values[..., :values.shape[-1] // 2]
        if self.pairing == "half":
            return torch.cat([values, values], -1)
        return values.repeat_interleave(2, -1)

    def rotate(self, x: Any, cos: Any, sin: Any) -> Any:
        split = (2, -1) if self.pairing == "half" else (-1, 2)
        axis = -2 if self.pairing == "half" else -1
        low, high = x.unflatten(-1, split).unbind(axis)
        partner = torch.stack([-high, low], axis).flatten(-2)
        return (x * self.spread(cos)[:, None]
                + partner * self.spread(sin)[:, None])


def _samples(*shapes: tuple[int, ...]) -> list[torch.Tensor]:
    generator = torch.Generator().manual_seed(0)
    return [torch.randn(shape, generator=generator, dtype=torch.float32,
                        device="cpu") for shape in shapes]


def _agree(compute: Callable[[], Any], expected: Any) -> bool:
    with contextlib.suppress(Exception):
        torch.testing.assert_close(compute(), expected)
        return True
    return False


def find_convention(function: Callable[..., Any]) -> Convention:
    for angles in ("channels", "doubled", "pairs"):
        table = (2, 3, 4 if angles == "pairs" else 8)
        q, k, cos, sin = _samples((2, 4, 3, 8), (2, 2, 3, 8), table, table)
        for pairing in ("half", "adjacent"):
            convention = Convention(pairing, angles)
            if _agree(functools.partial(function, q, k, cos, sin),
                      [convention.rotate(x, cos, sin) for x in (q, k)]):
                return convention
    raise Error(f"its {ROTATE} has no usual form")


@dataclass(frozen=True)
class Norm:
    kind: str
    """A value of RoPE's key qk_norm."""
    eps: float
    channels: int


def find_norm(module: torch.nn.Module) -> Norm:
    if "forward" in vars(module):
        raise Error("its forward is replaced already")
    eps = getattr(module, "variance_epsilon", getattr(module, "eps", None))
    state = module.state_dict()
    if (isinstance(eps, float) and list(state) == ["weight"]
            and state["weight"].dim() == 1):
        channels = len(state["weight"])
        x, weight = _samples((1, 2, 3, channels), (channels,))
        # In heads this small, eps counts.
        x[0, 0] *= eps**0.5
        normed = x * torch.rsqrt(x.square().mean(-1, keepdim=True) + eps)
        for kind, factor in [("rms", weight), ("rms_plus_one", 1 + weight)]:
            if _agree(lambda: torch.func.functional_call(
                    module, {"weight": weight}, x), normed * factor):
                return Norm(kind, eps, channels)
    raise Error("it is no usual RMS norm")


def rotating_names(forward: Any) -> list[str]:
    code = getattr(forward, "__code__", None)
    return [name for name in (code.co_names if code else ())
            if name.startswith("apply_") and re.search("rotary|rope", name)]


def with_globals(function: Any, changes: dict[str, Any]) -> Any:
    """The same code, for which some global names mean other things."""
    closure = getattr(function, "__closure__", None)
    if hasattr(function, "__wrapped__"):
        inner = types.CellType(function.__wrapped__)
        if not closure or inner not in closure:
            raise Error("its forward has a decorator of no usual form")
        changed = types.CellType(with_globals(inner.cell_contents, changes))
        closure = tuple(changed if cell == inner else cell for cell in closure)
        scope = function.__globals__
    else:
        # With a __name__, torch.compile would read that module's globals.
        scope = {name: value for name, value in function.__globals__.items()
                 if name != "__name__"} | changes
    copy = types.FunctionType(function.__code__, scope, closure=closure,
                              argdefs=function.__defaults__)
    copy.__kwdefaults__ = function.__kwdefaults__
    return copy


class _Rotates(Exception):
    """Stops a trial, with the rotating function's name and its arguments."""


def _stop(name: str, *ordered: Any, **named: Any) -> None:
    raise _Rotates(name, *ordered, *named.values())


def _run_to_rotation(attention: Any, forward: Any,
                     has_angles: bool) -> Exception | None:
    """Tries two tokens. Gives what stopped `forward`, if anything did."""
    spied = with_globals(forward, {name: functools.partial(_stop, name)
                                   for name in rotating_names(forward)})
    try:
        with torch.inference_mode(False), torch.no_grad():
            first = next(child for child in attention.children()
                         if hasattr(child, "in_features"))
            hidden = first.weight.new_ones(1, 2, first.in_features)
            angles = hidden[..., :2]
            spied(attention, hidden_states=hidden, attention_mask=None,
                  position_embeddings=(angles, angles) if has_angles else None)
    except Exception as stop:
        return stop
    return None


def check_rotates(attention: Any, forward: Any) -> None:
    if ROTATE not in {*rotating_names(forward)} & {*forward.__globals__}:
        raise Error(f"it does not rotate with {ROTATE}")
    if len(rotating_names(forward)) > 1:
        stop = _run_to_rotation(attention, forward, has_angles=True)
        if isinstance(stop, _Rotates) and stop.args[0] != ROTATE:
            raise Error(f"it rotates with {stop.args[0]}")


def always_rotates_normed_heads(attention: Any, forward: Any) -> bool:
    """Whether nothing but the rotation ever sees what the norms give."""
    # Some layers skip it when they are given no angles. Others cannot unpack.
    stop = _run_to_rotation(attention, forward, has_angles=False)
    if not (isinstance(stop, TypeError) and "unpack" in str(stop)):
        return False
    normed: list[tuple[torch.Tensor, int]] = []
    with contextlib.ExitStack() as hooks:
        for norm in (attention.q_norm, attention.k_norm):
            hooks.enter_context(norm.register_forward_hook(
                lambda _, __, y: normed.append((y, y._version))))
        stop = _run_to_rotation(attention, forward, has_angles=True)
    if not isinstance(stop, _Rotates) or len(normed) != 2:
        return False
    _, *arguments = stop.args
    return len(arguments) == 4 and all(
        x.data_ptr() == made.data_ptr() and x._version == version
        and x.numel() == made.numel() and x.shape[-1] == made.shape[-1]
        for x, (made, version) in zip(arguments, normed))
