"""Chooses the values that are stored, and which of them share a kernel.

Each value that PyTorch's own ops need gets a region first, which computes it
from tensors in memory. Two regions then merge if that moves fewer bytes.
"""

from __future__ import annotations

import collections
import functools
import heapq
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass

import torch
from torch.fx import Graph, Node

from . import aten
from .aten import Formula, base_of, value_of
from .heads import join_heads
from .index import Unfit, example
from .kernels import Call
from .region import Meaning, Scope, find_tiles, sums_across_rows

_MOST_ROOTS = 12
_MOST_INPUTS = 24
#: Only this many of a tensor's nearest readers are tried as partners.
_MOST_PARTNERS = 4


def _bytes_of(node: Node) -> int:
    tensor = value_of(node)
    if aten.find_obstacle(tensor):
        return 0
    return example(tensor.numel()) * int(tensor.dtype.itemsize)


def _find_meaning(node: Node, is_differentiated: bool,
                  is_tiled: bool) -> Meaning:
    tensors = [value_of(each) for each in (node, *node.all_input_nodes)
               if isinstance(value_of(each), torch.Tensor) or each is node]
    if obstacle := aten.find_obstacle(tensors[0]):
        raise Unfit("it has no translation" if not isinstance(
            tensors[0], torch.Tensor) else obstacle)
    meaning = aten.formula_of(node, is_differentiated)
    if obstacle := next(filter(None, map(aten.find_obstacle, tensors)), None):
        if aten.name_of(node) != "cat" or obstacle != "a tensor is empty":
            raise Unfit(obstacle)
    if not (found := meaning or aten.join_of(node)):
        raise Unfit("it has no translation")
    result, *operands = tensors
    if meaning:
        operands = [value_of(each) for each in meaning.operands
                    if isinstance(each, Node)]
        if any(isinstance(each, complex) or isinstance(each, torch.SymBool)
               or each is None or getattr(getattr(each, "node", None), "hint",
                                          0) is None
               for each in meaning.operands):
            raise Unfit("a number depends on data, or is complex")
    is_quantized = (result.dtype in aten.STORED_TYPES and not is_differentiated
                    and aten.name_of(node) == "_to_copy")
    foreign = [each for each in [result] * (not is_quantized) + operands
               if each.dtype not in aten.TYPES]
    # Eager PyTorch, too, casts an integer to float for an op on floats.
    if foreign and (foreign[0] is result or not meaning or meaning.is_copy
                    or meaning.dims is not None or result.dtype == torch.bool
                    or any(each.is_complex() for each in foreign)):
        raise Unfit(f"it computes with {foreign[0].dtype}")
    if any(each.device != result.device and (
            each.dim() or each.device.type != "cpu" or not meaning
            or meaning.is_copy) for each in operands):
        raise Unfit("it moves a tensor between devices")
    makes_results = is_differentiated or is_tiled
    if sums_across_rows(found, makes_results) and (
            makes_results or not meaning or meaning.template != "sum({0})"
            or result.dtype == torch.bool):
        raise Unfit("it does not reduce along the last dimension")
    return found


@dataclass(eq=False)
class Region:
    roots: list[Node]
    calls: list[Call]
    inlined: set[Node]
    """The values that it computes, though they were to be stored."""
    time: float = 0
    """The earliest place in the graph's order where it can run."""

    @functools.cached_property
    def loads(self) -> list[Node]:
        sources = [source for call in self.calls for source in (
            *(each.node for each in call.inputs), *call.scalars)]
        return list(dict.fromkeys(base_of(source) for source in sources
                                  if isinstance(source, Node)))

    @property
    def ops(self) -> list[Node]:
        return list(dict.fromkeys(term.node for call in self.calls
                                  for term in call.tile.terms if term.node))

    @property
    def bytes(self) -> int:
        return sum(call.bytes for call in self.calls)


class Outline:
    """The regions of a graph of functional ATen ops."""

    def __init__(self, graph: Graph, is_differentiated: bool,
                 refused: Mapping[Node, str], is_tiled: bool = False):
        """A tensor that `is_tiled`, as ttnn's are, has no views to write."""
        self.nodes = list(graph.nodes)
        self.places = {node: place for place, node in enumerate(self.nodes)}
        self.reasons = dict(refused)
        """Why each op that is no view is left to PyTorch."""
        self.meanings: dict[Node, Meaning] = {}
        for node in self.nodes:
            if (node.op == "call_function" and not aten.viewed_by(node)
                    and node not in refused):
                try:
                    self.meanings[node] = _find_meaning(
                        node, is_differentiated, is_tiled
                    )
                except Unfit as unfit:
                    self.reasons[node] = str(unfit)
        self.stored: set[Node] = set()
        self.scope = Scope(self.meanings, self.stored,
                           is_differentiated or is_tiled)
        self.regions: dict[Node, Region] = {}
        """By each of their roots."""
        self._times: dict[Node, float] = {}
        self._readers: dict[Node, list[Region]] = {}

        self._choose_stored()
        for region in self._make_regions():
            self._add(region)
        self._drop_needless()
        if is_tiled:
            return
        self._drop_copies()
        for region in list(self.regions.values()):
            if region is self.regions[region.roots[0]]:
                self._merge_with_partners(region, self._merge_heads)

    def _users(self, node: Node) -> Iterator[Node]:
        """Those of its views too."""
        for user in node.users:
            if aten.viewed_by(user) is node:
                yield from self._users(user)
            elif not isinstance(value_of(user), torch.SymInt):
                yield user

    def _outside_users(self, node: Node) -> list[Node]:
        return [
            user for user in self._users(node) if user not in self.meanings
        ]

    def _is_dear(self, node: Node) -> bool:
        """Whether computing it again reads more than storing it moves."""
        seen, waiting, total = {node}, [node], 0
        while waiting and total < 2 * _bytes_of(node):
            for source in map(base_of, waiting.pop().all_input_nodes):
                if source in seen:
                    continue
                seen.add(source)
                if source in self.meanings and source not in self.stored:
                    waiting.append(source)
                else:
                    total += _bytes_of(source)
        return total >= 2 * _bytes_of(node)

    def _choose_stored(self) -> None:
        self.stored.update(
            node for node in self.meanings if self._outside_users(node)
            or self.scope.space_of(node) is not node)
        # The stored values that each value leads to. Two of them are enough.
        ends: dict[Node, set[Node]] = {}
        for node in reversed(self.meanings):
            if node not in self.stored:
                ends[node] = set().union(*map(ends.__getitem__,
                                              self._users(node)))
                if len(ends[node]) < 2 or not self._is_dear(node):
                    continue
            self.stored.add(node)
            ends[node] = {node}

    def _build(self, roots: list[Node], inlined: Iterable[Node]) -> Region:
        inlined = {*inlined}
        region = Region(roots, [Call(tile) for tile in find_tiles(
            self.scope, roots, inlined)], inlined)
        if (any(len(call.inputs + call.scalars) > _MOST_INPUTS
                for call in region.calls)
                or not set(roots).isdisjoint(region.loads)):
            raise Unfit("it reads too many tensors")
        if not region.loads:
            raise Unfit("it reads no tensor")
        return region

    def _make_regions(self) -> list[Region]:
        """One for each stored value. What it loads is then stored as well."""
        regions = []
        for node in list(reversed(self.meanings)):
            if node not in self.stored:
                continue
            try:
                regions.append(self._build([node], [node]))
                needed = regions[-1].loads
            except Unfit as unfit:
                self.reasons[node] = str(unfit)
                del self.meanings[node]
                needed = list(map(base_of, node.all_input_nodes))
            self.stored.update(needed)
        return regions[::-1]

    def _time_after(self, roots: list[Node], loads: Iterable[Node]) -> float:
        return max(
            self.places[roots[0]],
            *(
                2**-16 + self._times.get(node, self.places[node])
                for node in loads
            ),
        )

    def _unite(self, first: Region, second: Region) -> list[Node] | None:
        """The roots of both, if they can run at one time. PyTorch's own ops
        keep their order, so that is after all that they read, and before all
        that reads them."""
        roots = sorted(first.roots + second.roots, key=self.places.__getitem__)
        deadline = min([len(self.nodes)] + [
            self.places[user] for root in roots
            for user in self._outside_users(root)] + [
            reader.time for root in roots
            for reader in self._readers.get(root, ())
            if reader not in (first, second)])
        loads = {*first.loads, *second.loads}.difference(roots)
        return (
            roots
            if (
                len(roots) <= _MOST_ROOTS
                and self._time_after(roots, loads) < deadline
                and len({value_of(root).device for root in roots}) == 1
            )
            else None
        )

    def _merge(self, first: Region, second: Region) -> Region | None:
        if not (roots := self._unite(first, second)):
            return None
        return self._rebuild(roots, first, second)

    def _rebuild(self, roots: list[Node], *old: Region) -> Region | None:
        """One region for the old ones, if it moves fewer bytes."""
        try:
            new = self._build(
                roots, set().union(*(each.inlined for each in old))
            )
        except Unfit:
            return None
        is_better = new.bytes < sum(each.bytes for each in old) and all(
            any(node in each.loads for each in old) for node in new.loads)
        return new if is_better else None

    def _merge_heads(self, first: Region, second: Region) -> Region | None:
        if (len(first.calls) + len(second.calls) > 2 or first.calls[0].twins
                or second.calls[0].twins
                or not (roots := self._unite(first, second))
                or not set(roots).isdisjoint(first.loads + second.loads)):
            return None
        call = join_heads(first.calls[0], second.calls[0])
        inlined = first.inlined | second.inlined
        return Region(roots, [call], inlined) if call else None

    def _replace(self, new: Region, *old: Region) -> None:
        for each in old:
            for root in each.roots:
                del self.regions[root]
            for node in each.loads:
                self._readers[node].remove(each)
        new.time = self._time_after(new.roots, new.loads)
        self.regions |= dict.fromkeys(new.roots, new)
        self._times |= dict.fromkeys(new.roots, new.time)
        for node in new.loads:
            self._readers.setdefault(node, []).append(new)

    def _add(self, region: Region) -> None:
        self._replace(region)
        self._merge_with_partners(region, self._merge)

    def _merge_with_partners(
            self, region: Region,
            merge: Callable[[Region, Region], Region | None]) -> None:
        """They are the regions that store what it loads, or load that too."""
        loads = sorted(region.loads, key=_bytes_of, reverse=True)
        partners = [
            self.regions[node] for node in loads if node in self.regions
        ]
        for node in loads:
            partners += heapq.nsmallest(
                _MOST_PARTNERS, self._readers[node],
                key=lambda reader: abs(reader.time - region.time))
        for partner in dict.fromkeys(partners):
            if partner is self.regions.get(partner.roots[0]) and (
                    partner is not region and (merged := merge(*sorted(
                        (partner, region), key=lambda each: each.time)))):
                self._replace(merged, partner, region)
                region = merged

    def _drop_needless(self) -> None:
        """A value that was stored for regions that have since merged need not
        be stored any more."""
        for first in list(reversed(self.regions)):
            region = self.regions.get(first)
            if not region or first is not region.roots[0]:
                continue
            shown = [
                root for root in region.roots if self._outside_users(root)
            ]
            readers = {reader for root in region.roots
                       for reader in self._readers.get(root, ())}
            if not shown and len(readers) == 1:
                reader = readers.pop()
                new = self._rebuild(reader.roots, region, reader)
                if new and region.inlined.isdisjoint(new.loads):
                    self._replace(new, region, reader)
                    continue
            roots = [root for root in region.roots
                     if root in shown or self._readers.get(root)]
            if roots and roots != region.roots and (
                    new := self._rebuild(roots, region)):
                self._replace(new, region)

    def _drop_copies(self) -> None:
        """PyTorch makes one copy as fast, and has nothing to compile."""
        for region in list(dict.fromkeys(self.regions.values())):
            meaning = self.meanings.get(region.roots[0])
            if region.ops == region.roots[:1] and (
                    not isinstance(meaning, Formula) or meaning.is_copy):
                self.reasons[region.roots[0]] = "it only copies"
                # It still counts as a reader, which keeps its inputs early.
                del self.regions[region.roots[0]]


def find_outline(graph: Graph, is_differentiated: bool) -> Outline:
    """A mask that two terms drew would be two masks, so PyTorch draws it."""
    refused: dict[Node, str] = {}
    while True:
        outline = Outline(graph, is_differentiated, refused)
        terms = collections.Counter(
            term.node for region in {*outline.regions.values()}
            for call in region.calls for term in call.tile.terms)
        repeated = [node for node in outline.meanings
                    if aten.is_draw(node) and terms[node] != 1]
        if not repeated:
            return outline
        refused |= dict.fromkeys(repeated, "its mask is needed twice")
