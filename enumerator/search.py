"""The frontier: the least errors at each length, first with proof and then without."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from enumerator.crew import Crew
from enumerator.engine import open_bank
from enumerator.kernels.pivot import pivot
from enumerator.kernels.solve import solve
from enumerator.kernels.split import split
from enumerator.kernels.store import locate_all
from enumerator.proof import Proof
from enumerator.refine.refinement import Refinement
from enumerator.result import Problem, Result, Settings
from enumerator.solver import Solver
from enumerator.stopgap import stopgap
from enumerator.watch import Halt, Watch

GRACE = 0.15  # seconds that the first program may take, however short the time limit


def compile_kernels(exact: bool) -> None:
    """It is not on the clock."""
    for kernel in (locate_all, solve, pivot, split):
        kernel.compile()
    Refinement(Settings(exact=exact), Watch())


def search(problem: Problem, settings: Settings) -> Result:
    compile_kernels(settings.exact)
    result, watch = settings.resume or Result(), Watch(settings.time_limit, settings.memory_limit)
    refinement, deadline, watch.work = Refinement(settings, watch), watch.deadline, result.work
    watch.deadline = max(deadline, time.time() + GRACE)
    with watch.catching_interrupts(), closing(Crew(watch, settings.n_jobs)) as crew, _halting(result):
        bank = open_bank(problem, watch)
        solver = Solver(bank, crew, settings.without)
        refinement.follow(bank, solver.floor)
        with _halting(result):
            result.stop_reason = Proof(solver, settings, result, refinement).run(deadline)
        refinement.finish(result)
    if not result.rows and result.stop_reason in ("time_limit", "memory", "interrupted"):
        result.rows = stopgap(problem, settings.max_length)
    result.work = watch.work
    return result


@contextmanager
def _halting(result: Result) -> Iterator[None]:
    try:
        yield
    except Halt as halt:
        result.stop_reason = halt.reason
    except MemoryError:
        result.stop_reason = "memory"
    except RecursionError:  # a tree is built from its back-pointers by several calls for each level
        result.stop_reason = "nesting"
