"""Thresholds on numeric columns, from the sorted rows and a few rungs instead of a bit vector for each."""

from enumerator.kernels.compiler import inline, kernel
from enumerator.kernels.goals import gather, weigh_classes
from enumerator.kernels.lanes import (
    LANES,
    below,
    fill,
    load,
    lowest_bit,
    maximum,
    most,
    numbering,
    popcount,
    rows_of,
    store,
)
from enumerator.kernels.state import NEVER, RUNGS, Ladder, Search, Selector
from enumerator.kernels.structs import Words, at


@inline
def rows_before(s: Search, ladder: Ladder, cut: int, mask: Words) -> None:
    rung = 0
    while rung + 1 < RUNGS and ladder.rung_cuts[rung] + ladder.rung_cuts[rung + 1] < 2 * cut:
        rung += 1
    gather(s.rows, at(ladder.rungs, rung), RUNGS, mask)
    start, stop, order = min(cut, ladder.rung_cuts[rung]), max(cut, ladder.rung_cuts[rung]), ladder.order
    for place in range(start, stop):
        mask[order[place] >> 5] ^= 1 << (order[place] & 31)
    s.work += stop - start


@inline
def weigh_cuts(s: Search, ladder: Ladder, care: Words, inside: Words) -> None:
    """The weight of the goal's rows before each cut."""
    stakes, before, order, cuts = s.stack, at(s.stack, 32 * s.rows.span), ladder.order, ladder.cuts
    for w in range(s.rows.words):  # testing each row's bit below would compile to an erratic branch
        low, high, _, _ = rows_of((care[w] >> (numbering() & 31) & 1) * s.rows.weights[w])
        store(stakes, 32 * w, low)
        store(stakes, 32 * w + LANES, high)
    before[0] = weight = 0
    for place in range(ladder.rows):
        weight += stakes[order[place]]
        before[place + 1] = weight
    for c in range(ladder.count):
        inside[c] = before[cuts[c]]
    s.work += ladder.rows + ladder.count // 2


@kernel
def best_stump(s: Search, selector: Selector, care: Words, longest: int, bound: int) -> int:
    """The least errors of a threshold of at most this length with a free choice of class on each side.

    Counts at the rungs bound what any cut between two of them can do, and few such stretches need a sweep.
    """
    rows, classes = s.rows, s.rows.classes
    totals, size = s.stack, (classes + 2) * RUNGS
    running, tables = at(totals, classes), at(totals, 2 * classes + RUNGS & -RUNGS)
    weight, right = weigh_classes(rows, care, totals)
    right = max(right, weight - bound)

    for i in range(selector.ladder_count):
        ladder, table = selector.ladders[i], at(tables, i * size)
        rungs, inside, outside = ladder.rungs, fill(0, RUNGS), fill(0, RUNGS)
        for k in range(classes):
            if totals[k]:
                count = fill(0, RUNGS)
                for w in range(rows.class_starts[k], rows.class_starts[k + 1]):
                    count += popcount(load(rungs, w * RUNGS, RUNGS) & care[w])
                count = store(table, k * RUNGS, count * rows.weights[rows.class_starts[k]])
                inside, outside = maximum(inside, count), maximum(outside, totals[k] - count)
        at_rungs = store(table, classes * RUNGS, inside + outside)
        right = max(right, most(at_rungs & (load(ladder.rung_lengths, 0, RUNGS) <= longest)))
    s.work += selector.ladder_count * (rows.words + 8 * classes)

    for i in range(selector.ladder_count):
        ladder, table = selector.ladders[i], at(tables, i * size)
        inside = outside = fill(-NEVER // 2, RUNGS)
        hope = fill(0, RUNGS)
        for k in range(classes):  # one class on both sides is no better than a leaf
            if totals[k]:
                most_inside = load(table, k * RUNGS + 1, RUNGS)
                most_outside = totals[k] - load(table, k * RUNGS, RUNGS)
                hope = maximum(hope, maximum(most_inside + outside, inside + most_outside))
                inside, outside = maximum(inside, most_inside), maximum(outside, most_outside)
        hope = store(table, (classes + 1) * RUNGS, hope & (load(ladder.between_lengths, 0, RUNGS) <= longest))
        stretches = below(right - hope, 0)
        while stretches:
            rung = lowest_bit(stretches)
            stretches &= stretches - 1
            if table[(classes + 1) * RUNGS + rung] > right:
                for k in range(classes):
                    running[k] = table[k * RUNGS + rung] if totals[k] else 0
                right = _sweep(
                    s, ladder, rung, care, totals, running, longest, right, table[classes * RUNGS + rung]
                )
    return weight - right


@inline
def _sweep(
    s: Search,
    ladder: Ladder,
    rung: int,
    care: Words,
    totals: Words,
    running: Words,
    longest: int,
    right: int,
    here: int,
) -> int:
    """Improve on `right` with the cuts up to the next rung. A row can gain no more than its own weight."""
    order = ladder.order
    length_at = ladder.length_at
    weights = s.rows.weights
    word_classes = s.rows.word_classes
    start, stop = ladder.rung_cuts[rung], ladder.rung_cuts[rung + 1] - 1
    for place in range(start, stop):
        row = order[place]
        weight = (care[row >> 5] >> (row & 31) & 1) * weights[row >> 5]
        running[word_classes[row >> 5]] += weight
        here += weight
        if here > right and length_at[place + 1] <= longest:
            inside = outside = 0
            for k in range(s.rows.classes):
                inside, outside = max(inside, running[k]), max(outside, totals[k] - running[k])
            here = inside + outside
            right = max(right, here)
    s.work += 10 + 2 * (stop - start)
    return right
