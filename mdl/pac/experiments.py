"""Draw a sample, learn, measure the true error, and do it all again."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from numpy.typing import NDArray
from scipy.special import stdtrit

from dsl import MDLError, Real
from mdl.bounds import binomial_limit
from mdl.checks import check_fraction, check_whole
from mdl.pac.distributions import Distribution, Finite, labeller
from mdl.pac.learners import learn


class Estimate(NamedTuple):
    value: float
    low: float  # the ends of its confidence interval
    high: float


def share(events: Any, confidence: float = 0.95) -> Estimate:
    """How often an event happened in independent trials, with the exact (Clopper-Pearson) interval."""
    check_fraction("confidence", confidence)
    k, n, tail = int(np.count_nonzero(events)), np.size(events), math.log((1 - confidence) / 2)
    if not n:
        raise MDLError("A share needs at least one trial.")
    return Estimate(k / n, 1 - binomial_limit(n - k, n, tail), binomial_limit(k, n, tail))


@dataclass(frozen=True, eq=False)
class Trials:
    sizes: NDArray[np.int64]  # ascending
    errors: Real  # [size, trial]: the true error, or 1 where the learner returned nothing

    def learning_curve(self, confidence: float = 0.95) -> pd.DataFrame:
        """The mean error at each size, with Student's interval."""
        check_fraction("confidence", confidence)
        mean, n = self.errors.mean(axis=1), self.errors.shape[1]
        half = stdtrit(n - 1, (1 + confidence) / 2) * self.errors.std(axis=1, ddof=1) / math.sqrt(n)
        return self._frame(np.clip([mean, mean - half, mean + half], 0, 1).T)

    def failure_rate(self, epsilon: float, confidence: float = 0.95) -> pd.DataFrame:
        """The share of trials at each size whose error is above ε."""
        check_fraction("epsilon", epsilon)
        above = self.errors > epsilon * (1 + 1e-12)  # a sum of chances that equals ε may round upwards
        return self._frame([share(failed, confidence) for failed in above])

    def sample_size(self, epsilon: float, delta: float, confidence: float = 0.95) -> Estimate:
        """The observed m(ε, δ): the least size from which on the failure rate is at most δ, or else inf.

        The interval reads the same off the two ends of the failure rate's intervals.
        """
        check_fraction("delta", delta)
        worst_from_here = self.failure_rate(epsilon, confidence)[::-1].cummax()
        enough = worst_from_here <= delta
        return Estimate(*(min(enough.index[enough[end]], default=math.inf) for end in Estimate._fields))

    def _frame(self, estimates: Any) -> pd.DataFrame:
        return pd.DataFrame(estimates, pd.Index(self.sizes, name="rows"), list(Estimate._fields))


def experiment(
    distribution: Distribution,
    target: Any,
    learner: Any,
    sizes: Iterable[int],
    *,
    trials: int = 100,
    noise: float = 0.0,
    error: Callable[[Any], float] | None = None,
    test_rows: int = 10_000,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> Trials:
    """Run a learner on samples of each size. Within a trial, each sample extends the one before.

    `noise` is the chance that a training label is flipped. Errors are against the target itself: from
    `error(hypothesis)` if that is given, exact under a Finite distribution, and else on fresh `test_rows`.
    """
    ascending, label = _ascending(sizes), labeller(target)
    check_whole("trials", trials, 2)
    check_whole("test_rows", test_rows, 1)
    check_whole("random_state", random_state, 0)
    if noise:
        check_fraction("noise", noise)

    def error_on(rows: Any, chances: Real | None = None) -> Callable[[Any], float]:
        truth = label(rows)
        return lambda found: float(np.average(found.predict(rows) != truth, weights=chances))

    if error is None and isinstance(distribution, Finite):
        error = error_on(distribution.rows, distribution.chances)

    def trial(rng: np.random.Generator) -> list[float]:
        X = distribution(rng, ascending[-1])
        y = label(X) ^ (rng.random(len(X)) < noise)
        measure = error or error_on(distribution(rng, test_rows))
        hypotheses = (learn(learner, X[:m], y[:m], rng) for m in ascending)
        return [1.0 if found is None else measure(found) for found in hypotheses]

    errors = Parallel(n_jobs)(map(delayed(trial), np.random.default_rng(random_state).spawn(trials)))
    return Trials(np.array(ascending), np.array(errors).T)


def _ascending(sizes: Iterable[int]) -> list[int]:
    if not np.iterable(sizes) or not (distinct := set(sizes)):
        raise MDLError(f"sizes must list some numbers of rows, as in [10, 100], but it is {sizes!r}.")
    for size in distinct:
        check_whole("Each size", size, 1)
    return sorted(map(int, distinct))
