"""Keeping a test to real time."""

import time
from collections.abc import Callable
from typing import NamedTuple

from swaylab.hybrid.laboratory import Trip
from swaylab.hybrid.settings import Loop

# A controller extrapolates for this share of a step while it waits for a target, and then slows down.
GRACE = 0.6


class Timer(NamedTuple):
    """`now` is monotonic, in seconds."""

    now: Callable[[], float] = time.perf_counter
    sleep: Callable[[float], None] = time.sleep


class Pacer:
    """Commands leave `dt` apart. A late one moves the whole schedule, so that none is skipped or rushed."""

    def __init__(self, loop: Loop, clock: Timer) -> None:
        self._loop, self._clock = loop, clock
        self._due: float | None = None
        self._in_a_row = 0
        self.late_steps = 0

    def wait(self) -> None:
        now, dt = self._clock.now(), self._loop.dt
        due = now if self._due is None else self._due
        if now < due:
            self._clock.sleep(due - now)
            now = self._clock.now()
        late = now - due > GRACE * dt
        self._due = (now if late else due) + dt
        self.late_steps += late
        self._in_a_row = self._in_a_row + 1 if late else 0
        if self._loop.max_late_steps and self._in_a_row > self._loop.max_late_steps:
            raise Trip("late", f"{self._in_a_row} steps in a row were late, more than loop.max_late_steps")
