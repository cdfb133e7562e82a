"""The best program within one length: prepare the bank, run the kernels, and follow their choices back."""

import math

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from dsl.program import Tree
from dsl.types import Type
from enumerator.bank import CALL, Bank
from enumerator.kernels.goals import SLOT
from enumerator.kernels.state import NEVER, NO_RULE, PIVOT, RUNGS, SPLIT, Move, Rule, Selector, Side
from enumerator.moves import Moves, Step
from enumerator.plan import Sort, View
from enumerator.selectors import PACKED, Selection
from enumerator.shards import NO_CHOICE, Answer, Grammar, Notes, Question, run_shard
from enumerator.watch import Halt

SMALL_LEVEL = 3_000  # candidates: banking so few is quicker than any move
LONG_SCAN = 40_000  # entries: past this, moves are quicker than a scan
SHARD_WORK = 40_000_000  # less is not worth the cost of starting tasks
LARGEST_MEMO = 2**23


class Solver:
    def __init__(self, bank: Bank, n_jobs: int | None, without: frozenset[str]) -> None:
        self.bank, self.lengths, self.layout, self.watch = bank, bank.lengths, bank.layout, bank.watch
        self.n_jobs, self.without = n_jobs, without
        bank.calls.n_jobs = n_jobs
        self.moves = Moves(self.lengths, without)
        self.sorts = [sort for sort in bank.plan.sorts if sort.packed]
        self.numbers = {sort: i for i, sort in enumerate(self.sorts)}
        splits = [step for steps in self.moves.of.values() for step in steps if step.kind == SPLIT]
        packed = 0 if "packing" in without else NEVER if "ladders" in without else PACKED
        self.selections = {
            sort: Selection(bank, sort, "symmetry" not in without, packed)
            for sort in dict.fromkeys(step.sorts[0] for step in splits)
        }
        positive = bank.plan.language.outputs.wanted(Type.BOOL, self.layout.sample.labels)
        self.natural = {View.TRUTH: self.layout.mask_of(positive), View.RIGHT: self.layout.mask}
        self._moves = {
            sort: [self._move(step, sort) for step in steps] for sort, steps in self.moves.of.items()
        }
        self._notes, self._remembered = Notes(2**12), 0

    def best(self, length: int, bound: int, enough: int, expected: float) -> tuple[int, Tree] | None:
        """The least errors within this length, if they are under the bound, and the first program that has them."""
        roots, watch = self.bank.plan.roots, self.watch
        grammar = self._grammar(length)
        goals = [(self.numbers[root], self.layout.goal(self.natural[root.view])) for root in roots]
        answers = self._run(grammar, Question(goals, length, bound, enough), expected)
        self._remembered += sum(answer.remembered for answer in answers)
        watch.work += sum(answer.work for answer in answers) + 5 * CALL
        answer = min(map(_finished, answers), key=lambda answer: answer.choice.key)
        if answer.choice.key == NO_CHOICE:
            return None
        return answer.choice.key >> 32, self._follow(grammar, roots[answer.root], answer)

    def _run(self, grammar: Grammar, question: Question, expected: float) -> list[Answer]:
        watch, quota = self.watch, self.watch.quota - self.watch.work
        notes, jobs = self._grown_notes(expected), effective_n_jobs(self.n_jobs)
        if expected < SHARD_WORK or (math.isinf(quota) and jobs == 1):
            return [run_shard(grammar, question, notes, watch, quota)]
        if math.isinf(quota):
            shards = min(int(expected / SHARD_WORK) + 1, 16) * jobs + 1
            tasks = (
                delayed(run_shard)(grammar, question, notes, watch, quota, i, shards) for i in range(shards)
            )
        else:
            # Whether the work suffices must not depend on which task is first, so these share nothing.
            shards = int(min(max(expected / 10 / SHARD_WORK, 4), 64))
            size, share = max(len(notes.memo) // SLOT // 2, 2**12), 1.5 * quota / shards
            tasks = (
                delayed(run_shard)(grammar, question, Notes(size), watch, share, i, shards)
                for i in range(shards)
            )
        return list(Parallel(jobs, prefer="threads", batch_size=1)(tasks))

    def _grown_notes(self, expected: float) -> Notes:
        """The memo keeps up with the goals to come. Repeating it leaves every entry where its key will look."""
        notes, size = self._notes, len(self._notes.memo) // SLOT
        wanted = min(2 * self._remembered * min(max(expected / (self.watch.work + 1), 2), 64), LARGEST_MEMO)
        times = 1 << max(int(wanted / size), 0).bit_length() if wanted > size else 1
        if times > 1 and self.watch.has_room(times * notes.memo.nbytes):
            self.watch.reserve(times * notes.memo.nbytes, replacing=notes.memo.nbytes)
            notes.memo = np.tile(notes.memo, times)
        notes.incumbent[0] = NO_CHOICE
        return notes

    def _follow(self, grammar: Grammar, sort: Sort, answer: Answer) -> Tree:
        choice, passed = answer.choice, []
        for move in choice.path[: choice.depth]:
            passed.append(self.moves.of[sort][move])
            sort = passed[-1].sorts[0]

        def child(index: int, sort: Sort) -> Tree:
            goal = choice.goals[2 * self.layout.span * index :]
            errors = int(choice.errors[index])
            question = Question([(self.numbers[sort], goal)], int(choice.budgets[index]), errors + 1, errors)
            self._notes.incumbent[0] = NO_CHOICE
            return self._follow(
                grammar, sort, _finished(run_shard(grammar, question, self._notes, self.watch))
            )

        if choice.move < 0:
            tree = self.bank.shelf(sort).tree(choice.pivot)
        else:
            step = self.moves.of[sort][choice.move]
            if step.kind == SPLIT:
                test = self.selections[step.sorts[0]].tree(choice.ladder, choice.pivot, choice.mirrored)
                parts = [
                    test,
                    child(int(choice.mirrored), step.sorts[1]),
                    child(1 - choice.mirrored, step.sorts[2]),
                ]
            else:
                entries = [choice.outer, choice.pivot][3 - len(step.order) :]
                parts = [self.bank.shelf(s).tree(e) for s, e in zip(step.sorts, entries, strict=False)]
                parts.append(child(0, step.sorts[-1]))
            tree = step.form.tree(tuple(parts[step.order.index(i)] for i in range(len(parts))))
        for step in reversed(passed):
            tree = step.form.tree((tree,))
        return tree

    def _grammar(self, length: int) -> Grammar:
        scanned, longest_tests = self._stock(length)
        selectors = [
            selection.selector(longest_tests.get(sort, -1)) for sort, selection in self.selections.items()
        ]
        rules = [self._rule(sort, length, scanned.get(sort, -1)) for sort in self.sorts]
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
            + 40 * span
            + (selector.ladder_count + 2) * (classes + 2) * RUNGS
        )

    def _stock(self, length: int) -> tuple[dict[Sort, int], dict[Sort, int]]:
        """Fill the bank as far as the moves will read it. Gives how far each sort is scanned, and each selector read."""
        lengths, reach, scanned, longest_tests = (
            self.lengths,
            dict[Sort, int](),
            dict[Sort, int](),
            dict[Sort, int](),
        )
        pending = [(root, length, False) for root in self.bank.plan.roots]
        while pending:
            sort, budget, hot = pending.pop()
            if hot and sort.gated and "small levels" not in self.without:
                scanned[sort] = self._bank_small_levels(sort, budget)
            if budget <= reach.get(sort, -1):
                continue
            reach[sort] = budget
            if not sort.gated:
                scanned[sort] = self.bank.shelf(sort, budget).banked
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
        return scanned, longest_tests

    def _bank_small_levels(self, sort: Sort, budget: int) -> int:
        shelf = self.bank.shelf(sort)
        while shelf.banked < budget and self.bank.count_candidates(sort, shelf.banked + 1) <= SMALL_LEVEL:
            self.bank.shelf(sort, shelf.banked + 1)
        return shelf.banked

    def _rule(self, sort: Sort, length: int, scanned: int) -> Rule:
        shelf, moves = self.bank.shelf(sort), self._moves.get(sort, [])
        if sort.gated:
            scanned = int(np.searchsorted(shelf.stops, LONG_SCAN, side="right")) - 1
        return Rule(
            bank=shelf.store,
            stops=np.array([*shelf.stops, *[shelf.stops[-1] if shelf.stops else 0] * (length + 1)], np.int32),
            banked=shelf.banked,
            scanned=scanned,
            counted=self._counted(sort),
            floor=self.lengths.floors(sort, length),
            shortest=self.lengths.shortest[sort],
            longest=int(min(self.lengths.longest[sort], NEVER)),
            moves=moves,
            move_count=len(moves),
        )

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
        return min(limits) - 1

    def _move(self, step: Step, sort: Sort) -> Move:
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
            selector=selector,
            sides=sides,
            natural=self.natural[step.sorts[-1].view],
        )


def _finished(answer: Answer) -> Answer:
    if answer.halt:
        raise Halt(answer.halt)
    return answer
