"""MDL finds the geometric concepts from examples alone, in the languages in which the learners print."""

from itertools import product

import numpy as np
import pytest

from mdl import MDLClassifier

GRID = np.array(list(product(range(-7, 8), repeat=2)))
x, y = GRID.T


@pytest.mark.parametrize(
    ("language", "labels", "bits"),
    [
        ("polynomial", x * x + y * y <= 25, 25),
        ("linear", x - 2 * y > 3, 18),
        ("rectangle", (x >= 0) & (y <= 1), 13),
    ],
    ids=["disc", "halfspace", "corner"],
)
def test_the_shortest_fit_is_the_concept(language, labels, bits):
    model = MDLClassifier(language).fit(GRID, labels)
    assert np.array_equal(model.predict(GRID), labels)
    assert (model.program_.bits, model.gap_) == (bits, 0)
