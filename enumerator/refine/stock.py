"""Filling a hole: with a whole entry of the bank, or with a test."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from dsl.program import Tree
from dsl.rules import reachable
from enumerator.bank import CALL, Bank
from enumerator.kernels.structs import Longs, Words
from enumerator.plan import Sort
from enumerator.refine.allowance import allowance
from enumerator.refine.columns import Columns, Criterion
from enumerator.refine.parts import Goal, Offer, Part, Parts
from enumerator.refine.sweep import CLASSES, ERRORS, TRUTH, Floats

ENTRIES, WORDS = 2_000, 60_000  # at most, from one sort's shelf
TIE = 2**-12  # a price that only puts the shorter of two equals first
REACH = 48  # lengths past a sort's shortest


class Batch(NamedTuple):
    """Some programs of one sort, with their values."""

    sort: Sort
    words: Words  # [program, word]
    lengths: Longs
    tree: Callable[[int], Tree]


class Stock:
    def __init__(self, bank: Bank, work: float) -> None:
        """`work` may go on filling each shelf further."""
        self.bank, self.parts, self.watch, self.work = bank, Parts(bank), bank.watch, work
        self.layout, lengths = bank.layout, bank.lengths
        self.size = min(max(WORDS // self.layout.words, 32), ENTRIES)
        self.test = next((sort for sort in bank.plan.sorts if lengths.is_test(sort)), None)
        self.columns, self.few_tests = None, True
        if self.test and (catalogue := lengths.catalogue):
            self.columns = Columns(self.parts, catalogue, self.test)
            thresholds = sum(2 * len(gaps.cuts) for gaps in catalogue.numeric)
            self.few_tests = thresholds + sum(map(len, catalogue.unordered.values())) <= self.size
        self._batches: dict[tuple[Sort, bool], list[Batch]] = {}

    def by_errors(self, sort: Sort, goal: Goal, whole: bool = True) -> list[Offer]:
        """For each length, the entry with the least errors. Unless `whole`, atoms only."""
        return [offer for batch in self.batches(sort, whole) for offer in self.frontier(batch, sort, goal)]

    def frontier(self, batch: Batch, sort: Sort, goal: Goal) -> list[Offer]:
        wrong = (batch.words ^ self.parts.words(goal.wanted)) & self.parts.words(goal.care)
        errors = self._weights(wrong).sum(axis=1)
        return [self._offer(batch, sort, i, int(errors[i])) for i in undominated(batch.lengths, errors)]

    def best(self, sort: Sort, goal: Goal, criterion: Criterion, count: int = 1) -> list[Offer]:
        """The programs with the least loss, where that includes the price of their length."""
        offers = []
        if self.columns and self.test in self.parts.links(sort):
            extra = self.parts.link_length(self.columns.sort, sort)
            offers = [
                Offer(loss + criterion.price * extra, length + extra, partial(self._lifted, make, sort))
                for loss, length, make in self.columns.best(goal, criterion, count)
            ]
        for batch in self.batches(sort, whole=True):
            lengths = batch.lengths + self.parts.link_length(batch.sort, sort)
            losses = self._losses(batch, goal, criterion) + criterion.price * lengths
            best = np.argsort(losses, kind="stable")[:count].tolist()
            offers += [self._offer(batch, sort, i, float(losses[i])) for i in best if losses[i] < np.inf]
        return sorted(offers, key=lambda offer: offer[:2])[:count]

    def least_errors(self, sort: Sort, goal: Goal, price: float = 0) -> list[Offer]:
        """The one program with the least errors and price, if there is any. Its loss is its errors alone."""
        price += TIE
        offers = self.best(sort, goal, Criterion(ERRORS, price))
        return [offer._replace(loss=round(offer.loss - price * offer.length)) for offer in offers]

    def impurity(self, goal: Goal, mode: int) -> float:
        """Of the goal's rows before any test parts them."""
        return float(_gini(self._targets(self.parts.words(goal.care)[None], goal, mode))[0])

    def _losses(self, batch: Batch, goal: Goal, criterion: Criterion) -> Floats:
        care = self.parts.words(goal.care)
        passing = self._targets(batch.words & care, goal, criterion.mode)
        failing = self._targets(care[None], goal, criterion.mode) - passing
        if criterion.mode == ERRORS:
            return passing[:, 0] + failing[:, 1]
        useful = passing.any(axis=1) & failing.any(axis=1)
        if criterion.mode == TRUTH:
            useful &= passing[:, 1] * failing[:, 0] >= passing[:, 0] * failing[:, 1]
        return np.where(
            useful, criterion.passing * _gini(passing) + criterion.failing * _gini(failing), np.inf
        )

    def _targets(self, words: Words, goal: Goal, mode: int) -> Floats:
        """[program, target]: the weight of these rows in each class, or with each wanted bit."""
        if mode == CLASSES:
            return np.add.reduceat(self._weights(words), self.layout.starts[:-1], axis=1).astype(float)
        wanted = self.parts.words(goal.wanted)
        return np.stack([self._weights(words & bits).sum(axis=1) for bits in (~wanted, wanted)], 1).astype(
            float
        )

    def _weights(self, words: Words) -> Words:
        self.watch.spend(CALL // 2 + 3 * words.size + 30 * len(words))
        return np.bitwise_count(words.view(np.uint32)) * self.layout.rows.weights[: self.layout.words]

    def _offer(self, batch: Batch, sort: Sort, i: int, loss: float) -> Offer:
        def make() -> Part:
            return self.parts.lifted(self.parts.of(batch.tree(i), batch.sort, batch.words[i]), sort)

        return Offer(loss, int(batch.lengths[i]) + self.parts.link_length(batch.sort, sort), make)

    def _lifted(self, make: Callable[[], Part], sort: Sort) -> Part:
        return self.parts.lifted(make(), sort)

    def batches(self, sort: Sort, whole: bool) -> list[Batch]:
        if (sort, whole) not in self._batches:
            sorts = [s for s in self.parts.links(sort) if not s.gated and s is not self.test]
            sorts += [sort] * (whole and sort.gated)
            # Where the thresholds are many, the bank would need a bit vector for each.
            sorts = [
                s for s in sorts if self.few_tests or self.test not in reachable(s, lambda s: s.children)
            ]
            self._batches[sort, whole] = [batch for batch in map(self._batch, sorts) if len(batch.words)]
        return self._batches[sort, whole]

    def _batch(self, sort: Sort) -> Batch:
        bank, shelf = self.bank, self.bank.shelf(sort)
        last = min(bank.lengths.longest[sort], bank.lengths.shortest[sort] + REACH)
        with allowance(self.watch, self.work):
            while shelf.banked < last and shelf.count < self.size:
                self.watch.spend(CALL)
                if shelf.count and bank.count_candidates(sort, shelf.banked + 1) > 2 * self.size:
                    break
                bank.shelf(sort, shelf.banked + 1)
        entries = range(min(shelf.count, self.size))  # those of an unfinished level serve as well as any
        words = np.ascontiguousarray(shelf.block(entries).values)
        return Batch(sort, words, np.searchsorted(shelf.stops, entries, side="right"), shelf.tree)


def undominated(lengths: Longs, errors: Longs) -> list[int]:
    """The indices that make a frontier: ever longer, with ever fewer errors. Ties go to the first."""
    none, lengths = np.iinfo(np.int64).max, lengths - lengths.min()
    least = np.full(lengths.max() + 1, none)
    np.minimum.at(least, lengths, errors.astype(np.int64) << 32 | np.arange(len(errors)))
    least = least[least < none]
    fewest = np.minimum.accumulate(least >> 32)
    return (least[np.append(True, fewest[1:] < fewest[:-1])] & (2**32 - 1)).tolist()


def _gini(counts: Floats) -> Floats:
    totals = counts.sum(axis=1)
    return totals - (counts * counts).sum(axis=1) / np.maximum(totals, 1)
