"""A fit to modes checks itself: by leaving each mode out, and by what it has learned of each combination."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from swaylab.estimation.modes.settling import Settled
from swaylab.estimation.results import Z95

# The data fix a combination if they leave it at most this share of its range before.
FIXED = 0.5


def left_out(settled: Settled) -> Iterator[dict[str, Any] | None]:
    """Each mode as the others predict it, with the interval in which its measurement should lie."""
    misfit, best = settled.misfit, settled.best
    for index in range(len(misfit.measured)):
        if len(misfit.measured) == 1:
            yield None
            return
        rest = misfit.without(index)
        refit = rest.minimise(best.prior, best.values, 15, 0.05)
        shares = np.delete(settled.scatter.shares, index)
        others = replace(
            settled, misfit=rest, best=refit, likeliest=None, scatter=settled.scatter._replace(shares=shares)
        )
        found, jacobian = misfit.slopes(refit.point)
        reach = Z95 * np.sqrt(
            jacobian[index] @ others.covariance @ jacobian[index] + settled.error[index, index]
        )
        value, low, high = (found.hertz[index] * np.exp([0, -reach, reach])).tolist()
        yield {"frequency_hz": value, "low": low, "high": high, "mac": number(found.mac[index])}


def combinations(settled: Settled) -> list[dict[str, Any]]:
    """Weighted sums of the shown parameters' relative changes that err independently, best known first."""
    unknowns = settled.misfit.unknowns
    shown = [
        i for i, free in enumerate(unknowns) if free.parameter.spec.shown and free.parameter.spec.positive
    ]
    before = np.linalg.inv(settled.best.prior.precision.shared)[np.ix_(shown, shown)]
    variances, axes = np.linalg.eigh(settled.covariance[np.ix_(shown, shown)])
    found = []
    for variance, axis in zip(variances, axes.T, strict=True):
        weights = (axis * np.sign(axis[np.abs(axis).argmax()])).tolist()
        now, prior = Z95 * np.sqrt([max(variance, 0), axis @ before @ axis])
        found.append(
            {
                "weights": {unknowns[i].names[0]: weight for i, weight in zip(shown, weights, strict=True)},
                "half_width": float(now),
                "prior_half_width": float(prior),
                "fixed": bool(now < FIXED * prior),
            }
        )
    return found


def number(value: float) -> float | None:
    return None if np.isnan(value) else float(value)
