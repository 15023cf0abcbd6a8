"""One origin of time for the channels of a record, whose files each count from their own."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from swaylab.records.clock import Clock
from swaylab.records.dates import DAY, is_dated
from swaylab.records.record import Record


def _epochs(record: Record) -> set[float]:
    clocks = [signal.clock for signal in record.signals.values()] + [a.clock for a in record.arrays.values()]
    return {clock.epoch for clock in clocks if clock.epoch is not None}


def _placed(epochs: set[float]) -> dict[float, float]:
    """Each epoch, with a time of day put on the day that brings it nearest to the others."""
    dated = set(filter(is_dated, epochs))
    # Beside dates, a clock that starts from 00:00:00 is a stopwatch.
    times = epochs - dated - ({0} if dated else set())
    near = min(dated) if dated else max(times, default=0)
    return {at: at for at in dated} | {at: at + DAY * round((near - at) / DAY) for at in times}


def on_one_origin(parts: Mapping[str, Record]) -> dict[str, Record]:
    """The records with time counted from the earliest start that any of them states."""
    placed = _placed({epoch for part in parts.values() for epoch in _epochs(part)})
    origin = min(placed.values(), default=0)

    def shifted(clock: Clock) -> Clock:
        if clock.epoch is None or clock.epoch not in placed:
            return clock._replace(epoch=None)
        offset = round(placed[clock.epoch] - origin, 6)
        times = clock.times if clock.times is None or not offset else clock.times + offset
        return clock._replace(start=clock.start + offset, times=times, epoch=origin)

    return {label: retimed(part, shifted) for label, part in parts.items()}


def undated(record: Record) -> Record:
    return retimed(record, lambda clock: clock._replace(epoch=None))


def retimed(record: Record, change: Callable[[Clock], Clock]) -> Record:
    return replace(
        record,
        signals={name: signal.on(change(signal.clock)) for name, signal in record.signals.items()},
        arrays={name: replace(array, clock=change(array.clock)) for name, array in record.arrays.items()},
    )
