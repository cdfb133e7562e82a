"""The least errors at each length."""

import itertools

import numpy as np

from enumerator.listing import programs
from enumerator.result import Best, Problem, Result, Settings


def search(problem: Problem, settings: Settings) -> Result:
    language, sample, result = problem.language, problem.sample, Result()
    weights = np.array(problem.weights or [1] * len(language.schema.classes))[sample.labels]
    measure = language.measure(problem.cost)
    listed = programs(language, settings.max_length, cost=problem.cost, X=sample.table)
    for length, level in itertools.groupby(listed, lambda program: measure.length(program.tree)):
        for program in level:
            errors = int(weights[program.mistakes(sample)].sum())
            if not result.rows or errors < result.rows[-1].errors:
                result.rows = [row for row in result.rows if row.length < length]
                result.rows.append(Best(length, errors, program, False))
            result.work += 1
            if not settings.exact and result.work > 20_000 * settings.effort:
                return result
        result.rows = [row._replace(proved=True) for row in result.rows]
        result.proved_to = length
        if result.rows[-1].errors == 0:
            result.stop_reason = "floor"
            return result
        result.no_fit_to = length
    result.stop_reason = "exhausted" if settings.max_length is None else "max_length"
    return result
