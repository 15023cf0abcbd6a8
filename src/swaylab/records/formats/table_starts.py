"""When a table began by the wall clock, so that the tables of several loggers line up."""

import re
from collections.abc import Sequence

import numpy as np

from swaylab.records.clock import Clock
from swaylab.records.dates import DAY, moment_in

_START = re.compile(
    r"\W*(?:(?:record\w*|measurement|acquisition|log\w*|test)\W*)?(?:start(?:ed)?(?:\b|_|time|date)|t0\b)",
    re.IGNORECASE,
)


def stated_start(above: Sequence[Sequence[str]]) -> float | None:
    """The moment in a line such as "Start time: 10:00:00.550". Its date may have a line of its own."""
    lines = [" ".join(row)[:200] for row in above]
    starts = [line for line in lines if _START.match(line)]
    dates = [line for line in lines if re.match(r"(?i)\W*date\b", line)]
    return moment_in(" ".join(starts + dates)) if moment_in(" ".join(starts)) is not None else None


def with_start(clock: Clock, stated: float | None) -> Clock:
    """The clock dated by the header's start time, if it has no date yet and counts from the first row."""
    from_first_row = abs(clock.start) <= 1.5 * (clock.dt or 0)
    return clock._replace(epoch=stated) if clock.epoch is None and from_first_row else clock


def with_stamps(clock: Clock, stamps: np.ndarray, first: float | None) -> Clock:
    """A clock of elapsed time, dated by the times of day beside it. The first of those is at `first`."""
    if clock.epoch is not None or first is None or not np.isfinite(stamps).all():
        return clock
    ahead = np.unwrap(stamps, period=DAY) - stamps[0] - clock.sample_times(len(stamps))
    # A clock that shows whole seconds is right as it ticks.
    offset = ahead.max() if np.all(stamps % 1 == 0) else np.median(ahead)
    return clock._replace(epoch=first + round(float(offset), 6)) if np.ptp(ahead) < 2 else clock
