"""Where tasks run: on this machine's cores, or on a Dask cluster."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, NamedTuple

from swaylab.base.cores import cores

# Waits for a task that is under way, and returns its result.
Pending = Callable[[], Any]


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
