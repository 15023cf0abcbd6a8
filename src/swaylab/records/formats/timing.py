"""Time columns that are not what they seem: stamped in bursts, short of a few rows, or restarted."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from swaylab.base.errors import InputError
from swaylab.records import holes
from swaylab.records.clock import STEP_LINE, Clock, even_step, near_step, simplest_step, steady

# A logger's buffer holds no more rows than this. Longer blocks between pauses are separate recordings.
_MAX_BURST = 256


def is_time(first: np.ndarray, others: list[np.ndarray]) -> bool:
    """Whether an unnamed first column is time: it advances steadily, or never falls while another swings."""
    if steady(first):
        return True
    steps = np.diff(first)
    advances = np.flatnonzero(steps > 0)
    if len(advances) < 19 or not np.all(steps >= 0):
        return False
    longest_rest = np.diff(advances, prepend=-1, append=len(steps)).max()
    repeated = np.mean(np.isclose(steps[1:], steps[:-1], rtol=0.01, atol=0)) > 0.6
    swings = any(np.count_nonzero(np.diff(other > np.median(other))) >= 4 for other in others)
    return bool(longest_rest <= len(first) / 5 and (repeated or swings))


def static_rows(times: np.ndarray) -> int:
    """How many rows a gravity analysis wrote before the clock was set back. Their time is a load factor."""
    back = np.flatnonzero(np.diff(times) < 0)
    count = int(back[-1]) + 1 if len(back) else 0
    if not 0 < count <= min(1000, len(times) / 2 - 1) or not np.all(times >= 0) or times[back].max() > 100:
        return 0
    step, load_step = times[count + 1] - times[count], times[count - 1] / (count / len(back))
    whole_loads = np.allclose(times[back], np.maximum(1, np.round(times[back])), rtol=1e-5)
    # A first event that happens to end on a whole second has the step of the second.
    unlike = times[count - 1] < 1.001 or abs(load_step - step) > 0.2 * step
    return count if whole_loads and unlike and times[count] <= 2 * step else 0


def unbunched(clock: Clock, channels: list[np.ndarray]) -> Clock | None:
    """The true clock of rows that were stamped on arrival, several at once; None for any other rows."""
    times = clock.times
    if times is None or len(times) < 20:
        return None
    steps, reach = np.diff(times), min(len(times) // 2, 2000)
    mean = np.median(times[reach:] - times[:-reach]) / reach
    # A slow link spaces the rows of a burst almost as widely as the samples, but so do a few long pauses.
    within = steps < (0.8 if np.count_nonzero(steps > 1.2 * mean) >= 30 else 0.5) * mean
    shared = np.mean(steps == 0)
    lasts = np.flatnonzero(~within)
    if len(lasts) < 5 or (shared < 0.05 and (within.mean() < 0.45 or len(times) > _MAX_BURST * len(lasts))):
        return None
    if not _moves_evenly(np.column_stack(channels), within):
        return None
    # A coarse clock is right at the first row of a burst, and a buffer is stamped at its last.
    rows, missed, dt, wander = min(
        (_line(times, rows) for rows in (lasts + 1, lasts)), key=lambda fit: fit[3]
    )
    period = np.quantile(np.diff(times[rows]), 0.9)
    if wander > 3 * period + 1e-3 * (times[-1] - times[0]):
        if within.mean() < 0.6:
            return None
        raise InputError(f"its rows are stamped in bursts, at no steady rate; {STEP_LINE}")
    dt = simplest_step(dt, wander / (times[-1] - times[0]) / len(rows) ** 0.5 + 1e-12)
    if not missed.any():
        return clock._replace(dt=dt, times=None)
    counts = np.ones(len(times))
    counts[lasts + 1] += missed if rows[0] > lasts[0] else np.roll(missed, -1)
    return clock._replace(dt=dt, times=times[0] + dt * (np.cumsum(counts) - 1))


def _moves_evenly(table: np.ndarray, within: np.ndarray) -> bool:
    """Whether the signals change as much between bursts as inside them, and not more, as over a pause."""
    changes = np.abs(np.diff(table[:200_000], axis=0))
    within = within[: len(changes)]
    beside = within & ~(np.roll(within, 1) & np.roll(within, -1))
    between, inside = np.nansum(changes[~within], axis=0), np.nansum(changes[beside], axis=0)
    moving = between + inside > 0
    pauses = int((~within).sum())
    alike = between * beside.sum() <= (1.15 + 2 / max(pauses, 1) ** 0.5) * inside * pauses
    return bool(2 * alike[moving].sum() >= moving.sum())


def _line(times: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, float, float]:
    """Fit time against row number, through the stamps of these rows.

    Returns the rows, the samples missed before each, the step, and the largest residual in seconds.
    """
    stamps, side = times[rows], min(5, len(rows) // 2)
    rough = float(np.median((stamps[side:] - stamps[:-side]) / (rows[side:] - rows[:-side])))
    # A late burst is made up for by the next. After a lost one, every stamp stays late.
    lateness = stamps - rough * rows
    windows = sliding_window_view(np.pad(lateness, side, mode="edge"), side)
    stays = windows[side + 1 : -1].min(axis=1) - windows[1 : -side - 1].max(axis=1)
    lost = np.append(False, stays > max(0.5 * np.median(np.diff(stamps)), 1.5 * rough))
    parts = np.cumsum(lost)
    count = np.bincount(parts)
    x, y = (series - (np.bincount(parts, series) / count)[parts] for series in (rows, stamps))
    dt = float(x @ y / (x @ x)) if x.any() else rough
    missed = np.zeros(len(rows))
    missed[lost] = np.round(np.diff(np.bincount(parts, stamps - dt * rows) / count) / dt).clip(0)
    return rows, missed, dt, float(np.abs(y - dt * x).max())


def with_lost_rows(clock: Clock) -> tuple[Clock, np.ndarray] | None:
    """The clock with the few rows that an even record lost put back, and the place in it of each row kept."""
    if clock.times is None or not clock.dt:
        return None
    steps = np.diff(clock.times) / clock.dt
    if near_step(steps, 1).mean() < 0.9:
        return None
    # A row that was only stamped late is followed by a short step.
    beside = np.minimum(np.append(steps[1:], 1), np.append(1, steps[:-1]))
    lost = (steps > 1.7) & (beside > 0.6)
    if not lost.any():
        return None
    steps /= steps[near_step(steps, 1)].mean()
    counts = np.where(lost & (steps < holes.MAX_RUN + 1.5), np.round(steps), 1).astype(int)
    places = np.append(0, np.cumsum(counts))
    missing = places[-1] + 1 - len(places)
    if not missing or not holes.few(missing, len(places)):
        return None
    if dt := even_step(clock.times, places):
        return clock._replace(dt=dt, times=None), places
    return clock._replace(times=np.interp(np.arange(places[-1] + 1), places, clock.times)), places
