"""Follows the elements of some results back to tensors in memory.

The results are a region's roots. They share a domain: axes, of which the last
is the kernel's columns. Views only change the index that is followed. Where
the domain does not suit an op, it is refined, and the search starts again:

- a reshape splits an axis in two;
- a reduction makes its dimension the columns;
- a join of two halves, or of even and odd columns, makes each element a pair;
- any other join cuts the domain into tiles, each with a launch of its own.

A value that still does not fit is loaded, so something else must store it.
"""

from __future__ import annotations

import ctypes
import functools
import math
from collections.abc import Callable, Container, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch.fx import Node

from . import aten
from .aten import Formula, Join, base_of, value_of
from .index import (Axis, Index, Place, Size, Split, Unfit, axes_of, broadcast,
                    example, index_key, key_of, memory_order, replace_axis,
                    reshape, same, with_place)

Meaning = Formula | Join

_MOST_TILES = 8
_MOST_LOADS = 24
#: Python's stack limits how long a chain of ops can be followed.
_MOST_DEPTH = 120
#: A reduction over this few rows is written out.
_MOST_UNROLLED = 8
_ROUNDINGS = {torch.bfloat16: "round_to_bf16({0})",
              torch.float16: "round_to_f16({0})"}


@dataclass(eq=False)
class Term:
    """A value in a kernel's body."""

    template: str = ""
    operands: Sequence[Term] = ()
    varies: bool = False
    """Whether it differs from column to column."""
    fits: torch.dtype | None = None
    """A 16-bit type that it needs no rounding to."""
    source: Any = None
    """The tensor that it loads, or the number that each launch is given."""
    index: Index | None = None
    """The element that it loads."""
    node: Node | None = None
    """The op that it computes."""
    is_reduction: bool = False

    @staticmethod
    def of(template: str, *operands: Term) -> Term:
        return Term(template, operands, any(each.varies for each in operands))

    def rounded(self, dtype: torch.dtype) -> Term:
        if dtype not in _ROUNDINGS or self.fits == dtype:
            return self
        return replace(Term.of(_ROUNDINGS[dtype], self), fits=dtype)


def list_terms(results: Sequence[Term]) -> list[Term]:
    """All that they are made of, each after its operands."""
    found: dict[Term, None] = {}
    stack = list(reversed(results))
    while stack:
        waiting = [each for each in stack[-1].operands if each not in found]
        if waiting:
            stack += reversed(waiting)
        else:
            found[stack.pop()] = None
    return list(found)


@dataclass(frozen=True)
class Domain:
    axes: tuple[Axis, ...]
    indexes: Mapping[Node, Index]
    """The element of each root, or of the operand of a sum across rows."""
    part: Axis | None = None
    """An axis of size 2, for both of whose values the body computes."""
    is_adjacent: bool = False
    """Whether the part comes after the column in memory."""
    has_own_columns: bool = False
    """Whether a reduction has chosen the columns."""
    cut: frozenset[Node] = frozenset()
    """The roots of which it covers only a tile."""
    heads: Axis | None = None
    """The axis along which a launch goes on into a second domain."""

    @property
    def column(self) -> Axis:
        return self.axes[-1]

    def _replace(self, old: Axis, new: Place, *axes: Axis) -> Domain:
        at = self.axes.index(old)
        return replace(
            self, axes=(*self.axes[:at], *axes, *self.axes[at + 1:]),
            indexes={root: replace_axis(index, old, new)
                     for root, index in self.indexes.items()})

    def split(self, axis: Axis, size: Size) -> Domain:
        outer, inner = Axis(axis.size // size), Axis(size)
        return self._replace(
            axis, Place.along(outer) * size + Place.along(inner), outer, inner)

    def paired(self, place: int) -> Domain:
        """One of the last two axes becomes the part."""
        part = self.axes[place]
        return replace(self, part=part, is_adjacent=place == -1,
                       axes=tuple(a for a in self.axes if a is not part))

    def tile(self, axis: Axis, start: Size, count: Size) -> Domain:
        short = Axis(count)
        return replace(
            self._replace(axis, Place(start) + Place.along(short), short),
            cut=self.cut | {root for root, index in self.indexes.items()
                            if axis not in axes_of(index)})


@dataclass
class _Refine(Exception):
    domains: list[Domain]


@dataclass
class Store:
    root: Node
    index: Index
    parts: list[Term]
    """One value, or one for each part of a pair."""
    is_summed: bool


@dataclass
class Tile:
    domain: Domain
    stores: list[Store]
    reduces: bool
    """Whether it needs whole rows."""
    terms: list[Term] = field(init=False)

    def __post_init__(self) -> None:
        self.terms = list_terms([part for store in self.stores
                                 for part in store.parts])


def _reduced_size(formula: Formula) -> Size:
    shape = value_of(formula.operands[0]).shape
    return math.prod(shape[dim] for dim in formula.dims or ())


def is_unrolled(formula: Formula, is_differentiated: bool) -> bool:
    size = _reduced_size(formula)
    # Autograd would give each of the slices a gradient of the whole shape.
    return (isinstance(size, int) and formula.template in aten.COMBINATIONS
            and size <= (1 if is_differentiated else _MOST_UNROLLED)
            and not is_rowwise(formula))


def is_rowwise(formula: Formula) -> bool:
    return aten.is_row(value_of(formula.operands[0]), formula.dims or [])


def sums_across_rows(meaning: Meaning, is_differentiated: bool) -> bool:
    return (isinstance(meaning, Formula) and meaning.dims is not None
            and not is_rowwise(meaning)
            and not is_unrolled(meaning, is_differentiated))


@dataclass(frozen=True)
class Scope:
    """What a search may do."""

    meanings: Mapping[Node, Meaning]
    stored: Container[Node]
    """These are loaded, unless they are roots."""
    is_differentiated: bool
    """Whether autograd will see the kernels, which then make their results."""

    def space_of(self, root: Node) -> Node:
        """The tensor whose elements a kernel runs over, to give `root`."""
        meaning: Any = self.meanings[root]
        is_summed = sums_across_rows(meaning, self.is_differentiated)
        return meaning.operands[0] if is_summed else root


class _Search:
    def __init__(self, scope: Scope, domain: Domain, inlined: Container[Node]):
        self.scope, self.domain, self.inlined = scope, domain, inlined
        self.device = value_of(next(iter(domain.indexes))).device
        self.found: dict[Hashable, Term] = {}
        self.has_reduced = domain.has_own_columns
        self.depth = self.loads = 0

    def store(self, root: Node, index: Index) -> Store:
        part, space = self.domain.part, self.scope.space_of(root)
        indexes = [index] if part is None or part not in axes_of(index) else [
            replace_axis(index, part, Place(value)) for value in (0, 1)]
        if space is root:
            return Store(root, index, [
                self.remember(self.compute, root, each) for each in indexes],
                is_summed=False)
        if not all(axis in axes_of(index) or same(axis.size, 1)
                   for axis in (*self.domain.axes, part) if axis):
            raise Unfit("it adds up the results of a reduction")
        meaning: Any = self.scope.meanings[root]
        kept = [Place() if dim in meaning.dims else place
                for dim, place in enumerate(index)
                if dim not in meaning.dims
                or len(index) == value_of(root).dim()]
        return Store(root, tuple(kept), [
            Term("{0}", [term], term.varies, node=root)
            for term in (self.follow(space, each) for each in indexes)],
            is_summed=True)

    def remember(self, find: Callable[[Node, Index], Term], node: Node,
                 index: Index) -> Term:
        key = find, node, index_key(index)
        if key not in self.found:
            self.found[key] = find(node, index)
        return self.found[key]

    def is_computed(self, node: Node) -> bool:
        return (node in self.scope.meanings
                and (node in self.inlined or node not in self.scope.stored)
                and value_of(node).device == self.device
                and value_of(node).dtype in aten.TYPES
                and self.scope.space_of(node) is node)

    def follow(self, node: Node, index: Index) -> Term:
        return self.remember(self.compute_or_load, node, index)

    def compute_or_load(self, node: Node, index: Index) -> Term:
        self.depth += 1
        try:
            if aten.viewed_by(node):
                return self.follow(*aten.through_view(node, index))
            if self.is_computed(node) and self.depth < _MOST_DEPTH:
                return self.remember(self.compute, node, index)
        except Split as split:
            # A view of a tensor in memory is as good as that tensor.
            if self.is_computed(base_of(node)):
                self.split(split.axis, split.inner)
        except Unfit:
            pass
        finally:
            self.depth -= 1
        return self.load(node, index)

    def load(self, node: Node, index: Index) -> Term:
        tensor = value_of(node)
        if tensor.device != self.device and not self.scope.is_differentiated:
            assert tensor.numel() == 1, "only a scalar is on another device"
            return Term(source=node)
        if obstacle := aten.find_obstacle(tensor):
            raise Unfit(obstacle)
        for place in index:
            place.as_slice()
        self.loads += 1
        return Term(varies=self.domain.column in axes_of(index),
                    fits=tensor.dtype, source=node, index=index)

    def number(self, value: Any) -> Term:
        if not hasattr(value, "node"):
            # PyTorch, too, takes a number that overflows f32 for infinity.
            single = ctypes.c_float(value).value
            return Term(f"({single if math.isinf(single) else float(value)})")
        return self.found.setdefault(key_of(value), Term(source=value))

    def compute(self, node: Node, index: Index) -> Term:
        meaning, dtype = self.scope.meanings[node], value_of(node).dtype
        before = self.loads
        if isinstance(meaning, Join):
            term = self.pick(meaning, index)
            term = replace(Term.of("1 * {0}", term), fits=term.fits)
        elif meaning.dims is not None:
            term = self.reduce(node, meaning, index)
        elif aten.is_draw(node):
            term = self.draw(meaning, index)
        else:
            term = self.apply(meaning, index, dtype)
        if self.loads - before > _MOST_LOADS:
            self.loads = before
            raise Unfit("it reads too many tensors")
        if dtype == torch.bool and not getattr(meaning, "is_step", False):
            term = Term.of("{0} != 0", term)
        return replace(term, node=node)

    def draw(self, formula: Formula, index: Index) -> Term:
        if not all(axis in axes_of(index) or same(axis.size, 1)
                   for axis in self.domain.axes):
            raise Unfit("its mask is broadcast")
        return Term(formula.template, varies=True)

    def apply(
        self, formula: Formula, index: Index, dtype: torch.dtype
    ) -> Term:
        """A 16-bit result is rounded only where a cast or a step shows it."""
        values = [value_of(each) if isinstance(each, Node) else None
                  for each in formula.operands]
        operands = []
        for each, tensor in zip(formula.operands, values):
            term = (self.number(each) if tensor is None
                    else self.follow(each, broadcast(index, tensor.shape)))
            if tensor is not None and (formula.is_step
                                       or tensor.dtype != dtype):
                term = term.rounded(tensor.dtype)
            operands.append(term)
        if dtype == torch.bool and len(operands) == 2:
            # Both sides of a comparison are first cast to their common type.
            common = torch.result_type(*[
                0 if tensor is None else tensor for tensor in values])
            operands = [term.rounded(common) for term in operands]
        term = Term.of(formula.template, *operands)
        if not formula.is_copy:
            return term
        if values and values[0] is not None and values[0].dtype == dtype:
            return replace(term, fits=operands[0].fits)
        return term.rounded(dtype)

    def reduce(self, node: Node, formula: Formula, index: Index) -> Term:
        source, dims = formula.operands[0], formula.dims or []
        shape, size = value_of(source).shape, _reduced_size(formula)
        places = iter(index)
        index = tuple(Place() if dim in dims and len(index) < len(shape)
                      else next(places) for dim in range(len(shape)))

        def operand(position: Place) -> Term:
            own = index
            for dim, place in zip(dims, reshape(
                    (position,), [size], [shape[dim] for dim in dims])):
                own = with_place(own, dim, place)
            term, dtype = self.follow(source, own), value_of(source).dtype
            wanted = value_of(node).dtype
            return term if dtype == wanted else (
                term.rounded(dtype).rounded(wanted))

        if is_unrolled(formula, self.scope.is_differentiated):
            is_mean = formula.template == "mean({0})"
            combine = functools.partial(Term.of, aten.COMBINATIONS[
                "sum({0})" if is_mean else formula.template])
            total = functools.reduce(
                combine, [operand(Place(each)) for each in range(size)])
            return Term.of(f"{{0}} / {size if is_mean else 1}", total)

        own = axes_of(tuple(index[dim] for dim in dims))
        self.choose_columns(size, [axis for axis in axes_of(index)
                                   if axis not in own])
        column = self.domain.column
        along = Place.along(column)
        if same(value_of(node).numel(), value_of(source).numel()):
            # A softmax gives a value for each column.
            if own != [column] or not same(column.size, size):
                raise Unfit("it needs whole rows")
            return replace(Term.of(formula.template, operand(along)),
                           varies=True)
        if same(column.size, size):
            return Term(formula.template, [operand(along)], is_reduction=True)
        if formula.template not in aten.COMBINATIONS:
            raise Unfit("it needs whole rows")
        parts = ([along * 2, along * 2 + Place(1)] if self.domain.is_adjacent
                 else [along, along + Place(column.size)])
        both = Term.of(aten.COMBINATIONS[formula.template],
                       *map(operand, parts))
        return Term(formula.template, [both], is_reduction=True)

    def choose_columns(self, size: Size, rows: list[Axis]) -> None:
        """The columns must be the one axis that a reduction's rows lack."""
        domain = self.domain
        spare = [axis for axis in domain.axes
                 if axis not in rows and not same(axis.size, 1)]
        if spare == [domain.column] and (
                same(spare[0].size, size)
                or domain.part and same(2 * spare[0].size, size)):
            self.has_reduced = True
            return
        if self.has_reduced or domain.part or len(spare) > 1 or (
                spare and not same(spare[0].size, size)):
            raise Unfit("its rows are not those of the ops around it")
        column = spare[0] if spare else Axis(size)
        raise _Refine([replace(domain, has_own_columns=True, axes=(
            *(axis for axis in domain.axes if axis is not column), column))])

    def split(self, axis: Axis, inner: Size) -> None:
        """Returns only if the axis must stay whole."""
        domain = self.domain
        if axis is not domain.column:
            raise _Refine([domain.split(axis, inner)])
        if domain.part:
            return
        if same(inner, 2):
            raise _Refine([domain.split(axis, 2).paired(-1)])
        if not self.has_reduced:
            raise _Refine([domain.split(axis, inner)])
        if same(2 * inner, axis.size):
            raise _Refine([domain.split(axis, inner).paired(-2)])

    def cut(self, place: Place, border: Size) -> None:
        """Returns only if no refinement has an edge at `border`."""
        domain, (axis, step) = self.domain, place.terms[0]
        before = (border - place.offset + step - 1) // step
        if not 0 < example(before) < example(axis.size):
            return
        if not domain.part:
            if same(axis.size, 2) and axis in domain.axes[-2:] and all(
                    example(each.size) > 1 for each in domain.axes[-2:]
                    ) and len(domain.axes) > 1 and not (
                        self.has_reduced and axis is domain.column):
                raise _Refine([domain.paired(
                    -1 if axis is domain.column else -2)])
            if axis is domain.column and same(2 * before, axis.size):
                raise _Refine([domain.split(axis, before).paired(-2)])
        if not self.scope.is_differentiated and (
                axis is not domain.column
                or not (self.has_reduced or domain.part)):
            raise _Refine([domain.tile(axis, 0, before),
                           domain.tile(axis, before, axis.size - before)])

    def pick(self, join: Join, index: Index) -> Term:
        place = index[join.dim]
        for piece in join.pieces:
            own = place + Place(-piece.start)
            if any(not same(step % piece.step, 0) for _, step in own.terms):
                axis, step = own.terms[-1]
                if (axis is self.domain.column and same(step, 1)
                        and same(piece.step, 2) and same(axis.size % 2, 0)):
                    self.split(axis, 2)
                raise Unfit("it interleaves more than pairs of columns")
            end = piece.start + (piece.count - 1) * piece.step + 1
            if (own.offset % piece.step != 0 or place.last < piece.start
                    or place.offset >= end):
                continue
            if place.offset < piece.start or place.last >= end:
                self.cut(place, piece.start if place.offset < piece.start
                         else end)
                raise Unfit("its pieces do not line up with the ops around it")
            tensor = value_of(piece.source)
            index = (with_place(index, join.dim, own // piece.step)
                     if tensor.dim() == len(index)
                     else (*index[:join.dim], *index[join.dim + 1:]))
            return self.follow(piece.source, index)
        assert join.rest, "the pieces of a concatenation leave no gap"
        return self.follow(join.rest, index)


def _lay_over(domain: Domain, root: Node, tensor: torch.Tensor) -> Domain:
    """Adds a root. Any way to pair its elements or rows with the domain's is
    right, but only one lets them share work: by equal sizes, or else by their
    order in memory."""
    order = memory_order(tensor)
    sizes = [axis.size for axis in domain.axes]
    free, places_of = list(map(example, sizes)), {}
    for dim in order:
        if (size := example(tensor.shape[dim])) > 1 and size in free:
            places_of[dim] = free.index(size)
            free[places_of[dim]] = 0
    if len(places_of) == sum(example(size) > 1 for size in tensor.shape):
        order.sort(key=lambda dim: places_of.get(dim, 0))
    repeats = math.prod(sizes) // tensor.numel()
    if not same(repeats * tensor.numel(), math.prod(sizes)):
        raise Unfit("its results have unrelated shapes")
    try:
        places = reshape(tuple(map(Place.along, domain.axes)), sizes,
                         [*(tensor.shape[dim] for dim in order), repeats])
    except Split as split:
        return _lay_over(domain.split(split.axis, split.inner), root, tensor)
    return replace(domain, indexes={**domain.indexes, root: tuple(
        places[order.index(dim)] for dim in range(tensor.dim()))})


def find_tiles(scope: Scope, roots: Sequence[Node],
               inlined: Container[Node]) -> list[Tile]:
    """`inlined` has the roots, and other stored values to compute again."""
    tensors = {root: value_of(scope.space_of(root)) for root in roots}
    # The strides of a sum's operand are those of no tensor in memory.
    largest = tensors[max(roots, key=lambda root: (
        example(tensors[root].numel()), tensors[root].dim(),
        scope.space_of(root) is root))]
    sizes = [largest.shape[dim] for dim in memory_order(largest)]
    while len(sizes) > 1 and same(sizes[-1], 1):
        sizes.pop()
    domain = Domain(tuple(map(Axis, sizes or [1])), {})
    for root, tensor in tensors.items():
        domain = _lay_over(domain, root, tensor)

    tiles: list[Tile] = []
    waiting = [domain]
    while waiting:
        domain = waiting.pop(0)
        search = _Search(scope, domain, inlined)
        try:
            stores = [search.store(*each) for each in domain.indexes.items()]
            tiles.append(Tile(domain, stores, search.has_reduced))
        except _Refine as refinement:
            waiting[:0] = refinement.domains
        if len(tiles) + len(waiting) > _MOST_TILES:
            raise Unfit("it joins too many pieces")
    return tiles
