"""The scatter of the frequencies about what the conditions explain, beyond each record's own error.

Arrays hold NaN where a mode is missing. `noise` is the variance that a record's own interval states.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from numpy.lib.stride_tricks import sliding_window_view
from scipy import linalg, special

from swaylab.runner.tracking.shifts import WINDOW

# The variance of a missing value, which then counts for nothing, and the least of any other.
MISSING, FLOOR = 1e6, 1e-10
MAX_RECORDS = 3000
# Records are taken to be alike over so many neighbours, and through those over more.
LAGS = 4
# The baseline is cut into so many stretches. Six means fix a variance poorly: at three standard deviations,
# Student's t asks for about three times as much again.
BLOCKS, SLOW = 6, 3

Residuals = Float[np.ndarray, "record mode"]
Square = Float[np.ndarray, "mode mode"]


class Scatter(NamedTuple):
    """Each row of `memory` holds the autoregression of one principal direction on its last values.

    Later records are expected to stray `optimism` times as far as those that it was learnt from.
    """

    covariance: Square
    memory: Float[np.ndarray, "mode lag"]
    optimism: float


def precisions(residuals: Residuals, noise: Residuals, covariance: np.ndarray) -> np.ndarray:
    """The inverse of each record's covariance, with zeros for its missing modes."""
    found = np.isfinite(residuals)
    own = np.where(found, noise + FLOOR, MISSING)[..., None] * np.eye(found.shape[1])
    return np.linalg.inv(covariance + own) * (found[:, :, None] & found[:, None, :])


def learn_scatter(residuals: Residuals, noise: Residuals, terms: np.ndarray) -> Scatter:
    """The covariance to expect of later records, which is wider than the baseline's own.

    What changes slowly, as with the seasons, has shown the baseline only a few of its values, and later
    records may go further that way. `terms` are those that the residuals were fitted on.
    """
    count, modes = residuals.shape
    step = count // MAX_RECORDS + 1
    covariance = _covariance(residuals[::step], noise[::step])
    values, found = np.nan_to_num(residuals), np.isfinite(residuals)
    pulls = np.einsum("rmn,rn->rm", precisions(residuals, noise, covariance), values)
    # A lone wild record is a wrong pick. A run of them is how the structure behaves.
    wild = np.sum(pulls * values, axis=1) > special.chdtri(modes, 1e-4)
    kept = ~wild | (np.convolve(wild, np.ones(5))[2:-2] > 2)
    if not kept.all():
        covariance = _covariance(residuals[kept][::step], noise[kept][::step])

    whole = covariance + np.diag(
        np.sum(found * np.nan_to_num(noise), axis=0) / np.maximum(found.sum(axis=0), 1)
    )
    variances, directions = np.linalg.eigh(whole)
    series = np.where(found, values, pulls @ covariance)[kept] @ directions
    means = np.array([block.mean(axis=0) for block in np.array_split(series, min(BLOCKS, len(series)))])
    slow = directions @ (means.T @ means / len(means)) @ directions.T
    memory = np.array([_autoregression(values) for values in series.T])
    return Scatter(covariance + SLOW * slow, memory, _optimism(series / np.sqrt(variances), terms[kept]))


def _optimism(series: Residuals, terms: np.ndarray) -> float:
    """How many times further a stretch of the baseline strays when it is left out of the learning."""
    width = min(WINDOW, len(series) // 20 + 1)
    series, terms = (sliding_window_view(x, width, axis=0).mean(axis=-1) for x in (series, terms))
    ratios = []
    for block in np.array_split(np.arange(len(series)), min(BLOCKS, len(series))):
        rest = np.isin(np.arange(len(series)), block, invert=True)
        left = series - terms @ np.linalg.lstsq(terms[rest], series[rest], 1e-6)[0]
        inverse = np.linalg.pinv(left[rest].T @ left[rest] / rest.sum())
        ratios.append(np.mean(left[block] @ inverse * left[block]))
    # Less the worst stretch, which may hold all the frost.
    return float(np.sqrt(max(np.mean(sorted(ratios)[:-1]), 1)))


def _covariance(residuals: Residuals, noise: Residuals) -> Square:
    """By expectation-maximisation, about zero."""
    values, found = np.nan_to_num(residuals), np.isfinite(residuals)
    counts = found.sum(axis=0)
    # A mode that these records lack says nothing about others like them.
    covariance = np.diag(np.where(counts > 1, np.sum(values**2, axis=0) / np.maximum(counts, 1) + FLOOR, 1.0))
    for _ in range(30):
        inverses = precisions(residuals, noise, covariance)
        pulls = np.einsum("rmn,rn->rm", inverses, values)
        covariance = (
            covariance + covariance @ (pulls.T @ pulls / len(pulls) - inverses.mean(axis=0)) @ covariance
        )
        covariance = (covariance + covariance.T) / 2
    return covariance


def _autoregression(series: np.ndarray) -> np.ndarray:
    """Yule and Walker's coefficients."""
    lags = min(LAGS, len(series) // 10 + 1)
    products = np.array([series[lag:] @ series[: len(series) - lag] for lag in range(lags + 1)])
    alike = np.r_[1, products[1:] / (products[0] + 1e-300)]
    coefficients = linalg.solve_toeplitz(alike[:-1], alike[1:])
    # Records that happen to alternate are no promise that later ones will.
    return np.pad(coefficients * (coefficients.sum() > 0), (0, LAGS - lags))
