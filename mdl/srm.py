"""Structural risk minimisation."""

from mdl.frontiers import Frontier, bounded, validated
from mdl.splits import Split
from mdl.task import Task


def srm(task: Task, split: Split, delta: float = 0.05) -> Frontier:
    """For each length, find the program with the least training error. Let the validation rows pick one."""
    training, validation = task.take(split.training), task.take(split.validation)
    frontier = bounded(training, delta)
    frontier = validated(frontier, validation)
    best = min(frontier, key=lambda row: (row.validation_error, row.length))
    return frontier.choosing(best, "validation")
