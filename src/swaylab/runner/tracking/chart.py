"""The control chart of a history: which records are in alarm, and which lie outside the baseline."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float, Int

from swaylab.runner.tracking.baseline import expect
from swaylab.runner.tracking.dependence import Conditions, Dependence
from swaylab.runner.tracking.history import SHAKING, History
from swaylab.runner.tracking.lags import with_lags
from swaylab.runner.tracking.shifts import WINDOW, lasting_shifts

LEAST_BASELINE = 6
# The baseline needs so many records for each mode that is watched, and so many that show that mode.
RECORDS_PER_MODE, LEAST_FOUND = 4, 5
# A condition is outside the baseline's range if it is beyond it by this share of the range.
MARGIN = 0.05
# Shaking may be so many times the baseline's strongest and still be judged, or this share of its weakest.
STRONGEST, WEAKEST = 2.0, 0.5


@dataclass(frozen=True, eq=False)
class Chart:
    """`sizes` is each record's lasting shift in standard deviations, and NaN where it was not judged.

    `residuals` are the logarithms of the `watched` modes' frequencies, less what the conditions explain.
    `learnt` are the records that the `dependence` was fitted to. `outside` flags records for each condition.
    The `conditions` are those used, each smoothed over its lag in records, if it has one.
    A record is `excused` if it passes the `limit` by a rise that frost may explain.
    """

    watched: Int[np.ndarray, " mode"]
    learnt: Int[np.ndarray, " row"]
    conditions: Conditions
    lags: Mapping[str, float]
    dependence: Dependence
    residuals: Float[np.ndarray, "record mode"]
    sizes: Float[np.ndarray, " record"]
    limit: float
    alarms: Bool[np.ndarray, " record"]
    excused: Bool[np.ndarray, " record"]
    outside: Mapping[str, Bool[np.ndarray, " record"]]


def control_chart(history: History, baseline: int, every: int) -> Chart | None:
    """The chart that gives one false spell in `every` records, or None if the `baseline` is too short."""
    count = len(history.records)
    logs = np.where(history.comparable[:, None], np.log(history.hertz), np.nan)
    # A frequency with no interval leaves its error to the learnt scatter.
    noise = np.nan_to_num(history.deviation) ** 2
    usable = (np.arange(count) < baseline) & np.isfinite(logs).any(axis=1)
    # A condition that half the baseline lacks would cost more than it explains.
    conditions: Conditions = {
        n: x for n, x in history.conditions.items() if 2 * np.isfinite(x[usable]).sum() > usable.sum()
    }
    rows = np.flatnonzero(usable & np.isfinite(np.c_[np.zeros(count), *conditions.values()]).all(axis=1))
    found = np.isfinite(logs[rows]).sum(axis=0)
    watched = np.sort(np.argsort(-found, kind="stable")[: len(rows) // RECORDS_PER_MODE])
    watched = watched[found[watched] >= LEAST_FOUND]
    if len(rows) < LEAST_BASELINE or not len(watched):
        return None

    logs, noise = logs[:, watched], noise[:, watched]
    conditions, lags = with_lags(logs, conditions, history.times, rows)
    expected = expect(logs, noise, conditions, rows, every)
    residuals, precisions = expected.residuals, expected.precisions
    outside = {name: _outside(name, conditions[name], rows) for name in conditions}
    lacking = np.isfinite(logs).any(axis=1) & ~np.isfinite(residuals).any(axis=1)
    if lacking.any():
        # A failed thermometer must not blind the chart.
        plain = expect(logs, noise, {n: x for n, x in conditions.items() if n == SHAKING}, rows, every)
        residuals[lacking] = plain.residuals[lacking]
        precisions[lacking] = plain.precisions[lacking] * (expected.limit / plain.limit) ** 2

    judged = np.isfinite(residuals).any(axis=1)
    if SHAKING in conditions:
        judged &= ~(conditions[SHAKING] > conditions[SHAKING][rows].max() + np.log(STRONGEST))
    sizes, shifts = lasting_shifts(residuals[judged], precisions[judged])
    high = (sizes > expected.limit) & (np.flatnonzero(judged) >= baseline)
    # In weather that is not known, or that the baseline never saw, a stiffer structure may be a frozen one.
    weather = [flags for name, flags in outside.items() if name != SHAKING]
    unseen = np.any([lacking | (not weather), *weather], axis=0)[judged]
    stiffer = high & (np.convolve(unseen, np.ones(WINDOW))[: len(sizes)] > 0) & (shifts.sum(axis=1) > 0)
    states = _held(high & ~stiffer, shifts, np.nan_to_num(residuals[judged]), precisions[judged])

    all_sizes, excused = np.full(count, np.nan), np.zeros(count, bool)
    all_sizes[judged], excused[judged] = sizes, stiffer
    # A record that was not judged leaves the state as it was.
    alarms = np.r_[False, states][np.cumsum(judged)]
    return Chart(
        watched,
        rows,
        conditions,
        lags,
        expected.dependence,
        residuals,
        all_sizes,
        expected.limit,
        alarms,
        excused,
        outside,
    )


def _outside(name: str, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    low, high = values[rows].min(), values[rows].max()
    if name == SHAKING:
        return (values < low + np.log(WEAKEST)) | (values > high + np.log(STRONGEST))
    return (values < low - MARGIN * (high - low)) | (values > high + MARGIN * (high - low))


def _held(
    raised: np.ndarray, shifts: np.ndarray, residuals: np.ndarray, precisions: np.ndarray
) -> np.ndarray:
    """An alarm goes on until a record is clearly likelier without the shift that last raised it."""
    states, shift = raised.copy(), shifts[0]
    for record in range(1, len(raised)):
        if raised[record]:
            shift = shifts[record]
        elif states[record - 1]:
            log_odds = shift @ precisions[record] @ (residuals[record] - shift / 2)
            states[record] = log_odds > -1
    return states
