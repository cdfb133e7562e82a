"""One way to call every kind of learner."""

from contextlib import nullcontext
from typing import Any

import numpy as np

from dsl import Bool, MDLError
from enumerator.watch import catching_interrupts
from mdl.frontiers import NoProgramError


def learn(learner: Any, X: Any, y: Bool, rng: np.random.Generator) -> Any:
    """What a FINDCONS function or a scikit-learn estimator makes of the rows, or None if it finds nothing."""
    if isinstance(learner, type):
        raise MDLError(f"A learner must be an instance, not a class. Write {learner.__name__}().")
    if not hasattr(learner, "fit"):
        if not callable(learner):
            raise MDLError(f"A learner must be a function of (X, y) or an estimator, not {learner!r}.")
        return learner(X, y)

    from sklearn.base import clone  # it takes a second to import
    from sklearn.dummy import DummyClassifier

    from mdl.estimator import ProgramClassifier

    if (y.all() or not y.any()) and not isinstance(learner, ProgramClassifier):
        return DummyClassifier().fit(X, y)  # many estimators refuse a sample of one class
    unseeded = [name for name, value in learner.get_params().items() if value is None]
    seeds = {name: int(rng.integers(2**31)) for name in unseeded if name.endswith("random_state")}
    try:
        with catching_interrupts() if isinstance(learner, ProgramClassifier) else nullcontext() as interrupt:
            found = clone(learner).set_params(**seeds).fit(X, y)
    except NoProgramError:
        found = None
    if interrupt and interrupt.pressed:  # a search that was cut short must not count as a trial
        raise KeyboardInterrupt
    return found
