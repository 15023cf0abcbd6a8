"""Covariance-driven subspace identification, with canonical-variate weights.

With the past p and the future f of the signals, H0 = E[f(t) p(t)'] and H1 = E[f(t+1) p(t)'].
The poles of a model of order n are the eigenvalues of the pencil (H1, H0) on H0's n leading directions.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft, linalg

# Samples between past and future. What is smooth in the spectrum is forgotten by then, and biases no pole.
GAP = 2
# Without it, clean channels under one load are weighted so sharply that the band's edges bias the damping.
RIDGE = 0.1
LEAST_LAGS, MAX_LAGS = 5, 24
MAX_ROWS = 200
SAMPLES_PER_ROW = 12


@dataclass(frozen=True, eq=False)
class Realisation:
    """The columns of `future` and `past` turn windows of `signals` into pairs of canonical variates."""

    signals: np.ndarray
    future: np.ndarray
    past: np.ndarray
    correlations: np.ndarray
    shifted: np.ndarray

    def chance(self, samples: float) -> float:
        """A canonical correlation that so many samples of white noise seldom pass."""
        return float(np.tanh(2.3 * np.sqrt((len(self.past) + 3) / samples)))

    @property
    def order(self) -> int:
        return int(np.sum(self.correlations > self.chance(len(self.signals))))

    def eigenvalues(self, order: int) -> np.ndarray:
        """One of each oscillating pair."""
        values = np.linalg.eigvals(self._transition(order))
        return values[values.imag > 0]

    def poles(self, order: int) -> list["Pole"]:
        values, left, right = linalg.eig(self._transition(order), left=True)
        weights = self.correlations[:order]
        return [
            Pole(self, complex(values[j]), left[:, j].conj() / weights, right[:, j])
            for j in np.flatnonzero(values.imag > 0)
        ]

    def _transition(self, order: int) -> np.ndarray:
        return self.shifted[:order, :order] / self.correlations[:order, None]


@dataclass(frozen=True, eq=False)
class Pole:
    """An eigenvalue, with the mixes of future and of past variates that pick out its motion."""

    realisation: Realisation
    eigenvalue: complex
    left: np.ndarray
    right: np.ndarray

    @property
    def correlation(self) -> float:
        """How well the past of this pole's motion predicts its future."""
        shared = abs(np.sum(self.left * self.realisation.correlations[: len(self.left)] * self.right))
        return float(shared / (np.linalg.norm(self.left) * np.linalg.norm(self.right)))

    @property
    def samples(self) -> float:
        """How many samples of steady motion this pole's is worth."""
        past = self._variates[1]
        return _worth(np.stack([past.real, past.imag], axis=1))

    def shape(self, channels: np.ndarray) -> np.ndarray:
        """The channels' covariance with the past variate, which predicts no other pole's motion."""
        past = self._variates[1]
        present = channels[self._lags + GAP :][: len(past)]
        real, imaginary = np.stack([past.real, past.imag]).astype(channels.dtype) @ present
        return real + 1j * imaginary.astype(float)

    def line_weights(self) -> np.ndarray:
        """The weight in `shape` of each line of the channels' spectrum."""
        past, size = self._variates[1], len(self.realisation.signals)
        padded = np.zeros(size, np.complex64)
        padded[self._lags + GAP :][: len(past)] = past
        return fft.ifft(padded)[: size // 2 + 1]

    def deviation(self) -> float:
        """The standard deviation of the real, or the imaginary, part of the eigenvalue.

        To first order its error is sum(e b) / sum(a b), with a and b the future and past variates and
        e(t) = a(t+1) - eigenvalue a(t). The variance of that sum follows from the spectra of e and b.
        """
        future, past = self._variates
        error = future[1:] - self.eigenvalue * future[:-1]
        size = fft.next_fast_len(len(past) + 2 * self._lags)
        error_lags, past_lags = (
            fft.ifft(np.abs(fft.fft(series, size)) ** 2)[: 2 * self._lags] for series in (error, past)
        )
        window = 1 - np.arange(2 * self._lags) / (2 * self._lags)
        products = window * (error_lags * past_lags).real
        variance = (2 * products.sum() - products[0]) / len(past)
        # Shaking that comes in bursts holds fewer independent samples than its length suggests.
        bursts = len(past) * np.sum(np.abs(error * past) ** 2) / products[0]
        return float(np.sqrt(variance * max(bursts, 1) / 2) / abs(np.sum(future[:-1] * past)))

    @property
    def _lags(self) -> int:
        return len(self.realisation.past) // self.realisation.signals.shape[1]

    @cached_property
    def _variates(self) -> tuple[np.ndarray, np.ndarray]:
        found, order = self.realisation, len(self.left)
        future = _filtered(found.signals[self._lags + GAP :], found.future[:, :order] @ self.left)
        past = _filtered(found.signals[: -self._lags - GAP - 1], found.past[:, :order] @ self.right)
        return future, past


def realise(signals: np.ndarray) -> Realisation:
    """`signals` is a (time, component) array of about unit size."""
    width = signals.shape[1]
    lags = int(np.clip(min(_worth(signals) / SAMPLES_PER_ROW, MAX_ROWS) / width, LEAST_LAGS, MAX_LAGS))
    rows = lags * width
    covariance = _window_covariance(signals, 2 * lags + GAP + 1)
    past, future, later = slice(0, rows), slice(-rows - width, -width), slice(-rows, None)
    white_past, white_future = _whitener(covariance[past, past]), _whitener(covariance[future, future])
    left, correlations, right = linalg.svd(white_future.T @ covariance[future, past] @ white_past)
    to_future, to_past = white_future @ left, white_past @ right.T
    shifted = to_future.T @ covariance[later, past] @ to_past
    return Realisation(signals, to_future, to_past, np.maximum(correlations, 1e-12), shifted)


def _worth(signals: np.ndarray) -> float:
    """The number of samples of steady Gaussian signals; fewer where the motion comes in bursts."""
    power, width = np.einsum("tc,tc->t", signals, signals), signals.shape[1]
    return min(len(signals), (1 + 2 / width) * float(power.sum() ** 2 / (power @ power)))


def _window_covariance(signals: np.ndarray, lags: int) -> np.ndarray:
    """The covariance of all windows of `lags` samples. Blocks on one diagonal differ only by their ends."""
    count, width = len(signals) - lags + 1, signals.shape[1]
    blocks = np.zeros((lags, width, lags, width))
    for lag in range(lags):
        blocks[0, :, lag] = signals[:count].T @ signals[lag : lag + count]
        blocks[lag, :, 0] = blocks[0, :, lag].T
    head, tail = signals[: lags - 1], signals[count:]
    for lag in range(1, lags):
        change = np.multiply.outer(tail[lag - 1], tail) - np.multiply.outer(head[lag - 1], head)
        blocks[lag, :, 1:] = blocks[lag - 1, :, :-1] + change
    return blocks.reshape(lags * width, -1) / count


def _whitener(covariance: np.ndarray) -> np.ndarray:
    return linalg.inv(linalg.cholesky(covariance + RIDGE * np.eye(len(covariance))))


def _filtered(signals: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each window of `signals` times the complex `weights`, as two matrix products over blocks of windows."""
    samples, width = signals.shape
    lags = len(weights) // width
    blocks = np.zeros((samples // lags + 1, len(weights)), np.float32)
    blocks.ravel()[: signals.size] = signals.ravel()
    shifts = np.zeros((2 * len(weights), lags), np.complex64)
    for lag in range(lags):
        shifts[lag * width : lag * width + len(weights), lag] = weights
    own, following = np.split(shifts.view(np.float32), 2)
    filtered = blocks[:-1] @ own + blocks[1:] @ following
    return filtered.view(np.complex64).ravel()[: samples - lags + 1].astype(complex)
