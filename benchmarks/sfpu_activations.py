#!/usr/bin/env python3
"""Prints the SFPU's cost of every activation in torch.nn and transformers.

Each is traced from its own module, so it has the spelling that users have.
The cycles are modelled, for a bf16 tile with default keys.
"""
import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import lanewise
import torch
from markers import replace_between
from transformers.activations import ACT2CLS, ACT2FN

CHIPS = ("wormhole", "blackhole")
Activation = Callable[..., Any]


def xielu(x: Any, alpha_p: float, alpha_n: float) -> Any:
    """The module's formula, once its parameters have been through softplus."""
    below = (torch.expm1(torch.clamp(x, max=-1e-6)) - x) * alpha_n + 0.5 * x
    return torch.where(x > 0, alpha_p * x * x + 0.5 * x, below)


def of_module(module: torch.nn.Module) -> Activation:
    return lambda x: module.eval()(x)


def list_activations() -> dict[str, Activation]:
    """All but those that combine a row, and those that do nothing."""
    names = """CELU ELU GELU GLU Hardsigmoid Hardswish Hardtanh
        LeakyReLU LogSigmoid Mish ReLU ReLU6 SELU SiLU Sigmoid Softplus
        Softsign Tanh Tanhshrink""".split()
    found = {f"nn.{name}": of_module(getattr(torch.nn, name)())
             for name in names}
    # These three are spelled as PyTorch decomposes them.
    found["nn.PReLU"] = lambda x, weight: torch.where(x > 0, x, weight * x)
    found["nn.Hardshrink"] = lambda x: torch.where(x.abs() <= 0.5, 0, x)
    found["nn.Softshrink"] = lambda x: torch.where(
        x.abs() > 0.5, x - torch.sign(x) * 0.5, x * 0)
    # In evaluation, this is what RReLU computes.
    found["nn.RReLU"] = of_module(torch.nn.LeakyReLU((1 / 8 + 1 / 3) / 2))
    found["nn.Threshold"] = of_module(torch.nn.Threshold(1, 0))
    for name, maker in ACT2CLS.items():
        if name == "xielu":
            found[name] = xielu
        elif name != "linear" and maker not in vars(torch.nn).values():
            found[name] = of_module(ACT2FN[name])
    return found


def measure(kernel: lanewise.Kernel, checks: bool) -> str:
    cycles = []
    for chip in CHIPS:
        manifest = json.loads(kernel.emit("manifest", target=chip))
        mark = "†" if checks and not kernel.check(chip).passed else ""
        cycles.append(f"{manifest['cost']['cycles_per_tile']}{mark}")
    return " / ".join(cycles)


def forward_cycles(costs_text: str) -> int:
    return int(costs_text.split()[0].rstrip("†"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true",
                        help="mark each kernel that fails `check` with †")
    parser.add_argument("--update", type=Path, metavar="PAGE",
                        help="replace the marked table of this Markdown page")
    options = parser.parse_args()
    # Activations of the same cost share a row.
    rows: dict[str, list[str]] = {}
    for name, activation in list_activations().items():
        forward = lanewise.trace(activation)
        costs = [measure(kernel, options.check)
                 for kernel in (forward, forward.backward())]
        rows.setdefault(" | ".join(costs), []).append(f"`{name}`")
    table = "| Activation | Forward | Backward |\n| --- | --- | --- |\n"
    for costs_text in sorted(rows, key=forward_cycles):
        names = rows[costs_text]
        table += f"| {', '.join(names)} | {costs_text} |\n"
    print(table, end="")
    if options.update:
        replace_between(options.update, "activations", table)


if __name__ == "__main__":
    main()
