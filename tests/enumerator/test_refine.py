"""Past the proof, every row is still what it says it is, and the same on every run."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dsl import Language
from enumerator.result import Settings
from enumerator.search import search
from tests.enumerator.test_search_oracle import SHIPPED, check_rows, expected_errors
from tests.strategies import languages, problems, scaled


@pytest.fixture(scope="module", autouse=True)
def short_proof():
    """The proof gives up at once, which leaves nearly everything to the refinement."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("enumerator.search.PROOF_WORK", 1)
        yield


def check_refined(problem):
    expected = expected_errors(problem)
    result = search(problem, Settings(effort=0.05))
    check_rows(problem, result, np.inf)
    lengths, errors = ([row[i] for row in result.rows] for i in (0, 1))
    assert lengths == sorted(set(lengths)) and errors == sorted(set(errors), reverse=True)
    for row in result.rows:
        if row.proved and row.length < len(expected):
            assert expected.index(row.errors) == row.length
    if result.stop_reason == "floor":
        assert all(least is None or least >= errors[-1] for least in expected)


@pytest.mark.parametrize("name", SHIPPED)
@settings(max_examples=scaled(3))
@given(data=st.data())
def test_rows_of_a_shipped_grammar(name, data):
    check_refined(data.draw(problems(Language.load(name), min_rows=8, max_rows=40)))


@settings(max_examples=scaled(25))
@given(languages().flatmap(lambda language: problems(language, min_rows=8, max_rows=40)))
def test_rows_of_a_random_grammar(problem):
    check_refined(problem)
