"""A structure follows the air's temperature slowly, so a condition may act through its recent mean."""

import math

import numpy as np

from swaylab.runner.tracking.dependence import Conditions, Logs
from swaylab.runner.tracking.history import SHAKING

# Time constants, in usual steps from one record to the next.
LAGS = (0.5, 1, 2, 4, 8, 16, 32)
RECORDS_PER_LAG = 40
# A lag must remove this share of the variance that is left without it.
LEAST_GAIN = 0.1


def with_lags(
    logs: Logs, conditions: Conditions, times: np.ndarray, rows: np.ndarray
) -> tuple[Conditions, dict[str, float]]:
    """The conditions as the structure feels them in the records at `rows`, and each lag that was found."""
    steps = np.diff(times, prepend=times[0])
    usual = np.median(steps[rows])
    steps = steps / usual if usual > 0 and np.isfinite(steps).all() else np.ones(len(times))
    felt, lags = dict(conditions), {}
    for name in [name for name in conditions if name != SHAKING]:
        least = _misfit(logs, felt, rows) + np.log(1 - LEAST_GAIN)
        for lag in [lag for lag in LAGS if RECORDS_PER_LAG * lag <= len(rows)]:
            trial = felt | {name: _smoothed(conditions[name], steps / lag)}
            if (misfit := _misfit(logs, trial, rows)) < least:
                felt, lags[name], least = trial, lag, misfit
    return felt, lags


def _smoothed(values: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """x' = value - x, over steps that are given in time constants."""
    smooth, state, elapsed = values.copy(), 0.0, np.inf
    for row, (value, step) in enumerate(zip(values.tolist(), steps.tolist(), strict=True)):
        elapsed += step
        if not math.isnan(value):
            smooth[row] = state = value + (state - value) * math.exp(-elapsed)
            elapsed = 0.0
    return smooth


def _misfit(logs: Logs, conditions: Conditions, rows: np.ndarray) -> float:
    """The mean over the modes of the log of the variance that lines with a few bends leave."""
    columns = [values[rows] for values in conditions.values()]
    hinges = [np.maximum(x - knot, 0) for x in columns for knot in np.quantile(x, [0, 0.1, 0.25, 0.5])]
    terms, left = np.column_stack([np.ones(len(rows)), *hinges]), []
    for values in logs[rows].T:
        found = np.isfinite(values)
        left.append(np.var(values[found] - terms[found] @ np.linalg.lstsq(terms[found], values[found])[0]))
    return float(np.mean(np.log(np.array(left) + 1e-18)))
