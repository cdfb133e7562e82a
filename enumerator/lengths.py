"""Which lengths each sort's programs can have. A set of lengths is an integer: bit L stands for length L."""

import math
from functools import reduce

import numpy as np

from dsl.terminals import Terminal
from enumerator.catalogue import Catalogue
from enumerator.kernels.structs import Words
from enumerator.listing import Listing
from enumerator.plan import Form, Plan, Sort, View


class Lengths:
    def __init__(self, plan: Plan, listing: Listing, catalogue: Catalogue | None) -> None:
        self.plan, self.listing, self.catalogue = plan, listing, catalogue
        self.shortest: dict[Sort, int] = {}
        self.longest: dict[Sort, float] = {}
        for sort in plan.sorts:
            if self.is_test(sort) and catalogue:
                self.shortest[sort], self.longest[sort] = min(catalogue.lengths), max(catalogue.lengths)
            elif not sort.forms:
                self.shortest[sort] = plan.measure.shortest[sort.symbol]
                self.longest[sort] = plan.measure.longest[sort.symbol]
        before = None
        while before != (before := (dict(self.shortest), len(self.longest))):
            for sort in plan.sorts:
                if known := [form for form in sort.forms if all(c in self.shortest for c in form.children)]:
                    self.shortest[sort] = min(map(self.least, known))
                if sort.forms and all(child in self.longest for child in sort.children):
                    self.longest[sort] = max(
                        f.length + sum(self.longest[c] for c in f.children) for f in sort.forms
                    )
        self.longest = dict.fromkeys(plan.sorts, math.inf) | self.longest
        self._horizon, self._sets, self._floors = -1, dict[Sort, int](), dict[Sort, Words]()

    def is_test(self, sort: Sort) -> bool:
        return (
            isinstance(sort.symbol, Terminal) and sort.symbol.name == "TEST" and sort.view is not View.SYNTAX
        )

    def least(self, form: Form) -> int:
        return form.length + sum(self.shortest[child] for child in form.children)

    def has(self, sort: Sort, length: int) -> bool:
        self._reach(length)
        return length >= 0 and bool(self._sets[sort] >> length & 1)

    def floors(self, sort: Sort, budget: int) -> Words:
        """For each budget up to at least this one, the longest length within it, or -1."""
        self._reach(budget)
        if sort not in self._floors:
            held = [length if self._sets[sort] >> length & 1 else -1 for length in range(self._horizon + 1)]
            self._floors[sort] = np.maximum.accumulate(held).astype(np.int32)
        return self._floors[sort]

    def shares(self, children: tuple[Sort, ...], length: int) -> list[tuple[int, ...]]:
        """Every way for the children's lengths to add up to this one."""
        if len(children) <= 1:
            return [(length,) * len(children)] * (self.has(children[0], length) if children else length == 0)
        room = length - sum(self.shortest[child] for child in children[1:])
        firsts = [share for share in range(room + 1) if self.has(children[0], share)]
        return [(share, *rest) for share in firsts for rest in self.shares(children[1:], length - share)]

    def _reach(self, length: int) -> None:
        if length <= self._horizon:
            return
        self._horizon, self._floors = max(2 * length, 15), {}
        within = (2 << self._horizon) - 1
        self._sets = sets = {sort: 0 if sort.forms else self._of_leaves(sort) for sort in self.plan.sorts}
        before = None
        while before != (before := dict(sets)):
            for sort in reversed(self.plan.sorts):
                for form in sort.forms:
                    sets[sort] |= (
                        reduce(_sums, (sets[child] for child in form.children), 1 << form.length) & within
                    )

    def _of_leaves(self, sort: Sort) -> int:
        if self.is_test(sort) and self.catalogue:
            return sum(1 << length for length in self.catalogue.lengths)
        lengths = range(int(min(self._horizon, self.longest[sort])) + 1)
        return sum(1 << length for length in lengths if self.listing.count(sort.symbol, length))


def _sums(a: int, b: int) -> int:
    total = 0
    while a:
        total |= b * (a & -a)
        a &= a - 1
    return total
