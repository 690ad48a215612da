"""Plain float64 formulas, and errors as the numerical contract counts them."""
import math
from typing import Callable

import torch
from torch import Tensor

TINY = 2.0 ** -116


def gelu_tanh(x: Tensor) -> Tensor:
    # (1 + tanh(u)) / 2 = sigmoid(2u), which does not cancel for negative x.
    u = math.sqrt(2 / math.pi) * (x + 0.044715 * x ** 3)
    return x * torch.sigmoid(2 * u)


def softplus(x: Tensor) -> Tensor:
    return torch.relu(x) + torch.log1p(torch.exp(-x.abs()))


def swiglu_clamped(gate: Tensor, up: Tensor) -> Tensor:
    gate = gate.clamp(max=7)
    return (up.clamp(-7, 7) + 1) * gate * torch.sigmoid(1.702 * gate)


FORMULAS: dict[str, Callable[[Tensor], Tensor]] = {
    "sigmoid": torch.sigmoid,
    "tanh": torch.tanh,
    "exp": torch.exp,
    "silu": lambda x: x * torch.sigmoid(x),
    "gelu": lambda x: x * torch.erfc(-x / math.sqrt(2)) / 2,
    "gelu_tanh": gelu_tanh,
    "quick_gelu": lambda x: x * torch.sigmoid(1.702 * x),
    "relu": torch.relu,
    "relu2": lambda x: torch.relu(x) ** 2,
    "leaky_relu": lambda x: torch.where(x > 0, x, 0.01 * x),
    "elu": lambda x: torch.where(x > 0, x, torch.expm1(x)),
    "softplus": softplus,
    "mish": lambda x: x * torch.tanh(softplus(x)),
    "hardswish": lambda x: x * (x + 3).clamp(0, 6) / 6,
    "softcap": lambda x: 50 * torch.tanh(x / 50),
}


def activation(name: str, x: Tensor) -> Tensor:
    """A unary or gated kernel's true result. Infinities give the limit."""
    x = x.double().clamp(-1e100, 1e100)
    if name in FORMULAS:
        return FORMULAS[name](x)
    gate, up = x.chunk(2, dim=-1)
    if name == "swiglu_clamped":
        return swiglu_clamped(gate, up)
    return FORMULAS[name.removesuffix("_and_mul")](gate) * up


def rope_table(positions: int, channels: int) -> Tensor:
    """Cosines, then sines, for theta 10000."""
    pairs = torch.arange(0, channels, 2, dtype=torch.float64)
    angles = torch.outer(torch.arange(positions, dtype=torch.float64),
                         10000.0 ** (-pairs / channels))
    return torch.cat([angles.cos(), angles.sin()], dim=1).float()


def ulps(result: Tensor, truth: Tensor, slack: Tensor | float = 0) -> Tensor:
    """Each error in last places of the result's type; 0 if within `slack`."""
    info = torch.finfo(result.dtype)
    # Infinity counts as the number after the largest.
    beyond = 2.0 ** math.frexp(info.max)[1]
    truth = truth.clamp(-beyond, beyond)
    error = (result.double().clamp(-beyond, beyond) - truth).abs()
    magnitude = truth.abs().clamp(info.tiny, info.max)
    binade = magnitude / (2 * torch.frexp(magnitude).mantissa)
    excused = ((error < TINY) | (error <= slack)
               | (result.isnan() & truth.isnan()))
    places = (error / (binade * info.eps)).nan_to_num(nan=math.inf)
    return torch.where(excused, 0, places)


def worst(errors: Tensor) -> float:
    return float(errors.max()) if errors.numel() else 0.0


def dropout_error(y: Tensor, undropped: Tensor, p: float) -> float:
    """The worst error of what was kept; infinite if too much or little was."""
    possible = undropped.abs() > TINY
    count, kept = int(possible.sum()), int((possible & (y != 0)).sum())
    # p is resolved to 16 bits.
    allowed = 6 * math.sqrt(count * p * (1 - p)) + count * 2.0 ** -17
    if abs(kept - count * (1 - p)) > allowed:
        return math.inf
    return worst(ulps(y, torch.where(y != 0, undropped / (1 - p), 0)))


def rope_error(y: Tensor, x: Tensor, angles: Tensor) -> float:
    """x and y are [tokens, heads, channels]; `angles` has each token's row."""
    rotated = angles.size(1)
    if x.dtype == y.dtype and not torch.equal(y[..., rotated:],
                                              x[..., rotated:]):
        return math.inf
    cos, sin = angles.double().unsqueeze(1).chunk(2, dim=-1)
    lo, hi = x[..., :rotated].double().chunk(2, dim=-1)
    first = torch.cat([lo * cos, lo * sin], dim=-1)
    second = torch.cat([-hi * sin, hi * cos], dim=-1)
    slack = torch.maximum(first.abs(), second.abs()) * 2.0 ** -20
    return max(worst(ulps(y[..., :rotated], first + second, slack)),
               worst(ulps(y[..., rotated:], x[..., rotated:].double())))


#: The sizes that e2m1 holds, by code.
E2M1 = [0, 0.5, 1, 1.5, 2, 3, 4, 6]


def in_groups(x: Tensor, size: int) -> Tensor:
    """[rows, groups, size]. Zeros fill up the last group."""
    return torch.nn.functional.pad(x, (0, -x.size(-1) % size)).unflatten(
        -1, (-1, size))


def quantized_error(y: Tensor, scale: Tensor, truth: Tensor,
                    size: int) -> float:
    """The worst error in steps of y's type; infinite for a wrong scale. Bytes
    in `y` are pairs of e2m1, and bytes in `scale` are exponents."""
    if y.dtype == torch.uint8:
        codes = torch.stack([y & 15, y >> 4], dim=-1).flatten(-2).long()
        values = torch.tensor(E2M1 + [-v for v in E2M1]).double()[codes]
        largest, least_step, eps = 6.0, 0.5, 0.5
    elif y.dtype == torch.int8:
        values, largest, least_step, eps = y.double(), 127, 1, 0
    else:
        values, largest, least_step, eps = y.double(), 448, 2 ** -9, 2 ** -3
    truth = in_groups(truth, size)
    wanted = truth.abs().amax(dim=-1).clamp(min=1e-10) / largest
    slack = 1 + 2 ** -11
    if scale.dtype == torch.uint8:
        scale, most = torch.exp2(scale.double() - 127), 2 * slack
    else:
        scale, most = scale.double(), slack
    if not ((wanted <= scale * slack) & (scale <= wanted * most)).all():
        return math.inf
    truth = truth / scale.unsqueeze(-1)
    binade = torch.exp2(truth.abs().log2().floor())
    error = in_groups(values, size) - truth
    return worst(error.abs() / (binade * eps).clamp(min=least_step))


def rms_norm(x: Tensor, weight: Tensor) -> Tensor:
    x = x.double()
    return x * torch.rsqrt(x.square().mean(-1, keepdim=True) + 1e-6) * weight
