"""The frontier: the least errors at each length, proved for as long as the work lasts."""

import itertools
import math
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from dsl import BoundLanguage, Program
from dsl.program import MAX_DEPTH, Node, Tree
from enumerator.crew import Crew
from enumerator.engine import last_new_length, least_possible_errors, open_bank
from enumerator.kernels.pivot import pivot
from enumerator.kernels.solve import solve
from enumerator.kernels.split import split
from enumerator.kernels.state import NEVER
from enumerator.kernels.store import locate_all
from enumerator.refine.refinement import Refinement
from enumerator.result import Best, Problem, Progress, Result, Settings, StopReason
from enumerator.solver import Solver
from enumerator.stopgap import stopgap
from enumerator.watch import Halt, Watch

PROOF_WORK = 700_000_000  # with the refinement's, about a second
CHEAP_LEVEL = 5_000_000
GRACE = 0.15  # seconds that the first program may take, however short the time limit
FAR = 100  # lengths: a max_length so far off is as good as none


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
        solver, floor = Solver(bank, crew, settings.without), least_possible_errors(bank.layout)
        refinement.follow(bank, floor)
        with _halting(result):
            result.stop_reason = _prove(solver, floor, settings, deadline, result, refinement)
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


def _prove(
    solver: Solver, floor: int, settings: Settings, deadline: float, result: Result, refinement: Refinement
) -> StopReason:
    """Search one length after another. The quota of work applies once there is a program to return."""
    bank, watch = solver.bank, solver.watch
    roots, lengths = bank.plan.roots, bank.lengths
    last = max(lengths.longest[root] for root in roots)
    # Values seldom run out, so wait longer before asking whether they have.
    patience = CHEAP_LEVEL * (1 if all(sort.packed for sort in bank.plan.sorts) else 20)
    spent, only_fits, length = result.spent, settings.only_fits and result.costly, 0
    if report := settings.progress:
        watch.report = lambda more: report(_progress(settings, watch, result, length, more, refinement.work))

    for length in itertools.count(result.searched_to + 1):
        if result.rows:
            if result.rows[-1].errors == floor:
                return "floor"
            watch.deadline = deadline
        if length > last:
            return "exhausted"
        if settings.max_length is not None and length > settings.max_length:
            return "max_length"
        if searched := any(lengths.has(root, length) for root in roots):
            before = watch.work - bank.calls.one_off
            bound = result.rows[-1].errors if result.rows else NEVER
            expected = max(spent[-2:]) * min(max(spent[-1] / max(spent[-2], CHEAP_LEVEL / 10), 1), 100)
            if result.rows and not settings.exact:
                before += refinement.glance(expected)
                share = refinement.proof_share(result.rows, length)
                watch.quota = share * PROOF_WORK * settings.effort + refinement.spent
                if not settings.only_fits and _surely_costs(spent) > watch.quota - watch.work:
                    return "effort"
            result.costly |= bool(result.rows) and expected > CHEAP_LEVEL
            only_fits = settings.only_fits and result.costly
            found = None
            if floor == 0 and (only_fits or (result.costly and solver.fits_sooner)):
                found = solver.fit(length, expected if only_fits else 0)
            if not found and not only_fits:
                found = solver.best(roots, length, bound, floor, expected)
            if found:
                result.rows.append(Best(length, found[0], _program(bank.plan.language, found[1]), True))
            spent.append(watch.work - bank.calls.one_off - before + 1)
            # Unless the search is exact, max_length must change no work.
            bounded = (
                settings.exact and settings.max_length is not None and settings.max_length < length + FAR
            )
            if not found and not bounded and last == math.inf and watch.work > patience:
                # A share of all the work, its own included, would compound from length to length.
                saturated = last_new_length(bank, min(watch.work // 20, sum(spent) // 5))
                last = last if saturated is None else max(saturated, length)
        if not only_fits:
            result.proved_to = length
        if not result.rows or result.rows[-1].errors:
            result.no_fit_to = length
        result.searched_to, result.work = length, watch.work - refinement.spent
        if searched and settings.finished:
            settings.finished(result)
    raise AssertionError


def _surely_costs(spent: list[int]) -> float:
    """A low guess at the work of the next length, from that of the last three."""
    a, b, c = [1, *spent][-3:]
    return c * min(max(min(b / a, c / b) / 2, 1), 20)


def _program(language: BoundLanguage, tree: Tree) -> Program:
    assert isinstance(tree, Node)
    level = [tree]
    for _ in range(MAX_DEPTH):
        if not (level := [child for node in level for child in node.children if isinstance(child, Node)]):
            return Program(language, tree)
    raise Halt("nesting")


def _progress(
    settings: Settings, watch: Watch, result: Result, length: int, more: int, later: float
) -> Progress:
    fractions = [] if settings.exact else [(watch.work + more) / (PROOF_WORK * settings.effort + later)]
    if settings.time_limit:
        fractions.append(1 - (watch.deadline - time.time()) / settings.time_limit)
    return Progress(
        length,
        result.rows[-1].errors if result.rows else None,
        min(max(0, *fractions), 1) if fractions else None,
    )
