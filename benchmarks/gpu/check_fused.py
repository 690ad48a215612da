#!/usr/bin/env python3
"""Checks the fused kernels of a prepared folder against float64, at sizes that
leave tails, short groups and unaligned rows. check.py runs it, also under
compute-sanitizer."""
import sys
from pathlib import Path
from typing import Iterator

import torch
from torch import Tensor

import reference
from fused import CachedRope
from launchers import Launchers
from workloads import noise

#: What was checked, and its worst error in steps of the result's type.
Errors = Iterator[tuple[str, float]]

FP8 = torch.float8_e4m3fn
ROWS = 5
WIDTHS = [1, 77, 1024, 3420, 14336, 40001]


def differs(a: Tensor, b: Tensor) -> float:
    return 0 if torch.equal(a.float(), b.float()) else float("inf")


def dynamic_scales(launch: Launchers) -> Errors:
    for kernel, size, dtype, scale_type in [
            ("swiglu_fp8_group", 128, FP8, torch.float32),
            ("swiglu_fp8_row", 0, FP8, torch.float32),
            ("swiglu_int8_row", 0, torch.int8, torch.float32),
            ("swiglu_mxfp8", 32, FP8, torch.uint8),
            ("swiglu_mxfp4", 32, torch.uint8, torch.uint8)]:
        errors = []
        for width in WIDTHS:
            x = 3 * noise(ROWS, 2 * width)
            length = (width + 1) // 2 if dtype == torch.uint8 else width
            y = torch.empty(ROWS, length, dtype=dtype)
            groups = -(-width // (size or width))
            scale = torch.empty(groups, ROWS, dtype=scale_type).T
            launch(kernel, ROWS, width, x=x, y=y, scale=scale)
            errors.append(reference.quantized_error(
                y, scale, reference.activation("silu_and_mul", x),
                size or width))
        yield kernel, max(errors)


def experts(launch: Launchers) -> Errors:
    x, counts = noise(3, ROWS, 2 * 200), torch.tensor([2, -1, 99]).int()
    y, scale = torch.zeros(3, ROWS, 200).to(FP8), torch.zeros(3, ROWS, 2)
    launch("swiglu_experts", ROWS, 200, x=x, y=y, scale=scale, counts=counts)
    live = torch.arange(ROWS) < counts[:, None]
    yield "swiglu_experts", max(
        reference.quantized_error(
            y.float()[live].to(FP8), scale[live],
            reference.activation("silu_and_mul", x[live]), 128),
        differs(y.float()[~live], 0 * y.float()[~live]))


def device_seed(launch: Launchers) -> Errors:
    """Each replay of a graph must read the seed again."""
    x, seed = torch.ones(4, 1024).bfloat16(), torch.tensor([0])
    y, wanted = torch.empty_like(x), torch.empty_like(x)
    scalars = {"p": 0.5, "offset": 0, "column_offset": 0}
    graph = torch.cuda.CUDAGraph()
    for recording in False, True:
        if recording:
            graph.capture_begin()
        launch("dropout_residual", 4, 1024, x=x, residual=x, y=y, seed=seed,
               **scalars)
    graph.capture_end()
    for value in 1, 2:
        seed.fill_(value)
        graph.replay()
        launch("dropout", 4, 1024, x=x, y=wanted, seed=value, **scalars)
        yield f"dropout_residual, seed {value}", differs(y, wanted + x)


def caches(launch: Launchers) -> Errors:
    for kernel in "rope_cache", "norm_rope_cache":
        yield kernel, CachedRope(launch, kernel).error(37)

    slots, positions = torch.tensor([5, -1, 0, 8]), torch.arange(ROWS)
    table, weight = reference.rope_table(ROWS, 32), noise(80)
    q, k, v = noise(ROWS, 3, 80), noise(ROWS, 2, 80), noise(ROWS, 2, 80)
    keys = torch.zeros(2, 2, 5, 4, 16).to(FP8)
    values = torch.zeros(2, 2, 80, 4).to(FP8)
    normed = reference.rms_norm(k, weight)
    launch("rope_split_fp8", ROWS, q=q, k=k, v=v, q_weight=weight,
           k_weight=weight, table=table, positions=positions, slots=slots,
           key_cache=keys, value_cache=values, k_scale=1, v_scale=1)
    by_slot = keys.float().permute(0, 3, 1, 2, 4).reshape(8, 2, 80)
    wanted = torch.zeros(8, 2, 80)
    wanted[[5, 0]] = v[[0, 2]].float()
    yield "rope_split_fp8", max(
        reference.rope_error(k, normed, table),
        reference.rope_error(by_slot[[5, 0]].to(FP8), normed[[0, 2]],
                             table[[0, 2]]),
        differs(values.float().permute(0, 3, 1, 2).reshape(8, 2, 80),
                wanted.to(FP8)))

    table, k = reference.rope_table(ROWS, 64), noise(ROWS, 1, 576)
    before, entries = k.clone(), k.new_zeros(2, 4, 1, 576)
    launch("rope_mla", ROWS, q=noise(ROWS, 3, 64), k=k, table=table,
           positions=positions, slots=slots, key_cache=entries)
    yield "rope_mla", max(
        reference.rope_error(k.roll(64, -1), before.roll(64, -1), table),
        differs(entries.flatten(0, 1)[[5, 0]], k[[0, 2]]))


def training(launch: Launchers) -> Errors:
    table = reference.rope_table(ROWS, 128)
    cos, sin = (half.repeat(1, 2).expand(2, -1, -1)
                for half in table.chunk(2, dim=-1))
    q, k = noise(2, ROWS, 3, 128).transpose(1, 2), noise(2, 1, ROWS, 128)
    q_out, k_out = torch.empty_like(q), torch.empty_like(k)
    launch("rope_training", ROWS, q=q, k=k, cos=cos, sin=sin, q_out=q_out,
           k_out=k_out)
    yield "rope_training", max(
        reference.rope_error(y.transpose(0, 1), x.transpose(0, 1), table)
        for y, x in zip([*q_out, *k_out], [*q, *k]))

    for width in WIDTHS:
        x, dy, w = noise(ROWS, width), noise(ROWS, width), noise(width)
        y, dx, dw = (torch.empty_like(x) for _ in range(3))
        launch("rms_norm", ROWS, width, x=x, w=w, y=y)
        launch("rms_norm_backward", ROWS, width, x=x, w=w, dy=dy, dx=dx, dw=dw)
        leaves = [t.double().requires_grad_() for t in (x, w.expand_as(x))]
        truth = reference.rms_norm(*leaves)
        true_dx, true_dw = torch.autograd.grad(truth, leaves, dy.double())
        # dx is the difference of two terms of about this size.
        slack = 2 ** -18 * reference.rms_norm(x, w * dy / x).abs().nan_to_num(
            ).amax(dim=-1, keepdim=True)
        yield f"rms_norm of width {width}", max(map(reference.worst, [
            reference.ulps(y, truth.detach()), reference.ulps(dw, true_dw),
            reference.ulps(dx, true_dx, slack)]))


def main() -> int:
    launch = Launchers(Path(sys.argv[1]))
    failures = 0
    for check in dynamic_scales, experts, device_seed, caches, training:
        for name, error in check(launch):
            print(f"{'ok' if error < 1 else 'FAILED':6}  {name}: {error:.3f}")
            failures += not error < 1
    return 1 if failures else 0


if __name__ == "__main__":
    torch.set_default_device("cuda")
    torch.manual_seed(0)
    # The default stream cannot be captured.
    torch.cuda.set_stream(torch.cuda.Stream())
    sys.exit(main())
