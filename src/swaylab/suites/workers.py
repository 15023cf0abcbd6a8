"""Where batches run: on this machine's cores, or on a Dask cluster."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Executor, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from typing import NamedTuple

from swaylab.errors import InputError, RunError

PATIENCE = 20


class Workers(NamedTuple):
    """`threads` tells how many batches can run at once, which on a cluster changes as workers come and go."""

    executor: Executor
    threads: Callable[[], int]


def workers(scheduler: str | None) -> AbstractContextManager[Workers]:
    return _local() if scheduler is None else _cluster(scheduler)


@contextmanager
def _local() -> Iterator[Workers]:
    # Threads share one compiled program, and it runs without Python's lock.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    pool = ThreadPoolExecutor(cores)
    try:
        yield Workers(pool, lambda: cores)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client, KilledWorker
        from distributed.client import ClosedClientError
        from distributed.comm import CommClosedError, get_address_host_port
    except ImportError:
        raise InputError("a scheduler needs Dask; install it with pip install 'swaylab[cluster]'") from None
    try:
        get_address_host_port(address)
    except (ValueError, NotImplementedError):
        raise InputError(f"scheduler {address!r} is not an address; give it as tcp://HOST:PORT") from None
    try:
        client = Client(address, timeout=PATIENCE, set_as_default=False)
    except TypeError as error:
        raise InputError(f"scheduler {address!r}: {error}") from None
    except OSError:
        raise RunError(f"no Dask scheduler answers at {address}; start one with `dask scheduler`") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError:
            raise RunError(f"the scheduler has no workers; start them with `dask worker {address}`") from None
        try:
            yield Workers(client.get_executor(pure=False), lambda: client.scheduler_info()["total_threads"])
        except (CancelledError, ClosedClientError, CommClosedError, KilledWorker) as error:
            raise RunError(
                f"the cluster at {address} failed ({type(error).__name__}); run the same command to resume"
            ) from error
