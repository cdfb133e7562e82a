"""One length's search as joblib tasks. A task takes values and returns a value, so it can run anywhere."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed, effective_n_jobs

from enumerator.kernels.compiler import c_function
from enumerator.kernels.goals import SLOT
from enumerator.kernels.lanes import LANES
from enumerator.kernels.pivot import pivot
from enumerator.kernels.solve import solve
from enumerator.kernels.split import split
from enumerator.kernels.state import NEVER, Choice, Rows, Rule, Search, Selector
from enumerator.kernels.structs import Laid, Longs, Words
from enumerator.result import StopReason
from enumerator.watch import Watch

POLL = 3_000_000
SHARD_WORK = 40_000_000  # less is not worth the cost of starting tasks
LARGEST_MEMO = 2**28  # bytes
NO_CHOICE = (NEVER << 32) + 2**32 - 1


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

    def __reduce__(self) -> tuple[Any, ...]:
        return Grammar, (self.rules, self.selectors, self.rows, self.depth, self.stack, self.without)


class Question(NamedTuple):
    goals: list[tuple[int, Words]]  # rules, each with its goal
    budget: int
    bound: int
    enough: int  # errors that nothing can beat


class Notes:
    """What tasks in one process may share to save work. The answer is the same if each has its own."""

    def __init__(self) -> None:
        self.memo = np.zeros(SLOT * 2**13, np.int64)
        self.incumbent = np.array([NO_CHOICE])
        self.remembered = 0

    def begin(self) -> None:
        self.incumbent[0] = NO_CHOICE

    def keep_up(self, remembered: int, watch: Watch) -> Longs:
        """The memo, larger if it is filling. Repeating it leaves every entry where its key will look."""
        self.remembered += remembered
        memo = self.memo
        if (
            3 * SLOT * self.remembered > len(memo)
            and memo.nbytes < LARGEST_MEMO
            and watch.has_room(16 * memo.nbytes)
        ):
            self.memo = memo = np.tile(memo, 4)
        return memo

    def __reduce__(self) -> tuple[Any, ...]:
        return Notes, ()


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
        halts, memo = list[StopReason](), notes.memo

        def poll(work: int) -> int:
            nonlocal memo  # held here, since another thread may replace the notes' own
            memo = notes.keep_up(search["remembered"], watch)
            search["memo"], search["memo_mask"], search["remembered"] = (
                memo.ctypes.data,
                len(memo) // SLOT - 1,
                0,
            )
            if reason := watch.alarm(work * of) or ("effort" if work > quota else None):
                halts.append(reason)
            return 0 if halts else int(min(work + POLL, quota + 1))

        def words(count: int) -> Words:
            return np.empty(count + LANES, np.int32)

        self._halts, self._poll, self._grammar = halts, c_function(1)(poll), grammar
        paths, goals, stack = (
            (words(grammar.depth), words(grammar.depth)),
            words(4 * grammar.rows.span),
            words(grammar.stack),
        )
        self._choice = Choice(NO_CHOICE, *paths, 0, 0, 0, 0, 0, False, goals, words(2), words(2))
        self._chosen = Laid(self._choice)
        addresses: list[Any] = [laid.address for laid in (*grammar.laid, self._chosen)]
        functions: list[Any] = [
            np.frombuffer(self._poll, np.int64)[0],
            *(k.compile() for k in (solve, pivot, split)),
        ]
        shortcuts = [name not in grammar.without for name in ("memo", "counts", "intervals", "lookup")]
        fields = dict(zip(("rules", "selectors", "rows", "choice"), addresses, strict=True))
        fields |= zip(("poll", "solve", "pivot", "split"), functions, strict=True)
        fields |= zip(("use_memo", "use_counts", "use_intervals", "use_lookup"), shortcuts, strict=True)
        fields |= dict.fromkeys(("remembered", "unit", "enough", "work", "next_poll", "halted", "counted"), 0)
        fields |= {"memo": memo, "memo_mask": len(memo) // SLOT - 1, "incumbent": notes.incumbent}
        self._search = search = Laid(
            Search(stack=stack[-stack.ctypes.data % 64 // 4 :], shard=index, shards=of, **fields)
        )

    def ask(self, question: Question) -> Answer:
        search, chosen, winner = self._search, self._chosen, 0
        search["unit"], search["enough"], chosen["key"] = 0, question.enough, NO_CHOICE
        for root, (rule, goal) in enumerate(question.goals):
            before = chosen["key"]
            solve(search.address, rule, goal.ctypes.data, question.budget, question.bound, 1, 0)
            winner = root if chosen["key"] < before else winner
        fields: list[Any] = [
            v.copy() if isinstance(v, np.ndarray) else chosen[k] for k, v in vars(self._choice).items()
        ]
        return Answer(Choice(*fields), winner, search["work"], next(iter(self._halts), None))


def run_shards(
    question: Question, grammar: Grammar, notes: Notes, watch: Watch, expected: float, n_jobs: int | None
) -> list[Answer]:
    """Answer a question with as many tasks as its expected work is worth."""
    quota, jobs = watch.quota - watch.work, effective_n_jobs(n_jobs)
    notes.begin()
    if expected < SHARD_WORK or (math.isinf(quota) and jobs == 1):
        return [_run(question, grammar, notes, watch, quota)]
    if math.isinf(quota):
        count = min(int(expected / SHARD_WORK) + 1, 16) * jobs + 1
        shared = [notes] * count
    else:
        # Whether the work suffices must not depend on which task is first, so these share nothing.
        count = int(min(max(expected / 10 / SHARD_WORK, 4), 64))
        shared, quota = [Notes() for _ in range(count)], 1.5 * quota / count
    tasks = (delayed(_run)(question, grammar, shared.pop(), watch, quota, i, count) for i in range(count))
    return list(Parallel(jobs, prefer="threads", batch_size=1)(tasks))


def _run(question: Question, *shard: Any) -> Answer:
    return Shard(*shard).ask(question)
