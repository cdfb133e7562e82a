"""The plan and the bank, translated into the numbers and arrays that the kernels read."""

import numpy as np

from dsl.types import Type
from enumerator.bank import Bank
from enumerator.kernels.scan import ABSENT, sieve_slot
from enumerator.kernels.state import NEVER, NO_RULE, PASS, PIVOT, RUNGS, SPLIT, Move, Rule, Selector, Side
from enumerator.kernels.structs import Bytes
from enumerator.moves import Moves, Step
from enumerator.plan import IDENTITY, Sort, View
from enumerator.selectors import Selection
from enumerator.shards import Grammar

LONG_SCAN = 40_000  # entries: past this, moves are quicker than a scan
_NO_SIEVE = np.zeros(1, np.uint8)


class Translation:
    def __init__(self, bank: Bank, moves: Moves, without: frozenset[str]) -> None:
        self.bank, self.lengths, self.layout, self.watch = bank, bank.lengths, bank.layout, bank.watch
        self.moves, self.without = moves, without
        self.sorts = [sort for sort in bank.plan.sorts if sort.packed]
        self.numbers = {sort: i for i, sort in enumerate(self.sorts)}
        tests = dict.fromkeys(step.sorts[0] for step in moves if step.kind == SPLIT)
        self.selections = {sort: Selection(bank, sort, mirror="symmetry" not in without) for sort in tests}
        positive = bank.plan.language.outputs.wanted(Type.BOOL, self.layout.sample.labels)
        self.natural = {View.TRUTH: self.layout.mask_of(positive), View.RIGHT: self.layout.mask}
        self._moves = {sort: list(map(self._move, steps)) for sort, steps in moves.of.items()}
        self._sieves = {step.sorts[-1]: (-1, _NO_SIEVE) for step in moves if step.inverts}
        self._splitting = {
            sort for sort, steps in moves.of.items() if {step.kind for step in steps} - {PASS} == {SPLIT}
        } - {step.sorts[-1] for step in moves if step.kind == PIVOT}
        self._shallow = {sort: (self._counted(sort), self._paired(sort)) for sort in self.sorts}

    def grammar(self, roots: list[Sort], length: int) -> Grammar:
        longest_tests = self._stock(roots, length)
        selectors = [
            selection.selector(longest_tests.get(sort, -1)) for sort, selection in self.selections.items()
        ]
        rules = [self._rule(sort, length) for sort in self.sorts]
        lengths = [
            self.lengths.least(f) - self.lengths.shortest[c]
            for s in self.moves.of
            for f in s.forms
            for c in f.children
        ]
        depth = (length // min((step for step in lengths if step), default=1) + 2) * len(self.sorts)
        frame = 16 * self.layout.span + 1024 + max(map(self._table_size, selectors), default=0)
        scratch = max(map(self._scratch_size, selectors), default=0)
        return Grammar(rules, selectors, self.layout.rows, depth, depth * frame + scratch, self.without)

    def _table_size(self, selector: Selector) -> int:
        return max(
            [(3 + 2 * selector.levels) * selector.stride, *(ladder.count for ladder in selector.ladders)]
        )

    def _scratch_size(self, selector: Selector) -> int:
        classes, span = self.layout.rows.classes, self.layout.span
        return (
            (classes + span + 3) * (selector.stride + 8)
            + 72 * span
            + (selector.ladder_count + 2) * (classes + 2) * RUNGS
        )

    def _stock(self, roots: list[Sort], length: int) -> dict[Sort, int]:
        """Fill the bank as far as the moves will read it. Gives the longest test that each split can use."""
        lengths, reach, longest_tests = self.lengths, dict[Sort, int](), dict[Sort, int]()
        pending = [(root, length, False) for root in roots]
        while pending:
            sort, budget, scanned = pending.pop()
            if scanned and sort.gated:
                self.bank.keep_small_levels(sort, budget)
            if budget <= reach.get(sort, -1):
                continue
            reach[sort] = budget
            if not sort.gated:
                self.bank.shelf(sort, budget)
                continue
            for step in self.moves.of[sort]:
                if (spare := budget - lengths.least(step.form)) < 0:
                    continue
                first, last = step.sorts[0], step.sorts[-1]
                if step.kind == SPLIT:
                    longest_tests[first] = max(longest_tests.get(first, -1), lengths.shortest[first] + spare)
                    pending.append((step.sorts[1], lengths.shortest[step.sorts[1]] + spare, False))
                elif step.kind == PIVOT:
                    for pivot in step.sorts[:-1]:
                        half = (lengths.shortest[pivot] + lengths.shortest[last] + spare) // 2
                        self.bank.shelf(
                            pivot, int(min(half, lengths.shortest[pivot] + spare, lengths.longest[last]))
                        )
                pending.append((last, lengths.shortest[last] + spare, step.kind == PIVOT))
        return longest_tests

    def _rule(self, sort: Sort, length: int) -> Rule:
        shelf, moves = self.bank.shelf(sort), self._moves.get(sort, [])
        (counted, paired), sieve = self._shallow[sort], self._sieve(sort)
        return Rule(
            bank=shelf.store,
            stops=np.array([*shelf.stops, *[shelf.stops[-1] if shelf.stops else 0] * (length + 1)], np.int32),
            banked=shelf.banked,
            sieve=sieve,
            sieve_mask=len(sieve) - 1,
            scanned=self._scanned(sort),
            counted=counted,
            paired=paired if counted <= 2 * length else NEVER,
            floor=self.lengths.floors(sort, 2 * length),
            shortest=self.lengths.shortest[sort],
            longest=int(min(self.lengths.longest[sort], NEVER)),
            moves=moves,
            move_count=len(moves),
        )

    def _scanned(self, sort: Sort) -> int:
        """The budget up to which a sort's bank is scanned. Splits count their tests sooner than any scan."""
        shelf = self.bank.shelf(sort)
        if not sort.gated:
            return shelf.banked
        if sort in self._splitting:
            return -1
        return int(np.searchsorted(shelf.stops, LONG_SCAN, side="right")) - 1

    def _sieve(self, sort: Sort) -> Bytes:
        shelf, (banked, sieve) = self.bank.shelf(sort), self._sieves.get(sort, (NEVER, _NO_SIEVE))
        if banked < shelf.banked:
            self.watch.reserve(size := 8 << shelf.count.bit_length(), replacing=sieve.nbytes)
            sieve = np.full(size, ABSENT, np.uint8)
            words = self.layout.rows.visits[[0, min(1, self.layout.words - 1)]]
            for length in reversed(range(shelf.banked + 1)):
                pairs = shelf.block(shelf.span(length)).values.T[words].astype(np.int64)
                sieve[sieve_slot(pairs[0], pairs[1], size - 1)] = min(length, ABSENT - 1)
            self._sieves[sort] = shelf.banked, sieve
        return sieve

    def _counted(self, sort: Sort) -> int:
        """The budget up to which all of a sort's programs are read off counts, whatever the bound."""
        limits = [NEVER]
        for step, move in zip(self.moves.of.get(sort, []), self._moves.get(sort, []), strict=True):
            if step.kind == SPLIT:
                (a, b), selection = move.sides, self.selections[step.sorts[0]]
                deeper = min(a.beyond_stump + b.shortest, a.shortest + b.beyond_stump)
                swept = selection.shortest_cut + a.shortest + b.shortest
                limits.append(move.length + min(self.lengths.shortest[step.sorts[0]] + deeper, swept))
            elif step.kind == PIVOT or step.sorts[0].gated:
                limits.append(self.lengths.least(step.form))
        return int(min(min(limits) - 1, self.lengths.longest[sort]))

    def _paired(self, sort: Sort) -> int:
        """The budget from which, up to `counted`, one and the same table of pairs answers."""
        splits = [move for move in self._moves.get(sort, []) if move.kind == SPLIT]
        if len(splits) != 1:
            return NEVER
        test, (a, b) = list(self.selections)[splits[0].selector], splits[0].sides
        if (each := self.lengths.shortest[test]) < self.lengths.longest[test]:
            return NEVER
        paired = splits[0].length + 2 * each + min(a.stump + b.shortest, a.shortest + b.stump)
        # A budget is answered ahead of its turn, when the bank may not yet hold the longer calls.
        banks = [s for s in self.moves.of[sort] if s.kind == PASS and not s.sorts[0].gated]
        return (
            paired
            if all(s.form.length + self.lengths.longest[s.sorts[0]] <= paired for s in banks)
            else NEVER
        )

    def _move(self, step: Step) -> Move:
        sides = []
        if step.kind == SPLIT:
            for branch in step.sorts[1:]:
                shallow = self.moves.shallow(branch, step.sorts[0])
                sides.append(
                    Side(self.numbers[branch], self.lengths.shortest[branch], *vars(shallow).values())
                )
        outer, pivot, last = [NO_RULE, NO_RULE, *(self.numbers[child] for child in step.sorts)][-3:]
        table = step.table * (8 // len(step.table))
        selector = list(self.selections).index(step.sorts[0]) if step.kind == SPLIT else -1
        leaf = step.table == IDENTITY and self.moves.is_free_class(step.sorts[0])
        return Move(
            kind=step.kind,
            length=step.form.length,
            table=sum(value << place for place, value in enumerate(table)),
            outer=outer,
            pivot=pivot,
            last=last,
            margin=step.margin,
            commutes=step.commutes,
            mirrors=step.mirrors,
            inverts=step.inverts,
            chains=step.chains,
            open=step.open,
            leaf=self.lengths.shortest[step.sorts[0]] if leaf else NEVER,
            selector=selector,
            sides=sides,
            natural=self.natural[step.sorts[-1].view],
        )
