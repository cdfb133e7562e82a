"""When a search must stop: its work is spent, its time is up, memory is short, or the user says so."""

import contextlib
import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType
from typing import Any

import psutil

from enumerator.result import StopReason


class Halt(Exception):
    def __init__(self, reason: StopReason) -> None:
        self.reason = reason


class Watch:
    """Work is counted in units of about a nanosecond, so a search ends alike on every machine."""

    def __init__(self, time_limit: float | None = None, memory_limit: int | None = None) -> None:
        self.work, self.quota = 0, math.inf
        self.deadline = math.inf if time_limit is None else time.time() + time_limit
        self.memory_limit, self.memory = memory_limit, 0
        self.interrupted = False
        self.report: Callable[[int], None] | None = None  # given the work not yet counted
        self._reported = 0.0

    def alarm(self, uncounted: int = 0) -> StopReason | None:
        """A reason to stop that does not depend on the work. Kernels ask every few milliseconds."""
        now = time.time()
        if self.report and now > self._reported + 0.1:
            self._reported = now
            self.report(uncounted)
        return "interrupted" if self.interrupted else "time_limit" if now > self.deadline else None

    def spend(self, work: int) -> None:
        self.work += work
        if reason := self.alarm() or ("effort" if self.work > self.quota else None):
            raise Halt(reason)

    def count_node(self, rows: int) -> None:
        """One node of a loop's body has run. Inside a primitive nothing stops: the next `spend` does."""
        self.work += 8_000 + 3 * rows

    def has_room(self, size: int) -> bool:
        if self.memory_limit is None:
            if self.memory + size < 2**26:  # not worth asking the system
                return True
            self.memory_limit = self.memory + _free_memory() // 2
        return self.memory + size <= self.memory_limit

    def reserve(self, size: int, replacing: int = 0) -> None:
        if not self.has_room(size):
            raise Halt("memory")
        self.memory += size - replacing

    @contextlib.contextmanager
    def catching_interrupts(self) -> Iterator[None]:
        """The first Ctrl-C asks every thread to stop. A second one is Python's own again."""
        if threading.current_thread() is not threading.main_thread() or (
            signal.getsignal(signal.SIGINT) is not signal.default_int_handler
        ):
            yield
            return

        def interrupt(number: int, frame: FrameType | None) -> None:
            self.interrupted = True
            signal.signal(signal.SIGINT, signal.default_int_handler)

        signal.signal(signal.SIGINT, interrupt)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"report": None}


def _free_memory() -> int:
    """What the machine has free, or the container if that is less."""
    free, group = psutil.virtual_memory().available, Path("/sys/fs/cgroup")
    for limit in ("memory.max", "memory/memory.limit_in_bytes"):
        with contextlib.suppress(OSError, ValueError):
            free = min(free, int((group / limit).read_text()) - psutil.Process().memory_info().rss)
    return int(free)
