"""The unproved search around the proof: a glance before its costly lengths, and the rest after it."""

import math

from dsl import Program
from dsl.program import Node
from enumerator.bank import Bank
from enumerator.refine.allowance import allowance
from enumerator.refine.front import Front
from enumerator.refine.refiner import BEAM, Refiner
from enumerator.refine.sweep import sweep
from enumerator.result import Best, Result, Settings
from enumerator.watch import Halt, Watch

CHEAP = 50_000_000  # a proof that ends within this much work needs no glance
GLANCE, GLANCE_PER_CELL = 30_000_000, 100
WORK, WORK_PER_CELL = 400_000_000, 800
STRIDE = 1.01  # long programs are reported at lengths this far apart


class Refinement:
    """It never looks at `max_length` until it reports, so a higher one cannot make any row worse."""

    def __init__(self, settings: Settings, watch: Watch) -> None:
        self.settings, self.watch, self.front = settings, watch, Front()
        self.spent = 0  # by the glance
        if not settings.exact:
            sweep.compile()

    def follow(self, bank: Bank, floor: int) -> None:
        self.bank, self.floor, self.cells = bank, floor, bank.layout.sample.table.cells.size

    def glance(self, expected: float) -> int:
        """Once the proof grows costly, one greedy pass, so that a search cut short has long programs."""
        watch, before, quota = self.watch, self.watch.work, self.watch.quota
        if self.spent or before + min(expected, 4 * before) + 100 * self.cells < CHEAP:
            return 0
        work, watch.quota = (GLANCE + GLANCE_PER_CELL * self.cells) * min(self.settings.effort, 1), math.inf
        with allowance(watch, work):
            # It may leave a level half filled, which the proof must never see.
            Refiner(Bank(self.bank.lengths, self.bank.layout, watch), self.front, work).start([], 1)
        self.spent = watch.work - before
        watch.quota = quota + self.spent
        return self.spent

    def finish(self, result: Result) -> None:
        if result.rows and not self.settings.exact and result.stop_reason in ("effort", "memory"):
            work, self.watch.quota = (WORK + WORK_PER_CELL * self.cells) * self.settings.effort, math.inf
            try:
                with allowance(self.watch, work):
                    refiner = Refiner(self.bank, self.front, work)
                    refiner.start([row.program.tree for row in result.rows], BEAM)
                    refiner.improve()
            except Halt as halt:
                result.stop_reason = halt.reason
        if self.front.rows:
            self._report(result)

    def _report(self, result: Result) -> None:
        """Add the programs that do better than the proof's."""
        rows, limit = result.rows, self.settings.max_length
        found, due = [], 0.0
        for row in self.front.rows:
            if row.length >= due or row is self.front.rows[-1]:
                due = math.floor(row.length * STRIDE)
                assert isinstance(row.tree, Node)
                found.append(Best(row.length, row.errors, Program(self.bank.plan.language, row.tree), False))
        result.rows = []
        for best in sorted(rows + found, key=lambda best: (best.length, best.errors, not best.proved)):
            if (limit is None or best.length <= limit) and (
                not result.rows or best.errors < result.rows[-1].errors
            ):
                result.rows.append(best)
        if result.rows and (last := result.rows[-1]).errors == self.floor:
            if last.length <= 1 + max(result.proved_to, -1 if self.floor else result.no_fit_to):
                result.rows[-1] = last._replace(proved=True)
            if result.stop_reason == "effort":
                result.stop_reason = "floor"
