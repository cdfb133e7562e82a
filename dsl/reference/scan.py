"""The kernel of nearest neighbours. It holds one row's distances at a time, and lets go of the GIL."""

import contextlib
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

from dsl.types import Values

GROUPS = 64


def _compiled(function: Callable[..., Any]) -> Any:
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with contextlib.suppress(RuntimeError):  # no folder is writable
        compiled.enable_caching()
    return compiled


@_compiled
def scan(
    cells: Values,
    start: int,
    stop: int,
    reference: Values,
    labels: Values,
    classes: int,
    is_category: Values,
    columns: Values,
    factors: Values,
    greatest: bool,
    most: int,
    votes: Values,
) -> None:
    """votes[k - 1, row] becomes the vote of the k nearest. Its last line is that of all `most` of them."""
    distances, least = np.empty(len(labels)), np.empty(GROUPS)
    near, voters, counts = np.empty(most), np.empty(most, np.int32), np.zeros(classes, np.int32)
    for row in range(start, stop):
        distances.fill(0)
        for i, column in enumerate(columns):
            _add_gaps(
                distances, reference[column], cells[column, row], factors[i], is_category[column], greatest
            )
        _round(distances.view(np.int64))
        _select(distances, _radius(distances, most, least), labels, near, voters)
        best = voters[0]
        for k, label in enumerate(voters):
            counts[label] += 1
            if 2 * counts[label] + (label < best) > 2 * counts[best]:  # a tie goes to the first class
                best = label
            votes[min(k, len(votes) - 1), row] = best
        for label in voters:
            counts[label] = 0


@_compiled
def _add_gaps(
    distances: Values, others: Values, cell: float, factor: float, is_category: bool, greatest: bool
) -> None:
    for j in range(len(distances)):
        gap = (1.0 * (others[j] != cell) if is_category else others[j] - cell) * factor
        distances[j] = max(distances[j], gap * gap) if greatest else distances[j] + gap * gap


@_compiled
def _round(bits: Values) -> None:
    """To 36 binary digits, so that distances that are equal on paper tie."""
    for j in range(len(bits)):
        bits[j] = (bits[j] + 2**15) & -(2**16)


@_compiled
def _radius(distances: Values, most: int, least: Values) -> float:
    """A distance within which lie `most` rows and not many more: each group's nearest row counts as one.

    These loops have no branches, and they save the selection most of its own.
    """
    if most > GROUPS or len(distances) < GROUPS:
        return np.inf
    least.fill(np.inf)
    for first in range(0, len(distances), GROUPS):
        part = distances[first : first + GROUPS]
        for j in range(len(part)):
            least[j] = min(least[j], part[j])
    radius = np.inf
    for i in range(GROUPS):
        within = 0
        for j in range(len(least)):
            within += least[j] <= least[i]
        radius = min(radius, least[i] if within >= most else np.inf)
    return radius


@_compiled
def _select(distances: Values, radius: float, labels: Values, near: Values, voters: Values) -> None:
    """The classes of the nearest rows, in order, by insertion. Of equally near rows the first is nearer."""
    found, most = 0, len(near)
    for j in range(len(distances)):
        distance = distances[j]
        if distance <= radius:
            place = min(found, most - 1)
            while place and near[place - 1] > distance:
                near[place], voters[place] = near[place - 1], voters[place - 1]
                place -= 1
            near[place], voters[place] = distance, labels[j]
            found += 1
            if found >= most:
                radius = np.nextafter(near[most - 1], -1.0)
