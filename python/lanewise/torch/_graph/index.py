"""Which element of a tensor a kernel's element needs.

A kernel runs over axes. An index gives each dimension of a tensor as an offset
plus multiples of those axes. So `x[:, 8:].T`, on the axes (i, j), needs `x` at
(j, 8 + i), and a reshape of it needs the same sums, regrouped.

Sizes may be symbolic. A choice that rests on one adds a guard to the graph.
"""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import torch

#: An int or a torch.SymInt.
Size = Any


def example(size: Size) -> int:
    """The value that a size had when it was traced. It adds no guard."""
    return int(size.node.hint if isinstance(size, torch.SymInt) else size)


def same(first: Size, second: Size) -> bool:
    """Adds a guard only if they are equal, as no caller relies on a no."""
    return example(first) == example(second) and bool(first == second)


def same_shape(first: Sequence[Size], second: Sequence[Size]) -> bool:
    return len(first) == len(second) and all(map(same, first, second))


def key_of(number: Any) -> Hashable:
    return number.node.expr if hasattr(number, "node") else repr(number)


def memory_order(tensor: torch.Tensor) -> list[int]:
    """Its dimensions from the outermost. Those of size 1 keep their places."""
    long = [dim for dim, size in enumerate(tensor.shape) if example(size) > 1]
    ordered = iter(sorted(
        long, key=lambda dim: -(example(tensor.stride(dim)) or math.inf)))
    return [next(ordered) if dim in long else dim
            for dim in range(tensor.dim())]


class Unfit(Exception):
    """Says why a kernel cannot compute an element where it is needed."""


@dataclass(frozen=True, eq=False)
class Axis:
    size: Size


@dataclass
class Split(Exception):
    """An axis spans two dimensions. It must become two axes."""

    axis: Axis
    inner: Size


@dataclass(frozen=True, eq=False)
class Place:
    """A position along one dimension."""

    offset: Size = 0
    terms: tuple[tuple[Axis, Size], ...] = ()
    """Each axis with its step, from the largest step."""

    @staticmethod
    def along(axis: Axis) -> Place:
        return Place(0, () if same(axis.size, 1) else ((axis, 1),))

    def __add__(self, other: Place) -> Place:
        return Place(self.offset + other.offset, tuple(sorted(
            self.terms + other.terms, key=lambda term: -example(term[1]))))

    def __mul__(self, factor: Size) -> Place:
        return Place(self.offset * factor, tuple(
            (axis, step * factor) for axis, step in self.terms))

    def __floordiv__(self, divisor: Size) -> Place:
        return Place(self.offset // divisor, tuple(
            (axis, step // divisor) for axis, step in self.terms))

    @property
    def last(self) -> Size:
        return self.offset + sum((axis.size - 1) * step
                                 for axis, step in self.terms)

    @property
    def steps_key(self) -> Hashable:
        return tuple((axis, key_of(step)) for axis, step in self.terms)

    def replace(self, old: Axis, new: Place) -> Place:
        result = Place(self.offset)
        for axis, step in self.terms:
            result += new * step if axis is old else Place(0, ((axis, step),))
        return result

    def as_slice(self) -> tuple[Size, Size, Size]:
        """The start, count and step of the positions that it takes."""
        for (_, outer), (axis, step) in zip(self.terms, self.terms[1:]):
            if not same(outer, step * axis.size):
                raise Unfit("its elements are no slice of a tensor")
        return (self.offset, math.prod(axis.size for axis, _ in self.terms),
                self.terms[-1][1] if self.terms else 1)


Index = tuple[Place, ...]


def axes_of(index: Index) -> list[Axis]:
    return [axis for place in index for axis, _ in place.terms]


def index_key(index: Index) -> Hashable:
    return tuple((key_of(place.offset), place.steps_key) for place in index)


def replace_axis(index: Index, old: Axis, new: Place) -> Index:
    return tuple(place.replace(old, new) for place in index)


def with_place(index: Index, dim: int, place: Place) -> Index:
    return (*index[:dim], place, *index[dim + 1:])


def stride_along(axis: Axis, index: Index, tensor: torch.Tensor) -> Size:
    return sum(step * stride for place, stride in zip(index, tensor.stride())
               for each, step in place.terms if each is axis)


def broadcast(index: Index, shape: Sequence[Size]) -> Index:
    """The element of an operand of this shape that goes with `index`."""
    return tuple(Place() if same(size, 1) else place for place, size
                 in zip(index[len(index) - len(shape):], shape))


def reshape(index: Index, old: Sequence[Size], new: Sequence[Size]) -> Index:
    """The same element, once the shape `old` has become `new`."""
    # Arithmetic on symbols is slow, so dimensions that stay are passed over.
    if old and same(old[0], 1):
        return reshape(index[1:], old[1:], new)
    if new and same(new[0], 1):
        return Place(), *reshape(index, old, new[1:])
    if old and new and same(old[0], new[0]):
        return index[0], *reshape(index[1:], old[1:], new[1:])
    flat = Place()
    for place, size in zip(index, old):
        flat = flat * size + place
    places: list[Place] = []
    for size in reversed(new):
        inner = Place(flat.offset % size if example(flat.offset) else 0, tuple(
            term for term in flat.terms if example(term[1]) < example(size)))
        outer = Place(flat.offset - inner.offset,
                      flat.terms[:len(flat.terms) - len(inner.terms)])
        for axis, step in inner.terms:
            count = size // step
            if (example(axis.size) > example(count)
                    and same(count * step, size)
                    and same(axis.size % count, 0)):
                raise Split(axis, count)
        if inner.last >= size or not all(
                same(step % size, 0)
                for step in [outer.offset, *dict(outer.terms).values()]):
            raise Unfit("a reshape mixes its elements")
        places.insert(0, inner)
        flat = outer // size
    assert not flat.terms, "both shapes have as many elements"
    return tuple(places)
