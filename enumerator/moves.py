"""From gates to moves: the ways to hand a goal on, chosen from each truth table and the grammar's shape."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from dsl.builtins import false, true
from dsl.rules import Rule
from dsl.types import Type
from enumerator.kernels.state import NEVER, PASS, PIVOT, SPLIT
from enumerator.lengths import Lengths
from enumerator.plan import IDENTITY, IF, Form, Sort, Table, View

XOR, IFF = (False, True, True, False), (True, False, False, True)


@dataclass(frozen=True)
class Step:
    """A move, before the sorts are numbered. `order` lists the form's children in the move's own order."""

    kind: int
    form: Form
    order: tuple[int, ...]
    table: Table
    margin: int = 0
    commutes: bool = False
    mirrors: bool = False
    chains: bool = False

    @property
    def inverts(self) -> bool:
        return self.table in (XOR, IFF)

    @property
    def open(self) -> int:
        """As with `and` and `or`, the only value of a pivot under which the last child matters; or -1."""
        matters = [value for value in (0, 1) if len(set(self.table[2 * value : 2 * value + 2])) == 2]
        return matters[0] if len(self.table) == 4 and len(matters) == 1 else -1

    @property
    def sorts(self) -> list[Sort]:
        return [self.form.children[i] for i in self.order]


@dataclass(frozen=True)
class Shallow:
    """The lengths at which a sort's programs are a free choice of class, or one test between two such."""

    leaf: int = NEVER
    beyond_leaf: int = NEVER
    stump: int = NEVER
    beyond_stump: int = NEVER


class Moves:
    def __init__(self, lengths: Lengths, without: frozenset[str]) -> None:
        self.lengths, self.plan, self.without = lengths, lengths.plan, without
        self._closed = self._closed_under_negation() if "symmetry" not in without else set()
        self.of = {sort: self._steps(sort) for sort in self.plan.sorts if sort.gated}

    def __iter__(self) -> Iterator[Step]:
        return (step for steps in self.of.values() for step in steps)

    def _steps(self, sort: Sort) -> list[Step]:
        steps = []
        for form in sort.forms:
            assert form.table
            arity = len(form.children)
            if arity == 1:
                steps.append(Step(PASS, form, (0,), form.table))
            elif order := self._split_order(form):
                same = form.children[order[1]] is form.children[order[2]]
                steps.append(Step(SPLIT, form, order, IF, commutes=same))
            else:
                steps += self._pivots(form)
        # The memo already merges the reorderings of `and` and `or`, along with much else.
        for i, step in enumerate(steps):
            if step.commutes and step.inverts and step.sorts[0] is sort:
                steps[i] = replace(step, chains=True)
                break
        return steps

    def _split_order(self, form: Form) -> tuple[int, ...] | None:
        """The condition and the two branches, if the gate is an `if` however its arguments are ordered."""
        assert form.table
        orders = itertools.permutations(range(3)) if len(form.children) == 3 else iter(())
        return next((order for order in orders if _reordered(form.table, order) == IF), None)

    def _pivots(self, form: Form) -> list[Step]:
        """Each child in turn is the longest. Turns that the gate's symmetry makes alike are taken once."""
        assert form.table
        steps: dict[object, Step] = {}
        arity, symmetry = len(form.children), "symmetry" not in self.without
        for last in reversed(range(arity)):
            order = (*(i for i in range(arity) if i != last), last)
            table, sorts = _reordered(form.table, order), tuple(form.children[i] for i in order)
            mirrors = arity == 2 and table == table[::-1] and sorts[1] in self._closed
            margin = int(arity == 2 and last == 0 and symmetry)
            step = Step(PIVOT, form, order, table, margin, form.commutes and symmetry, mirrors)
            steps.setdefault((table, sorts) if symmetry else last, step)
        return list(steps.values())

    def _closed_under_negation(self) -> set[Sort]:
        """The sorts in which every program has an exact opposite that is no longer."""
        catalogue = self.lengths.catalogue
        complete = catalogue and all(len(n.order) == len(catalogue.table) for n in catalogue.numeric)
        closed = {sort for sort in self.plan.sorts if sort.gated or (self.lengths.is_test(sort) and complete)}

        def has_opposite(form: Form, sort: Sort) -> bool:
            flips = itertools.product(*[(0, 1) if child in closed else (0,) for child in form.children])
            opposites = {_opposite(form.table or (), flip) for flip in flips}
            return any(
                o.children == form.children and o.length <= form.length and o.table in opposites
                for o in sort.forms
            )

        while open_ := {sort for sort in closed if not all(has_opposite(form, sort) for form in sort.forms)}:
            closed -= open_
        return closed

    def shallow(
        self, sort: Sort, selector: Sort, seen: tuple[Sort, ...] = (), stumps: bool = True
    ) -> Shallow:
        shortest = self.lengths.shortest
        if not sort.gated or sort in seen:
            if self.is_free_class(sort):
                return Shallow(leaf=shortest[sort])
            return Shallow(beyond_leaf=shortest[sort], beyond_stump=shortest[sort])
        options = []
        for step in self.of[sort]:
            length, least = step.form.length, self.lengths.least(step.form)
            option = (NEVER, least, NEVER, least)
            if step.table == IDENTITY:
                child = self.shallow(step.sorts[0], selector, (*seen, sort), stumps)
                option = tuple(length + value for value in vars(child).values())
            elif stumps and step.kind == SPLIT and step.sorts[0] is selector:
                a, b = (self.shallow(branch, selector, stumps=False) for branch in step.sorts[1:])
                deeper = min(a.beyond_leaf + shortest[step.sorts[2]], shortest[step.sorts[1]] + b.beyond_leaf)
                option = (NEVER, least, length + a.leaf + b.leaf, length + shortest[selector] + deeper)
            options.append(option)
        return Shallow(*(min(NEVER, *column) for column in zip(*options, strict=True)))

    def is_free_class(self, sort: Sort) -> bool:
        """Whether the sort is one constant for each class, all of one length."""
        if not isinstance(sort.symbol, Rule):
            return sort.symbol.type is Type.LABEL
        names = {form.alternative.primitive if form.alternative else None for form in sort.forms}
        return (
            sort.view is View.TRUTH
            and names == {true, false}
            and len({form.length for form in sort.forms}) == 1
            and len(self.plan.language.schema.classes) == 2
        )


def _reordered(table: Table, order: tuple[int, ...]) -> Table:
    return tuple(np.reshape(table, [2] * len(order)).transpose(order).ravel().tolist())


def _opposite(table: Table, flips: tuple[int, ...]) -> Table:
    """The gate that gives the opposite value when the marked children do."""
    mask = sum(flip << place for place, flip in enumerate(reversed(flips)))
    return tuple(not table[index ^ mask] for index in range(len(table)))
