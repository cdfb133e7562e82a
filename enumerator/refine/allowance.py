"""Giving one step of the search a share of the work."""

import contextlib
from collections.abc import Iterator

from enumerator.watch import Halt, Watch


@contextlib.contextmanager
def allowance(watch: Watch, work: float) -> Iterator[None]:
    """Leave the block quietly once it has spent this much work."""
    outer = watch.quota
    watch.quota = min(outer, watch.work + work)
    try:
        yield
    except Halt as halt:
        if halt.reason != "effort":
            raise
        watch.work = min(watch.work, int(watch.quota) + 1)  # a costly call is charged first, and was not made
    finally:
        watch.quota = outer
