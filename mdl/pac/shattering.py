"""The VC dimension of the programs of at most L bits, on a small domain."""

from typing import Any

import numpy as np

from dsl import Bool, BoundLanguage, Int, Language, MDLError, Program, Schema, Table
from enumerator import count, programs
from mdl.checks import check_whole

MAX_PROGRAMS = 1_000_000


def vc_dimension(language: Any, X: Any, max_length: int) -> int:
    """The most rows of X that the programs of at most this many bits shatter; -1 if there is no program."""
    labellings = list(behaviours(language, X, max_length))
    return len(largest_shattered(labellings)) if labellings else -1


def behaviours(language: Any, X: Any, max_length: int) -> dict[tuple[bool, ...], Program]:
    """Each labelling of X by a program of at most this many bits, with a shortest program that gives it.

    The language is a name, a path, a Language or a bound one.
    """
    check_whole("max_length", max_length, 0)
    if not isinstance(language, BoundLanguage):
        language = Language.load(language).bind(Schema.infer(X))
    total = 0
    for length in range(int(min(max_length, language.measure().longest[language.start])) + 1):
        if (total := total + count(language, length)) > MAX_PROGRAMS:
            raise MDLError(
                f"{language.name} has over {MAX_PROGRAMS:,} programs of up to {length} bits, and each would "
                f"be run. Give a max_length below {length}."
            )
    table = Table.of(X, language.schema)
    positive = np.full(len(table), language.outputs.positive, np.int32)
    found: dict[tuple[bool, ...], Program] = {}
    for program in programs(language, max_length):
        found.setdefault(tuple(language.outputs.right(program.evaluate(table), positive).tolist()), program)
    return found


def largest_shattered(labellings: Any) -> list[int]:
    """A largest set of points on which the labellings, one to a row, take every pattern."""
    if np.ndim(labellings) != 2:
        raise MDLError("Give at least one labelling, as a list of rows of truth values.")
    table: Bool = np.unique(np.asarray(labellings, bool), axis=0)
    best: list[int] = []

    def extend(chosen: list[int], patterns: Int, candidates: Int) -> None:
        """`patterns` numbers what each labelling does on the chosen points, which are shattered."""
        nonlocal best
        best = max(best, chosen, key=len)
        sizes = np.bincount(patterns)
        grouped = table[:, candidates][patterns.argsort()]
        ones = np.add.reduceat(grouped, sizes.cumsum() - sizes, dtype=int)
        # To beat the best, each half of each group must have enough labellings left to be halved again.
        halves = np.minimum(ones, sizes[:, None] - ones).min(axis=0)
        candidates = candidates[halves >= 2 ** (len(best) - len(chosen))]
        for i, point in enumerate(candidates.tolist()):
            needed = len(best) + 1 - len(chosen)
            if len(candidates) - i < needed or sizes.min() < 2**needed:
                break
            extend([*chosen, point], 2 * patterns + table[:, point], candidates[i + 1 :])

    extend([], np.zeros(len(table), np.int64), np.arange(table.shape[1]))
    return best
