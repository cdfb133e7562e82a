"""What can be promised about a program's error on new rows."""

import math
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import itemgetter
from typing import Any

from dsl import Program
from mdl.tally import Tally


@dataclass(frozen=True)
class Guarantee:
    """Bounds that all hold at once, with probability 1 - δ. They are worked out when first asked for."""

    program: Program
    seen: Tally  # on every row, however it was used: the Occam bound does not mind how a program was found
    delta: float
    by_class: bool = False
    held_out: Tally | None = None  # on rows that had no part in finding any of the candidates
    candidates: int = 1

    @cached_property
    def bound(self) -> float:
        """A limit on the true error, counting every row alike."""
        return min(self._limit(sum), max(self.class_bounds.values(), default=1.0))

    @cached_property
    def class_bounds(self) -> dict[Hashable, float]:
        """A limit on each class's true error, where classes are weighted."""
        classes = self.program.language.schema.classes if self.by_class else ()
        return {label: self._limit(itemgetter(i)) for i, label in enumerate(classes)}

    @property
    def worst(self) -> float:
        return max([self.bound, *self.class_bounds.values()])

    def to_dict(self) -> dict[str, Any]:
        by_class = {str(label): bound for label, bound in self.class_bounds.items()}
        return {"bound": self.bound, "class_bounds": by_class, "delta": self.delta, "guarantee": str(self)}

    def _limit(self, count: Callable[[Sequence[int]], int]) -> float:
        from mdl.bounds import held_out_bound, occam_bound  # scipy is slow to import

        delta = self.delta / (1 + self.by_class * len(self.seen.rows))
        errors, rows = map(count, self.seen)
        if self.held_out is None:
            return occam_bound(errors, rows, self.program.bits, delta)
        return min(
            occam_bound(errors, rows, self.program.bits, delta / 2),
            held_out_bound(
                count(self.held_out.errors), count(self.held_out.rows), self.candidates, delta / 2
            ),
        )

    def __str__(self) -> str:
        names = self.program.language.class_names.spellings
        classes = ", ".join(
            f"{at_most(bound)} of class {names[i]}" for i, bound in enumerate(self.class_bounds.values())
        )
        return (
            f"With {100 * (1 - self.delta):.12g}% confidence, this program is wrong on at most "
            f"{at_most(self.bound)} of new rows{f' ({classes})' if classes else ''}, provided that all rows "
            "are drawn independently from one source and taking the columns and classes as given."
        )


def at_most(bound: float) -> str:
    """A percentage that is rounded up, so that it is still a bound."""
    return f"{math.ceil(bound * 1000) / 10:.1f}%"
