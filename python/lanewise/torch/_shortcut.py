"""Repeats a call without gradients, on arguments that are laid out alike.

All that a first call checks and plans is skipped, so this is most of an op's
time on the host.
"""

from collections.abc import Callable
from operator import itemgetter
from typing import Any

import torch

from ._launch import PLAIN_TYPES, Plan

Shortcut = Callable[[list[Any]], Any]


def describe(arguments: list[Any]) -> list[Any] | None:
    """What a shortcut depends on, or None if the call can have none."""
    key: list[Any] = []
    for value in arguments:
        kind = type(value)
        if kind in PLAIN_TYPES:
            if (value.requires_grad and torch.is_grad_enabled()
                    or value.is_neg() or value._is_zerotensor()):
                return None
            try:
                key += value.shape, value.stride(), value.dtype, value.device
            except RuntimeError:
                # A sparse or nested tensor has no strides.
                return None
        elif kind is float:
            # The two zeros are equal as keys, but their texts differ.
            key += kind, value or repr(value)
        elif kind is int or value is None:
            key += kind, value
        else:
            return None
    return key


def make_shortcut(plan: Plan, arguments: list[str], inputs: list[str],
                  results: list[str]) -> Shortcut:
    """`arguments` and `results` name what the call took and returned."""
    place = [*arguments, *plan.outputs].index
    sources = [place(name) for name in [*inputs, *plan.outputs]]
    # With one index, an itemgetter would give no sequence.
    get_operands = itemgetter(*sources, *sources[:len(sources) == 1])
    get_results = itemgetter(*map(place, results))
    changed = [place(name) for name in results if name in inputs]
    launch, layouts = plan.launch, plan.layouts
    allocate, start = plan.allocate, plan.device.start

    def shortcut(values: list[Any]) -> Any:
        for layout in layouts:
            values.append(allocate(*layout))
        start(launch, get_operands(values))
        if changed:
            torch.autograd.graph.increment_version(
                [values[index] for index in changed])
        return get_results(values)

    return shortcut
