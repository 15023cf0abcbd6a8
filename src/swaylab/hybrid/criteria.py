"""How well a test went: its error, and the criteria J1 to J9 of the benchmark of Silva et al. (2020)."""

import math

import numpy as np

from swaylab.hybrid.loop import History
from swaylab.hybrid.partition import Reference
from swaylab.scoring.scores import nrmse, rmse

MAX_LAG = 0.1

MEANINGS = {
    "J1": "Lag of the measured displacement behind the computed one (ms)",
    "J2": "Tracking error, RMS (%)",
    "J2_true": "The same for the true displacement, free of sensor noise (%)",
    "J3": "Tracking error, peak (%)",
    "J4": "Measured displacement against the reference, RMS (%)",
    "J5": "Measured displacement against the reference, peak (%)",
    "J6": "Floor 2 against the reference, RMS (%)",
    "J7": "Floor 3 against the reference, RMS (%)",
    "J8": "Floor 2 against the reference, peak (%)",
    "J9": "Floor 3 against the reference, peak (%)",
}


def criteria(history: History, reference: Reference | None, length_scale: float) -> dict[str, float | None]:
    """Each of `MEANINGS`, or None where the test does not define it."""
    found = dict.fromkeys(MEANINGS, math.nan)
    target, measured = history.elongation / length_scale, history.measured
    found["J1"] = 1e3 * lag(target, measured, history.time)
    found["J2"], found["J3"] = _errors(measured, target)
    found["J2_true"], _ = _errors(history.actual, target)
    if reference:
        rows = slice(len(measured))
        found["J4"], found["J5"] = _errors(measured, reference.elongation[rows] / length_scale)
        if history.motion.shape[1] == reference.motion.shape[1]:
            upper = history.motion.T[1:], reference.motion[rows].T[1:]
            for rms, peak, ours, true in zip(("J6", "J7"), ("J8", "J9"), *upper, strict=False):
                found[rms], found[peak] = _errors(ours, true)
    return _defined(found)


def errors(history: History, reference: Reference) -> dict[str, float | None]:
    """In percent: the error of the specimen's computed displacement, and that of a prediction of zero."""
    true = reference.elongation[: history.steps + 1]
    size = rmse(true, 0 * true)
    found = {
        "nrmse": 100 * nrmse(true, history.elongation),
        "rmse_over_rms": 100 * rmse(true, history.elongation) / size if size else math.nan,
        "nrmse_of_zero": 100 * nrmse(true, 0 * true),
    }
    return _defined(found)


def lag(target: np.ndarray, measured: np.ndarray, time: np.ndarray) -> float:
    """The shift, in seconds and finer than a step, at which the two correlate best."""
    from scipy.interpolate import CubicSpline
    from scipy.optimize import minimize_scalar

    if len(time) < 8 or not (np.ptp(target) > 0 and 0 < np.ptp(measured) < math.inf):
        return math.nan
    curve = CubicSpline(time, target)

    def mismatch(shift: float) -> float:
        shifted = curve(np.clip(time - shift, 0, time[-1]))
        return -np.corrcoef(shifted, measured)[0, 1] if np.ptp(shifted) else 1.0

    shifts, spacing = np.linspace(-MAX_LAG, MAX_LAG, 41, retstep=True)
    near = min(shifts, key=mismatch)
    return minimize_scalar(mismatch, bounds=(near - spacing, near + spacing), options={"xatol": 1e-7}).x


def _errors(found: np.ndarray, true: np.ndarray) -> tuple[float, float]:
    if not np.ptp(true) or not np.isfinite(found).all():
        return math.nan, math.nan
    return 100 * np.std(found - true) / np.std(true), 100 * np.abs(found - true).max() / np.abs(true).max()


def _defined(values: dict[str, float]) -> dict[str, float | None]:
    return {name: float(value) if math.isfinite(value) else None for name, value in values.items()}
