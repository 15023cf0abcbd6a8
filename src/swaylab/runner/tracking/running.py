"""Identify every record that an earlier run has not, and keep only its few numbers."""

from collections.abc import Sequence
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from swaylab.base import progress
from swaylab.base.cores import cores
from swaylab.base.errors import InputError, Notice
from swaylab.base.notices import merged
from swaylab.runner.checkpoints import Checkpoints
from swaylab.runner.mapping import resumable_map
from swaylab.runner.tracking.history import Identification
from swaylab.runner.tracking.identifying import Identifier, identification
from swaylab.runner.tracking.sources import Source

# Past this many warnings with one code, the rest are counted.
MAX_ALIKE = 3
LEAST_FOR_PROCESSES = 16


class Identified(NamedTuple):
    found: list[Identification]
    unreadable: dict[str, str]
    resumed: int
    warnings: list[Notice]


def identify_all(
    sources: Sequence[Source], identifier: Identifier, checkpoints: Checkpoints, scheduler: str | None
) -> Identified:
    found, unreadable, resumed = [], {}, 0
    warnings: dict[Notice, str] = {}
    # Each key is taken once, before its file is read: the logger may be writing the last one.
    keys = {source.label: source.key() for source in sources}
    # Reading text and picking modes hold Python's lock, so threads gain little.
    processes = len(sources) >= LEAST_FOR_PROCESSES and cores() > 1
    with (
        threadpool_limits(1),
        resumable_map(
            identifier, sources, lambda s: keys[s.label], checkpoints, scheduler, processes
        ) as finished,
        progress.task("Finding modes", len(sources)) as advance,
    ):
        for done in finished:
            label = done.item.label
            if "unreadable" in done.result:
                unreadable[label] = done.result["unreadable"]
                # The cause may pass, as that of a network disk does.
                checkpoints.forget(keys[label])
            else:
                found.append(identification(label, done.result))
                warnings |= {Notice(*warning): label for warning in done.result["warnings"]}
                resumed += done.resumed
            advance(1)
    if not found:
        first = next(iter(unreadable.values()))
        raise InputError(first if len(sources) == 1 else f"no record can be used; the first: {first}")
    checkpoints.prune()
    left_out = {Notice("unreadable", f"left out: {reason}"): label for label, reason in unreadable.items()}
    return Identified(found, unreadable, resumed, merged(left_out | warnings, MAX_ALIKE, left_out | warnings))
