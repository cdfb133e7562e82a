"""The frontier: the least errors at each length, proved for as long as the work lasts."""

import itertools
import math
import time

from dsl import Program
from dsl.program import Node, Tree
from enumerator.engine import last_new_length, least_possible_errors, open_bank
from enumerator.kernels.pivot import pivot
from enumerator.kernels.solve import solve
from enumerator.kernels.split import split
from enumerator.kernels.state import NEVER
from enumerator.kernels.store import locate_all
from enumerator.refine.refinement import Refinement
from enumerator.result import Best, Problem, Progress, Result, Settings, StopReason
from enumerator.solver import Solver
from enumerator.watch import Halt, Watch

PROOF_WORK = 700_000_000  # with the refinement's, about a second
CHEAP_LEVEL = 5_000_000


def search(problem: Problem, settings: Settings) -> Result:
    for kernel in (locate_all, solve, pivot, split):  # compiling is not on the clock
        kernel.compile()
    result, watch = Result(), Watch(settings.time_limit, settings.memory_limit)
    refinement = Refinement(settings, watch)
    with watch.catching_interrupts():
        try:
            result.stop_reason = _prove(problem, settings, watch, result, refinement)
        except Halt as halt:
            result.stop_reason = halt.reason
        refinement.finish(result)
    result.work = watch.work
    return result


def _prove(
    problem: Problem, settings: Settings, watch: Watch, result: Result, refinement: Refinement
) -> StopReason:
    """Search one length after another. Until there is a first program to return, nothing stops it."""
    deadline, watch.deadline = watch.deadline, math.inf
    bank = open_bank(problem, watch)
    solver, floor = Solver(bank, settings.n_jobs, settings.without), least_possible_errors(bank.layout)
    refinement.follow(bank, floor)
    roots, lengths = bank.plan.roots, bank.lengths
    last = max(lengths.longest[root] for root in roots)
    # Values seldom run out, so wait longer before asking whether they have.
    patience = CHEAP_LEVEL * (1 if all(sort.packed for sort in bank.plan.sorts) else 20)
    spent, costly, only_fits, length = [1, 1], False, False, 0
    if report := settings.progress:
        watch.report = lambda more: report(_progress(settings, watch, result, length, more, refinement.work))

    for length in itertools.count():
        if length > last:
            return "exhausted"
        if settings.max_length is not None and length > settings.max_length:
            return "max_length"
        if any(lengths.has(root, length) for root in roots):
            before = watch.work - bank.calls.one_off
            bound = result.rows[-1].errors if result.rows else NEVER
            expected = max(spent[-2:]) * min(max(spent[-1] / max(spent[-2], CHEAP_LEVEL / 10), 1), 100)
            if result.rows and not settings.exact:
                before += refinement.glance(expected)
                share = refinement.proof_share(result.rows, length)
                watch.quota = share * PROOF_WORK * settings.effort + refinement.spent
                if not settings.only_fits and _surely_costs(spent) > watch.quota - watch.work:
                    return "effort"
            costly |= bool(result.rows) and expected > CHEAP_LEVEL
            only_fits = settings.only_fits and costly
            found = None
            if floor == 0 and (only_fits or (costly and solver.fits_sooner)):
                found = solver.fit(length, expected if only_fits else 0)
            if not found and not only_fits:
                found = solver.best(roots, length, bound, floor, expected)
            if found:
                result.rows.append(Best(length, found[0], _program(problem, found[1]), True))
                watch.deadline = deadline
            spent.append(watch.work - bank.calls.one_off - before + 1)
            bounded = (
                settings.exact and settings.max_length is not None
            )  # else max_length must change no work
            if not found and not bounded and last == math.inf and watch.work > patience:
                saturated = last_new_length(bank, watch.work // 20)
                last = last if saturated is None else max(saturated, length)
        if not only_fits:
            result.proved_to = length
        if not result.rows or result.rows[-1].errors:
            result.no_fit_to = length
        if result.rows and result.rows[-1].errors == floor:
            return "floor"
    raise AssertionError


def _surely_costs(spent: list[int]) -> float:
    """A low guess at the work of the next length, from that of the last three."""
    a, b, c = [1, *spent][-3:]
    return c * min(max(min(b / a, c / b) / 2, 1), 20)


def _program(problem: Problem, tree: Tree) -> Program:
    assert isinstance(tree, Node)
    return Program(problem.language, tree)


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
