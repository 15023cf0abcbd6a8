"""One function mapped over many items, in parallel, with every result checkpointed."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Generic, TypeVar

from swaylab.runner.checkpoints import Checkpoints, Result
from swaylab.runner.cluster import cluster_workers
from swaylab.runner.workers import Pending, Workers, local_processes, local_workers

Item = TypeVar("Item")


@dataclass(frozen=True)
class Done(Generic[Item]):
    """A finished task. It is `resumed` if its result came from an earlier run's checkpoint."""

    item: Item
    result: Result
    resumed: bool


@contextmanager
def resumable_map(
    work: Callable[[Item], Result],
    items: Iterable[Item],
    key: Callable[[Item], str],
    checkpoints: Checkpoints,
    scheduler: str | None = None,
    processes: bool = False,
) -> Iterator[Iterator[Done[Item]]]:
    """`work(item)` for each item that has no checkpoint under `key(item)`, in the order of the items.

        with resumable_map(work, items, key, checkpoints) as finished:
            for done in finished: ...

    Items are drawn only as workers come free, so memory stays flat. The work runs in threads, or on the
    workers of a Dask `scheduler`. Those share no disk with this machine: `work` and the item are pickled,
    and must carry all that they need. An error in `work` stops the map; what was yielded is checkpointed.
    With `processes`, work on this machine runs in those, and is pickled likewise.
    """

    def finish(item: Item, name: str, outcome: Result | Pending) -> Done[Item]:
        if callable(outcome):
            return Done(item, checkpoints.keep(name, outcome()), resumed=False)
        return Done(item, outcome, resumed=True)

    def in_order(workers: Workers) -> Iterator[Done[Item]]:
        waiting: deque[tuple[Item, str, Result | Pending]] = deque()
        for item in items:
            name = key(item)
            found = checkpoints.find(name)
            waiting.append((item, name, workers.start(work, item) if found is None else found))
            while len(waiting) > 2 * workers.threads():
                yield finish(*waiting.popleft())
        while waiting:
            yield finish(*waiting.popleft())

    local = local_processes if processes else local_workers
    with local() if scheduler is None else cluster_workers(scheduler) as workers:
        yield in_order(workers)
