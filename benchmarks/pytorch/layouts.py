#!/usr/bin/env python3
"""Times ops on tensors that are not plain rows, beside eager PyTorch and
torch.compile."""
import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import silu

import lanewise.torch

sys.path += [str(Path(__file__).parents[1] / folder) for folder in ("", "gpu")]
from markers import replace_between  # noqa: E402
from speed import capture, replay_times  # noqa: E402
from workloads import noise  # noqa: E402

#: How many sets of inputs take turns, so that no cache holds them.
SETS = 4


def plain(x: Tensor) -> Tensor:
    return silu(x)


def scaled(x: Tensor, scale: Tensor) -> Tensor:
    return silu(x) * scale


def channels_last(*shape: int) -> Tensor:
    return noise(*shape).contiguous(memory_format=torch.channels_last)


CASES: dict[str, tuple[Callable[..., Tensor], Callable[[], list[Tensor]]]] = {
    "channels-last [64, 256, 56, 56]":
        (plain, lambda: [channels_last(64, 256, 56, 56)]),
    "[512, 2048, 7, 7]": (plain, lambda: [noise(512, 2048, 7, 7)]),
    "[8, 2048, 3072] times [8, 1, 3072]":
        (scaled, lambda: [noise(8, 2048, 3072), noise(8, 1, 3072)]),
    "[64, 256, 56, 56] times [256, 1, 1]":
        (scaled, lambda: [noise(64, 256, 56, 56), noise(256, 1, 1)]),
    "the same, channels-last":
        (scaled, lambda: [channels_last(64, 256, 56, 56), noise(256, 1, 1)]),
    "every second column of [8192, 12288]":
        (plain, lambda: [noise(8192, 12288)[:, ::2]]),
    "[7168, 7168] times a transposed one":
        (scaled, lambda: [noise(7168, 7168), noise(7168, 7168).T]),
}


def with_backward(function: Callable[..., Tensor]) -> Callable[..., Any]:
    def run(*inputs: Tensor) -> Any:
        leaves = [each.detach().requires_grad_() for each in inputs]
        result = function(*leaves)
        return torch.autograd.grad(result, leaves, result.detach())

    return run


def measure(function: Callable[..., Tensor],
            make: Callable[[], list[Tensor]]) -> list[str]:
    """The best peer's time over Lanewise's, without and with the gradients."""
    torch.compiler.reset()
    sets = [make() for _ in range(SETS)]
    contenders = {"Lanewise": lanewise.torch.op(function), "eager": function,
                  "torch.compile": torch.compile(function, dynamic=False)}
    torch.testing.assert_close(
        contenders["Lanewise"](*sets[0]),
        function(*(each.float() for each in sets[0])).bfloat16())
    cells = []
    for runs in contenders, {name: with_backward(each)
                             for name, each in contenders.items()}:
        times = replay_times({name: capture(run, sets)
                              for name, run in runs.items()})
        ours = times.pop("Lanewise")
        best = min(times, key=times.__getitem__)
        cells.append(f"{times[best] / ours:.2f} ({best})")
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--page", type=Path, help="rewrite its table")
    options = parser.parse_args()
    lines = ["| Input | Forward | Forward and backward |", "|---|---|---|"]
    lines += [f"| {' | '.join([name, *measure(*case)])} |"
              for name, case in CASES.items()]
    print("\n".join(lines))
    if options.page:
        replace_between(options.page, "layouts", "\n".join(lines))


if __name__ == "__main__":
    torch.set_default_device("cuda")
    # The default stream cannot be captured.
    torch.cuda.set_stream(torch.cuda.Stream())
    main()
