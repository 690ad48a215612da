"""One launch for two calls that differ only in their number of heads.

RoPE does the same to q and k, with the same angles. k may have fewer heads.
A kernel can take two such tensors under one name.
"""

from __future__ import annotations

import copy
from dataclasses import replace

from .index import Axis, example, key_of, same
from .kernels import Call, Operand
from .region import Domain


def _rows_of(call: Call) -> list[Axis]:
    return [axis for axis in call.tile.domain.axes[:-1]
            if example(axis.size) > 1]


def _line_up(first: Call, second: Call) -> list[Domain] | None:
    """Their domains as [tokens.., heads] or as [batch, heads, tokens]."""
    rows = [_rows_of(first), _rows_of(second)]
    place = next((place for place, (a, b) in enumerate(zip(*rows))
                  if not same(a.size, b.size)), min(map(len, rows)))
    count = max(*map(len, rows), place + 1)
    for axes in rows:
        axes[place:place] = [Axis(1)] * (count - len(axes) == 1)
        if place == count - 1 or (place, count) == (0, 2):
            axes[:0] = [Axis(1)] * (place == 0)
        elif (place, count) != (1, 3):
            return None
    place = max(place, 1)
    if len(rows[0]) != len(rows[1]) or not all(
            same(a.size, b.size) for at, (a, b) in enumerate(zip(*rows))
            if at != place):
        return None
    return [replace(call.tile.domain, axes=(*axes, call.tile.domain.column),
                    heads=axes[place])
            for call, axes in zip((first, second), rows)]


def _without_heads(operand: Operand) -> Operand:
    domain = operand.domain
    return replace(
        operand,
        is_expanded=True,
        domain=replace(
            domain,
            axes=tuple(
                axis for axis in domain.axes if axis is not domain.heads
            ),
        ),
    )


def _describe(operand: Operand) -> object:
    axes = (*operand.domain.axes, operand.part)
    return operand.node, [(key_of(place.offset), [
        (axes.index(axis), key_of(step)) for axis, step in place.terms])
        for place in operand.index]


def join_heads(first: Call, second: Call) -> Call | None:
    columns = [call.tile.domain.column.size for call in (first, second)]
    if (first.write_keys() != second.write_keys() or first.scalars
            or not same(*columns) or example(columns[0]) > 512
            or not (domains := _line_up(first, second))):
        return None
    joined = copy.copy(first)
    joined.operands, joined.twins = {}, {}
    for name in first.operands:
        own, other = (replace(call.operands[name], domain=domain)
                      for call, domain in zip((first, second), domains))
        if own.is_summed or own.is_expanded or not own.has_columns:
            return None
        if _describe(own) == _describe(other) and not any(
                each.domain.heads in each.axes for each in (own, other)):
            joined.operands[name] = _without_heads(own)
        elif all(each.has_rows or each.is_per_column for each in (own, other)):
            joined.twins[name] = name + "k"
            joined.operands |= {name: own, name + "k": other}
        else:
            return None
    # Without something that both read, they are only alike by chance.
    shares = len(joined.twins) < len(first.operands)
    counts_heads = any(
        name[0] == "x" and not joined.operands[name].is_per_column
        for name in joined.twins
    )
    return joined if shares and counts_heads else None
