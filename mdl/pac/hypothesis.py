"""What every learner returns."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from dsl import Bool, BoundLanguage, Language, Program, Schema
from dsl.types import Values
from mdl.pac.examples import cells


@dataclass(frozen=True, eq=False, repr=False)
class Hypothesis(ABC):
    """It is kept as arrays, so it predicts and prints even where it is too deep for a Program."""

    schema: Schema
    language: str  # the shipped language in which it prints

    @abstractmethod
    def accepts(self, rows: Values) -> Bool:
        """`predict`, for cells that have been checked."""

    @abstractmethod
    def spell(self, names: list[str]) -> str:
        """Its text, given the columns' names."""

    def predict(self, X: Any) -> Bool:
        return self.accepts(cells(X, self.schema))

    def if_consistent(self, rows: Values, labels: Bool) -> Self | None:
        return self if np.array_equal(self.accepts(rows), labels) else None

    @cached_property
    def program(self) -> Program:
        """Raises ProgramError if it would nest more deeply than a program may."""
        return self._bound().parse(str(self))

    @property
    def bits(self) -> int:
        return self.program.bits

    def __str__(self) -> str:
        return self.spell(self._bound().column_names.spellings)

    def __repr__(self) -> str:
        text = str(self)
        return f"<{type(self).__name__} {text[:200]}{'...' * (len(text) > 200)}>"

    def _bound(self) -> BoundLanguage:
        return Language.load(self.language).bind(self.schema)


def chain(operator: str, parts: Sequence[str]) -> str:
    """`(a and (b and c))`. With no parts it is the operator's neutral value."""
    if not parts:
        return "true" if operator == "and" else "false"
    return "".join(f"({part} {operator} " for part in parts[:-1]) + parts[-1] + ")" * (len(parts) - 1)
