"""Growing and pruning programs at any gate: put a part under a new gate, or take a gate away."""

import itertools
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from dsl.program import MAX_DEPTH
from enumerator.plan import Form, Sort, View
from enumerator.refine.columns import Criterion
from enumerator.refine.parts import Goal, Offer, Part, Site
from enumerator.refine.stock import Stock
from enumerator.refine.sweep import TRUTH

BATCH = 16  # atoms


class Cut(NamedTuple):
    """A child takes the place of its gate."""

    site: Site
    place: int
    core: Part
    added: int  # errors
    saved: int  # length

    def rate(self) -> tuple[float, int]:
        return self.added / max(self.saved, 0.5), -self.saved


class Graft(NamedTuple):
    """A gate that keeps a part as one child and has a hole for another."""

    form: Form
    children: list[Part]  # that at `place` only holds the place
    place: int
    goal: Goal  # of the hole


class Gates:
    def __init__(self, stock: Stock, thrift: float) -> None:
        self.stock, self.parts, self.thrift = stock, stock.parts, thrift
        self._room, self._least = 0, 0.0

    def sprouts(self, sort: Sort, goal: Goal) -> list[tuple[float, Offer]]:
        """Short programs for a hole, each with the fall in impurity that it brings, less its price."""
        if sort.view is View.TRUTH and (impurity := self.stock.impurity(goal, TRUTH)):
            criterion = Criterion(TRUTH, self.thrift * impurity / goal.care.bit_count())
            return [(impurity - offer.loss, offer) for offer in self.stock.best(sort, goal, criterion)]
        most = self.parts.errors(~goal.wanted, goal)  # every row wants the same, so errors must decide
        return [(most - offer.loss, offer) for offer in self.stock.least_errors(sort, goal)]

    def grow(self, part: Part, goal: Goal, room: int, least: float) -> Part:
        """The part after at most `room` grafts, each of which gains at least so much."""
        self._room, self._least = room, least
        return self._grow(part, goal, 0)

    def prunings(self, part: Part, goal: Goal) -> Iterator[Part]:
        """The part, then ever shorter ones: each lacks the gate that saved least errors for its length."""
        yield part
        while cuts := sorted(
            (cut for site in self.parts.sites(part, goal) for cut in self._cuts(site)), key=Cut.rate
        ):
            # A long program loses several gates for each look at them all, the last first so that paths hold.
            chosen = cuts[: 1 + part.atoms // BATCH]
            for path, place in sorted(((cut.site.path(), cut.place) for cut in chosen), reverse=True):
                site = self.parts.site(part, goal, path)
                for cut in self._cuts(site) if site else ():
                    if cut.place == place and cut.rate() <= chosen[-1].rate():
                        yield (part := self._without(cut))

    def shortenings(self, site: Site) -> Iterator[Offer]:
        """The part without its gate."""
        for cut in self._cuts(site):
            errors, lift = self.parts.errors(cut.core.bits, site.goal), self.parts.lifted
            yield Offer(errors, site.part.length - cut.saved, partial(lift, cut.core, site.part.sort))

    def mendings(self, site: Site) -> Iterator[Offer]:
        """The part under one more gate, whose other child is chosen by errors."""
        for graft in self._grafts(site.part, site.goal):
            now = self.parts.errors(site.part.bits, Goal(graft.goal.care, site.goal.wanted))
            for offer in self.stock.least_errors(graft.form.children[graft.place], graft.goal):
                if offer.loss < now:
                    grown = self._grafted(site.part.sort, graft, offer.make())
                    errors = self.parts.errors(grown.bits, site.goal)
                    yield Offer(errors, grown.length, partial(self.parts.lifted, grown, grown.sort))

    def _without(self, cut: Cut) -> Part:
        return self.parts.filled(cut.site, self.parts.lifted(cut.core, cut.site.part.sort))

    def _grow(self, part: Part, goal: Goal, depth: int, top: bool = True) -> Part:
        """Graft on to the children, then to the part itself if it is the `top` one of its sort."""
        if not (part.form and part.form.table and goal.wrong(part.bits) and self._room > 0):
            return part
        children = list(part.children)
        for place, child in enumerate(part.children):
            inner = self.parts.inner_goal(part.form.table, [c.bits for c in children], place, goal)
            children[place] = self._grow(child, inner, depth + 1, child.sort is not part.sort)
        grown = self.parts.join(part.sort, part.form, children)
        return self._extend(grown, goal, depth) if top else grown

    def _extend(self, part: Part, goal: Goal, depth: int, under: Form | None = None) -> Part:
        """Graft until the goal is met or nothing helps. A new child of its gate's own sort is `under` it."""
        seen = {goal.wrong(part.bits)}
        while self._room > 0 and goal.wrong(part.bits) and depth + part.depth < MAX_DEPTH - 1:
            for graft, offer in self._proposals(part, goal, under):
                self._room = room = self._room - 1
                filler, smaller = offer.make(), graft.goal.care != goal.care
                nested = filler.sort is part.sort and not under
                if smaller and nested:
                    filler = self._extend(filler, graft.goal, depth + 1, graft.form)
                elif smaller and filler.sort is not part.sort:
                    filler = self._grow(filler, graft.goal, depth + 1)
                grown = self._grafted(part.sort, graft, filler)
                fewer = self.parts.errors(grown.bits, goal) < self.parts.errors(part.bits, goal)
                # Errors may rise on the way to a smaller problem, as when a conjunction is narrowed.
                if (fewer or (smaller and not nested)) and goal.wrong(grown.bits) not in seen:
                    seen.add(goal.wrong((part := grown).bits))
                    break
                self._room = room + 1
            else:
                break
        return part

    def _grafts(self, part: Part, goal: Goal) -> Iterator[Graft]:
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

    def _grafted(self, sort: Sort, graft: Graft, filler: Part) -> Part:
        children = [filler if i == graft.place else child for i, child in enumerate(graft.children)]
        return self.parts.join(sort, graft.form, children)

    def _cuts(self, site: Site) -> Iterator[Cut]:
        part, before = site.part, None
        for place, child in enumerate(part.children if len(part.children) > 1 else ()):
            if core := self.parts.core(child, part.sort):
                before = self.parts.errors(part.bits, site.goal) if before is None else before
                saved = part.length - core.length - self.parts.link_length(core.sort, part.sort)
                yield Cut(site, place, core, self.parts.errors(core.bits, site.goal) - before, saved)

    def _proposals(self, part: Part, goal: Goal, under: Form | None) -> list[tuple[Graft, Offer]]:
        scored = [
            (gain, graft, offer)
            for graft in self._grafts(part, goal)
            if not under or (graft.form is not under and graft.goal.care != goal.care)
            for gain, offer in self.sprouts(graft.form.children[graft.place], graft.goal)
            if gain >= self._least
        ]
        return [(graft, offer) for _, graft, offer in sorted(scored, key=lambda entry: -entry[0])]

    def _menders(self, sort: Sort, goal: Goal, wrong: int) -> list[Part]:
        """For a third child: the entries that do best on the rows that are wrong, and on them all."""
        goals = Goal(wrong, goal.wanted), goal
        return [offer.make() for each in goals for offer in self.stock.least_errors(sort, each)]
