"""What the baseline leads one to expect of each record: its frequencies, and their covariance."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int

from swaylab.runner.tracking.dependence import Conditions, Dependence, Logs, learn_dependence
from swaylab.runner.tracking.history import SHAKING
from swaylab.runner.tracking.scatter import learn_scatter, precisions
from swaylab.runner.tracking.shifts import WINDOW, control_limit, lasting_shifts

# A regime, such as frost, has a scatter of its own if it holds so many records, and so many for each mode.
LEAST_REGIME, RECORDS_PER_MODE = 20, 5
# No shift that the baseline itself shows may pass this share of the limit.
BASELINE_SHARE = 0.9
# Beyond the baseline's conditions a trend may level off, or go on this much more steeply.
STEEPER = 0.25


@dataclass(frozen=True, eq=False)
class Expectation:
    """`residuals` are those of the logarithms, and NaN in a record that lacks one of the conditions."""

    dependence: Dependence
    residuals: Logs
    precisions: Float[np.ndarray, "record mode mode"]
    limit: float


def expect(logs: Logs, noise: Logs, conditions: Conditions, rows: np.ndarray, every: int) -> Expectation:
    """Learnt from the records at `rows`. The limit allows one false spell in `every` records."""
    count = len(logs)
    dependence = learn_dependence(logs[rows], {name: values[rows] for name, values in conditions.items()})
    terms = dependence.terms(conditions, count)
    residuals = logs - terms @ dependence.coefficients
    regimes, residuals = _regimes(residuals, dependence, conditions, rows)
    own_rows = [rows[regimes[rows] == regime] for regime in range(regimes.max() + 1)]
    scatters = [learn_scatter(residuals[own], noise[own], terms[own]) for own in own_rows]
    limit = max(scatter.optimism * control_limit(scatter.memory, every) for scatter in scatters)
    covariances = np.array([scatter.covariance for scatter in scatters])
    covariances = _covering(residuals[rows], noise[rows], covariances, regimes[rows], BASELINE_SHARE * limit)

    # The error of the fitted lines is the same throughout a window, so it does not average out.
    leverage = np.nan_to_num(np.einsum("rs,st,rt->r", terms, dependence.spread, terms))
    inverses = precisions(residuals, noise, covariances[regimes]) / (1 + WINDOW * leverage)[:, None, None]

    trend = np.nan_to_num(
        terms @ dependence.coefficients - dependence.predict(dependence.within_range(conditions), count)
    )
    pulls = np.einsum("rmn,rn->rm", inverses, trend)
    steeper = np.nansum(pulls * residuals, axis=1) / np.maximum(np.sum(pulls * trend, axis=1), 1e-300)
    return Expectation(
        dependence, residuals - np.clip(steeper, -1, STEEPER)[:, None] * trend, inverses, limit
    )


def _regimes(
    residuals: Logs, dependence: Dependence, conditions: Conditions, rows: np.ndarray
) -> tuple[Int[np.ndarray, " record"], Logs]:
    """Each record's regime, and the residuals about the point where the regimes meet.

    They lie either side of the main bend. With no condition given they are the stiffer and the softer half of
    the records, so that the reach of frost upwards hides no loss downwards.
    """
    regimes, centred = np.zeros(len(residuals), bool), residuals
    if bends := [bend for bend in dependence.bends if bend.condition != SHAKING]:
        regimes = conditions[bends[0].condition] > bends[0].knot
    elif not dependence.ranges.keys() - {SHAKING}:
        found, values = np.isfinite(residuals), np.nan_to_num(residuals)
        main = np.linalg.eigh(values[rows].T @ values[rows])[1][:, -1]
        scores = values @ main / np.maximum(found @ main**2, 1e-3) * np.sign(main.sum())
        low, middle, high = np.quantile(_unfrozen(scores[rows]), [0.3, 0.5, 0.7])
        central = rows[(low <= scores[rows]) & (scores[rows] <= high)]
        centred = residuals - values[central].sum(axis=0) / np.maximum(found[central].sum(axis=0), 1)
        regimes = scores > middle
    least = max(LEAST_REGIME, RECORDS_PER_MODE * residuals.shape[1])
    if min(np.sum(regimes[rows]), np.sum(~regimes[rows])) < least:
        return np.zeros(len(residuals), int), residuals
    return regimes.astype(int), centred


def _unfrozen(scores: np.ndarray) -> np.ndarray:
    """Less those that reach much further above the median than the others do below it."""
    for _ in range(10):
        low, middle = np.quantile(scores, [0.1, 0.5])
        scores = scores[scores <= middle + 2 * (middle - low)]
    return scores


def _covering(
    residuals: Logs, noise: Logs, covariances: np.ndarray, regimes: np.ndarray, most: float
) -> np.ndarray:
    """The regimes' covariances, widened along each lasting shift of the baseline until none passes `most`.

    Real residuals have longer tails than normal ones. A higher limit would dull the chart in all directions.
    """
    covariances = covariances.copy()
    for _ in range(8 * residuals.shape[1]):
        inverses = precisions(residuals, noise, covariances[regimes])
        sizes, shifts = lasting_shifts(residuals, inverses)
        worst = sizes.argmax()
        if sizes[worst] <= most:
            break
        shift = shifts[worst] / np.sqrt(shifts[worst] @ inverses[worst] @ shifts[worst])
        covariances[regimes[worst]] += ((1.05 * sizes[worst] / most) ** 2 - 1) * np.outer(shift, shift)
    return covariances
