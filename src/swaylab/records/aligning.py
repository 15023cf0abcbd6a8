"""Putting signals on one clock, and refusing those with holes."""

import math
from dataclasses import replace

import numpy as np

from swaylab.base.errors import InputError, Notice, listed
from swaylab.records import dates, limits
from swaylab.records.clock import STEP_LINE, simplest_step
from swaylab.records.record import Record, Signal
from swaylab.records.signal import sample_at

# Samples this close, as a share of the step, are simultaneous.
_SLACK = 0.01


def times_of(signal: Signal, place: str) -> np.ndarray:
    if signal.times is None and signal.dt is None:
        raise InputError(
            f'{place} states no time step; give the file a column "time (s)" or a variable dt, or put '
            'dt = "0.01 s" or the like under [records] in the study'
        )
    return signal.clock.sample_times(len(signal.values))


def within(signal: Signal, span: tuple[float, float] | None, place: str, key: str = "window") -> Signal:
    """The samples in a span of time, both ends included, checked to be whole."""
    times = times_of(signal, place)
    if span:
        slack = _SLACK * (signal.dt or 0)
        part = slice(
            np.searchsorted(times, span[0] - slack), np.searchsorted(times, span[1] + slack, "right")
        )
        if part.stop - part.start < 2:
            raise InputError(
                f"{place} runs from {times[0]:g} to {times[-1]:g} s, and the {key} from {span[0]:g} to "
                f"{span[1]:g} s holds fewer than two of its samples; move or widen the {key}"
            )
        times = times[part]
        signal = replace(
            signal,
            values=signal.values[part],
            start=float(times[0]),
            times=None if signal.times is None else times,
            lines=None if signal.lines is None else signal.lines[part],
        )
    # Only fits and modes take a window.
    remedy = "mend or shorten the file" + (
        f", or move the {key}" if span else "; in a fit or in modes, a window can leave it out"
    )
    _refuse_holes(signal, times, place, remedy)
    return signal


def _refuse_holes(signal: Signal, times: np.ndarray, place: str, remedy: str) -> None:
    def where(at: int) -> str:
        return f"{times[at]:.10g} s" + ("" if signal.lines is None else f" (line {signal.lines[at]})")

    bad = np.flatnonzero(~(np.abs(signal.values) < 1e100))
    if len(bad):
        more = f", and {len(bad) - 1} more after it" if len(bad) > 1 else ""
        raise InputError(
            f"{place} has a missing value (NaN, infinite or blank) at {where(bad[0])}{more}; {remedy}"
        )
    if signal.times is not None:
        steps = np.diff(times)
        # Digitised film and adaptive solvers have no usual step, and take long ones where little happens.
        long = float(np.quantile(steps, 0.95, method="lower"))
        longest = 1.75 * max(long, signal.dt) if signal.dt else 20 * long
        if np.mean(steps == 0) > 0.25:
            other = "" if signal.lines is None else f", or {STEP_LINE}"
            raise InputError(f"{place}: its times repeat; write them with more digits{other}")
        for at in np.flatnonzero(steps > longest).tolist():
            # A run of equal long steps is a slower rate.
            if np.sum(np.isclose(steps[max(at - 7, 0) : at + 8], steps[at], rtol=1e-6, atol=0)) < 8:
                raise InputError(f"{place} has a gap in time from {where(at)} to {where(at + 1)}; {remedy}")


def _evened(signal: Signal) -> tuple[Signal, bool]:
    """The signal at an even step, and whether that took interpolation."""
    if signal.times is None:
        return signal, False
    times, first = np.unique(signal.times, return_index=True)
    values = signal.values[first]
    steps = np.diff(times)
    dt = signal.dt or simplest_step(float(np.median(steps)), 0.1)
    if np.ptp(steps) < 1e-4 * dt:
        # A window may hold only one of a channel's rates.
        dt = simplest_step(float(steps.mean()), 1e-4 / len(steps))
    count = math.floor((times[-1] - times[0]) / dt + _SLACK) + 1
    limits.check_samples(count)
    grid = times[0] + dt * np.arange(count)
    interpolated = len(grid) != len(signal.times) or np.abs(grid - times).max() > _SLACK * dt
    if interpolated and signal.dt and steps.min() > 0.25 * dt:
        from scipy.interpolate import CubicSpline

        values = CubicSpline(times, values)(grid)
    elif interpolated:
        values = np.interp(grid, times, values)
    return replace(signal, values=values, dt=dt, times=None, lines=None), bool(interpolated)


def _when(signal: Signal, time: float) -> str:
    date = None if signal.epoch is None else dates.written(signal.epoch + time)
    return f"{time:.10g} s" + (f" ({date})" if date else "")


def align(record: Record, window: tuple[float, float] | None = None) -> Record:
    """All the record's signals over the span they share, at the longest of their steps."""
    signals, uneven = {}, []
    for name, signal in record.signals.items():
        signals[name], interpolated = _evened(within(signal, window, f"{record.name}: channel {name!r}"))
        uneven += [name] if interpolated else []
    steps = {name: signal.dt or 0.0 for name, signal in signals.items()}
    ends = {name: signal.start + steps[name] * (len(signal.values) - 1) for name, signal in signals.items()}
    last = max(signals, key=lambda name: signals[name].start)
    first = min(signals, key=ends.__getitem__)
    start, dt = signals[last].start, max(steps.values())
    count = math.floor((ends[first] - start) / dt + _SLACK) + 1
    if count < 2:
        raise InputError(
            f"{record.name}: channel {first!r} ends at {_when(signals[first], ends[first])} and {last!r} "
            f"starts at {_when(signals[last], start)}, so they share no time; keep one event to a record, "
            "and correct the times of any file whose clock was wrong"
        )
    lead = start - min(signal.start for signal in signals.values())
    moved, cut = [], []
    for name, signal in signals.items():
        skipped = (start - signal.start) / steps[name]
        if abs(skipped - round(skipped)) <= _SLACK and count * (dt - steps[name]) <= _SLACK * dt:
            values = signal.values[round(skipped) : round(skipped) + count]
            cut += [name] if len(signal.values) > count else []
        else:
            values = sample_at(signal.values, steps[name], start - signal.start, dt, count)
            moved.append(name)
        signals[name] = replace(signal, values=values, dt=dt, start=start, lines=None)
    changes = [
        f"{listed(names, 8)} {change}"
        for names, change in (
            (uneven, f"had uneven steps, and {'was' if len(uneven) == 1 else 'were'} resampled"),
            ([name for name in moved if name not in uneven], "had another step or start, now resampled"),
            ([name for name in cut if name not in uneven], "ran longer than the others, now cut"),
        )
        if names
    ]
    if changes and lead >= 0.5 * dt:
        changes.insert(0, f"{last!r} starts {lead:.6g} s after the first channel, by the files' times")
    shared = f"the record runs from {start:g} to {start + dt * (count - 1):g} s at a step of {dt:g} s"
    notices = [Notice("resampled", f"{record.name}: {'; '.join([*changes, shared])}")] if changes else []
    return Record(signals, record.name, (*record.warnings, *notices))
