"""CPU time, as every benchmark takes it."""

import time
from collections.abc import Callable
from typing import TypeVar

from threadpoolctl import threadpool_limits

Value = TypeVar("Value")


def timed(call: Callable[[], Value], patience: float = 1.0) -> tuple[float, Value]:
    """The CPU seconds of a call on one core, and its value. A quick call gets the best of up to five runs."""
    times: list[float] = []
    with threadpool_limits(1):
        while not times or (len(times) < 5 and sum(times) < patience):
            start = time.process_time()
            value = call()
            times.append(time.process_time() - start)
    return min(times), value
