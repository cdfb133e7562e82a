"""Structural risk minimisation."""

from mdl.frontiers import Frontier, candidates, judged
from mdl.splits import Split
from mdl.task import Task


def srm(task: Task, split: Split, delta: float = 0.05) -> Frontier:
    """For each length, find the program with the least training error. Let the validation rows pick one."""
    training, validation = task.take(split.training), task.take(split.validation)
    frontier = candidates(training)
    rows = [judged(row, training, delta, validation, among=len(frontier)) for row in frontier]
    best = min(rows, key=lambda row: (row.validation_error, row.length))
    return frontier.choosing(best, "validation", rows)
