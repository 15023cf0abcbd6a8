"""The covariance of a least-squares estimate whose residuals may be correlated.

It is the sandwich H^-1 S H^-1, where H = J'J and S is the covariance of the gradient J'r. For white
residuals S comes from their covariance across channels. For others it is estimated twice: from the
residuals' spectrum at the frequencies that J occupies, and from blocks of time, which also sees errors
that grow with the shaking. In each direction the largest of these and of H itself counts.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy import fft

# What the records do not fix keeps this standard deviation, in the scaled unknowns.
PRIOR_WIDTH = 3.0
NEIGHBOURS = 3
BLOCKS = 16


class Linearised(NamedTuple):
    """One record's residuals, and their derivatives by the unknowns that `columns` lists."""

    residual: Float[np.ndarray, "time output"]
    jacobian: Float[np.ndarray, "time output column"]
    columns: np.ndarray


class Covariance(NamedTuple):
    """`inflation` is the mean ratio of its variances to those that white residuals would give."""

    matrix: Float[np.ndarray, "unknown unknown"]
    inflation: float


def covariance(records: Callable[[], Iterable[Linearised]], unknowns: int) -> Covariance:
    """The residuals are weighted to unit variance. `records` is called twice, so they need not be kept."""
    hessian = np.eye(unknowns) / PRIOR_WIDTH**2
    for residual, jacobian, columns in records():
        flat = jacobian.reshape(residual.size, -1)
        hessian[np.ix_(columns, columns)] += flat.T @ flat
    squares, directions = np.linalg.eigh(hessian)
    whiten = directions / np.sqrt(np.maximum(squares, 1 / PRIOR_WIDTH**2))

    by_spectrum, by_blocks = np.zeros((2, unknowns, unknowns))
    for residual, jacobian, columns in records():
        whitened = jacobian @ whiten[columns]
        if is_white(residual):
            mixed = (residual.T @ residual / len(residual)) @ whitened
            white = whitened.reshape(residual.size, -1).T @ mixed.reshape(residual.size, -1)
            by_spectrum += white
            by_blocks += white
        else:
            by_spectrum += _from_spectrum(residual, whitened)
            by_blocks += _from_blocks(residual, whitened)
    gradient = _larger(_larger(np.eye(unknowns), by_spectrum), by_blocks)
    return Covariance(whiten @ gradient @ whiten.T, float(gradient.trace() / unknowns))


def is_white(residual: Float[np.ndarray, "time output"]) -> bool:
    """The Box-Pierce test, pooled over the channels."""
    residual = residual[:, residual.any(axis=0)]
    lags = max(1, min(40, len(residual) // 8))
    correlation = fft.irfft(np.abs(fft.rfft(residual, 2 * len(residual), axis=0)) ** 2, axis=0)
    statistic = len(residual) * np.sum((correlation[1 : lags + 1] / correlation[0]) ** 2)
    freedom = lags * residual.shape[1]
    return bool(statistic <= freedom + 4 * np.sqrt(2 * freedom))


def _from_spectrum(residual: np.ndarray, whitened: np.ndarray) -> np.ndarray:
    samples = len(residual)
    j, r = fft.rfft(whitened, axis=0), fft.rfft(residual, axis=0)
    # The fit has absorbed this share of the noise at each frequency.
    leverage = np.sum(np.abs(j) ** 2, axis=(1, 2))[:, None] / samples
    r = np.pad(r / np.sqrt(1 - np.minimum(leverage, 0.75)), ((NEIGHBOURS, NEIGHBOURS), (0, 0)), "reflect")
    total = np.zeros((j.shape[-1],) * 2)
    for shift in range(2 * NEIGHBOURS + 1):
        gradients = np.einsum("fop,fo->fp", j, r[shift : shift + len(j)].conj())
        total += (gradients.conj().T @ gradients).real
    return 2 * total / samples**2 / (2 * NEIGHBOURS + 1)


def _from_blocks(residual: np.ndarray, whitened: np.ndarray) -> np.ndarray:
    gradients = np.einsum("top,to->tp", whitened, residual)
    sums = np.array([block.sum(axis=0) for block in np.array_split(gradients, BLOCKS)])
    return sums.T @ sums


def _larger(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """In the basis where both are diagonal, the larger of each pair of entries."""
    root = np.linalg.cholesky(first)
    inverse = np.linalg.inv(root)
    ratios, directions = np.linalg.eigh(inverse @ second @ inverse.T)
    return root @ directions * np.maximum(ratios, 1) @ (root @ directions).T
