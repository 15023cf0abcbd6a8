"""Signs that a sensor failed: a channel that never moves, or one that hit the end of its range."""

import numpy as np

from swaylab.base.errors import Notice


def check_health(values: np.ndarray, quantity: str | None, place: str) -> list[Notice]:
    if np.ptp(values) == 0:
        return [Notice("dead-channel", f"{place} never changes; check the sensor, or leave the channel out")]
    count = _clipped_at_top(values, quantity) + _clipped_at_top(-values, quantity)
    if count:
        message = f"{place} is clipped: {count} samples sit at its limit; leave out the channel or the record"
        return [Notice("clipped-channel", message)]
    return []


def _clipped_at_top(values: np.ndarray, quantity: str | None) -> int:
    """How many samples pile up at the largest value, if the signal runs into it rather than turning there."""
    top, span = values.max(), np.ptp(values)
    at_top = values >= top - 1e-12 * span
    if at_top.sum() < 3 or top == 0:
        return 0
    # A level held from the start or to the end is rest or padding.
    moving = np.flatnonzero(~at_top)
    values, at_top = (series[moving[0] : moving[-1] + 1] for series in (values, at_top))
    count = int(at_top.sum())
    below = np.sort(values[~at_top])
    firsts = np.flatnonzero(np.diff(np.floor((top - below) / (1e-5 * span)), prepend=np.inf))
    levels, counts = below[firsts], np.diff(firsts, append=len(below))
    # A sine repeats its peak, but repeats the levels below as often. Steps and pulses have few levels.
    if count < 3 or len(levels) < 8 or count < 3 * counts[-3:].max():
        return 0
    steps = np.abs(np.diff(values))
    free = ~(at_top[:-1] | at_top[1:]) & (steps > 0)
    if free.sum() < 8:
        return 0
    edges = np.flatnonzero(at_top[:-1] != at_top[1:])
    approach = np.median(steps[np.clip(edges + np.where(at_top[edges], 1, -1), 0, len(steps) - 1)])
    resolution = np.diff(levels[-50:]).min()
    if approach < 0.2 * np.median(steps[free]) or (count < 10 and approach < 10 * resolution):
        return 0
    bends = np.abs(np.diff(values, 2))[free[:-1] & free[1:]]
    if not len(bends) or np.median(bends) < 1e-6 * np.median(steps[free]):
        return 0  # ramps and holds
    # A computed force is flat while it yields. A measured one keeps its noise there, unless it is clipped.
    return count if quantity != "force" or _is_noisy(values, free) else 0


def _is_noisy(values: np.ndarray, free: np.ndarray) -> bool:
    """High differences shrink for a smooth signal, and grow nearly twofold each for noise."""
    clear = np.convolve(~free, np.ones(5), mode="valid") == 0
    fourth, fifth = np.abs(np.diff(values, 4))[:-1][clear], np.abs(np.diff(values, 5))[clear]
    return bool(clear.any() and np.median(fifth) > max(1.7 * np.median(fourth), 1e-3 * np.ptp(values)))
