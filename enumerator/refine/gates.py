"""Growing and pruning programs at any gate: put a part under a new gate, or take a gate away."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

from dsl.program import MAX_DEPTH
from enumerator.plan import Form, Sort, View
from enumerator.refine.columns import Criterion
from enumerator.refine.parts import Goal, Offer, Part, Site
from enumerator.refine.stock import Stock
from enumerator.refine.sweep import ERRORS, TRUTH


class Graft(NamedTuple):
    """A gate that keeps a part as one child and has a hole for another."""

    form: Form
    children: list[Part]  # that at `place` only holds the place
    place: int
    goal: Goal  # of the hole


class Gates:
    def __init__(self, stock: Stock, thrift: float) -> None:
        self.stock, self.parts, self.thrift = stock, stock.parts, thrift
        self.room = 0  # the grafts that are still allowed

    def sprouts(self, sort: Sort, goal: Goal, count: int = 1) -> list[tuple[float, Offer]]:
        """Short programs for a hole, each with the fall in impurity that it brings, less its price."""
        if sort.view is View.TRUTH and (impurity := self.stock.impurity(goal, TRUTH)):
            criterion = Criterion(TRUTH, self.thrift * impurity / goal.care.bit_count())
            return [(impurity - offer.loss, offer) for offer in self.stock.best(sort, goal, criterion, count)]
        most = self.parts.errors(~goal.wanted, goal)  # every row wants the same, so errors must decide
        return [(most - offer.loss, offer) for offer in self.stock.best(sort, goal, Criterion(ERRORS, 1e-3))]

    def grow(self, part: Part, goal: Goal, depth: int = 0) -> Part:
        """Graft on to the children, then to the part itself, until it meets the goal or nothing helps."""
        if not (part.form and part.form.table and goal.wrong(part.bits)):
            return part
        children = list(part.children)
        for place, child in enumerate(part.children):
            inner = self.parts.inner_goal(part.form.table, [c.bits for c in children], place, goal)
            children[place] = self.grow(child, inner, depth + 1)
        part = self.parts.join(part.sort, part.form, children)
        seen = {goal.wrong(part.bits)}
        while self.room > 0 and goal.wrong(part.bits) and depth + part.depth < MAX_DEPTH - 1:
            for graft, offer in self._proposals(part, goal):
                self.room -= 1
                # A hole that decides fewer rows is a smaller problem, so errors may rise on the way to it.
                smaller = graft.goal.care != goal.care
                filler = self.grow(offer.make(), graft.goal, depth + 1) if smaller else offer.make()
                grown = self.grafted(part.sort, graft, filler)
                fewer = self.parts.errors(grown.bits, goal) < self.parts.errors(part.bits, goal)
                if (smaller or fewer) and goal.wrong(grown.bits) not in seen:
                    seen.add(goal.wrong((part := grown).bits))
                    break
            else:
                break
        return part

    def grafts(self, part: Part, goal: Goal) -> Iterator[Graft]:
        """Those whose hole can mend an error of the part, one for each goal."""
        wrong, seen = goal.wrong(part.bits), set()
        for form in part.sort.forms if part.sort.gated else ():
            assert form.table
            pairs = itertools.permutations(range(len(form.children)), 2)
            for kept, place in sorted(pairs, key=lambda pair: form.children[pair[0]] is not part.sort):
                if not (core := self.parts.core(part, form.children[kept])):
                    continue
                if form.children[place].view is View.RIGHT and any(
                    c.view is View.TRUTH for c in form.children
                ):
                    continue  # the hole is for the condition
                choices = [
                    [self.parts.lifted(core, form.children[kept])]
                    if i in (kept, place)
                    else self._menders(sort, goal, wrong)
                    for i, sort in enumerate(form.children)
                ]
                for children in itertools.product(*choices):
                    inner = self.parts.inner_goal(form.table, [c.bits for c in children], place, goal)
                    key = inner.care, inner.wanted & inner.care
                    if inner.care & wrong and key not in seen:
                        seen.add(key)
                        yield Graft(form, list(children), place, inner)

    def grafted(self, sort: Sort, graft: Graft, filler: Part) -> Part:
        children = [filler if i == graft.place else child for i, child in enumerate(graft.children)]
        return self.parts.join(sort, graft.form, children)

    def cuts(self, site: Site) -> Iterator[tuple[int, int, Part]]:
        """Each child that can take its gate's place, with the errors added and the length saved."""
        part, before = site.part, None
        for child in part.children if len(part.children) > 1 else ():
            if core := self.parts.core(child, part.sort):
                before = self.parts.errors(part.bits, site.goal) if before is None else before
                saved = part.length - core.length - self.parts.link_length(core.sort, part.sort)
                yield self.parts.errors(core.bits, site.goal) - before, saved, core

    def _proposals(self, part: Part, goal: Goal) -> list[tuple[Graft, Offer]]:
        scored = [
            (gain, graft, offer)
            for graft in self.grafts(part, goal)
            for gain, offer in self.sprouts(graft.form.children[graft.place], graft.goal)
        ]
        return [(graft, offer) for _, graft, offer in sorted(scored, key=lambda entry: -entry[0])]

    def _menders(self, sort: Sort, goal: Goal, wrong: int) -> list[Part]:
        """For a third child: the entries that do best on the rows that are wrong, and on them all."""
        goals = Goal(wrong, goal.wanted), goal
        return [
            offer.make() for each in goals for offer in self.stock.best(sort, each, Criterion(ERRORS, 1e-3))
        ]
