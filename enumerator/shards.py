"""One length's search as joblib tasks. A task takes values and returns a value, so it can run anywhere."""

import math
from collections.abc import Generator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from enumerator.crew import Crew
from enumerator.kernels.compiler import c_function
from enumerator.kernels.goals import SLOT
from enumerator.kernels.lanes import LANES
from enumerator.kernels.pivot import pivot
from enumerator.kernels.solve import solve
from enumerator.kernels.split import split
from enumerator.kernels.state import Choice, Rows, Rule, Search, Selector
from enumerator.kernels.structs import Laid, Longs, Words
from enumerator.notes import NO_CHOICE, Notes
from enumerator.result import StopReason
from enumerator.watch import Watch

POLL = 3_000_000
SHARD_WORK = 40_000_000  # less is not worth the cost of starting tasks


@dataclass
class Grammar:
    """All that the kernels read."""

    rules: list[Rule]
    selectors: list[Selector]
    rows: Rows
    depth: int  # that the recursion can reach
    stack: int  # the words that it needs for that
    without: frozenset[str]

    @cached_property
    def laid(self) -> list[Laid]:
        return [Laid(*self.rules), Laid(*self.selectors), Laid(self.rows)]

    @property
    def scratch(self) -> int:
        """The bytes of one shard."""
        return 4 * (self.stack + 8 * self.rows.span)

    def __reduce__(self) -> tuple[Any, ...]:
        return Grammar, (self.rules, self.selectors, self.rows, self.depth, self.stack, self.without)


class Question(NamedTuple):
    goals: list[tuple[int, Words]]  # rules, each with its goal
    budget: int
    bound: int
    enough: int  # errors that nothing can beat


class Answer(NamedTuple):
    choice: Choice  # its key is NO_CHOICE if nothing beat the bound
    root: int
    work: int
    halt: StopReason | None


class Shard:
    """A stack and a place for the answer: all that a call of the kernels writes to, apart from the notes."""

    def __init__(
        self,
        grammar: Grammar,
        notes: Notes,
        watch: Watch,
        quota: float = math.inf,
        index: int = 0,
        of: int = 1,
    ) -> None:
        self._grammar, self._halts, memo = grammar, list[Any](), notes.memo
        trail, path, goals, budgets, errors, stack = (
            np.empty(size + LANES, np.int32)
            for size in (grammar.depth, grammar.depth, 4 * grammar.rows.span, 2, 2, grammar.stack)
        )
        self._choice = Choice(NO_CHOICE, trail, path, 0, 0, 0, 0, 0, False, goals, budgets, errors)
        self._chosen = Laid(self._choice)
        rules, selectors, rows = grammar.laid
        addresses: dict[str, Any] = {
            "rules": rules.address,
            "selectors": selectors.address,
            "rows": rows.address,
            "choice": self._chosen.address,
            "poll": 0,
            "solve": solve.compile(),
            "pivot": pivot.compile(),
            "split": split.compile(),
        }
        search = Search(
            stack=stack[-stack.ctypes.data % 64 // 4 :],  # from the start of a cache line
            memo=memo,
            memo_mask=len(memo) // SLOT - 1,
            earlier=notes.earlier,
            earlier_mask=len(notes.earlier) // SLOT - 1,
            shard=index,
            shards=of,
            incumbent=notes.incumbent,
            use_memo="memo" not in grammar.without,
            use_counts="counts" not in grammar.without,
            use_intervals="intervals" not in grammar.without,
            use_lookup="lookup" not in grammar.without,
            **addresses,
        )
        self._search = Laid(search)
        polls = _polls(self._search, self._halts, notes, watch, quota)
        next(polls)
        self._poll = c_function(1)(polls.send)
        self._search["poll"] = np.frombuffer(self._poll, np.int64)[0]

    def ask(self, question: Question) -> Answer:
        search, chosen, winner = self._search, self._chosen, 0
        search["unit"], search["enough"], chosen["key"] = 0, question.enough, NO_CHOICE
        for root, (rule, goal) in enumerate(question.goals):
            before = chosen["key"]
            solve(search.address, rule, goal.ctypes.data, question.budget, question.bound, 1, 0)
            winner = root if chosen["key"] < before else winner
        if self._halts and isinstance(self._halts[0], BaseException):
            raise self._halts[0]
        fields: list[Any] = [
            v.copy() if isinstance(v, np.ndarray) else chosen[k] for k, v in vars(self._choice).items()
        ]
        return Answer(Choice(*fields), winner, search["work"], next(iter(self._halts), None))


def _polls(
    search: Laid, halts: list[Any], notes: Notes, watch: Watch, quota: float
) -> Generator[int, int, None]:
    """Given the work done, when to ask again, or 0 once `halts` holds a reason or an exception.

    It is a generator so that even a signal's exception comes inside the `try`: ctypes would lose it.
    """
    try:
        work = yield 0
        while True:
            held = notes.keep_up(search["remembered"], watch)  # a thread may replace the notes' own
            search["memo"], search["memo_mask"] = held.ctypes.data, len(held) // SLOT - 1
            search["remembered"] = 0
            if reason := watch.alarm(work * search["shards"]) or ("effort" if work > quota else None):
                halts.append(reason)
                break
            work = yield int(min(work + POLL, quota + 1))
    except GeneratorExit:
        return
    except BaseException as error:
        halts.append(error)
    while True:
        yield 0


def run_shards(
    question: Question, grammar: Grammar, notes: Notes, crew: Crew, expected: float
) -> list[Answer]:
    """Answer a question with as many tasks as its expected work is worth."""
    watch, quota = crew.watch, crew.watch.quota - crew.watch.work
    notes.begin()
    if expected < SHARD_WORK or (math.isinf(quota) and (jobs := crew.size()) == 1):
        watch.need(grammar.scratch)
        return [_run(watch, question, grammar, notes, quota)]
    if math.isinf(quota):
        count = min(int(expected / SHARD_WORK) + 1, 32) * jobs + 1
        tasks = [(quota, i, count) for i in range(count)]
        return crew.run(_run, (question, grammar, notes), tasks, grammar.scratch)
    # Whether the work suffices must not depend on which task is first, so these only read what they share.
    count = int(min(max(expected / 10 / SHARD_WORK, 4), 64))
    tasks = [(1.5 * quota / count, i, count) for i in range(count)]
    results = crew.run(_run_alone, (question, grammar, notes.memo), tasks, grammar.scratch)
    for _, entries in results:
        notes.take_in(entries, watch)
    return [answer for answer, _ in results]


def _run(watch: Watch, question: Question, grammar: Grammar, notes: Notes, *share: Any) -> Answer:
    return Shard(grammar, notes, watch, *share).ask(question)


def _run_alone(
    watch: Watch, question: Question, grammar: Grammar, earlier: Longs, quota: float, index: int, of: int
) -> tuple[Answer, Longs]:
    """The answer, and what the task remembered, as far as its share of the common memo can hold it."""
    notes = Notes(earlier)
    answer = _run(watch, question, grammar, notes, quota, index, of)
    watch.memory -= notes.counted
    if answer.halt:
        return answer, np.empty((0, SLOT), np.int64)
    return answer, notes.entries(len(earlier) // SLOT // of)
