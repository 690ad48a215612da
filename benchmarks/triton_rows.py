"""The norms, softmax and the loss as one would write them in Triton.

A program holds a whole row. The backward kernels take the forward kernels'
statistics, and a norm's walks over rows with its share of the weights'
gradients in registers. The kernel that adds those shares is left out.
"""
import triton.language as tl
from triton.language import tensor as Tensor

from triton_kernels import jit


@jit
def load(start: Tensor, width: Tensor, BLOCK: tl.constexpr,
         other: tl.constexpr = 0) -> Tensor:
    columns = tl.arange(0, BLOCK)
    return tl.load(start + columns, columns < width, other).to(tl.float32)


@jit
def store(start: Tensor, value: Tensor, width: Tensor,
          BLOCK: tl.constexpr) -> None:
    columns = tl.arange(0, BLOCK)
    tl.store(start + columns, value, columns < width)


@jit
def norm(x: Tensor, residual: Tensor, weight: Tensor, bias: Tensor, y: Tensor,
         total: Tensor, stride: Tensor, width: Tensor, BLOCK: tl.constexpr,
         CENTRED: tl.constexpr, ADDS: tl.constexpr) -> None:
    at = tl.program_id(0).to(tl.int64) * stride
    row = load(x + at, width, BLOCK)
    if ADDS:
        row += load(residual + at, width, BLOCK)
        store(total + at, row, width, BLOCK)
    if CENTRED:
        row = tl.where(tl.arange(0, BLOCK) < width,
                       row - tl.sum(row) / width, 0)
    row *= tl.rsqrt(tl.sum(row * row) / width + 1e-6)
    row *= load(weight, width, BLOCK)
    if CENTRED:
        row += load(bias, width, BLOCK)
    store(y + at, row, width, BLOCK)


@jit
def norm_backward(x: Tensor, weight: Tensor, dy: Tensor, dtotal: Tensor,
                  dx: Tensor, means: Tensor, factors: Tensor, dweight: Tensor,
                  dbias: Tensor, stride: Tensor, rows: Tensor, width: Tensor,
                  BLOCK: tl.constexpr, CENTRED: tl.constexpr,
                  ADDS: tl.constexpr) -> None:
    gain = load(weight, width, BLOCK)
    gain_sum = tl.zeros([BLOCK], tl.float32)
    bias_sum = tl.zeros([BLOCK], tl.float32)
    for index in range(tl.program_id(0), rows, tl.num_programs(0)):
        at = tl.cast(index, tl.int64) * stride
        row, given = load(x + at, width, BLOCK), load(dy + at, width, BLOCK)
        factor = tl.load(factors + index)
        if CENTRED:
            row -= tl.load(means + index)
            bias_sum += given
        row *= factor
        gain_sum += given * row
        given *= gain
        result = given - row * (tl.sum(given * row) / width)
        if CENTRED:
            result -= tl.sum(given) / width
        result *= factor
        if ADDS:
            result += load(dtotal + at, width, BLOCK)
        store(dx + at, result, width, BLOCK)
    store(dweight + tl.program_id(0) * width, gain_sum, width, BLOCK)
    if CENTRED:
        store(dbias + tl.program_id(0) * width, bias_sum, width, BLOCK)


@jit
def softmax(x: Tensor, y: Tensor, stride: Tensor, width: Tensor,
            BLOCK: tl.constexpr, LOG: tl.constexpr) -> None:
    at = tl.program_id(0).to(tl.int64) * stride
    row = load(x + at, width, BLOCK, float("-inf"))
    row -= tl.max(row)
    powers = tl.exp(row)
    if LOG:
        row -= tl.log(tl.sum(powers))
    else:
        row = powers / tl.sum(powers)
    store(y + at, row, width, BLOCK)


@jit
def softmax_backward(y: Tensor, dy: Tensor, dx: Tensor, stride: Tensor,
                     width: Tensor, BLOCK: tl.constexpr,
                     LOG: tl.constexpr) -> None:
    at = tl.program_id(0).to(tl.int64) * stride
    row, given = load(y + at, width, BLOCK), load(dy + at, width, BLOCK)
    if LOG:
        result = given - tl.exp(row) * tl.sum(given)
    else:
        result = row * (given - tl.sum(given * row))
    store(dx + at, result, width, BLOCK)


@jit
def cross_entropy(x: Tensor, labels: Tensor, loss: Tensor, stride: Tensor,
                  width: Tensor, BLOCK: tl.constexpr) -> None:
    index = tl.program_id(0).to(tl.int64)
    row = load(x + index * stride, width, BLOCK, float("-inf"))
    label, top = tl.load(labels + index), tl.max(row)
    target = tl.load(x + index * stride + label, label != -100).to(tl.float32)
    result = top - target + tl.log(tl.sum(tl.exp(row - top)))
    tl.store(loss + index, tl.where(label != -100, result, 0))


@jit
def cross_entropy_backward(x: Tensor, labels: Tensor, log_sums: Tensor,
                           dloss: Tensor, dx: Tensor, stride: Tensor,
                           width: Tensor, BLOCK: tl.constexpr) -> None:
    index = tl.program_id(0).to(tl.int64)
    label = tl.load(labels + index)
    factor = tl.where(label != -100, tl.load(dloss + index), 0)
    row = tl.exp(load(x + index * stride, width, BLOCK)
                 - tl.load(log_sums + index))
    row = tl.where(tl.arange(0, BLOCK) == label, row - 1, row)
    store(dx + index * stride, row * factor, width, BLOCK)
