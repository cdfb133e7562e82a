"""The rounds of the unproved search."""

from collections.abc import Sequence

import numpy as np

from dsl.program import Node, Tree
from enumerator.bank import Bank
from enumerator.plan import Sort
from enumerator.refine.allowance import allowance
from enumerator.refine.columns import Criterion
from enumerator.refine.front import Found, Front
from enumerator.refine.gates import Gates
from enumerator.refine.parts import Goal, Offer, Part, Site
from enumerator.refine.splits import Splits, Style, split_forms
from enumerator.refine.stock import Stock
from enumerator.refine.sweep import ERRORS
from enumerator.refine.variants import Variants

BEAM = 3
THRIFT = 0.3  # what a bit must save, in rows' worth of impurity
BITS_PER_ROW = 6  # what putting a row right is worth, when choosing what to work on next


class Refiner:
    def __init__(self, bank: Bank, front: Front, work: float) -> None:
        self.front, self.work, self.watch, self.roots = front, work, bank.watch, bank.plan.roots
        self.stock = Stock(bank, work / 10)
        self.parts, costs = self.stock.parts, bank.plan.measure.costs
        # Under a cost, the dearest thing named is taken for a byte.
        self.thrift = THRIFT if costs is None else 8 * THRIFT / max(1, *costs.values())
        self.gates, self.variants = Gates(self.stock, self.thrift), Variants(self.stock)
        self.row_weight = float(bank.layout.row_weights.mean())
        self.by_class = bank.layout.rows.classes == len(np.unique(bank.layout.sample.labels))
        self.goals = {root: self.parts.goal(root) for root in self.roots}
        self._visited: set[tuple[int, int]] = set()

    def start(self, seeds: Sequence[Tree], width: int) -> None:
        """Grow programs greedily, from nothing and from the seeds, and prune them."""
        planted = [self._planted(tree) for tree in seeds]
        for part in planted:
            self._add(part)
        for root in self.roots:
            with allowance(self.watch, self.work / len(self.roots)):
                goal = self.goals[root]
                if self._splits(root):
                    self._split(root, [part for part in planted[-BEAM:] if part.sort is root], width)
                else:
                    for _, offer in self.gates.sprouts(root, goal, width):
                        self._regrow(offer.make(), goal)
        self._climb()

    def improve(self) -> None:
        """Cut holes in the best programs and fill them anew, until none is left that has not been tried."""
        turn = 0
        while fresh := [row for row in self.front.rows if row[:2] not in self._visited]:
            turn += 1
            row = fresh[-1] if turn % BEAM == 0 else min(fresh, key=self._merit)
            self._visited.add(row[:2])
            part, goal = self.parts.of(row.tree, row.sort), self.goals[row.sort]
            self._refill(part, goal)
            if not self._splits(row.sort):
                self._regrow(part, goal)

    def _merit(self, row: Found) -> float:
        return row.errors / self.row_weight + row.length * self.thrift / THRIFT / BITS_PER_ROW

    def _planted(self, tree: Tree) -> Part:
        assert isinstance(tree, Node)
        return self.parts.of(
            tree,
            next(
                root
                for root in self.roots
                if root.symbol.type is tree.alternative.type or len(self.roots) == 1
            ),
        )

    def _splits(self, root: Sort) -> bool:
        """Whether its programs begin with an `if`, and each class has words of its own to be counted in."""
        return self.by_class and bool(split_forms(self.parts, root))

    def _split(self, root: Sort, seeds: list[Part], width: int) -> None:
        splits = Splits(self.stock, root)
        try:
            with allowance(self.watch, 0.7 * self.work):
                leaves = [splits.plant(seed, splits.root) for seed in seeds]
                lists = any(
                    not split_forms(self.parts, b)
                    for _, form in split_forms(self.parts, root)
                    for b in form.children[1:]
                )
                styles = [Style(self.thrift, strictness) for strictness in ((3, 8, 1.5) if lists else (1,))]
                for style in styles:
                    splits.grow([splits.root], style)
                for holes in reversed(leaves):
                    splits.grow(holes, styles[0])
                splits.grow([splits.root], styles[0], width)
        finally:
            for found in splits.prune():
                self.front.add(found)

    def _regrow(self, part: Part, goal: Goal) -> None:
        """Grow a program, then take it down again by its weakest gate at each step."""
        self.gates.room = 32 + part.atoms
        part = self.gates.grow(part, goal)
        while True:
            self._add(part)
            cuts = [
                (added / max(saved, 0.5), -saved, site, core)
                for site in self.parts.sites(part, goal)
                for added, saved, core in self.gates.cuts(site)
            ]
            if not cuts:
                return
            *_, site, core = min(cuts, key=lambda cut: cut[:2])
            part = self.parts.filled(site, self.parts.lifted(core, site.part.sort))

    def _refill(self, part: Part, goal: Goal) -> None:
        """Try every hole of a program with the fillings that make the least errors."""
        errors, sites = self.parts.errors(part.bits, goal), list(self.parts.sites(part, goal))
        for site in sites:
            for added, saved, core in self.gates.cuts(site):
                if self.front.admits(part.length - saved, errors + added):
                    self._add(self.parts.filled(site, self.parts.lifted(core, site.part.sort)))
            if site.part.sort is self.stock.test:
                for price in (1e-3, self.thrift * self.row_weight):
                    for loss, length, make in self.stock.best(
                        site.part.sort, site.goal, Criterion(ERRORS, price)
                    ):
                        self._try(part, errors, site, Offer(round(loss - price * length), length, make))
            elif not site.parent or len(site.parent.part.children) > 1 or site.part.sort.gated:
                for offer in self.stock.by_errors(site.part.sort, site.goal):
                    self._try(part, errors, site, offer)
        for site in sites:
            for batch in () if site.part.form else self.variants.of(site.part):
                for offer in self.stock.frontier(batch, site.part.sort, site.goal):
                    self._try(part, errors, site, offer)

    def _try(self, whole: Part, errors: int, site: Site, offer: Offer) -> None:
        errors += int(offer.loss) - self.parts.errors(site.part.bits, site.goal)
        if self.front.admits(whole.length - site.part.length + offer.length, errors):
            self._add(self.parts.filled(site, offer.make()))

    def _climb(self) -> None:
        """Improve each kind of call on its own. At first it may be no match for the others of its length."""
        calls = [
            (root, sort, form.alternative)
            for root in self.roots
            for sort in self.parts.links(root)
            for form in sort.forms
            if not form.table and form.alternative and form.children
        ]
        for root, sort, alternative in calls:
            with allowance(self.watch, 0.5 * self.work / len(calls)):
                tree = Node(
                    alternative, tuple(self.variants.fillers(c).trees[0] for c in alternative.children)
                )
                atom, goal = self.parts.of(tree, sort), self.goals[root]
                while better := self._step(atom, root, goal):
                    atom = better

    def _step(self, atom: Part, root: Sort, goal: Goal) -> Part | None:
        """The first variant with fewer errors."""
        errors = self.parts.errors(atom.bits, goal)
        for batch in self.variants.of(atom):
            offers = self.stock.frontier(batch, atom.sort, goal)
            for offer in offers:
                self._add(self.parts.lifted(offer.make(), root))
            if offers[-1].loss < errors:
                return offers[-1].make()
        return None

    def _add(self, part: Part) -> None:
        errors = self.parts.errors(part.bits, self.goals[part.sort])
        self.front.add(Found(part.length, errors, part.depth, part.sort, part.tree))
