"""Lanewise's kernels as one would write them in Triton."""
from typing import Any, Callable

import triton
import triton.language as tl
from triton.language import tensor as Tensor

jit: Callable[[Callable[..., Any]], Any] = triton.jit


@jit
def swiglu(x: Tensor, columns: Tensor, width: Tensor) -> Tensor:
    gate = tl.load(x + columns, columns < width, 0).to(tl.float32)
    up = tl.load(x + width + columns, columns < width, 0).to(tl.float32)
    return gate * tl.sigmoid(gate) * up


@jit
def silu_and_mul(x: Tensor, y: Tensor, width: Tensor,
                 BLOCK: tl.constexpr) -> None:
    start = tl.program_id(1).to(tl.int64) * width
    columns = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(y + start + columns, swiglu(x + 2 * start, columns, width),
             columns < width)


@jit
def swiglu_fp8(x: Tensor, y: Tensor, scale: Tensor, x_stride: Tensor,
               y_stride: Tensor, scale_stride: Tensor, width: Tensor,
               GROUPS: tl.constexpr, SIZE: tl.constexpr,
               LARGEST: tl.constexpr) -> None:
    row = tl.program_id(1).to(tl.int64)
    groups = tl.program_id(0) * GROUPS + tl.arange(0, GROUPS)
    columns = groups[:, None] * SIZE + tl.arange(0, SIZE)[None, :]
    result = swiglu(x + row * x_stride, columns, width)
    divisor = tl.maximum(tl.max(tl.abs(result), 1), 1e-10) / LARGEST
    scaled = tl.clamp(result * (1 / divisor)[:, None], -LARGEST, LARGEST)
    tl.store(y + row * y_stride + columns, scaled.to(y.dtype.element_ty),
             columns < width)
    tl.store(scale + row * scale_stride + groups, divisor,
             groups * SIZE < width)


@jit
def swiglu_mxfp4(x: Tensor, y: Tensor, scale: Tensor, x_stride: Tensor,
                 y_stride: Tensor, scale_stride: Tensor, width: Tensor,
                 GROUPS: tl.constexpr) -> None:
    row = tl.program_id(1).to(tl.int64)
    groups = tl.program_id(0) * GROUPS + tl.arange(0, GROUPS)
    columns = groups[:, None] * 32 + tl.arange(0, 32)[None, :]
    result = swiglu(x + row * x_stride, columns, width)
    amax = tl.max(tl.abs(result), 1).to(tl.int32, bitcast=True)
    exponent = tl.maximum(((amax + 0x3FFFFF) >> 23) - 2, 0)
    inverse = ((254 - exponent) << 23).to(tl.float32, bitcast=True)
    size = tl.abs(result) * inverse[:, None]
    code = tl.minimum(tl.minimum(2 * size, size + 2),
                      tl.minimum(0.5 * size + 4, 7))
    code = (code + 12582912.0).to(tl.int32, bitcast=True) & 7
    code |= result.to(tl.int32, bitcast=True) >> 28 & 8
    even, odd = tl.split(tl.reshape(code, (GROUPS, 16, 2)))
    pairs = groups[:, None] * 16 + tl.arange(0, 16)[None, :]
    tl.store(y + row * y_stride + pairs, (even | odd << 4).to(tl.uint8),
             2 * pairs < width)
    tl.store(scale + row * scale_stride + groups, exponent.to(tl.uint8),
             groups * 32 < width)


@jit
def turn(x: Tensor, weight: Tensor, angles: Tensor, mask: Tensor,
         NORM: tl.constexpr) -> tuple[Tensor, Tensor]:
    half = tl.arange(0, 64)[None, :]
    lo = tl.load(x + half, mask).to(tl.float32)
    hi = tl.load(x + 64 + half, mask).to(tl.float32)
    if NORM:
        factor = tl.rsqrt(tl.sum(lo * lo + hi * hi, 1) / 128 + 1e-6)[:, None]
        lo *= factor * tl.load(weight + half).to(tl.float32)
        hi *= factor * tl.load(weight + 64 + half).to(tl.float32)
    cos, sin = tl.load(angles + half), tl.load(angles + 64 + half)
    first = (lo * cos - hi * sin).to(tl.bfloat16)
    second = (lo * sin + hi * cos).to(tl.bfloat16)
    tl.store(x + half, first, mask)
    tl.store(x + 64 + half, second, mask)
    return first, second


@jit
def rope_cache(q: Tensor, k: Tensor, v: Tensor, keys: Tensor, values: Tensor,
               q_weight: Tensor, k_weight: Tensor, table: Tensor,
               positions: Tensor, slots: Tensor, q_stride: Tensor,
               k_stride: Tensor, q_heads: Tensor, k_heads: Tensor,
               page_stride: Tensor, page_size: Tensor, HEADS: tl.constexpr,
               NORM: tl.constexpr) -> None:
    token = tl.program_id(1).to(tl.int64)
    angles = table + tl.load(positions + token) * 128
    first = tl.program_id(0) * HEADS
    heads = (first + tl.arange(0, HEADS))[:, None]
    if first < q_heads:
        turn(q + token * q_stride + heads * 128, q_weight, angles,
             heads < q_heads, NORM)
    else:
        heads -= q_heads
        at = token * k_stride + heads * 128
        lo, hi = turn(k + at, k_weight, angles, heads < k_heads, NORM)
        slot = tl.load(slots + token)
        mask = (heads < k_heads) & (slot >= 0)
        to = (slot // page_size * page_stride
              + (slot % page_size * k_heads + heads) * 128)
        half, whole = tl.arange(0, 64)[None, :], tl.arange(0, 128)[None, :]
        tl.store(keys + to + half, lo, mask)
        tl.store(keys + to + 64 + half, hi, mask)
        tl.store(values + to + whole, tl.load(v + at + whole, mask), mask)
