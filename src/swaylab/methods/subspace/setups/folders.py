"""Sorting the files of one folder into those that were recorded together."""

import itertools
from collections.abc import Mapping
from functools import cache

from swaylab.base.errors import InputError
from swaylab.methods.subspace.setups.setup import Setup
from swaylab.methods.subspace.setups.simultaneity import simultaneous
from swaylab.methods.subspace.survey import find_modes
from swaylab.records.aligning import times_of
from swaylab.records.formats.consecutive import joined
from swaylab.records.formats.origin import on_one_origin
from swaylab.records.record import Record
from swaylab.records.responses import responses


def recorded_together(
    parts: Mapping[str, Record], window: tuple[float, float] | None
) -> list[dict[str, Record]]:
    """One group, unless the files' times or their motions show that some were recorded apart."""
    signals = [signal for part in parts.values() for signal in part.signals.values()]
    if len(parts) < 2 or any(signal.dt is None and signal.times is None for signal in signals):
        return [dict(parts)]
    files = {label: part for label, part in on_one_origin(parts).items() if part.signals}
    runs = joined(files)
    # Setups that follow with no pause look like one recording to their references alone.
    files = runs if all(start < end for start, end in map(_shared_span, runs.values())) else files

    @cache
    def surveyed(label: str) -> Setup | None:
        try:
            record = responses(files[label], None, window)
            return Setup(record, find_modes(record.stack(record.signals), record.dt, None, [*record.signals]))
        except InputError:
            return None

    def together(one: str, other: str) -> bool | None:
        by_clock = _overlap(files[one], files[other])
        if by_clock is not None:
            return by_clock
        first, second = surveyed(one), surveyed(other)
        if not (first and second):
            return None
        by_motion = simultaneous(first, second)
        return False if by_motion is None and _roving(first, second) else by_motion

    group, apart = {label: label for label in files}, []
    for one, other in itertools.combinations(files, 2):
        verdict = None if group[one] == group[other] else together(one, other)
        if verdict:
            group = {label: group[one] if own == group[other] else own for label, own in group.items()}
        elif verdict is False:
            apart.append((one, other))
    if all(group[one] == group[other] for one, other in apart):
        return [dict(parts)]
    firsts = dict.fromkeys(group.values())
    # Each setup counts time from its own start, as it would if it were given alone.
    own = {label: files[label] if len(files) < len(parts) else parts[label] for label in files}
    return [{label: own[label] for label in files if group[label] == first} for first in firsts]


def _shared_span(record: Record) -> tuple[float, float]:
    times = [times_of(signal, record.name) for signal in record.signals.values()]
    return max(each[0] for each in times), min(each[-1] for each in times)


def _overlap(one: Record, other: Record) -> bool | None:
    """Whether their times overlap; None if that is only because each counts from its own start."""
    dated = [all(signal.epoch for signal in record.signals.values()) for record in (one, other)]
    if dated[0] != dated[1]:
        return None
    starts, ends = zip(_shared_span(one), _shared_span(other), strict=True)
    return False if max(starts) >= min(ends) else dated[0] or None


def _roving(one: Setup, other: Setup) -> bool:
    """Whether they have a channel of one name, and each a channel of its own."""
    first, second = set(one.places), set(other.places)
    return bool(first & second and first - second and second - first)
