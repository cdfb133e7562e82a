"""The tests that an `if` chooses from, arranged for counting and for pruning whole runs."""

from functools import reduce

import numpy as np

from dsl.program import Tree
from dsl.types import Values
from enumerator.bank import Bank
from enumerator.catalogue import Gaps
from enumerator.kernels.lanes import LANES
from enumerator.kernels.state import NEVER, RUNGS, Ladder, Selector
from enumerator.kernels.structs import Words
from enumerator.layout import Layout
from enumerator.plan import IDENTITY, Form, Sort

PACKED = 600  # thresholds that get a bit vector each: past that, counting all pairs costs more than it saves
PACKED_CELLS = 2**27


class Selection:
    def __init__(self, bank: Bank, sort: Sort, mirror: bool) -> None:
        self._wrappers: list[Form] = []  # rules that only give the tests another name
        while len(sort.forms) == 1 and sort.forms[0].table == IDENTITY and not sort.forms[0].length:
            self._wrappers.insert(0, sort.forms[0])
            (sort,) = sort.children
        self.bank, self.sort, self.mirror, self.layout = bank, sort, mirror, bank.layout
        catalogue = bank.lengths.catalogue
        self._numeric = catalogue.numeric if catalogue and bank.lengths.is_test(sort) else []
        self._limits = _packed_lengths(self._numeric, min(PACKED, PACKED_CELLS // len(self.layout)))
        swept = [
            numeric.lengths[numeric.lengths > limit]
            for numeric, limit in zip(self._numeric, self._limits, strict=True)
        ]
        self.shortest_cut = min((int(lengths.min()) for lengths in swept if len(lengths)), default=NEVER)
        self._shelf = bank.shelf(sort) if self.shortest_cut == NEVER else bank.new_shelf(sort)
        self._ladders: list[tuple[Gaps, str, Words, Ladder]] = []
        self._selector: Selector | None = None
        self._state = (-1, -1)

    def selector(self, longest: int) -> Selector:
        """All the tests of up to this length, and perhaps more."""
        if self.shortest_cut == NEVER:
            self.bank.shelf(self.sort, longest)
        while (length := self._shelf.banked + 1) <= longest:
            numeric = [n for n, limit in zip(self._numeric, self._limits, strict=True) if length <= limit]
            for block in self.bank.tests(length, numeric):
                self._shelf.add(block)
            self._shelf.close_level()
        if longest >= self.shortest_cut and not self._ladders:
            self._ladders = self._build_ladders()
        if self._selector is None or self._state != (self._shelf.count, len(self._ladders)):
            self._selector, self._state = self._arrange(), (self._shelf.count, len(self._ladders))
        return self._selector

    def tree(self, ladder: int, index: int, mirrored: bool) -> Tree:
        return reduce(
            lambda tree, form: form.tree((tree,)), self._wrappers, self._test(ladder, index, mirrored)
        )

    def _test(self, ladder: int, index: int, mirrored: bool) -> Tree:
        if ladder < 0:
            return self._shelf.tree(int((self._twins if mirrored else self._entries)[index]))
        assert self.bank.lengths.catalogue
        numeric, relation, gaps, _ = self._ladders[ladder]
        return self.bank.lengths.catalogue.leaf(numeric, ">" if mirrored else relation, int(gaps[index]))

    def _arrange(self) -> Selector:
        shelf, words = self._shelf, self.layout.words
        values = shelf.block(range(shelf.stops[-1] if shelf.stops else 0)).values
        self.bank.watch.need(4 * values.nbytes)
        twins = shelf.find(values ^ self.layout.mask[:words])
        lengths = [length for length in range(shelf.banked + 1) if shelf.span(length)]
        entries, opposites, run_ends = (np.zeros(0, np.int32) for _ in range(3))
        starts, ends = [0], []
        for length in lengths:
            span = shelf.span(length)
            own = np.arange(span.start, span.stop)
            twin = np.where(
                (span.start <= twins[own]) & (twins[own] < span.stop) & self.mirror, twins[own], -1
            )
            first = (twin < 0) | (own < twin)
            own, twin, runs = _chain(values, own[first], twin[first])
            padded = np.minimum(np.arange(-(-len(own) // LANES) * LANES), len(own) - 1)
            ends.append(starts[-1] + len(own))
            run_ends = np.append(run_ends, starts[-1] + runs[padded])
            entries, opposites = np.append(entries, own[padded]), np.append(opposites, twin[padded])
            starts.append(len(entries))
        self._entries, self._twins = entries, opposites
        self.bank.watch.spend(200_000 + len(values) * (300 + 5 * words))
        return Selector(
            words=np.ascontiguousarray(values[entries].T),
            stride=len(entries),
            levels=len(lengths),
            level_lengths=_words([*lengths, NEVER]),
            level_starts=_words(starts),
            level_ends=_words(ends),
            run_ends=_words(run_ends),
            mirrored=_words(opposites >= 0),
            ladders=[ladder for *_, ladder in self._ladders],
            ladder_count=len(self._ladders),
            shortest_cut=self.shortest_cut if self._ladders else NEVER,
        )

    def _build_ladders(self) -> list[tuple[Gaps, str, Words, Ladder]]:
        ladders = []
        for numeric, limit in zip(self._numeric, self._limits, strict=True):
            swept = np.flatnonzero(numeric.lengths > limit)
            if not len(swept):
                continue
            # Where a value is missing, <= and > are both false, so they are not each other's opposites.
            mirrored = self.mirror and len(numeric.order) == len(self.layout)
            for relation in ("<=",) if mirrored else ("<=", ">"):
                self.bank.watch.reserve(32 * len(self.layout))
                self.bank.watch.spend(100_000 + 20 * len(self.layout))
                gaps = swept if relation == "<=" else swept[::-1]
                gaps = gaps[np.argsort(numeric.lengths[gaps].astype(np.int16), kind="stable")]
                order, cuts = numeric.order, numeric.cuts[gaps]
                if relation == ">":
                    order, cuts = order[::-1], len(order) - cuts
                ladder = _ladder(self.layout, order, cuts, numeric.lengths[gaps], mirrored)
                ladders.append((numeric, relation, _words(gaps), ladder))
        return ladders


def _packed_lengths(numeric: list[Gaps], allowed: int) -> list[int]:
    """For each column, up to what length its thresholds get bit vectors. The shortest do, if few."""
    if not numeric:
        return []
    totals = np.cumsum(np.bincount(np.concatenate([column.lengths for column in numeric])))
    limit = int(np.searchsorted(totals, allowed, side="right")) - 1
    return [NEVER if len(column.cuts) <= 4 and allowed else limit for column in numeric]


def _chain(values: Words, entries: Values, twins: Values) -> tuple[Values, Values, Words]:
    """Find runs of nested tests. A run that shrinks is made to grow by taking the opposites."""
    before, after, alike = values[entries[:-1]], values[entries[1:]], np.diff(twins >= 0) == 0
    grows = ~(before & ~after).any(axis=1) & alike
    shrinks = ~(after & ~before).any(axis=1) & alike & (twins[1:] >= 0)
    ends, turned, steps = list[int](), list[bool](), [*(grows.astype(int) - shrinks).tolist(), 0]
    while (start := len(ends)) < len(entries):
        stop = start + 1
        while steps[start] and steps[stop - 1] == steps[start]:
            stop += 1
        ends += [stop] * (stop - start)
        turned += [steps[start] < 0] * (stop - start)
    return np.where(turned, twins, entries), np.where(turned, entries, twins), _words(ends)


def _ladder(layout: Layout, order: Values, cuts: Values, lengths: Values, mirrored: bool) -> Ladder:
    length_at = np.full(len(order) + 2, NEVER, np.int32)
    length_at[cuts] = lengths
    places = np.flatnonzero(length_at < NEVER)
    rung_cuts = places[np.linspace(0, len(places) - 1, RUNGS).round().astype(int)]
    between = length_at.copy()
    between[rung_cuts] = NEVER
    first_rung = np.full(len(layout), RUNGS, np.int8)
    first_rung[order] = np.repeat(np.arange(RUNGS + 1), np.diff([0, *rung_cuts, len(order)]))
    return Ladder(
        order=layout.places[order],
        rows=len(order),
        mirrored=mirrored,
        cuts=_words(cuts),
        lengths=_words(lengths),
        ends=_words(np.searchsorted(lengths, lengths, side="right")),
        count=len(cuts),
        length_at=length_at,
        rungs=np.ascontiguousarray(layout.pack(first_rung <= np.arange(RUNGS, dtype=np.int8)[:, None]).T),
        rung_cuts=_words(rung_cuts),
        rung_lengths=length_at[rung_cuts],
        between_lengths=np.minimum.reduceat(between, rung_cuts),
    )


def _words(values: object) -> Words:
    return np.ascontiguousarray(values, np.int32)
