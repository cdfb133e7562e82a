"""Programs taken apart at their gates. A set of rows is one Python integer, with a bit for each row."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from dsl.interpreter import run
from dsl.program import Leaf, Node, Tree, walk
from dsl.types import Type, Values
from enumerator.bank import CALL, Bank
from enumerator.kernels.structs import Words
from enumerator.plan import IDENTITY, Form, Sort, Table, View


class Goal(NamedTuple):
    """The rows on which a hole decides the outcome, and the bit that each of them wants."""

    care: int
    wanted: int

    def wrong(self, bits: int) -> int:
        return (bits ^ self.wanted) & self.care


class Part(NamedTuple):
    """A gate with its children, or else an atom: a terminal, or a call of any other primitive."""

    sort: Sort
    tree: Tree
    bits: int
    length: int
    depth: int
    atoms: int = 1
    form: Form | None = None
    children: tuple["Part", ...] = ()


class Site(NamedTuple):
    """A place at which a hole can be cut."""

    part: Part
    goal: Goal
    parent: "Site | None" = None
    place: int = 0

    def path(self) -> list[int]:
        return [*self.parent.path(), self.place] if self.parent else []


class Parts:
    def __init__(self, bank: Bank) -> None:
        self.plan, self.layout, self.watch = bank.plan, bank.layout, bank.watch
        self.all = self.bits(self.layout.mask)
        self.step = 2_500 + 8 * self.layout.words  # the work of a few operations on sets of rows
        weights = self.layout.row_weights
        self._weighted = [(int(w), self.bits(self.layout.mask_of(weights == w))) for w in np.unique(weights)]
        self._atoms: dict[tuple[Sort, Tree], Part] = {}
        self._links: dict[Sort, dict[Sort, list[tuple[Sort, Form]]]] = {}

    def bits(self, words: Words) -> int:
        return int.from_bytes(words[: self.layout.words].astype("<i4").tobytes(), "little")

    def words(self, bits: int) -> Words:
        return np.frombuffer(bits.to_bytes(4 * self.layout.words, "little"), "<i4")

    def pack(self, values: Values, sort: Sort) -> Words:
        """[program, row] of values to [program, word], as the sort sees them."""
        if sort.view is View.RIGHT:
            values = self.plan.language.outputs.right(values, self.layout.sample.labels)
        return self.layout.pack(values)

    def errors(self, bits: int, goal: Goal) -> int:
        wrong = goal.wrong(bits)
        return sum([weight * (wrong & rows).bit_count() for weight, rows in self._weighted])

    def goal(self, root: Sort) -> Goal:
        """Every row comes out right."""
        if root.view is View.RIGHT:
            return Goal(self.all, self.all)
        positive = self.layout.sample.labels == self.plan.language.outputs.positive
        return Goal(self.all, self.bits(self.layout.mask_of(positive)))

    def run(self, tree: Tree) -> Values:
        calls = [t.alternative for t in walk(tree) if isinstance(t, Node)]
        rows, reference = len(self.layout), self.plan.scope.reference
        work = sum(
            CALL + rows * (200 if call.type is Type.OBJECT else 2) + call.primitive.work_on(rows, reference)
            for call in calls
            if call.primitive
        )
        self.watch.spend(CALL // 3 + len(self.layout) + work)
        return run(tree, replace(self.plan.scope, meter=self.watch.count_node))

    def of(self, tree: Tree, sort: Sort, words: Words | None = None) -> Part:
        """Take a tree apart. Its packed values, if they are known, save running an atom again."""
        if sort.gated:
            assert isinstance(tree, Node)
            form = next((f for f in sort.forms if f.alternative is tree.alternative), sort.forms[0])
            trees = tree.children if form.alternative else (tree,)
            passed = partial(self.of, words=words if form.table == IDENTITY else None)
            return self.join(sort, form, list(map(passed, trees, form.children)))
        if (sort, tree) not in self._atoms:
            bits = self.bits(self.pack(self.run(tree)[None], sort)[0] if words is None else words)
            self._atoms[sort, tree] = Part(sort, tree, bits, self.plan.measure.length(tree), _depth(tree))
        return self._atoms[sort, tree]

    def join(self, sort: Sort, form: Form, children: Sequence[Part]) -> Part:
        assert form.table
        self.watch.work += 2 * self.step
        _, trees, inputs, lengths, depths, atoms, *_ = zip(*children, strict=True)
        bits, depth = self.gate(form.table, inputs), max(depths) + bool(form.alternative)
        return Part(
            sort, form.tree(trees), bits, form.length + sum(lengths), depth, sum(atoms), form, tuple(children)
        )

    def gate(self, table: Table, inputs: Sequence[int]) -> int:
        total = 0
        for factors in _monomials(table):
            product = self.all
            for factor in factors:
                product &= inputs[factor]
            total ^= product
        return total

    def inner_goal(self, table: Table, inputs: Sequence[int], place: int, goal: Goal) -> Goal:
        """The goal of one child of a gate, read by trying both bits in its place."""
        before, after = inputs[:place], inputs[place + 1 :]
        low, high = self.gate(table, [*before, 0, *after]), self.gate(table, [*before, self.all, *after])
        return Goal(goal.care & (low ^ high), goal.wanted ^ low)

    def sites(self, part: Part, goal: Goal) -> Iterator[Site]:
        pending = [Site(part, goal)]
        while pending:
            yield (site := pending.pop())
            pending += [self._below(site, place) for place in range(len(site.part.children))]

    def site(self, part: Part, goal: Goal, path: list[int]) -> Site | None:
        site = Site(part, goal)
        for place in path:
            if place >= len(site.part.children):
                return None
            site = self._below(site, place)
        return site

    def _below(self, site: Site, place: int) -> Site:
        form, children, goal = site.part.form, site.part.children, site.goal
        assert form and form.table
        self.watch.spend(2 * self.step)
        if form.table != IDENTITY:
            goal = self.inner_goal(form.table, [child.bits for child in children], place, goal)
        return Site(children[place], goal, site, place)

    def filled(self, site: Site, part: Part) -> Part:
        """The whole program, with another part at this site."""
        while site.parent:
            above = site.parent.part
            assert above.form
            children = [*above.children[: site.place], part, *above.children[site.place + 1 :]]
            site, part = site.parent, self.join(above.sort, above.form, children)
        return part

    def links(self, sort: Sort) -> dict[Sort, list[tuple[Sort, Form]]]:
        """The sorts whose programs are also of this sort, each with the forms that pass its value up."""
        if sort not in self._links:
            found, queue = {sort: list[tuple[Sort, Form]]()}, [sort]
            for above in queue:
                for form in above.forms:
                    if form.table == IDENTITY and (below := form.children[0]) not in found:
                        found[below] = [(above, form), *found[above]]
                        queue.append(below)
            self._links[sort] = found
        return self._links[sort]

    def link_length(self, below: Sort, above: Sort) -> int:
        return sum(form.length for _, form in self.links(above)[below])

    def core(self, part: Part, sort: Sort) -> Part | None:
        """The part itself, or what it merely passes on, whichever first can stand as this sort."""
        links = self.links(sort)
        while part.sort not in links:
            if not part.form or part.form.table != IDENTITY:
                return None
            part = part.children[0]
        return part

    def lifted(self, part: Part, sort: Sort) -> Part:
        for above, form in self.links(sort)[part.sort]:
            part = self.join(above, form, [part])
        return part


class Offer(NamedTuple):
    """A way to fill a hole. Most are turned down, so the part is made only on request."""

    loss: float  # errors, or impurity
    length: int
    make: Callable[[], Part]


@cache
def _monomials(table: Table) -> list[list[int]]:
    """A truth table as an exclusive or of products of its inputs."""
    arity, cells = len(table).bit_length() - 1, range(len(table))
    present = [cell for cell in cells if sum(table[below] for below in cells if below & cell == below) % 2]
    return [[i for i in range(arity) if cell >> (arity - 1 - i) & 1] for cell in present]


def _depth(tree: Tree) -> int:
    return 0 if isinstance(tree, Leaf) else 1 + max(map(_depth, tree.children), default=0)
