"""A tile as a call of an expression, with the views that its tensors need."""

from __future__ import annotations

import functools
import math
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch.fx import Node

from . import aten
from .aten import value_of
from .index import (Axis, Index, Place, Size, Unfit, axes_of, example, same,
                    same_shape, stride_along, with_place)
from .region import Domain, Store, Term, Tile, list_terms

#: A tensor's method, and its arguments.
Step = tuple[str, tuple[Any, ...]]

_TYPE_NAMES = aten.TYPES | aten.STORED_TYPES
_MOST_FIXED_WIDTH = 32768


def _reshaping(old: list[Size], new: list[Size]) -> list[Step]:
    return [] if same_shape(old, new) else [("reshape", tuple(new) or ((),))]


@dataclass(frozen=True)
class Operand:
    """A tensor of the graph, as a kernel takes it."""

    node: Node
    index: Index
    domain: Domain
    part: Axis | None = None
    pairing: str = ""
    """The key of `expr` that says how the parts of a pair lie."""
    is_output: bool = False
    is_summed: bool = False
    is_expanded: bool = False

    @functools.cached_property
    def axes(self) -> list[Axis]:
        return axes_of(self.index)

    @property
    def dtype(self) -> torch.dtype:
        """PyTorch first casts what a kernel cannot load exactly."""
        dtype: torch.dtype = value_of(self.node).dtype
        return (
            dtype if dtype in aten.TYPES or self.is_output else torch.float32
        )

    @property
    def bytes(self) -> int:
        return self.dtype.itemsize * math.prod(
            example(axis.size) for axis in self.axes)

    def has(self, axis: Axis) -> bool:
        return self.is_expanded or axis in self.axes or same(axis.size, 1)

    @property
    def has_columns(self) -> bool:
        return self.has(self.domain.column)

    @property
    def has_rows(self) -> bool:
        return all(map(self.has, self.domain.axes[:-1]))

    @property
    def is_per_column(self) -> bool:
        return (self.has_columns and not self.has_rows
                and set(self.axes) <= {self.domain.column, self.part})

    def _shape(self, is_whole: bool) -> list[Size]:
        sizes = [axis.size if is_whole or axis in self.axes else 1
                 for axis in self.domain.axes]
        sizes[-1] = sizes[-1] * (2 if self.part else 1)
        return sizes[-1:] if self.is_per_column else sizes

    @property
    def _order(self) -> list[Axis]:
        """Its axes, as the kernel has them."""
        axes = list(self.domain.axes)
        if self.part:
            axes.insert(len(axes) - (self.pairing == "halves"), self.part)
        return [axis for axis in axes if axis in self.axes]

    def _permuting(self, old: list[Axis], new: list[Axis],
                   shape: list[Size]) -> tuple[list[Step], list[Size]]:
        """From one order of its axes to another, and the shape after that."""
        if old == new:
            return [], shape
        sizes = {axis: axis.size for axis in old}
        # Pairs and columns that lie together can move as one dimension.
        outer, inner = self._order[-2:]
        if self.part in (outer, inner) and (
                self.axes.index(outer) + 1 == self.axes.index(inner)):
            sizes[outer] = outer.size * sizes.pop(inner)
        order = [axis for axis in new if axis in sizes]
        return [*_reshaping(shape, list(sizes.values())),
                ("permute", tuple(map(list(sizes).index, order)))
                ], [sizes[axis] for axis in order]

    def views(self) -> list[Step]:
        """What gives the tensor the kernel's shape. None of it copies."""
        steps: list[Step] = []
        slices = [place.as_slice() for place in self.index]
        shape = [count for _, count, _ in slices]
        if not same_shape(shape, value_of(self.node).shape):
            steps.append(("__getitem__", (tuple(
                slice(start, start + (count - 1) * step + 1, step)
                for start, count, step in slices),)))
        moves, shape = self._permuting(self.axes, self._order, shape)
        steps += moves + _reshaping(shape, self._shape(is_whole=False))
        if self.is_expanded:
            steps.append(("expand", tuple(self._shape(is_whole=True))))
        return steps

    def views_back(self) -> list[Step]:
        """The reverse, for a whole result that the kernel has made."""
        steps, shape = self._permuting(self._order, self.axes,
                                       self._shape(is_whole=False))
        return steps + _reshaping(shape, list(value_of(self.node).shape))


def _as_pair(operand: Operand, part: Axis) -> Operand | None:
    """If the two values of `part` lie as those of a kernel's pairs do."""
    tensor, column = value_of(operand.node), operand.domain.column
    try:
        for place in operand.index:
            place.as_slice()
    except Unfit:
        return None
    between, along = (stride_along(axis, operand.index, tensor)
                      for axis in (part, column))
    pairing = ("halves" if same(between, along * column.size) or same(
        column.size, 1) else "adjacent" if same(along, 2 * between) else "")
    return replace(operand, part=part, pairing=pairing) if (
        pairing and operand.has_columns) else None


def _join_loads(first: Operand, second: Operand) -> Operand | None:
    """Two loads of one tensor may be the parts of one pair."""
    gaps = [(dim, high.offset - low.offset) for dim, (low, high)
            in enumerate(zip(first.index, second.index))
            if not same(low.offset, high.offset)]
    if len(gaps) != 1 or example(gaps[0][1]) < 0:
        return None
    (dim, gap), part = gaps[0], Axis(2)
    return _as_pair(replace(first, index=with_place(
        first.index, dim, first.index[dim] + Place.along(part) * gap)), part)


def _as_output(store: Store, domain: Domain) -> Operand:
    output = Operand(store.root, store.index, domain, is_output=True,
                     is_summed=store.is_summed)
    if store.root in domain.cut:
        raise Unfit("a join cuts what it adds up")
    if not store.is_summed and not (output.has_rows and (
            output.has_columns or any(term.is_reduction
                                      for term in list_terms(store.parts)))):
        raise Unfit("its results have unrelated shapes")
    if len(store.parts) == 1:
        if domain.part and output.has_columns:
            raise Unfit("its results have unrelated shapes")
        return output
    assert domain.part
    if pair := _as_pair(output, domain.part):
        return pair
    raise Unfit("its pairs are not neighbours in memory")


class Call:
    """One launch. With no inputs, it fills its outputs with constants."""

    def __init__(self, tile: Tile):
        self.tile = tile
        self.operands: dict[str, Operand] = {}
        """The inputs x0, x1 and so on, and then the outputs, from y0."""
        self.twins: dict[str, str] = {}
        """For an operand with heads, the one that has the other heads."""
        self.scalars: list[Any] = []
        """Symbolic numbers, and tensors of one element on the host."""
        self._names: dict[Term, str] = {}
        self._name_leaves()
        if self.operands:
            self._show_sizes()
        elif self.scalars or self.constants is None:
            raise Unfit("it reads no tensor")
        for place, store in enumerate(tile.stores):
            output = self.operands[f"y{place}"] = _as_output(
                store, tile.domain
            )
            if (self.inputs and tile.domain.column in output.axes
                    and not any(part.varies for part in store.parts)):
                raise Unfit("it only repeats a value along the row")

    @property
    def inputs(self) -> list[Operand]:
        return [each for name, each in self.operands.items() if name[0] == "x"]

    @property
    def outputs(self) -> list[Operand]:
        return [each for name, each in self.operands.items() if name[0] == "y"]

    def _show_sizes(self) -> None:
        """A kernel reads its sizes from an input that has them all."""
        wide = {name: each for name, each in self.operands.items()
                if each.has_columns}
        if not wide:
            raise Unfit("it only repeats a value along the row")
        if not any(each.has_rows for each in wide.values()):
            name = next(iter(wide))
            self.operands[name] = replace(wide[name], is_expanded=True)

    def _name_leaves(self) -> None:
        alike: dict[Hashable, list[Term]] = {}
        for term in self.tile.terms:
            if term.index is not None:
                alike.setdefault((term.source, tuple(
                    place.steps_key for place in term.index)), []).append(term)
            elif term.source is not None:
                self._names[term] = f"s{len(self.scalars)}"
                self.scalars.append(term.source)
        for terms in alike.values():
            self._name_loads(terms)

    def _name_loads(self, terms: list[Term]) -> None:
        """They load one tensor, at different offsets or at the same."""
        by_offset: dict[tuple[int, ...], list[Term]] = {}
        for term in terms:
            by_offset.setdefault(tuple(
                example(place.offset) for place in term.index or ()),
                []).append(term)
        groups = [by_offset[offsets] for offsets in sorted(by_offset)]
        loads = [Operand(group[0].source, group[0].index or (),
                         self.tile.domain) for group in groups]
        while loads:
            name, first = f"x{len(self.operands)}", loads.pop(0)
            pair = _join_loads(first, loads[0]) if loads else None
            self.operands[name] = pair or first
            for suffix in ("_0", "_1") if pair else ("",):
                self._names |= dict.fromkeys(groups.pop(0), name + suffix)
            del loads[:pair is not None]

    @property
    def constants(self) -> list[float] | None:
        """The value of each output, if that is only a number, or a copy."""
        found = []
        for store in self.tile.stores:
            number, *copies = list_terms(store.parts)
            if len(store.parts) > 1 or store.is_summed or number.varies or any(
                    not each.template.startswith(("1 * ", "round_to_"))
                    for each in copies):
                return None
            found.append(float(number.template.strip("()")))
        return found

    @property
    def bytes(self) -> int:
        return sum(each.bytes for each in self.operands.values())

    def write_body(self) -> str:
        names = dict(self._names)
        lines: list[str] = []
        for term in self.tile.terms:
            if term not in names:
                names[term] = f"t{len(lines)}"
                text = term.template.format(*map(names.get, term.operands))
                lines.append(f"{names[term]} = {text};")
        for place, store in enumerate(self.tile.stores):
            suffixes = ("_0", "_1") if len(store.parts) == 2 else ("",)
            lines += [f"y{place}{suffix} = {names[part]};"
                      for suffix, part in zip(suffixes, store.parts)]
        return " ".join(lines)

    @property
    def fixed_width(self) -> int | None:
        """A kernel that reduces rows of a known width has far less code. Any
        other must stay free to merge its columns with its rows."""
        size = self.tile.domain.column.size
        is_fixed = self.twins or (self.tile.reduces and isinstance(size, int)
                                  and size <= _MOST_FIXED_WIDTH)
        return int(size) if is_fixed else None

    def write_keys(self) -> Mapping[str, object]:
        """The keys of its `expr` kernel."""
        operands = {name: each for name, each in self.operands.items()
                    if name not in self.twins.values()}
        inputs = [name for name in operands if name[0] == "x"]
        domain = operands["y0"].domain

        def having(test: Any) -> list[str] | None:
            return [name for name in operands if test(operands[name])] or None

        return {
            "body": self.write_body(),
            "inputs": inputs,
            "outputs": [name for name in operands if name[0] == "y"],
            "scalars": [f"s{n}" for n in range(len(self.scalars))] or None,
            "types": [f"{name}:{_TYPE_NAMES[operand.dtype]}"
                      for name, operand in operands.items()],
            "per_column": having(lambda each: each.is_per_column),
            "per_row": [name for name in inputs
                        if not operands[name].has_columns] or None,
            "halves": having(lambda each: each.pairing == "halves"),
            "adjacent": having(lambda each: each.pairing == "adjacent"),
            "summed_outputs": having(lambda each: each.is_summed),
            **({"heads": [":".join(pair) for pair in self.twins.items()],
                "batched": domain.heads is not domain.axes[-2]}
               if self.twins else {})}
