"""Tasks on a Dask cluster, run only by workers that have this very swaylab."""

import logging
import pickle
import pkgutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from swaylab.base.errors import InputError, RunError
from swaylab.runner import fingerprint
from swaylab.runner.workers import Pending, Workers

if TYPE_CHECKING:
    from distributed import Client, Future

# Seconds to wait for the scheduler's answer, or for a worker when there is none.
PATIENCE = 20
RESUME = "run the same command to resume"
REINSTALL = "install this machine's swaylab on every worker, restart them, and " + RESUME


@contextmanager
def cluster_workers(address: str) -> Iterator[Workers]:
    with _connected(address) as client:
        cluster = _Cluster(client, address)
        since = time.monotonic()
        while not cluster.threads():
            if time.monotonic() - since > PATIENCE:
                raise RunError(f"the scheduler has no workers; start them with `dask worker {address}`")
            time.sleep(0.1)
        cluster.check_workers()
        yield Workers(cluster.start, cluster.threads)


@contextmanager
def _connected(address: str) -> Iterator["Client"]:
    try:
        from distributed import Client
        from distributed.comm import get_address_host_port
    except ImportError:
        raise InputError("a scheduler needs Dask; install it with pip install 'dask[distributed]'") from None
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
    # Dask logs a traceback for a lost scheduler, which the error here tells in one line.
    log = logging.getLogger("distributed.client")
    level = log.level
    log.setLevel(logging.CRITICAL)
    try:
        yield client
    finally:
        with suppress(OSError):
            client.close(timeout=PATIENCE)
        log.setLevel(level)


class _Cluster:
    """Dask is handed only bytes and functions of the standard library.

    So the scheduler needs no swaylab, and on a worker that lacks it a task fails as any other would.
    """

    def __init__(self, client: "Client", address: str) -> None:
        self._client, self._address = client, address

    def threads(self) -> int:
        with self._in_touch():
            return sum(self._client.nthreads(callback_timeout=PATIENCE).values())

    def check_workers(self) -> None:
        with self._in_touch():
            answers = self._client.run(
                pkgutil.resolve_name, f"{fingerprint.__name__}:FINGERPRINT", on_error="return"
            )
        # A worker that has just died is Dask's to deal with.
        odd = {
            worker: "no swaylab" if getattr(answer, "name", None) == "swaylab" else "another swaylab"
            for worker, answer in answers.items()
            if answer != fingerprint.FINGERPRINT and not isinstance(answer, OSError)
        }
        if odd:
            worker, has = min(odd.items())
            others = f", and {len(odd) - 1} more cannot be used either" * (len(odd) > 1)
            raise RunError(f"the worker at {worker} has {has}{others}; {REINSTALL}")

    def start(self, work: Callable[[Any], Any], item: Any) -> Pending:
        import cloudpickle

        parcel = pickle.dumps(_Parcel(cloudpickle.dumps((work, item))))
        with self._in_touch():
            future = self._client.submit(pickle.loads, parcel, pure=False)
        return lambda: self._result(future)

    def _result(self, future: "Future") -> Any:
        staffed = time.monotonic()
        while True:
            try:
                return pickle.loads(future.result(timeout=PATIENCE if future.done() else 1))
            except Exception as error:
                if not isinstance(error, TimeoutError) or future.status == "error":
                    raise self._explained(error) from None
            if self.threads():
                staffed = time.monotonic()
            elif time.monotonic() - staffed > PATIENCE:
                raise RunError(
                    f"no worker is left; start some with `dask worker {self._address}`, and {RESUME}"
                )

    def _explained(self, error: BaseException) -> Exception:
        # The likeliest cause is a worker that joined after the first check.
        self.check_workers()
        if isinstance(error, InputError | RunError):
            return error
        if isinstance(error, ImportError):
            return RunError(f"a worker cannot load the model ({error}); {REINSTALL}")
        return RunError(f"a task failed on the cluster ({type(error).__name__}: {error}); {RESUME}")

    @contextmanager
    def _in_touch(self) -> Iterator[None]:
        try:
            # Dask would try to reconnect, but it has cancelled every task already.
            if self._client.status != "running":
                raise ConnectionError
            yield
        # Dask has no one class for a lost scheduler: the error depends on how far its client has closed.
        except Exception:
            raise RunError(
                f"the scheduler at {self._address} is lost; start it again or leave it out, and {RESUME}"
            ) from None


class _Parcel:
    """Unpickles as a call of `_run_checked`, so that the task Dask is given is just `pickle.loads`."""

    def __init__(self, job: bytes) -> None:
        self._job = job

    def __reduce__(self) -> tuple[Any, ...]:
        return _run_checked, (fingerprint.FINGERPRINT, self._job)


def _run_checked(expected: str, job: bytes) -> bytes:
    if expected != fingerprint.FINGERPRINT:
        raise RunError(f"a worker has another swaylab; {REINSTALL}")
    work, item = pickle.loads(job)
    return pickle.dumps(work(item))
