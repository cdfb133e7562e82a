"""The bank: each sort's programs, built bottom-up by length and merged by their behaviour on the rows."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from dsl.interpreter import Scope, apply
from dsl.program import Tree
from dsl.purity import check_same
from dsl.types import Type, Values
from enumerator.calls import Calls, reads_reference
from enumerator.catalogue import Gaps
from enumerator.constants import Constants
from enumerator.layout import Layout
from enumerator.lengths import Lengths
from enumerator.plan import Form, Sort, Table, View
from enumerator.shelf import Block, Origin, Shelf
from enumerator.watch import Watch

if TYPE_CHECKING:
    from enumerator.bodies import Bodies

CELLS = 2**16  # in a block, so that numpy's temporaries stay in cache
LEVEL_BYTES = 2**28  # a level of values that may be larger is made anew whenever it is needed
SMALL_LEVEL = 3_000  # candidates: banking so few is quicker than any search among them
CALL = 30_000  # the work of one trip through Python


class Bank:
    def __init__(self, lengths: Lengths, layout: Layout, watch: Watch) -> None:
        self.plan, self.lengths, self.layout, self.watch = lengths.plan, lengths, layout, watch
        self.shelves: dict[Sort, Shelf] = {}
        self.bodies: dict[Sort, Bodies] = {}  # of the sub-programs that can be merged
        self._streamed: set[Sort] = set()
        self._checked: set[Form] = set()
        self.calls, self.constants = Calls(self), Constants(self)

    def shelf(self, sort: Sort, length: int = -1) -> Shelf:
        """A sort's shelf, filled up to this length."""
        if sort not in self.shelves:
            self.shelves[sort] = self.new_shelf(sort)
        shelf = self.shelves[sort]
        while shelf.banked < length:
            for block in self.candidates(sort, shelf.banked + 1):
                shelf.add(block)
                self.watch.spend(CALL + len(block.values) * 15 + block.values.nbytes // 3)
            shelf.close_level()
        return shelf

    def new_shelf(self, sort: Sort) -> Shelf:
        if sort.packed:
            return Shelf(self.layout.words, np.dtype(np.int32), self.watch, across=True)
        return Shelf(len(self.layout), _type(sort).value, self.watch)

    def blocks(self, sort: Sort, length: int) -> Iterator[Block]:
        """The programs of exactly this length that behave in a new way, and if streamed some that do not."""
        if self.keeps(sort, length):
            shelf = self.shelves[sort]
            return iter([shelf.block(shelf.span(length))] if shelf.span(length) else [])
        return self.candidates(sort, length)

    def keeps(self, sort: Sort, length: int) -> bool:
        """Fill the shelf towards this length, and say whether it got there."""
        if sort.view is View.SYNTAX:
            return False
        while (level := self.shelf(sort).banked + 1) <= length and sort not in self._streamed:
            size = 0 if sort.packed else 8 * len(self.layout) * self.count_candidates(sort, level)
            if size <= LEVEL_BYTES and self.watch.has_room(2 * size):
                self.shelf(sort, level)
            else:
                self._streamed.add(sort)
        return self.shelves[sort].banked >= length

    def keep_small_levels(self, sort: Sort, length: int) -> None:
        while (level := self.shelf(sort).banked + 1) <= length:
            if self.count_candidates(sort, level) > SMALL_LEVEL or not self.keeps(sort, level):
                return

    def count(self, sort: Sort, length: int) -> int:
        return (
            len(self.shelves[sort].span(length))
            if self.keeps(sort, length)
            else self.count_candidates(sort, length)
        )

    def count_candidates(self, sort: Sort, length: int) -> int:
        if inner := self.bodies.get(sort):
            return inner.count(inner.plan.roots[0], length)
        if not sort.forms:
            catalogue = self.lengths.catalogue if self.lengths.is_test(sort) else None
            return catalogue.count(length) if catalogue else self.lengths.listing.count(sort.symbol, length)
        return sum(
            self.constants.count(form, shares)
            if self.constants.serve(form, shares)
            else math.prod(map(self.count, form.children, shares))
            for form in sort.forms
            for shares in self.shares(form, length)
        )

    def candidates(self, sort: Sort, length: int) -> Iterator[Block]:
        """Every program of this length whose children are in the bank."""
        if not self.lengths.has(sort, length):
            return
        if sort.forms:
            for form in itertools.filterfalse(reads_reference, sort.forms):
                yield from self.built_by(form, sort, length)
            for block in self.calls.blocks(list(filter(reads_reference, sort.forms)), length):
                yield Block(self._viewed(block.values, sort), block.origin)
        elif self.lengths.is_test(sort) and self.lengths.catalogue:
            yield from self.tests(length, self.lengths.catalogue.numeric)
        else:
            trees = self.lengths.listing.trees(sort.symbol, length)
            while batch := list(itertools.islice(trees, max(CELLS // len(self.layout), 1))):
                self.watch.spend(len(batch) * (CALL // 3 + len(self.layout)))
                if sort.view is View.SYNTAX:
                    yield Block(np.fromiter(batch, object)[:, None], batch.__getitem__)
                else:
                    values = np.stack([self.plan.language.run(tree, self.plan.scope.table) for tree in batch])
                    yield Block(self._viewed(values, sort), batch.__getitem__)

    def tests(self, length: int, numeric: list[Gaps]) -> Iterator[Block]:
        assert self.lengths.catalogue
        for truths, origin in self.lengths.catalogue.truths(length, numeric):
            self.watch.spend(CALL + truths.size // 2)
            yield Block(self.layout.pack(truths), origin)

    def built_by(self, form: Form, sort: Sort, length: int) -> Iterator[Block]:
        for shares in self.shares(form, length):
            for parts in self._arguments(form, shares):
                values = (
                    self._gate(form.table, parts)
                    if form.table
                    else self._viewed(self._call(form, parts), sort)
                )
                yield Block(
                    values, partial(_combine, form, [(part.origin, len(part.values)) for part in parts])
                )

    def shares(self, form: Form, length: int) -> list[tuple[int, ...]]:
        shares = self.lengths.shares(form.children, length - form.length)
        return [share for share in shares if not form.commutes or share[0] <= share[1]]

    def _block_size(self, form: Form) -> int:
        if form.table:
            return max(CELLS // self.layout.words, 1)
        if not form.alternative or form.alternative.plain:
            return max(CELLS // len(self.layout), 1)
        # The others are handed the table once for each program, and a sub-program may run on it many times.
        runs = any(child.view is View.SYNTAX and child not in self.bodies for child in form.children)
        cells = CELLS // 64 if runs else CELLS
        return max(cells // max(self.plan.scope.table.cells.size, 1), 1)

    def _arguments(self, form: Form, shares: Sequence[int]) -> Iterator[list[Block]]:
        if self.constants.serve(form, shares):
            return self.constants.parts(form, shares, self._block_size(form))
        return self._parts(form.children, shares, self._block_size(form))

    def _parts(self, sorts: Sequence[Sort], shares: Sequence[int], size: int) -> Iterator[list[Block]]:
        """Slices of the children's levels, such that each product of slices has at most `size` programs."""
        if not sorts:
            yield []
            return
        sort, inner = sorts[-1], self.bodies.get(sorts[-1])
        step = 1 if sort.view is View.SYNTAX and not inner else size
        for block in (
            inner.blocks(inner.plan.roots[0], shares[-1]) if inner else self.blocks(sort, shares[-1])
        ):
            for start in range(0, len(block.values), step):
                part = block.part(start, start + step)
                for others in self._parts(sorts[:-1], shares[:-1], size // len(part.values)):
                    yield [*others, part]

    def _gate(self, table: Table, parts: list[Block]) -> Values:
        words, sizes = self.layout.words, [len(part.values) for part in parts]
        inputs = [
            np.expand_dims(part.values.T, _other_axes(i + 1, range(1, len(parts) + 1)))
            for i, part in enumerate(parts)
        ]
        rows = self.layout.mask[:words].reshape(-1, *[1] * len(parts))
        return np.broadcast_to(_evaluate(table, inputs, rows), (words, *sizes)).reshape(words, -1).T

    def _call(self, form: Form, parts: list[Block]) -> Values:
        assert form.alternative
        rows, sizes, arguments = len(self.layout), [len(part.values) for part in parts], list[Any]()
        for i, (child, part) in enumerate(zip(form.children, parts, strict=True)):
            if child in self.bodies:
                which = np.indices((*sizes, rows), sparse=True)[i]
                arguments.append(self.bodies[child].as_function(part, np.broadcast_to(which, (*sizes, rows))))
            elif child.view is View.SYNTAX:
                arguments.append(part.values[0, 0])
            else:
                values = self.layout.unpack(part.values) if child.packed else part.values
                spread = np.broadcast_to(
                    np.expand_dims(values, _other_axes(i, range(len(parts)))), (*sizes, rows)
                )
                arguments.append(spread.flatten())  # a copy, so that no primitive can change the bank
        primitive, cells = form.alternative.primitive, math.prod(sizes) * rows
        slow = 30 if Type.OBJECT in (form.alternative.type, *form.alternative.argument_types) else 1
        self.watch.spend(2 * CALL + cells * slow * (2 + (primitive.work if primitive else 0)))
        firsts = zip(arguments, parts, strict=True)
        self.check_rowwise(form, [part.origin(0) if callable(a) else a for a, part in firsts])
        table = self.plan.scope.table
        if not form.alternative.plain and cells > rows:
            table = table.take(np.arange(cells) % rows)
            self.watch.spend(4 * table.cells.size)
        scope = replace(self.plan.scope, table=table, meter=self.watch.count_node)
        return apply(form.alternative, arguments, scope, cells).reshape(-1, rows)

    def check_rowwise(self, form: Form, arguments: list[Any]) -> None:
        """The first call of a user's primitive is tried on some rows, and again on fewer in another order."""
        primitive = form.alternative and form.alternative.primitive
        if form in self._checked or primitive not in self.plan.language.language.own_primitives:
            return
        assert form.alternative and form.alternative.primitive
        self._checked.add(form)
        some = np.random.default_rng(0).permutation(len(self.layout))[:16]
        results = []
        for rows in (some, some[::-2]):
            scope = Scope(self.plan.scope.table.take(rows), self.plan.scope.reference)
            given = [
                argument[rows] if isinstance(argument, np.ndarray) else argument for argument in arguments
            ]
            results.append(apply(form.alternative, given, scope, len(rows)))
        check_same(results[0][::-2], results[1], form.alternative.primitive.name)

    def _viewed(self, values: Values, sort: Sort) -> Values:
        if sort.view is View.RIGHT:
            values = self.plan.language.outputs.right(values, self.layout.sample.labels)
        return self.layout.pack(values) if sort.packed else values


def _type(sort: Sort) -> Type:
    assert sort.symbol.type
    return sort.symbol.type


def _other_axes(axis: int, axes: range) -> tuple[int, ...]:
    return tuple(other for other in axes if other != axis)


def _evaluate(table: Table, inputs: list[Values], rows: Values) -> Values:
    """A truth table on packed words, by Shannon's expansion with the usual short cuts."""
    if not inputs:
        return rows if table[0] else rows & 0
    first, rest, low, high = inputs[0], inputs[1:], table[: len(table) // 2], table[len(table) // 2 :]
    if low == high:
        return _evaluate(low, rest, rows)
    if not any(low):
        return first & _evaluate(high, rest, rows)
    if all(high):
        return first | _evaluate(low, rest, rows)
    difference = tuple(a != b for a, b in zip(low, high, strict=True))
    return _evaluate(low, rest, rows) ^ (
        first if all(difference) else first & _evaluate(difference, rest, rows)
    )


def _combine(form: Form, parts: list[tuple[Origin, int]], index: int) -> Tree:
    children = []
    for origin, size in reversed(parts):
        index, place = divmod(index, size)
        children.append(origin(place))
    return form.tree(tuple(reversed(children)))
