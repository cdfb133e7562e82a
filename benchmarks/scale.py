"""Time and peak memory of the default fit as tables grow, and how promptly a fit stops.

Run from the project's root: python -m benchmarks.scale [sizes] [stopping] [--rows N]
"""

import argparse
import multiprocessing
import resource
import signal
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from mdl import MDLClassifier, NoProgramError, SRMClassifier, SRMPlusPlusClassifier


def table(rows: int, columns: int) -> tuple[Any, Any]:
    """Normal numbers in 20 columns, or else flags. The label is a rule of four of them, with 10% flipped."""
    rng = np.random.default_rng(rows)
    X = rng.normal(size=(rows, columns)) if columns == 20 else rng.random((rows, columns)) < 0.5
    a, b, c, d = X[:, :4].T.astype(float)
    return X, ((a > 0.3) & (b + c < 0.5) | (d > 0.9)) ^ (rng.random(rows) < 0.1)


def fit(model: Any, rows: int, columns: int) -> str:
    model.fit(*table(300, 20))  # loads the kernels
    X, y = table(rows, columns)
    start = time.process_time()
    model.fit(X, y)
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10)
    return f"{seconds:6.1f} s {peak:6,.0f} MiB, test error {1 - model.score(*table(5_001, columns)):.3f}"


def sizes(most: int) -> None:
    """CPU time on one core. Each fit has a process of its own, whose peak includes the table."""
    for rows, columns in [(most // 100, 20), (most // 10, 20), (most, 20), (1_000, 5_000)]:
        for name, model in (("SRM", SRMClassifier()), ("CART", DecisionTreeClassifier(random_state=0))):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                print(f"{rows:9,} x {columns:<5,} {name:5}", pool.submit(fit, model, rows, columns).result())


def seconds_to_stop(model: Any, X: Any, y: Any, limit: float, press: bool) -> float:
    timer = threading.Timer(limit, signal.raise_signal, [signal.SIGINT])
    start = time.perf_counter()
    if press:
        timer.start()
    with suppress(NoProgramError):
        model.set_params(time_limit=None if press else limit, effort=1000).fit(X, y)
    timer.cancel()
    return time.perf_counter() - start - limit


def stopping(most: int) -> None:
    """Seconds on the clock past the time limit, and past a Ctrl-C at the same moment."""
    for model, rows, columns in [
        (SRMClassifier(exact=True, n_jobs=2), 2_000, 60),
        (SRMClassifier(), 1_000, 5_000),
        (SRMClassifier(), most, 20),
        (SRMClassifier("dnf"), most, 20),
        (SRMClassifier(cv=5), most // 10, 20),
        (SRMClassifier("linear"), most // 10, 20),
        (MDLClassifier(), most, 20),
        (SRMPlusPlusClassifier(), most // 10, 20),
    ]:
        name = f"{model!r:36} {rows:9,} x {columns:<5,}"
        with suppress(NoProgramError):
            model.set_params(time_limit=0.5).fit(*table(100, 20))  # loads the kernels
        X, y = table(rows, columns)
        if model.exact:
            y = np.random.default_rng(0).permutation(y)  # nothing to find, so no end to the proof
        for limit in (1, 5):
            late = [seconds_to_stop(model, X, y, limit, press) for press in (False, True)]
            print(f"{name} at {limit} s: time limit {late[0]:+.2f} s, Ctrl-C {late[1]:+.2f} s", flush=True)


def main() -> None:
    parts = {"sizes": sizes, "stopping": stopping}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), help="sizes, stopping or both")
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the longest table")
    given = parser.parse_args()
    for name in given.parts:
        parts[name](given.rows)


if __name__ == "__main__":
    main()
