import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def people():
    """Every kind of column, with missing cells. Non-smokers outside Oslo buy, but for a few."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": np.where(rng.random(120) < 0.1, np.nan, rng.integers(18, 70, 120)),
            "city": rng.choice(["Lima", "Oslo", "Rome"], 120),
            "smoker": rng.random(120) < 0.4,
        }
    )
    buys = ((X.city != "Oslo") & ~X.smoker) ^ (np.arange(120) % 20 == 0)
    return X, pd.Series(np.where(buys, "yes", "no"), name="bought")


@pytest.fixture
def flags():
    """Rows of random flags, labelled `x0 and x1` with some noise."""

    def draw(rows, columns=4, noise=0.1, seed=0):
        rng = np.random.default_rng(seed)
        X = rng.random((rows, columns)) < 0.5
        return X, (X[:, 0] & X[:, 1]) ^ (rng.random(rows) < noise)

    return draw
