"""How the logarithm of each frequency depends on the conditions: straight lines, with bends where needed.

    log f = b_0 + sum_i b_i x_i + sum_k c_k max(x_i(k) - knot_k, 0)

The modes share their knots, which are found in the baseline. Frost needs one, near 0 degrees C.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

MAX_BENDS, KNOTS = 4, 60
RECORDS_PER_TERM = 3
# A bend needs so many records on either side.
LEAST_SIDE = 5

Conditions = Mapping[str, Float[np.ndarray, " record"]]
Logs = Float[np.ndarray, "record mode"]


class Bend(NamedTuple):
    condition: str
    knot: float


@dataclass(frozen=True, eq=False)
class Dependence:
    """`ranges` holds the least and the greatest value in the baseline of each condition that is used.

    `spread` is the covariance of a mode's `coefficients`, for independent residuals of unit variance.
    """

    ranges: Mapping[str, tuple[float, float]]
    bends: Sequence[Bend]
    coefficients: Float[np.ndarray, "term mode"]
    spread: Float[np.ndarray, "term term"]

    def terms(self, conditions: Conditions, records: int) -> Float[np.ndarray, "record term"]:
        return _terms(conditions, records, self.ranges, self.bends)

    def predict(self, conditions: Conditions, records: int) -> Logs:
        return self.terms(conditions, records) @ self.coefficients

    def within_range(self, conditions: Conditions) -> Conditions:
        return {name: np.clip(conditions[name], *ends) for name, ends in self.ranges.items()}


def learn_dependence(logs: Logs, conditions: Conditions) -> Dependence:
    """From records that have every condition. One is unused if it is constant, or they are too few."""
    count = len(logs)
    varying = [name for name, values in conditions.items() if np.ptp(values) > 0]
    names = varying[: max(count // RECORDS_PER_TERM - 1, 0)]
    ranges = {name: (float(conditions[name].min()), float(conditions[name].max())) for name in names}
    candidates = [Bend(name, knot) for name in names for knot in _knots(conditions[name])]
    hinges = _terms(conditions, count, {}, candidates)[:, 1:]

    def fitted(bends: Sequence[Bend]) -> _Fit:
        return _robust_fit(_terms(conditions, count, ranges, bends), logs)

    bends: list[Bend] = []
    fit = fitted(bends)
    while candidates and len(bends) < MAX_BENDS and count >= 2 * RECORDS_PER_TERM * (len(fit.spread) + 1):
        trial = [*bends, candidates[_best_hinge(fit, hinges)]]
        # A new bend moves the best place for the earlier ones.
        for index in range(len(trial) * bool(bends)):
            trial[index] = candidates[_best_hinge(fitted(trial[:index] + trial[index + 1 :]), hinges)]
        bent = fitted(trial)
        if not _is_better(bent, fit):
            break
        bends, fit = trial, bent
    return Dependence(ranges, bends, fit.coefficients, fit.spread)


class _Fit(NamedTuple):
    """`weights` is zero where a mode is missing, and so is the residual."""

    terms: np.ndarray
    weights: Logs
    coefficients: np.ndarray
    residuals: Logs
    spread: np.ndarray


def _terms(
    conditions: Conditions, records: int, ranges: Mapping[str, tuple[float, float]], bends: Sequence[Bend]
) -> np.ndarray:
    lines = [(conditions[name] - (low + high) / 2) / (high - low) for name, (low, high) in ranges.items()]
    hinges = [np.maximum(conditions[name] - knot, 0) for name, knot in bends]
    return np.column_stack([np.ones(records), *lines, *hinges])


def _knots(values: np.ndarray) -> list[float]:
    inner = np.sort(values)[LEAST_SIDE - 1 : len(values) - LEAST_SIDE + 1]
    if len(inner) < 2:
        return []
    knots = np.unique(np.linspace(inner[0], inner[-1], KNOTS))
    return [float(knot) for knot in knots if values.min() < knot < values.max()]


def _robust_fit(terms: np.ndarray, logs: Logs) -> _Fit:
    """Huber's weights, one a record: errors that the modes share then stay shared in the fit."""
    found = np.isfinite(logs)
    values, weights = np.where(found, logs, 0), found.astype(float)
    for _ in range(4):
        used = weights
        inverses = [np.linalg.pinv((terms.T * own) @ terms, 1e-12, hermitian=True) for own in used.T]
        coefficients = np.einsum("mst,tm->sm", np.array(inverses), terms.T @ (used * values))
        residuals = found * (values - terms @ coefficients)
        typical = [
            1.48 * np.median(np.abs(r[has])) + 1e-9 for r, has in zip(residuals.T, found.T, strict=True)
        ]
        size = np.sqrt(np.sum((residuals / typical) ** 2, axis=1) / np.maximum(found.sum(axis=1), 1))
        weights = found * (2 / np.maximum(size, 2))[:, None]
    return _Fit(terms, used, coefficients, residuals, np.linalg.pinv(terms.T @ terms, 1e-12, hermitian=True))


def _best_hinge(fit: _Fit, hinges: np.ndarray) -> int:
    """The one that removes the largest share of the squared residuals, summed over the modes."""
    shares = np.zeros(hinges.shape[1])
    for weights, residuals in zip(fit.weights.T, fit.residuals.T, strict=True):
        weighted = fit.terms.T * weights
        overlap, own = weighted @ hinges, weights @ hinges**2
        new = own - np.sum(overlap * (np.linalg.pinv(weighted @ fit.terms, 1e-12) @ overlap), axis=0)
        removed = ((weights * residuals) @ hinges) ** 2 / np.maximum(new, 1e-9 * own + 1e-300)
        shares += removed / (weights @ residuals**2 + 1e-300)
    return int(shares.argmax())


def _is_better(bent: _Fit, fit: _Fit) -> bool:
    """Schwarz's criterion, for any one mode, on as many independent records as these are worth."""
    before, after = (np.sum(bent.weights * f.residuals**2, axis=0) + 1e-18 for f in (fit, bent))
    worth = np.array(
        [independent_records(r[w > 0]) for r, w in zip(bent.residuals.T, bent.weights.T, strict=True)]
    )
    return bool(np.any(worth * np.log(before / after) > 2 * np.log(len(bent.terms) * len(worth))))


def independent_records(series: np.ndarray) -> float:
    """How many a series about zero is worth, by its correlation from one record to the next."""
    alike = np.clip(series[1:] @ series[:-1] / (series @ series + 1e-300), 0, 0.99)
    return float(max(len(series) * (1 - alike) / (1 + alike), 1))
