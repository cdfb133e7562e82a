"""One length's search as joblib tasks. A task takes values and returns a value, so it can run anywhere."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from enumerator.kernels.compiler import c_function
from enumerator.kernels.goals import SLOT
from enumerator.kernels.lanes import LANES
from enumerator.kernels.pivot import pivot
from enumerator.kernels.solve import solve
from enumerator.kernels.split import split
from enumerator.kernels.state import NEVER, Choice, Rows, Rule, Search, Selector
from enumerator.kernels.structs import Laid, Words
from enumerator.result import StopReason
from enumerator.watch import Watch

POLL = 5_000_000
NO_CHOICE = (NEVER << 32) + 2**32 - 1


@dataclass
class Grammar:
    """All that the kernels read."""

    rules: list[Rule]
    selectors: list[Selector]
    rows: Rows
    depth: int
    stack: int
    without: frozenset[str]


class Question(NamedTuple):
    goals: list[tuple[int, Words]]  # rules, each with its goal
    budget: int
    bound: int
    enough: int  # errors that nothing can beat


class Notes:
    """What tasks in one process may share to save work. The answer is the same if each has its own."""

    def __init__(self, size: int) -> None:
        self.memo = np.zeros(SLOT * size, np.int64)
        self.incumbent = np.array([NO_CHOICE])

    def __reduce__(self) -> tuple[Any, ...]:
        return Notes, (len(self.memo) // SLOT,)


class Answer(NamedTuple):
    choice: Choice  # its key is NO_CHOICE if nothing beat the bound
    root: int
    work: int
    remembered: int
    halt: StopReason | None


def run_shard(
    grammar: Grammar,
    question: Question,
    notes: Notes,
    watch: Watch,
    quota: float = math.inf,
    shard: int = 0,
    shards: int = 1,
) -> Answer:
    halt: StopReason | None = None

    def poll(work: int) -> int:
        nonlocal halt
        halt = watch.alarm(work * shards) or ("effort" if work > quota else None)
        return 0 if halt else int(min(work + POLL, quota + 1))

    def words(count: int) -> Words:
        return np.empty(count + LANES, np.int32)

    def address(function: Any) -> Any:
        return np.frombuffer(function, np.int64)[0] if function is callback else function.compile()

    callback, depth = c_function(1)(poll), grammar.depth
    choice = Choice(
        NO_CHOICE,
        words(depth),
        words(depth),
        0,
        0,
        0,
        0,
        0,
        False,
        words(4 * grammar.rows.span),
        words(2),
        words(2),
    )
    stack = words(grammar.stack + LANES)
    chosen = Laid(choice)
    search = Laid(
        Search(
            rules=grammar.rules,
            selectors=grammar.selectors,
            rows=grammar.rows,
            stack=stack[-stack.ctypes.data % 64 // 4 :],
            memo=notes.memo,
            memo_mask=len(notes.memo) // SLOT - 1,
            remembered=0,
            unit=0,
            shard=shard,
            shards=shards,
            incumbent=notes.incumbent,
            enough=question.enough,
            choice=chosen.address,  # type: ignore[arg-type]
            work=0,
            next_poll=int(min(POLL if shards == 1 else 0, quota)),
            halted=False,
            poll=address(callback),
            solve=address(solve),
            pivot=address(pivot),
            split=address(split),
            **{
                f"use_{name}": name not in grammar.without
                for name in ("memo", "counts", "intervals", "lookup")
            },
        )
    )
    winner = 0
    for root, (rule, goal) in enumerate(question.goals):
        before = chosen["key"]
        solve(search.address, rule, goal.ctypes.data, question.budget, question.bound, 1)
        winner = root if chosen["key"] < before else winner
    for name in ("key", "depth", "move", "outer", "pivot", "ladder", "mirrored"):
        setattr(choice, name, chosen[name])
    return Answer(choice, winner, search["work"], search["remembered"], halt)
