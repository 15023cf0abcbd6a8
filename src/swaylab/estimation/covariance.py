"""The covariance of a least-squares estimate whose residuals may be correlated.

It is the sandwich H^-1 S H^-1, where H = J'J and S is the covariance of the gradient J'r. For white
residuals S comes from their covariance across channels. For others it is estimated twice: from the
residuals' spectrum at the frequencies that J occupies, and from blocks of time, which also sees errors
that grow with the shaking. In each direction the largest of these and of H itself counts.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float
from scipy import fft

from swaylab.estimation.bordered import Bordered
from swaylab.estimation.likelihood import Linearised

# What the records do not fix keeps this standard deviation, in the scaled unknowns.
PRIOR_WIDTH = 3.0
NEIGHBOURS = 3
BLOCKS = 16


class Covariance(NamedTuple):
    """Each record's own unknowns err by `-gains` times the shared ones' error, and by their `own` beside it.

    `inflation` is the mean ratio of its variances to those that white residuals would give.
    """

    shared: Float[np.ndarray, "shared shared"]
    gains: Float[np.ndarray, "record own shared"]
    own: Float[np.ndarray, "record own own"]
    inflation: float = 1.0

    @classmethod
    def dense(cls, matrix: np.ndarray) -> Self:
        return cls(matrix, np.zeros((0, 0, len(matrix))), np.zeros((0, 0, 0)))

    def between(self, entries: Sequence[int]) -> np.ndarray:
        """The matrix over some of the unknowns."""
        shared, (records, own) = len(self.shared), self.own.shape[:2]
        rows = np.vstack([np.eye(shared), -self.gains.reshape(records * own, shared)])[list(entries)]
        matrix, places = rows @ self.shared @ rows.T, np.flatnonzero(np.array(entries) >= shared)
        record, entry = np.divmod(np.array(entries, int)[places] - shared, max(own, 1))
        matrix[np.ix_(places, places)] += (record[:, None] == record) * self.own[record, entry][:, entry]
        return matrix

    def deviations(self) -> np.ndarray:
        own = self.own.diagonal(axis1=1, axis2=2) + np.sum(self.gains @ self.shared * self.gains, axis=-1)
        return np.sqrt(np.r_[self.shared.diagonal(), own.ravel()])


def covariance(records: Callable[[], Iterable[Linearised]], precision: Bordered) -> Covariance:
    """The residuals are weighted to unit variance. `records` is called twice, so they need not be kept."""
    shared, (count, own) = len(precision.shared), precision.own.shape[:2]
    if not shared + own:
        return Covariance.dense(precision.shared)
    blocks, numbers = [], []
    for residual, jacobian, record in records():
        flat = jacobian.reshape(residual.size, -1)
        blocks.append(flat.T @ flat)
        numbers.append(record)
    hessian = Bordered.of(blocks, numbers, shared, count) + precision
    schur, gains = hessian.eliminated()
    whiten, whiten_own = _inverse_root(schur), _inverse_root(hessian.own)

    by_spectrum, by_blocks = [], []
    for residual, jacobian, record in records():
        by_own = jacobian[..., shared:]
        whitened = np.dstack(
            [(jacobian[..., :shared] - by_own @ gains[record]) @ whiten, by_own @ whiten_own[record]]
        )
        if is_white(residual):
            mixed = (residual.T @ residual / len(residual)) @ whitened
            by_spectrum.append(whitened.reshape(residual.size, -1).T @ mixed.reshape(residual.size, -1))
            by_blocks.append(by_spectrum[-1])
        else:
            by_spectrum.append(_from_spectrum(residual, whitened))
            by_blocks.append(_from_blocks(residual, whitened))
    first, second = (Bordered.of(parts, numbers, shared, count) for parts in (by_spectrum, by_blocks))
    scatter = _larger(_larger(np.eye(shared), first.shared), second.shared)
    scatter_own = _larger(_larger(np.eye(own), first.own), second.own)
    inflation = (scatter.trace() + np.einsum("rii", scatter_own).mean()) / (shared + own)
    return Covariance(whiten @ scatter @ whiten.T, gains, whiten_own @ scatter_own @ whiten_own.mT, inflation)


def _inverse_root(hessian: np.ndarray) -> np.ndarray:
    squares, directions = np.linalg.eigh(hessian)
    return directions / np.sqrt(np.maximum(squares, PRIOR_WIDTH**-2))[..., None, :]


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
    ratios, directions = np.linalg.eigh(inverse @ second @ inverse.mT)
    return root @ directions * np.maximum(ratios, 1)[..., None, :] @ (root @ directions).mT
