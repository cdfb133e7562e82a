"""Counting programs' errors, class by class."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np

from dsl import Program, Sample
from dsl.interpreter import Scope, apply, run, unevaluated
from dsl.program import Leaf, Tree
from dsl.rules import Alternative

MAX_CELLS = 2**24  # values held at once, however many rows there are


class Tally(NamedTuple):
    """How many rows of each class a program gets wrong, and of how many."""

    errors: tuple[int, ...]
    rows: tuple[int, ...]

    @classmethod
    def pooled(cls, tallies: Iterable["Tally"]) -> Self:
        return cls(*map(tuple, np.sum(list(tallies), axis=0).tolist()))


# A leaf, or an alternative with its arguments: the numbers of earlier steps, or whole sub-programs.
Step = Leaf | tuple[Alternative, tuple[int | Tree, ...]]


def tallies(programs: Sequence[Program], sample: Sample) -> list[Tally]:
    """The programs of a frontier have most of their parts in common, so each part is run only once."""
    language, steps = programs[0].language, dict[Step, int]()
    classes = len(language.schema.classes)
    results = [_number(program.tree, steps) for program in programs]
    errors = np.zeros((len(programs), classes), np.int64)
    size = max(MAX_CELLS // len(steps), 1024)
    for start in range(0, len(sample), size):
        block = sample if size >= len(sample) else sample.take(slice(start, start + size))
        values = _run(steps, Scope(block.table, language.reference))
        for i, result in enumerate(results):
            wrong = ~language.outputs.right(values[result], block.labels)
            errors[i] += np.bincount(block.labels[wrong], minlength=classes)
    rows = tuple(np.bincount(sample.labels, minlength=classes).tolist())
    return [Tally(tuple(counts), rows) for counts in errors.tolist()]


def _number(tree: Tree, steps: dict[Step, int]) -> int:
    if isinstance(tree, Leaf):
        return steps.setdefault(tree, len(steps))
    arguments: list[int | Tree] = []
    for child, deferred in zip(tree.children, unevaluated(tree.alternative), strict=True):
        arguments.append(child if deferred else _number(child, steps))
    return steps.setdefault((tree.alternative, tuple(arguments)), len(steps))


def _run(steps: Iterable[Step], scope: Scope) -> list[Any]:
    values: list[Any] = []
    for step in steps:
        if isinstance(step, Leaf):
            values.append(run(step, scope))
        else:
            arguments = [values[argument] if isinstance(argument, int) else argument for argument in step[1]]
            values.append(apply(step[0], arguments, scope, len(scope.table)))
    return values
