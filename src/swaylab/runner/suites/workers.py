"""Where batches run. By default that is this machine's cores."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import NamedTuple

from swaylab.runner.suites.batches import Batch
from swaylab.runner.suites.table import Rows

Work = Callable[[Batch], Rows]
# Waits for a batch that is under way.
Pending = Callable[[], Rows]


class Workers(NamedTuple):
    """`threads` tells how many batches can run at once, which on a cluster changes as workers come and go."""

    start: Callable[[Work, Batch], Pending]
    threads: Callable[[], int]


@contextmanager
def local_workers() -> Iterator[Workers]:
    # Threads share one compiled program, and it runs without Python's lock.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    pool = ThreadPoolExecutor(cores)
    try:
        yield Workers(lambda work, batch: pool.submit(work, batch).result, lambda: cores)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
