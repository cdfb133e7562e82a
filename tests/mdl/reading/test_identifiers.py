import numpy as np
import pandas as pd

from mdl.reading import id_like


def test_identifiers_are_told_from_measurements():
    rng = np.random.default_rng(0)
    identifiers = {
        "row": rng.permutation(100) + 1,
        "name": [f"person {n}" for n in range(100)],
        "CustomerID": rng.choice(10**6, 100, replace=False),
    }
    measurements = {
        "height": rng.normal(size=100),
        "paid": rng.choice(10**6, 100, replace=False),
        "shop_id": rng.integers(5, size=100),
        "city": rng.choice(["Oslo", "Rome"], 100),
        "smoker": pd.array([True, False, None, True] * 25),
        "empty": np.nan,
    }
    X = pd.DataFrame(identifiers | measurements)
    assert id_like(X) == list(identifiers)
    assert id_like(X.head(4)) == []
