"""The length, errors and bound of a program that the user wrote."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dsl import Program, ProgramError
from mdl.checks import check_fraction
from mdl.guarantee import Guarantee
from mdl.tally import Tally, tallies
from mdl.task import LanguageSource, Task


@dataclass(frozen=True)
class Score:
    program: Program
    bits: int
    length: int  # under the cost, if one was given
    errors: int  # rows, each counted at its class's weight
    error: float  # `errors` as a share
    tally: Tally
    guarantee: Guarantee

    @property
    def rows(self) -> int:
        return sum(self.tally.rows)

    @property
    def bound(self) -> float:
        return self.guarantee.bound

    def to_dict(self) -> dict[str, Any]:
        numbers = {
            name: getattr(self, name) for name in ("bits", "length", "errors", "rows", "error", "bound")
        }
        return {"program": str(self.program), **numbers}

    def __repr__(self) -> str:
        return f"Score({', '.join(f'{name}={value!r}' for name, value in self.to_dict().items())})"


def score(
    X: Any,
    y: Any,
    program: str | Program,
    language: LanguageSource = "tree",
    *,
    delta: float = 0.05,
    **options: Any,
) -> Score:
    """Judge a program on a table. Its Occam bound holds even if it was written with these rows in view.

    The options are `primitives`, `schema`, `types`, `positive`, `int_range`, `class_weight` and `cost`.
    A Program, unlike a text, brings its own language and schema.
    """
    check_fraction("delta", delta)
    if isinstance(program, Program):
        task = Task.of(X, y, program.language.language, **{**options, "schema": program.language.schema})
    elif isinstance(program, str):
        task = Task.of(X, y, language, **options)
        program = task.language.parse(program)
    else:
        raise ProgramError("The third argument of score(X, y, program) must be a Program or its text.")
    (tally,) = tallies([program], task.sample)
    errors = int(np.dot(task.weights(tally.rows), tally.errors))
    guarantee = Guarantee(program, tally, delta, by_class=task.class_weight is not None)
    return Score(program, program.bits, program.count(task.cost), errors, task.error(tally), tally, guarantee)
