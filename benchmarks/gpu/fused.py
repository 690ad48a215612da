"""The fused workloads: SwiGLU with a dynamic scale, and RoPE with a cache."""
import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

import reference
from launchers import Launchers
from workloads import (HEAD_DIM, K_HEADS, Q_HEADS, WIDTH, Workload, noise,
                       rotate)

PAGE_SIZE = 16


class Quantized(Workload):
    """The kernel's name ends in fp8_group, fp8_row or mxfp4."""

    def __init__(self, launch: Launchers, kernel: str) -> None:
        super().__init__(launch, kernel)
        self.is_mx = "mx" in kernel
        self.size = 32 if self.is_mx else WIDTH if "row" in kernel else 128
        self.groups = WIDTH // self.size
        self.token_bytes = 4 * WIDTH + (
            WIDTH // 2 + self.groups if self.is_mx
            else WIDTH + 4 * self.groups)

    def inputs(self, tokens: int) -> tuple[Tensor, ...]:
        return (noise(tokens, 2 * WIDTH),)

    def ours(self, x: Tensor) -> tuple[Tensor, Tensor]:
        if self.is_mx:
            y = torch.empty(len(x), WIDTH // 2, dtype=torch.uint8)
            scale = torch.empty(len(x), self.groups, dtype=torch.uint8)
        else:
            y = torch.empty(len(x), WIDTH, dtype=torch.float8_e4m3fn)
            scale = torch.empty(len(x), self.groups)
        self.launch(self.kernel, len(x), WIDTH, x=x, y=y, scale=scale)
        return y, scale

    def peer(self, x: Tensor) -> tuple[Tensor, Tensor]:
        gate, up = x.float().chunk(2, dim=-1)
        result = (F.silu(gate) * up).view(len(x), -1, self.size)
        amax = result.abs().amax(dim=-1, keepdim=True).clamp(min=1e-10)
        if not self.is_mx:
            scale = amax / 448
            return (result / scale).to(torch.float8_e4m3fn), scale
        exponent = (amax / 6).log2().ceil()
        size = (result * torch.exp2(-exponent)).abs()
        code = torch.minimum(torch.minimum(2 * size, size + 2), size / 2 + 4)
        code = (code.round() + 8 * (result < 0)).to(torch.uint8)
        return (code[..., ::2] + 16 * code[..., 1::2],
                (exponent + 127).to(torch.uint8))

    def error(self, tokens: int) -> float:
        x, = self.inputs(tokens)
        return reference.quantized_error(
            *self.ours(x), reference.activation("silu_and_mul", x), self.size)


class CachedRope(Workload):
    """Ours works in place from an f32 table, and the peers from a bf16 one."""
    token_bytes = (2 * HEAD_DIM * (2 * Q_HEADS + 5 * K_HEADS)
                   + 4 * HEAD_DIM + 16)

    def __init__(self, launch: Launchers, kernel: str) -> None:
        super().__init__(launch, kernel)
        self.has_norm = kernel.startswith("norm")
        self.weights = {"q_weight": noise(HEAD_DIM),
                        "k_weight": noise(HEAD_DIM)}

    def inputs(self, tokens: int) -> tuple[Any, ...]:
        table = reference.rope_table(tokens, HEAD_DIM)
        pages = math.ceil(tokens / PAGE_SIZE)
        cache = (pages, PAGE_SIZE, K_HEADS, HEAD_DIM)
        return ({"q": noise(tokens, Q_HEADS, HEAD_DIM),
                 "k": noise(tokens, K_HEADS, HEAD_DIM),
                 "v": noise(tokens, K_HEADS, HEAD_DIM),
                 "key_cache": noise(*cache), "value_cache": noise(*cache),
                 "positions": torch.arange(tokens), "table": table,
                 "slots": torch.randperm(pages * PAGE_SIZE)[:tokens]},
                table.bfloat16())

    def ours(self, given: dict[str, Tensor], _: Tensor) -> None:
        self.launch(self.kernel, len(given["q"]), **given, **self.weights)

    def peer(self, given: dict[str, Tensor], table: Tensor) -> list[Tensor]:
        q, k = (rotate(F.rms_norm(given[name], [HEAD_DIM],
                                  self.weights[f"{name}_weight"], 1e-6)
                       if self.has_norm else given[name],
                       table[given["positions"]]) for name in "qk")
        for cache, value in ("key_cache", k), ("value_cache", given["v"]):
            given[cache].flatten(0, 1)[given["slots"]] = value
        return [q, k]

    def error(self, tokens: int) -> float:
        given, table = self.inputs(tokens)
        before = {name: reference.rms_norm(given[name],
                                           self.weights[f"{name}_weight"])
                  if self.has_norm else given[name].clone() for name in "qk"}
        self.ours(given, table)
        for cache, name in ("key_cache", "k"), ("value_cache", "v"):
            if not torch.equal(given[cache].flatten(0, 1)[given["slots"]],
                               given[name]):
                return math.inf
        return max(reference.rope_error(given[name], x, given["table"])
                   for name, x in before.items())
