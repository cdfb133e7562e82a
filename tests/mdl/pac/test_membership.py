import numpy as np
import pytest

from dsl import Language, Schema, TableError
from mdl import pac


@pytest.mark.parametrize("seed", range(20))
def test_it_adds_only_prime_implicants_at_one_call_for_each_flag(seed):
    rng, X = np.random.default_rng(seed), pac.flags(7).rows
    terms = {frozenset(rng.choice(7, rng.integers(1, 5), replace=False).tolist()) for _ in range(4)}
    primes = {term for term in terms if not any(other < term for other in terms)}

    def target(rows):
        return np.any([rows[:, list(term)].all(axis=1) for term in terms], axis=0)

    positives = rng.permutation(X[target(X)])
    for seen in (positives[:3], positives):
        found = pac.valiant(seen, oracle := pac.Oracle(target))
        implicants = {frozenset((np.flatnonzero(term) // 2).tolist()) for term in found.terms}
        assert implicants <= primes and found.predict(seen).all()
        assert oracle.calls == 7 * len(implicants)
    assert implicants == primes


def test_examples_may_hold_stars_and_must_be_positive():
    oracle = pac.Oracle(Language.load("dnf").bind(Schema.flags(3)).parse("((x0 and x1) or x2)"))
    assert not oracle([1, pac.STAR, 0])
    assert str(pac.valiant([[1, 1, pac.STAR], [pac.STAR, 0, 1]], oracle).program) == "((x0 and x1) or x2)"
    assert str(pac.valiant(np.zeros((0, 3)), oracle)) == "false"
    with pytest.raises(TableError, match="rejects row 1"):
        pac.valiant([[0, 0, 1], [1, 0, 0]], oracle)
    with pytest.raises(TableError, match="only 0, 1 and STAR"):
        pac.valiant([[0, 2, 1]], oracle)
