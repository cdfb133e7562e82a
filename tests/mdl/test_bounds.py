import math
from decimal import MAX_EMAX, MIN_EMIN, Decimal, localcontext

import pytest

from dsl.errors import MDLError
from mdl.bounds import binomial_limit, held_out_bound, occam_bound, two_part_length


def log_tail(errors, rows, rate):
    """ln P(at most `errors`), with every term, to 60 digits."""
    with localcontext(prec=60, Emin=MIN_EMIN, Emax=MAX_EMAX):
        p = Decimal(rate)
        total = term = (1 - p) ** rows
        odds = p / (1 - p)
        for k in range(errors):
            term *= odds * (rows - k) / (k + 1)
            total += term
        return total.ln()


def test_published_values():
    assert binomial_limit(192, 600, math.log(0.025)) == pytest.approx(0.358976828, abs=1e-9)
    assert occam_bound(0, 100, 20, 0.05) == pytest.approx(0.155142, abs=1e-6)
    assert occam_bound(5, 100, 20, 0.05) == pytest.approx(0.258267, abs=1e-6)


@pytest.mark.parametrize("log_delta", [-0.01, -math.log(2), -3, -50, -800, -7000])
@pytest.mark.parametrize(
    ("errors", "rows"),
    [(0, 1), (1, 2), (9, 10), (3, 50), (192, 600), (0, 10**6), (1, 10**6), (900, 10**6), (200_000, 10**6)],
)
def test_the_limit_is_where_the_exact_tail_crosses_delta(errors, rows, log_delta):
    limit = binomial_limit(errors, rows, log_delta)
    assert log_tail(errors, rows, limit * (1 - 1e-8)) > log_delta
    above = limit * (1 + 1e-8)
    assert above >= 1 or log_tail(errors, rows, above) < log_delta


def test_the_bound_fails_no_more_often_than_delta():
    rows, delta = 60, 0.1
    limits = [binomial_limit(k, rows, math.log(delta)) for k in range(rows + 1)]
    for p in (0.01, 0.05, 0.2, 0.5, 0.9):
        chances = [math.comb(rows, k) * p**k * (1 - p) ** (rows - k) for k in range(rows + 1)]
        assert sum(chance for chance, limit in zip(chances, limits, strict=True) if limit < p) <= delta


def test_nothing_is_promised_without_evidence():
    assert occam_bound(0, 0, 3, 0.05) == occam_bound(7, 7, 3, 0.05) == occam_bound(2, 10, 5000, 0.05) == 1


def test_candidates_share_delta():
    assert held_out_bound(192, 600, 4, 0.1) == pytest.approx(0.358976828, abs=1e-9)


def test_two_part_length_counts_the_exceptions():
    assert two_part_length(10, 0, 7, 2) == two_part_length(10, 0, 7, 1) == pytest.approx(13)
    assert two_part_length(10, 2, 7, 2) == pytest.approx(13 + math.log2(21))
    assert two_part_length(10, 2, 7, 5) == pytest.approx(13 + math.log2(21) + 4)


def test_the_exceptions_code_is_complete():
    rows, classes = 9, 4
    labellings = {k: math.comb(rows, k) * (classes - 1) ** k for k in range(rows + 1)}
    kraft = sum(n * 2 ** -two_part_length(0, k, rows, classes) for k, n in labellings.items())
    assert kraft == pytest.approx(1)


@pytest.mark.parametrize(
    "arguments",
    [(5, 4, 1, 0.05), (-1, 4, 1, 0.05), (0.5, 4, 1, 0.05), (1, 4, -1, 0.05), (1, 4, 1, 0), (1, 4, 1, 5)],
)
@pytest.mark.parametrize("bound", [occam_bound, held_out_bound])
def test_impossible_arguments_are_refused(bound, arguments):
    with pytest.raises(MDLError):
        bound(*arguments)
