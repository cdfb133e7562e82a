"""Nearest neighbours, class means and look-up, worked out again on plain Python values.

A set of columns is a sorted tuple of (column, weight), and a distance is (columns, sum or max, scaled).
"""

import math
import statistics
from collections import Counter
from functools import cache

import numpy as np


def _with(weight, axis, others):
    return tuple(sorted((dict(others) | {axis: abs(weight)}).items())) if weight else others


SETTINGS = {
    "one_axis": lambda axis: ((axis, 1),),
    "with_axis": lambda axis, others: _with(1, axis, others),
    "with_weighted_axis": _with,
    "sum_of_gaps": lambda axes: (axes, sum, False),
    "greatest_gap": lambda axes: (axes, max, False),
    "scaled": lambda distance: (*distance[:2], True),
}


def majority(*three):
    value, times = Counter(three).most_common(1)[0]
    return value if times > 1 or None not in three else None


@cache
def _rows(reference):
    """In the documented order: that of a shuffle with the seed 0."""
    cells = [[None if math.isnan(cell) else cell for cell in row] for row in reference.table.cells.T.tolist()]
    order = np.random.RandomState(0).permutation(len(cells))
    return [(cells[i], int(reference.labels[i])) for i in order]


@cache
def _moments(reference, column):
    known = [cells[column] for cells, _ in _rows(reference) if cells[column] is not None] or [0]
    return statistics.mean(known), statistics.pstdev(known) or 1


def _distance(distance, cells, others, reference):
    """From a row to the mean of some others. A level is a corner of a simplex with sides of 1."""
    axes, combine, scaled = distance
    squares = []
    for column, weight in axes:
        own, theirs = cells[column], [other[column] for other in others]
        if reference.table.schema.columns[column].kind == "category":
            square = (
                sum(((own == level) - theirs.count(level) / len(theirs)) ** 2 for level in {own, *theirs}) / 2
            )
        else:
            mean, spread = _moments(reference, column)
            own, *theirs = (mean if cell is None else cell for cell in [own, *theirs])
            square = ((own - sum(theirs) / len(theirs)) / (spread if scaled else 1)) ** 2
        squares.append(square * weight**2)
    return round(combine(squares), 9)


def nearest(k, distance, row, reference):
    k, distance = k.run(row), distance.run(row)
    ranked = sorted(_rows(reference), key=lambda other: _distance(distance, row.cells, [other[0]], reference))
    return min(statistics.multimode(label for _, label in ranked[:k]))


def nearest_mean(distance, row, reference):
    distance, rows = distance.run(row), _rows(reference)
    classes = {label: [cells for cells, own in rows if own == label] for _, label in rows}
    return min(sorted(classes), key=lambda label: _distance(distance, row.cells, classes[label], reference))


def lookup(key, row, reference):
    own, rows = key.run(row), _rows(reference)
    agree = [label for cells, label in rows if own is not None and key.run(row._replace(cells=cells)) == own]
    every = [label for _, label in rows]
    return max(sorted(set(every)), key=lambda label: (agree.count(label), every.count(label)))


def cells_at(axes, row, reference):
    """Keys are only compared, so any one-to-one numbering will do."""
    cells = tuple(row.cells[column] for column, _ in axes.run(row))
    return _NUMBERS.setdefault(cells, len(_NUMBERS))


def every_axis(row, reference):
    return tuple((column, 1) for column in range(len(row.cells)))


_NUMBERS = {}
RULES = {rule.__name__: rule for rule in (nearest, nearest_mean, lookup, cells_at, every_axis)}
