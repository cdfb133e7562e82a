"""Running a search's tasks wherever joblib's backend says: on threads, in processes or on Dask."""

import math
import multiprocessing
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from joblib import Parallel, delayed, effective_n_jobs
from joblib.parallel import get_active_backend

from enumerator.watch import TICK, Halt, Watch

if TYPE_CHECKING:
    from enumerator.cluster import Cluster

Arguments = tuple[Any, ...]


class Crew:
    def __init__(self, watch: Watch, n_jobs: int | None = None) -> None:
        self.watch, self.n_jobs = watch, n_jobs
        self._cluster: Cluster | None = None

    def size(self) -> int:
        """How many tasks are worth having ready at once."""
        return cluster.size() if (cluster := self._on_dask()) else effective_n_jobs(self.n_jobs)

    def run(
        self, function: Callable[..., Any], shared: Arguments, tasks: Sequence[Arguments], each: int = 0
    ) -> list[Any]:
        """`function(watch, *shared, *task)` for each task, in order. One takes `each` bytes while it runs."""
        if cluster := self._on_dask():
            return cluster.run(function, shared, tasks)
        watch, jobs = self.watch, self.size()
        while jobs > 1 and not watch.has_room(jobs * each):
            jobs -= 1
        watch.reserve(jobs * each)
        try:
            if jobs > 1 and not getattr(get_active_backend(prefer="threads")[0], "uses_threads", False):
                return self._in_processes(function, shared, tasks, jobs)
            calls = (delayed(function)(watch, *shared, *task) for task in tasks)
            return list(Parallel(jobs, prefer="threads", batch_size=1)(calls))
        except BaseException as error:
            watch.interrupted |= not isinstance(
                error, Halt | MemoryError
            )  # so that the other threads end too
            raise
        finally:
            watch.memory -= jobs * each

    def close(self) -> None:
        """Let the workers forget the table."""
        self._cluster = None

    def _in_processes(
        self, function: Callable[..., Any], shared: Arguments, tasks: Sequence[Arguments], jobs: int
    ) -> list[Any]:
        """joblib maps large arrays into each process, and ends the processes if the wait is broken off."""
        watch = self.watch
        copy = Watch(None, watch.spare() // jobs)
        copy.deadline = watch.deadline

        def calls() -> Iterator[Any]:
            for task in tasks:
                watch.alarm()  # for the progress report
                yield delayed(_apart)(function, copy, *shared, *task)

        watch.check()
        seconds = None if math.isinf(watch.deadline) else watch.deadline - time.time() + 2 * TICK
        try:
            watch.waiting = True
            return list(Parallel(jobs, batch_size=1, timeout=seconds)(calls()))
        except (KeyboardInterrupt, TimeoutError, multiprocessing.TimeoutError):
            watch.waiting = False
            watch.check()
            raise
        finally:
            watch.waiting = False

    def _on_dask(self) -> "Cluster | None":
        backend, configured = get_active_backend(prefer="threads")
        if (self.n_jobs or configured) == 1 or type(backend).__name__ != "DaskDistributedBackend":
            return None
        if self._cluster is None:
            from enumerator.cluster import Cluster  # Dask is optional

            self._cluster = Cluster(backend, self.watch)
        return self._cluster


def _apart(function: Callable[..., Any], watch: Watch, *arguments: Any) -> Any:
    with watch.catching_interrupts():  # a terminal sends Ctrl-C to every process
        return function(watch, *arguments)
