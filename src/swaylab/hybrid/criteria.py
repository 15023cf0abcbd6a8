"""How well a test went: its error, and the criteria J1 to J9 of the benchmark of Silva et al. (2020)."""

import math
from collections.abc import Sequence

import numpy as np

from swaylab.hybrid.loop import History
from swaylab.hybrid.partition import Reference, by_specimen
from swaylab.scoring.scores import nrmse, rmse

MAX_LAG = 0.1

MEANINGS = {
    "J1": "Lag left between the computed and the measured displacement (ms)",
    "J2": "Tracking error, RMS (%)",
    "J2_true": "Tracking error without the sensor's noise, RMS (%)",
    "J3": "Tracking error, peak (%)",
    "J4": "Measured displacement against the reference, RMS (%)",
    "J5": "Measured displacement against the reference, peak (%)",
    "J6": "Floor 2 against the reference, RMS (%)",
    "J7": "Floor 3 against the reference, RMS (%)",
    "J8": "Floor 2 against the reference, peak (%)",
    "J9": "Floor 3 against the reference, peak (%)",
}
# Those that belong to the structure, and not to one actuator.
OF_FLOORS = ("J6", "J7", "J8", "J9")

Figures = dict[str, float | None]


def actuator_criteria(history: History, reference: Reference | None, index: int, scale: float) -> Figures:
    """J1 to J5 of one actuator, each None where the test does not define it. `scale` is its specimen's."""
    found = {name: math.nan for name in MEANINGS if name not in OF_FLOORS}
    target, measured = by_specimen(history.elongation)[index] / scale, by_specimen(history.measured)[index]
    found["J1"] = 1e3 * lag(target, measured, history.time)
    found["J2"], found["J3"] = _errors(measured, target)
    found["J2_true"], _ = _errors(by_specimen(history.actual)[index], target)
    if reference:
        true = by_specimen(reference.elongation)[index, : len(measured)]
        found["J4"], found["J5"] = _errors(measured, true / scale)
    return _defined(found)


def floor_criteria(history: History, reference: Reference | None, places: Sequence[str]) -> Figures:
    """J6 to J9. Of a floor that moves in two directions, they take the one in which it moves most."""
    found = dict.fromkeys(OF_FLOORS, math.nan)
    if reference and history.motion.shape[1] == reference.motion.shape[1]:
        true = reference.motion[: history.steps + 1]
        for floor, rms, peak in [(2, "J6", "J8"), (3, "J7", "J9")]:
            if columns := [i for i, place in enumerate(places) if place.startswith(f"floor.{floor}.")]:
                column = columns[np.ptp(true[:, columns], axis=0).argmax()]
                found[rms], found[peak] = _errors(history.motion[:, column], true[:, column])
    return _defined(found)


def errors(history: History, reference: Reference) -> list[Figures]:
    """For each specimen, in percent: the error of its computed displacement, and that of predicting zero."""
    found = []
    truths = by_specimen(reference.elongation[: history.steps + 1])
    for true, ours in zip(truths, by_specimen(history.elongation), strict=True):
        size = rmse(true, 0 * true)
        own = {
            "nrmse": 100 * nrmse(true, ours),
            "rmse_over_rms": 100 * rmse(true, ours) / size if size else math.nan,
            "nrmse_of_zero": 100 * nrmse(true, 0 * true),
        }
        found.append(_defined(own))
    return found


def worst(each: Sequence[Figures]) -> Figures:
    """Of each figure, the largest in size."""
    defined = {name: [value for one in each if (value := one[name]) is not None] for name in each[0]}
    return {name: max(values, key=abs) if values else None for name, values in defined.items()}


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
