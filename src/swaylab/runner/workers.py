"""Where tasks run: on this machine's cores, or on a Dask cluster."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

from swaylab.base.cores import cores
from swaylab.base.errors import RunError

# Waits for a task that is under way, and returns its result.
Pending = Callable[[], Any]
# With a worker on each core, a linear algebra library's own threads only wait on one another.
ONE_THREAD = {f"{name}_NUM_THREADS": "1" for name in ("OMP", "OPENBLAS", "MKL")} | {
    "VECLIB_MAXIMUM_THREADS": "1"
}


class Workers(NamedTuple):
    """`start(work, item)` begins `work(item)`.

    `threads()` is how many tasks can run at once, which on a cluster changes as workers come and go.
    """

    start: Callable[[Callable[[Any], Any], Any], Pending]
    threads: Callable[[], int]


@contextmanager
def local_workers() -> Iterator[Workers]:
    # Threads share one compiled program, and it runs without Python's lock.
    pool = ThreadPoolExecutor(cores())
    try:
        yield Workers(lambda work, item: pool.submit(work, item).result, cores)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def local_processes() -> Iterator[Workers]:
    """For work that holds Python's lock. Unlike the standard library's, they need no `__main__` guard."""
    import loky

    def start(work: Callable[[Any], Any], item: Any) -> Pending:
        return pool.submit(work, item).result

    pool = loky.ProcessPoolExecutor(cores(), initializer=_serve, initargs=(os.getpid(),), env=ONE_THREAD)
    try:
        yield Workers(start, cores)
    except loky.BrokenProcessPool:
        raise RunError(
            "a worker was killed, perhaps for want of memory; run the same command to resume"
        ) from None
    finally:
        pool.shutdown(kill_workers=True)


def _serve(parent: int) -> None:
    """In a worker: leave Ctrl-C to the `parent`, and end if that is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Only there does an orphan get another parent.
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
