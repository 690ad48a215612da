"""The steps that ops.py times: their inputs, and each library's spelling."""
from __future__ import annotations

import functools
import importlib
import itertools
import math
import random
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from lanewise.torch import op

sys.path.append(str(Path(__file__).parents[1] / "gpu"))
from activations import ACTIVATIONS  # noqa: E402

Function = Callable[..., Any]
Inputs = dict[str, Tensor]

TYPES = {"bf16": torch.bfloat16, "f16": torch.float16, "f32": torch.float32}


@dataclass(frozen=True)
class Case:
    name: str
    #: The elements of one token.
    width: int
    #: Makes the inputs for a number of tokens.
    inputs: Callable[[int], Inputs]
    #: The step in plain PyTorch. It is run eagerly and compiled, is traced by
    #: Lanewise, and in float64 is the reference. It takes the inputs by name.
    function: Function
    #: The name and keys of the library's kernel for the same step.
    library: tuple[str, dict[str, Any]] | None = None
    #: Fused ops of PyTorch and of Liger, which take the inputs in order.
    peers: dict[str, Function] = field(default_factory=dict)
    #: The floating-point inputs that get no gradient.
    constant: tuple[str, ...] = ()
    #: The inputs that a backward pass need not read, and those whose gradient
    #: is some other tensor, which it need not write again.
    unread: tuple[str, ...] = ()
    unwritten: tuple[str, ...] = ()
    #: A loss may form its gradient in either pass, so they are timed as one.
    passes: tuple[str, ...] = ("forward", "backward")
    #: How many times the usual number of elements its large size has.
    scale: float = 1

    def ours(self) -> dict[str, Callable[[], Function]]:
        """What makes each of Lanewise's ops for this step."""
        makers: dict[str, Callable[[], Function]] = {}
        if self.library:
            name, keys = self.library
            makers["library"] = functools.partial(op, name, **keys)
        makers["function"] = functools.partial(op, self.function)
        return makers


def liger(name: str, *last: Any, **keys: Any) -> Function:
    def call(*inputs: Any) -> Any:
        module = importlib.import_module(
            "liger_kernel.transformers.functional")
        return getattr(module, f"liger_{name}")(*inputs, *last, **keys)

    return call


def noise(*shape: int, dtype: torch.dtype = torch.bfloat16) -> Tensor:
    """In every type these are bf16 values, whose sums f32 holds exactly. So a
    biased input lies on the same side of a corner as in float64."""
    return torch.randn(shape, dtype=torch.bfloat16).to(dtype)


def rows(width: int, full: str, per_column: str = "",
         dtype: torch.dtype = torch.bfloat16) -> Callable[[int], Inputs]:
    return lambda tokens: {
        **{name: noise(tokens, width, dtype=dtype) for name in full.split()},
        **{name: noise(width, dtype=dtype) for name in per_column.split()}}


def draw(rng: random.Random, low: int, high: int, count: int,
         multiple: int = 8) -> list[int]:
    """One width from each of `count` parts of the range, on a log scale."""
    return [
        round(low * (high / low) ** ((part + rng.random()) / count) / multiple)
        * multiple for part in range(count)]


def rms_norm(x: Tensor, weight: Tensor) -> Tensor:
    return x * torch.rsqrt(x.pow(2).mean(-1, keepdim=True) + 1e-6) * weight


def standardize(x: Tensor) -> Tensor:
    centered = x - x.mean(-1, keepdim=True)
    return centered * torch.rsqrt(
        centered.pow(2).mean(-1, keepdim=True) + 1e-5)


def layer_norm(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return standardize(x) * weight + bias


def add_rms_norm(x: Tensor, residual: Tensor, weight: Tensor) -> Any:
    total = x + residual
    return rms_norm(total, weight), total


def add_layer_norm(x: Tensor, residual: Tensor, weight: Tensor,
                   bias: Tensor) -> Any:
    total = x + residual
    return layer_norm(total, weight, bias), total


def native_rms_norm(x: Tensor, weight: Tensor) -> Tensor:
    return F.rms_norm(x, weight.shape, weight, 1e-6)


def native_layer_norm(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    return F.layer_norm(x, weight.shape, weight, bias)


def after_adding(norm: Function) -> Function:
    def call(x: Tensor, residual: Tensor, *weights: Tensor) -> Any:
        total = x + residual
        return norm(total, *weights), total

    return call


def rms_case(width: int, dtype: str = "bf16") -> Case:
    return Case(f"rms_norm {width} {dtype}", width,
                rows(width, "x", "weight", TYPES[dtype]), rms_norm,
                ("rms_norm", {}),
                {"native": native_rms_norm, "Liger": liger("rms_norm", 1e-6)})


def layer_norm_case(width: int, dtype: str = "bf16") -> Case:
    return Case(f"layer_norm {width} {dtype}", width,
                rows(width, "x", "weight bias", TYPES[dtype]), layer_norm,
                ("layer_norm", {}), {"native": native_layer_norm,
                                     "Liger": liger("layer_norm", 1e-5)})


def softmax_case(width: int, dtype: str = "bf16") -> Case:
    return Case(f"softmax {width} {dtype}", width,
                rows(width, "x", dtype=TYPES[dtype]),
                lambda x: torch.softmax(x, -1), ("softmax", {}),
                {"Liger": liger("softmax")})


def log_softmax_case(width: int) -> Case:
    return Case(f"log_softmax {width}", width, rows(width, "x"),
                lambda x: torch.log_softmax(x, -1), ("log_softmax", {}))


def per_sample(width: int, full: str, shared: str) -> Callable[[int], Inputs]:
    """A diffusion model's batch of four, with a modulation for each."""
    return lambda tokens: {
        **{name: noise(4, tokens // 4, width) for name in full.split()},
        **{name: noise(4, 1, width) for name in shared.split()}}


def norms(rng: random.Random) -> Iterator[Case]:
    yield from map(rms_case, [64, 128, 4096, 16384, *draw(rng, 64, 16384, 5)])
    yield from map(layer_norm_case, [768, *draw(rng, 64, 16384, 3)])
    for width, dtype in zip(draw(rng, 512, 8192, 2), ["f16", "f32"]):
        yield rms_case(width, dtype)
    for width in [4096, *draw(rng, 64, 16384, 2)]:
        # The backward pass needs only the sum, and gives one gradient twice.
        yield Case(f"add_rms_norm {width}", width,
                   rows(width, "x residual", "weight"), add_rms_norm,
                   ("add_rms_norm", {}),
                   {"native": after_adding(native_rms_norm),
                    "Liger": liger("fused_add_rms_norm", 1e-6)},
                   unread=("residual",), unwritten=("residual",))
    for width in draw(rng, 256, 8192, 2):
        yield Case(f"add_layer_norm {width}", width,
                   rows(width, "x residual", "weight bias"), add_layer_norm,
                   ("add_layer_norm", {}),
                   {"native": after_adding(native_layer_norm)},
                   unread=("residual",), unwritten=("residual",))
    for width in [3072, *draw(rng, 512, 8192, 1)]:
        yield Case(f"adaln {width}", width,
                   per_sample(width, "x", "scale shift"),
                   lambda x, scale, shift: standardize(x) * (1 + scale)
                   + shift,
                   peers={"native": lambda x, scale, shift: torch.addcmul(
                       shift, F.layer_norm(x, x.shape[-1:]), 1 + scale)})


def softmaxes(rng: random.Random) -> Iterator[Case]:
    yield from map(softmax_case, [64, 4096, 16384, *draw(rng, 64, 16384, 3)])
    yield from map(log_softmax_case, draw(rng, 64, 16384, 2))
    yield softmax_case(draw(rng, 256, 8192, 1)[0], "f32")


def wide_rows(rng: random.Random) -> Iterator[Case]:
    yield from map(rms_case, [262144, *draw(rng, 16384, 131072, 2)])
    yield from map(layer_norm_case, draw(rng, 16384, 262144, 1))
    yield from map(softmax_case, [262144, *draw(rng, 16384, 131072, 2)])
    yield log_softmax_case(151936)


def types_and_masks(rng: random.Random) -> Iterator[Case]:
    first, second, third = draw(rng, 512, 8192, 3)
    yield Case(f"rms_norm {first}, f32 weight", first,
               lambda tokens: {"x": noise(tokens, first),
                               "weight": noise(first).float()},
               lambda x, weight: rms_norm(x.to(weight.dtype),
                                          weight).to(x.dtype),
               ("rms_norm", {}), {"Liger": liger("rms_norm", 1e-6)})
    yield Case(f"masked softmax {second}", second,
               lambda tokens: {"x": noise(tokens, second),
                               "mask": torch.rand(tokens, second) < 0.25},
               lambda x, mask: x.masked_fill(mask, -math.inf).softmax(-1),
               unread=("mask",))

    def quantized(x: Tensor, weight: Tensor) -> Any:
        wide = torch.promote_types(x.dtype, torch.float32)
        y = rms_norm(x.to(wide), weight)
        scale = y.abs().amax(-1, keepdim=True) / 448
        return (y / scale).to(torch.float8_e4m3fn), scale

    yield Case(f"rms_norm {third} to fp8", third, rows(third, "x", "weight"),
               quantized, ("rms_norm", {"quant": "row"}), passes=("forward",))


def activation_case(name: str, width: int, dtype: str, is_gated: bool,
                    has_bias: bool) -> Case:
    activation = ACTIVATIONS[name]

    def of_halves(x: Tensor) -> Tensor:
        gate, up = x.chunk(2, -1)
        return activation(gate) * up

    def alone(x: Tensor) -> Tensor:
        return of_halves(x) if is_gated else activation(x)

    def biased(x: Tensor, bias: Tensor) -> Tensor:
        return alone(x + bias)

    functions: list[Function] = [alone, biased]
    kernel = name + "_and_mul" * is_gated
    return Case(
        f"{kernel} {width} {dtype}" + ", bias" * has_bias, width,
        rows(width * (1 + is_gated), "x", "bias" * has_bias, TYPES[dtype]),
        functions[has_bias], (kernel, {"bias": True} if has_bias else {}))


def swiglu_case(width: int, name: str = "silu", peer: str = "swiglu") -> Case:
    return Case(f"{name}_and_mul {width}, two tensors", width,
                rows(width, "gate up"),
                lambda gate, up: ACTIVATIONS[name](gate) * up,
                (f"{name}_and_mul", {"gating": "tensors"}),
                {"Liger": liger(peer)})


def activations(rng: random.Random, is_full: bool) -> Iterator[Case]:
    """Each function alone and gated. Types and biases take turns."""
    yield swiglu_case(14336)
    yield swiglu_case(16384, "gelu_tanh", "geglu")
    kinds = list(itertools.product(TYPES, [False, True]))
    for is_gated in False, True:
        turns = itertools.cycle(rng.sample(kinds, len(kinds)))
        for name in ACTIVATIONS:
            for dtype, has_bias in kinds if is_full else [next(turns)]:
                width, = draw(rng, 1024, 16384, 1)
                yield activation_case(name, width, dtype, is_gated, has_bias)


def layouts(rng: random.Random) -> Iterator[Case]:
    odd = [width + 1 for width in draw(rng, 256, 8192, 5, multiple=2)]
    rng.shuffle(odd)
    yield swiglu_case(odd[0])
    for width in 3420, odd[1], 96:
        yield activation_case("silu", width, "bf16", True, False)
    yield activation_case("gelu", odd[2], "bf16", False, True)
    yield from map(rms_case, [odd[3], *draw(rng, 16, 56, 1)])
    yield softmax_case(odd[4])

    def plain(x: Tensor) -> Tensor:
        return F.silu(x)

    def scaled(x: Tensor, scale: Tensor) -> Tensor:
        return F.silu(x) * scale

    def maps(images: int, channels: int, side: int,
             order: torch.memory_format = torch.contiguous_format) -> Tensor:
        return noise(images, channels, side, side).contiguous(
            memory_format=order)

    width, = draw(rng, 1024, 8192, 1)
    channels, = draw(rng, 64, 512, 1)
    side = rng.choice([14, 28, 56])
    image, last = channels * side * side, torch.channels_last
    yield Case("silu, 7 x 7 maps", channels * 49,
               lambda n: {"x": maps(n, channels, 7)}, plain, ("silu", {}))
    yield Case("silu, channels-last", image,
               lambda n: {"x": maps(n, channels, side, last)}, plain,
               ("silu", {}))
    yield Case(f"times [{channels}, 1, 1]", image,
               lambda n: {"x": maps(n, channels, side),
                          "scale": noise(channels, 1, 1)}, scaled)
    yield Case(f"times [{channels}, 1, 1], channels-last", image,
               lambda n: {"x": maps(n, channels, side, last),
                          "scale": noise(channels, 1, 1)}, scaled)
    yield Case(f"times [tokens, 1], {width}", width,
               lambda n: {"x": noise(n, width), "scale": noise(n, 1)}, scaled)
    yield Case(f"times a transposed tensor, {width}", width,
               lambda n: {"x": noise(n, width), "scale": noise(width, n).T},
               scaled)
    yield Case(f"silu, every second column, {width}", width,
               lambda n: {"x": noise(n, 2 * width)[:, ::2]}, plain,
               ("silu", {}))
    yield Case(f"silu, unaligned rows, {width}", width,
               lambda n: {"x": noise(n, width + 3)[:, 1:-2]}, plain,
               ("silu", {}))
    yield Case(f"gated residual {width}", width,
               per_sample(width, "x y", "weight"),
               lambda x, y, weight: x + weight * y,
               peers={"native": torch.addcmul}, unread=("x",),
               unwritten=("x",))
    yield Case(f"snake, [1, {channels}, 1]", channels,
               lambda n: {"x": noise(4, channels, n // 4),
                          "alpha": noise(1, channels, 1).abs() + 0.5},
               lambda x, alpha: x + torch.sin(alpha * x).pow(2) / alpha)


def rope(q: Tensor, k: Tensor, cos: Tensor, sin: Tensor) -> Any:
    def rotate(x: Tensor) -> Tensor:
        low, high = x.chunk(2, -1)
        return (x * cos.unsqueeze(1)
                + torch.cat([-high, low], -1) * sin.unsqueeze(1))

    return rotate(q), rotate(k)


def norm_rope(q: Tensor, k: Tensor, q_weight: Tensor, k_weight: Tensor,
              cos: Tensor, sin: Tensor) -> Any:
    return rope(rms_norm(q, q_weight), rms_norm(k, k_weight), cos, sin)


def ropes(rng: random.Random) -> Iterator[Case]:
    """The heads are transposed views, as transformers passes them."""
    def inputs(q_heads: int, k_heads: int, size: int, weights: str,
               tokens: int) -> Inputs:
        angles = noise(1, tokens, size // 2).repeat(1, 1, 2)
        return {"q": noise(1, tokens, q_heads, size).transpose(1, 2),
                "k": noise(1, tokens, k_heads, size).transpose(1, 2),
                **{name: noise(size) for name in weights.split()},
                "cos": angles.cos(), "sin": angles.sin()}

    def with_liger(q: Tensor, k: Tensor, q_weight: Tensor, k_weight: Tensor,
                   cos: Tensor, sin: Tensor) -> Any:
        q, k = (liger("rms_norm", 1e-6)(x.transpose(1, 2), w).transpose(1, 2)
                for x, w in [(q, q_weight), (k, k_weight)])
        return liger("rope")(q, k, cos, sin)

    for q_heads, k_heads, size in [
            (32, 8, 128), (rng.choice([12, 16, 28, 40]), rng.choice([2, 4]),
                           rng.choice([64, 256]))]:
        name, width = f"{q_heads}+{k_heads} x {size}", (
            q_heads + k_heads) * size
        make = functools.partial(inputs, q_heads, k_heads, size)
        keys = {"head_dim": size, "in_place": False, "cos_sin": "tensors",
                "batched": True}
        yield Case(f"rope {name}", width, functools.partial(make, ""), rope,
                   ("rope", keys), {"Liger": liger("rope")},
                   constant=("cos", "sin"), unread=("q", "k"))
        yield Case(f"norm and rope {name}", width,
                   functools.partial(make, "q_weight k_weight"), norm_rope,
                   ("rope", keys | {"qk_norm": "rms"}), {"Liger": with_liger},
                   constant=("cos", "sin"))


def loss_case(width: int, scale: float, **keys: float) -> Case:
    def inputs(tokens: int) -> Inputs:
        return {"x": noise(tokens, width),
                "labels": torch.randint(width, (tokens,))}

    def loss(x: Tensor, labels: Tensor) -> Tensor:
        x = x.to(torch.promote_types(x.dtype, torch.float32))
        if cap := keys.get("softcap"):
            x = cap * torch.tanh(x / cap)
        return F.cross_entropy(x, labels, reduction="none",
                               label_smoothing=keys.get("label_smoothing", 0))

    # Liger takes the mean, which spares its backward pass all work.
    return Case(", ".join([f"cross_entropy {width}", *keys]), width, inputs,
                loss, ("cross_entropy", keys),
                {"Liger": liger("cross_entropy", **keys)},
                passes=("forward", "both"), scale=scale)


def losses(rng: random.Random) -> Iterator[Case]:
    yield loss_case(151936, 4096 * 151936 / 2 ** 26)
    yield loss_case(50257, 2)
    narrow, wide = draw(rng, 8192, 262144, 2)
    yield loss_case(narrow, 2, label_smoothing=0.1)
    yield loss_case(wide, 4, softcap=30)


@functools.cache
def cases(seed: int, is_full: bool) -> dict[tuple[str, str], Case]:
    """Every case, by its group and its name."""
    groups: dict[str, Callable[[random.Random], Iterator[Case]]] = {
        "norms": norms, "softmax": softmaxes, "wide rows": wide_rows,
        "types and masks": types_and_masks,
        "activations": lambda rng: activations(rng, is_full),
        "layouts": layouts, "RoPE": ropes, "loss": losses}
    return {(group, case.name): case for group, make in groups.items()
            for case in make(random.Random(f"{seed} {group}"))}
