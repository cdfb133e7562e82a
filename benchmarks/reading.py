"""CPU time of `read_table` on a long and a wide CSV, beside pandas' own reader.

Run from the project's root: python -m benchmarks.reading
"""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from mdl.reading import read_table


def tables() -> Iterator[tuple[str, pd.DataFrame]]:
    rng = np.random.default_rng(0)
    yield "1,000,000 x 20 numbers", pd.DataFrame(rng.normal(size=(1_000_000, 20)).round(4))
    flags = pd.DataFrame(rng.integers(2, size=(1_000, 5_000)))
    yield "1,000 x 5,000 flags, 0/1", flags
    yield "1,000 x 5,000 flags, True/False", flags.astype(bool)


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for name, X in tables():
            X.add_prefix("x").assign(y=np.where(X[0] > 0, "yes", "no")).to_csv(path, index=False)
            ours = seconds(partial(read_table, path))
            theirs = seconds(partial(pd.read_csv, path))
            print(f"{name:32} read_table {ours:5.1f} s   pandas.read_csv {theirs:5.1f} s")


if __name__ == "__main__":
    main()
