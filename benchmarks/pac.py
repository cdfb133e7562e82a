"""CPU time of the elimination learners, beside one pass over their input or their clauses.

Run from the project's root: python -m benchmarks.pac
"""

from itertools import combinations

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.timing import timed
from mdl import pac


def conjunctions(rng: np.random.Generator) -> None:
    X = rng.integers(2, size=(100_000, 1_000), dtype=bool)
    X[::2, :20] = True
    y = X[:, :20].all(axis=1)
    assert pac.conjunction(X, y) is not None
    ours = timed(lambda: pac.conjunction(X, y))[0]
    floor = timed(X.copy)[0]
    print(f"conjunction, 100,000 rows x 1,000 flags: {ours:.3f} s; copying the input {floor:.3f} s")


def clauses(rng: np.random.Generator, rows: int) -> None:
    def write() -> np.ndarray:
        flags = np.array(list(combinations(range(50), 3)))
        return (2 * flags[:, None] + pac.flags(3).rows).reshape(-1, 3)  # type: ignore[attr-defined]

    X = rng.integers(2, size=(rows, 50), dtype=bool)
    y = X[:, :9].reshape(rows, 3, 3).all(axis=2).any(axis=1)
    found = pac.three_cnf(X, y)
    assert found is not None
    ours = timed(lambda: pac.three_cnf(X, y))[0]
    floor = timed(write)[0]
    print(
        f"three_cnf, {rows:,} rows x 50 flags, {len(found.clauses):,} clauses kept: {ours:.3f} s; "
        f"writing all {len(write()):,} into an array {floor:.3f} s"
    )


def main() -> None:
    rng = np.random.default_rng(0)
    with threadpool_limits(1):  # idle BLAS threads spin, which counts as CPU time
        conjunctions(rng)
        for rows in (100, 1_000, 10_000):
            clauses(rng, rows)


if __name__ == "__main__":
    main()
