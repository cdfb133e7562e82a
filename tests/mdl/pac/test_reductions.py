import threading
from functools import partial
from itertools import combinations, product

import numpy as np
import pytest

from dsl import MDLError
from mdl import pac

ROWS = partial(pac.sample_size.finite, (3**5 + 1) ** 3)
CYCLE = [(i, (i + 1) % 5) for i in range(5)]


def test_a_dnf_fits_exactly_when_the_graph_has_a_colouring():
    rng, outcomes = np.random.default_rng(0), set()
    every = np.array(list(product(range(3), repeat=7)))
    for _ in range(60):
        edges = [edge for edge in combinations(range(7), 2) if rng.random() < 0.55]
        a, b = np.transpose(edges)
        found = pac.k_term_dnf(*pac.colouring_examples(7, edges))
        assert (found is not None) == (every[:, a] != every[:, b]).all(axis=1).any()
        outcomes.add(found is None)
        if found is not None:
            colours = pac.colouring(found)
            assert colours.max() < 3 and (colours[a] != colours[b]).all()
    assert outcomes == {True, False}


def test_a_loop_has_no_colouring_and_a_stray_edge_is_refused():
    assert pac.k_term_dnf(*pac.colouring_examples(2, [(1, 1)])) is None
    with pytest.raises(MDLError, match="from 0 to 1"):
        pac.colouring_examples(2, [(0, -1)])


def test_a_proper_learner_decides_consistency():
    X, y = pac.colouring_examples(5, CYCLE)
    assert np.array_equal(pac.consistency_test(pac.k_term_dnf, X, y, ROWS).predict(X), y)
    assert pac.consistency_test(partial(pac.k_term_dnf, k=2), X, y, ROWS) is None


def test_the_learner_is_asked_for_half_a_row_and_its_answer_is_checked():
    asked = []
    X, y = pac.colouring_examples(5, CYCLE)
    assert pac.consistency_test(pac.k_term_dnf, X, y, lambda *given: asked.append(given) or 1) is None
    assert asked == [(1 / 20, 1 / 8)]


def test_a_learner_that_never_stops_is_stopped():
    X, y = pac.colouring_examples(5, CYCLE)
    assert pac.consistency_test(lambda X, y: threading.Event().wait(), X, y, ROWS, time_limit=0.1) is None
    assert pac.consistency_test(pac.k_term_dnf, X, y, ROWS, time_limit=600).predict(X).sum() == 5
