"""Growing and pruning `if`s. Their branches have independent goals, so pruning is exact at every length."""

import heapq
import itertools
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from dsl.program import MAX_DEPTH
from enumerator.bank import CALL
from enumerator.plan import IDENTITY, IF, Form, Sort
from enumerator.refine.columns import Criterion
from enumerator.refine.front import Found, Front
from enumerator.refine.parts import Goal, Offer, Part, Parts
from enumerator.refine.stock import Stock, undominated
from enumerator.refine.sweep import CLASSES

# What impurity counts for in a branch that cannot be split again, as in a decision list. Each is tried.
STRICTNESS = (3.0, 8.0, 1.5)


@dataclass(eq=False)
class Hole:
    """Some rows and a sort of program for them. Every tree that leads here shares what is learnt of it."""

    sort: Sort
    goal: Goal
    front: Front
    splits: dict[tuple[Form, int], "Split"] = field(default_factory=dict)


class Split(NamedTuple):
    sort: Sort
    form: Form
    test: Part
    then: Hole
    otherwise: Hole


def split_forms(parts: Parts, sort: Sort) -> list[tuple[Sort, Form]]:
    return [(below, form) for below in parts.links(sort) for form in below.forms if form.table == IF]


class Splits:
    def __init__(self, stock: Stock, root: Sort, thrift: float) -> None:
        self.thrift = thrift
        self.stock, self.parts, self.watch = stock, stock.parts, stock.watch
        self.holes: dict[tuple[Sort, int], Hole] = {}
        self._grown: set[tuple[Hole, float]] = set()
        self.root = self._hole(root, self.parts.goal(root))

    def grow(self, seeds: list[Part], width: int) -> None:
        """Grow from nothing, then from the seeds' leaves, then under the best few tests at the root."""
        leaves = [self._plant(seed, self.root) for seed in seeds]
        branches = [
            branch for _, form in split_forms(self.parts, self.root.sort) for branch in form.children[1:]
        ]
        first, *others = (1.0,) if all(split_forms(self.parts, branch) for branch in branches) else STRICTNESS
        for holes in ([self.root], *reversed(leaves)):
            self._grow(holes, first)
        for strictness in others:
            self._grow([self.root], strictness)
        self._grow([self.root], first, width)

    def _plant(self, part: Part, hole: Hole) -> list[Hole]:
        """Take in a program's `if`s, and return the holes at its leaves."""
        errors = self.parts.errors(part.bits, hole.goal)
        hole.front.add(Found(part.length, errors, part.depth, hole.sort, part.tree))
        while part.form and part.form.table == IDENTITY:
            part = part.children[0]
        if (
            not part.form
            or part.form.table != IF
            or part.children[0].bits & hole.goal.care in (0, hole.goal.care)
        ):
            return [hole]
        test, then, otherwise = part.children
        split = self._split(hole, part.sort, part.form, test)
        return self._plant(then, split.then) + self._plant(otherwise, split.otherwise)

    def _grow(self, holes: list[Hole], strictness: float, width: int = 1) -> None:
        """Split these holes in `width` ways and their branches in one, the greatest gain first."""
        queue: list[tuple[float, int, int, Hole, Sort, Form, Offer]] = []
        ticket = itertools.count()

        def propose(hole: Hole, depth: int, width: int) -> None:
            solved = hole.front.rows and hole.front.rows[-1].errors == 0 and not hole.splits
            if solved or depth >= MAX_DEPTH or ((hole, strictness) in self._grown and width == 1):
                return
            self._grown.add((hole, strictness))
            for gain, sort, form, offer in self._proposals(hole, strictness, width):
                heapq.heappush(queue, (-gain, next(ticket), depth, hole, sort, form, offer))

        for hole in holes:
            propose(hole, 1, width)
        while queue:
            *_, depth, hole, sort, form, offer = heapq.heappop(queue)
            split = self._split(hole, sort, form, offer.make())
            propose(split.then, depth + 1, 1)
            propose(split.otherwise, depth + 1, 1)

    def prune(self) -> list[Found]:
        """For each length, the least errors that any choice among the splits can make."""
        for hole in sorted(self.holes.values(), key=lambda hole: hole.goal.care.bit_count()):
            for split in hole.splits.values():
                self._merge(hole, split)
        return self.root.front.rows

    def _proposals(self, hole: Hole, strictness: float, width: int) -> list[tuple[float, Sort, Form, Offer]]:
        if not (forms := split_forms(self.parts, hole.sort)):
            return []
        impurity, proposals = self.stock.impurity(hole.goal, CLASSES), []
        price = self.thrift * impurity / hole.goal.care.bit_count()
        for sort, form in forms:
            sides = [1.0 if split_forms(self.parts, branch) else strictness for branch in form.children[1:]]
            offers = self.stock.best(form.children[0], hole.goal, Criterion(CLASSES, price, *sides), width)
            proposals += [(impurity - offer.loss, sort, form, offer) for offer in offers]
        return sorted(proposals, key=lambda proposal: -proposal[0])[:width]

    def _split(self, hole: Hole, sort: Sort, form: Form, test: Part) -> Split:
        care, wanted = hole.goal
        known = hole.splits.get(key := (form, care & test.bits))
        if not known or test.length < known.test.length:
            then = self._hole(form.children[1], Goal(care & test.bits, wanted))
            otherwise = self._hole(form.children[2], Goal(care & ~test.bits, wanted))
            hole.splits[key] = Split(sort, form, test, then, otherwise)
        return hole.splits[key]

    def _hole(self, sort: Sort, goal: Goal) -> Hole:
        if (sort, goal.care) not in self.holes:
            self.watch.reserve(1000 + 16 * self.parts.layout.words)
            self.watch.work += 2 * CALL  # for pruning it, which is never cut short
            front = Front()
            for offer in self.stock.by_errors(sort, goal, whole=False):
                part = offer.make()
                front.add(Found(part.length, int(offer.loss), part.depth, sort, part.tree))
            self.holes[sort, goal.care] = Hole(sort, goal, front)
        return self.holes[sort, goal.care]

    def _merge(self, hole: Hole, split: Split) -> None:
        thens, otherwises, test = split.then.front.rows, split.otherwise.front.rows, split.test
        if not thens or not otherwises:
            return
        links = [form for _, form in self.parts.links(hole.sort)[split.sort]]
        head = test.length + split.form.length + sum(form.length for form in links)
        first, second = (np.array([row[:2] for row in rows]) for rows in (thens, otherwises))
        lengths, errors = (np.add.outer(first[:, i], second[:, i]).ravel() for i in (0, 1))
        for pair in undominated(lengths, errors):
            a, b = thens[pair // len(otherwises)], otherwises[pair % len(otherwises)]
            if hole.front.admits(length := head + a.length + b.length, a.errors + b.errors):
                tree = split.form.tree((test.tree, a.tree, b.tree))
                for form in links:
                    tree = form.tree((tree,))
                depth = 1 + len(links) + max(test.depth, a.depth, b.depth)
                hole.front.add(Found(length, a.errors + b.errors, depth, hole.sort, tree))
