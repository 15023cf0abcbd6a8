"""From a column of times to a step."""

import math
from typing import NamedTuple

import numpy as np

from swaylab.errors import InputError
from swaylab.records.settings import in_si


class Clock(NamedTuple):
    """When samples were taken. Uneven ones keep their `times`, and `dt` is their usual step, if any."""

    dt: float | None = None
    start: float = 0.0
    times: np.ndarray | None = None
    epoch: float | None = None

    def otherwise(self, dt: float | None) -> "Clock":
        """This clock, with the step `dt` if it states no times of its own."""
        return self._replace(dt=dt) if self.dt is None and self.times is None else self


def checked_step(dt: float | str, place: str) -> float:
    """A step from a caller: seconds, or a value such as "5 ms"."""
    try:
        step = in_si(dt, "s")
    except ValueError as error:
        raise InputError(f"{place}: dt: {error}") from None
    if step <= 0:
        raise InputError(f"{place}: dt must be positive, not {dt}")
    return step


def simplest_step(dt: float, tolerance: float) -> float:
    """The step within `tolerance` (a fraction) of `dt` that is shortest to write, as a step or as a rate."""
    if not 1e-12 < dt < 1e12:
        raise InputError(f"its time step is {dt:g} s; check the file's header")
    for digits in range(15):
        for step in (float(f"{dt:.{digits}e}"), 1 / float(f"{1 / dt:.{digits}e}")):
            if abs(step - dt) <= tolerance * dt:
                return step
    return dt


def _rounding(times: np.ndarray) -> float:
    """The last decimal place that the times were written to."""
    for decimals in range(7):
        scaled = times * 10.0**decimals
        if np.abs(scaled - np.round(scaled)).max() < 1e-3:
            return 10.0**-decimals
    return 0.0


def clock_of(times: np.ndarray, lines: np.ndarray | None = None, stamped: bool = False) -> Clock:
    """The clock of a column of seconds. Times that are uneven only by their rounding count as even.

    Times `stamped` by a wall clock jitter of themselves, so there that needs a whole sampling rate.
    """

    def place(sample: int) -> str:
        return f"sample {sample + 1}" if lines is None else f"line {lines[sample]}"

    single = times.dtype == np.float32
    times = np.asarray(times, float)
    if len(times) < 2:
        raise InputError("holds fewer than two samples; a record needs more")
    missing = np.flatnonzero(~(np.abs(times) < 1e15))
    if len(missing):
        raise InputError(f"{place(missing[0])}: the time is missing; fill it in or delete the row")
    steps = np.diff(times)
    if steps.min() < 0:
        at = int(np.argmax(steps < 0)) + 1
        raise InputError(
            f"{place(at)}: time runs backwards, from {times[at - 1]:g} to {times[at]:g} s; "
            "sort the rows, or keep one event a file"
        )
    start, span = float(times[0]), float(times[-1] - times[0])
    if span == 0:
        raise InputError("its times never advance; write them with more digits, or delete them and give dt")
    mean = span / len(steps)
    wander = float(np.abs(times - start - mean * np.arange(len(times))).max())
    resolution = float(np.abs(times).max()) * (1.2e-7 if single else 4e-16)
    no_gap = steps.min() > 0.4 * mean and steps.max() < 1.55 * mean
    if no_gap:
        dt = simplest_step(mean, (wander + resolution) / span + 1e-13)
        exact = wander <= 0.01 * mean + resolution or np.ptp(steps) <= 2 * resolution
        if exact or (
            wander <= 1.01 * _rounding(times) and (not stamped or abs(1 / dt - round(1 / dt)) < 1e-6)
        ):
            return Clock(dt, start)
    usual = float(np.median(steps))
    regular = usual > 0 and np.mean(np.abs(steps - usual) <= 0.35 * usual) >= 0.75
    return Clock(simplest_step(usual, 1e-6) if regular else None, start, times)


def clock_of_stamps(stamps: np.ndarray, unit: float | None, lines: np.ndarray | None = None) -> Clock:
    """The clock of a column of times in `unit` seconds, or with no stated unit.

    Times since 1970 show their unit by their size. Other times with no unit are seconds, unless they
    may as well be milliseconds, a count or a spreadsheet's days: those state no step.
    """
    first = float(stamps[0]) if len(stamps) else math.nan
    for size in [unit] if unit else [1, 1e-3, 1e-6, 1e-9]:
        if 6e8 < first * size < 4e9:
            return clock_of((stamps - first) * size, lines, stamped=True)._replace(epoch=first * size)
    clock = clock_of(stamps if unit in (None, 1) else stamps * unit, lines)
    step = np.median(np.diff(stamps))
    days = 30_000 < first < 60_000 and step < 9e-4
    return clock if unit or not (step >= 1 or days) else Clock()
