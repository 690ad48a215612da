"""What is timed: each kernel's inputs, its check, and the same in PyTorch."""
from abc import ABC, abstractmethod
from typing import Any, Callable

import torch
import torch.nn.functional as F
from torch import Tensor

import reference
from activations import ACTIVATIONS
from launchers import Launchers

WIDTH = 14336
Q_HEADS, K_HEADS, HEAD_DIM = 32, 8, 128
P = 0.1


def noise(*shape: int) -> Tensor:
    return torch.randn(shape, dtype=torch.bfloat16)


def rotate(x: Tensor, angles: Tensor) -> Tensor:
    cos, sin = angles.unsqueeze(1).chunk(2, dim=-1)
    lo, hi = x.chunk(2, dim=-1)
    return torch.cat([lo * cos - hi * sin, lo * sin + hi * cos], dim=-1)


class Workload(ABC):
    #: What one token must read and write.
    token_bytes = 2 * 2 * WIDTH

    def __init__(self, launch: Launchers, kernel: str) -> None:
        self.launch, self.kernel = launch, kernel

    def inputs(self, tokens: int) -> tuple[Any, ...]:
        return (noise(tokens, WIDTH),)

    #: Both take the inputs.
    ours: Callable[..., Any]
    peer: Callable[..., Any]

    @abstractmethod
    def error(self, tokens: int) -> float:
        """Runs ours on fresh inputs, and gives its worst error in ULP."""


class Activation(Workload):
    def ours(self, x: Tensor) -> Tensor:
        y = x.new_empty(len(x), WIDTH)
        self.launch(self.kernel, len(x), WIDTH, x=x, y=y)
        return y

    def peer(self, x: Tensor) -> Tensor:
        return ACTIVATIONS[self.kernel](x)

    def error(self, tokens: int) -> float:
        x, = self.inputs(tokens)
        return reference.worst(reference.ulps(
            self.ours(x), reference.activation(self.kernel, x)))


class Gated(Activation):
    token_bytes = 3 * 2 * WIDTH

    def inputs(self, tokens: int) -> tuple[Tensor, ...]:
        return (noise(tokens, 2 * WIDTH),)

    def peer(self, x: Tensor) -> Tensor:
        gate, up = x.chunk(2, dim=-1)
        if self.kernel == "swiglu_clamped":
            return reference.swiglu_clamped(gate, up)
        return ACTIVATIONS[self.kernel.removesuffix("_and_mul")](gate) * up


class Dropout(Workload):
    """Alone, or after GELU."""

    def __init__(self, launch: Launchers, kernel: str) -> None:
        super().__init__(launch, kernel)
        self.after_gelu = kernel.startswith("gelu")

    def ours(self, x: Tensor) -> Tensor:
        y = torch.empty_like(x)
        self.launch(self.kernel, len(x), WIDTH, x=x, y=y, p=P, seed=1,
                    offset=0, column_offset=0)
        return y

    def peer(self, x: Tensor) -> Tensor:
        return F.dropout(F.gelu(x) if self.after_gelu else x, P)

    def error(self, tokens: int) -> float:
        x, = self.inputs(tokens)
        undropped = (reference.activation("gelu", x) if self.after_gelu
                     else x.double())
        return reference.dropout_error(self.ours(x), undropped, P)


class Rope(Workload):
    """Ours works in place from an f32 table. The peers have it easier: new
    tensors, and a bf16 table."""
    token_bytes = 2 * 2 * (Q_HEADS + K_HEADS) * HEAD_DIM + 4 * HEAD_DIM + 8

    def inputs(self, tokens: int) -> tuple[Tensor, ...]:
        table = reference.rope_table(tokens, HEAD_DIM)
        return (noise(tokens, Q_HEADS, HEAD_DIM),
                noise(tokens, K_HEADS, HEAD_DIM),
                torch.arange(tokens), table, table.bfloat16())

    def ours(self, q: Tensor, k: Tensor, positions: Tensor, table: Tensor,
             _: Tensor) -> None:
        self.launch(self.kernel, len(q), q=q, k=k, positions=positions,
                    table=table)

    def peer(self, q: Tensor, k: Tensor, positions: Tensor, _: Tensor,
             table: Tensor) -> list[Tensor]:
        return [rotate(x, table[positions]) for x in (q, k)]

    def error(self, tokens: int) -> float:
        q, k, positions, table, _ = inputs = self.inputs(tokens)
        before = torch.cat([q, k], dim=1)
        self.ours(*inputs)
        return reference.rope_error(torch.cat([q, k], dim=1), before,
                                    table[positions])
