"""Rows that suffice for an error of at most ε with probability 1 - δ, when the target is in the class."""

import math

from dsl import MDLError
from mdl.checks import check_fraction, check_whole


def finite(hypotheses: int, epsilon: float, delta: float) -> int:
    """For any consistent learner over a class of this many hypotheses."""
    check_whole("hypotheses", hypotheses, 1)
    return occam(math.log2(hypotheses), epsilon, delta)


def occam(bits: float, epsilon: float, delta: float) -> int:
    """For MDL, when the target has a program of this many bits in a prefix-free code."""
    _check(epsilon, delta)
    if not 0 <= bits < math.inf:
        raise MDLError(f"A program cannot have {bits} bits.")
    return math.ceil((bits * math.log(2) - math.log(delta)) / epsilon)


def vc(dimension: int, epsilon: float, delta: float) -> int:
    """For any consistent learner over a class of this VC dimension (Blumer et al., 1989)."""
    _check(epsilon, delta)
    check_whole("dimension", dimension, 0)
    return math.ceil(max(4 * math.log2(2 / delta), 8 * dimension * math.log2(13 / epsilon)) / epsilon)


def rays(epsilon: float, delta: float) -> int:
    """The learner fails only if every row misses one strip of mass ε."""
    return occam(0, epsilon, delta)


def rectangles(dimensions: int, epsilon: float, delta: float) -> int:
    """The argument for rays, once for each side, with ε and δ shared among the sides."""
    _check(epsilon, delta)
    check_whole("dimensions", dimensions, 1)
    return rays(epsilon / (2 * dimensions), delta / (2 * dimensions))


def valiant(implicants: int, epsilon: float, delta: float) -> int:
    """Positive examples for Valiant's learner, when the target has this many prime implicants."""
    _check(epsilon, delta)
    check_whole("implicants", implicants, 0)
    return math.ceil(2 * max(implicants, -4 * math.log(delta)) / epsilon)


def _check(epsilon: float, delta: float) -> None:
    check_fraction("epsilon", epsilon)
    check_fraction("delta", delta)
