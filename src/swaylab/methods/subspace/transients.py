"""Telling a short burst of forced motion, such as an earthquake's, from ambient motion and from free decay.

The method takes the load for white noise. Over a few cycles no load is white, so its peaks pass for modes,
and the modes that it misses go unseen. The load shows as the motion that the past does not predict: that is
steady in an ambient record, and absent from a free decay.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from swaylab.methods.subspace.bands import spectra_of

# Of the lowest strong frequency, within the significant duration.
LEAST_CYCLES = 100
# A cycle is forced if the load passes so many times its quiet level, and this share of the motion, in power.
ABOVE_QUIET, SHARE = 5, 0.04
# A blow forces fewer cycles in a row, and then the structure rings down.
LEAST_RUN = 4
COMPONENTS = 4
MAX_SAMPLES = 100_000


def short_burst(values: np.ndarray, dt: float) -> tuple[float, float] | None:
    """The span, in seconds from the first sample, of forced motion that is too short to show the modes."""
    spectra, _ = spectra_of(values)
    power = np.einsum("fc,fc->f", spectra, spectra.conj()).real
    above_noise = np.cumsum(np.maximum(power - 3 * np.median(power), 0), dtype=float)
    # In cycles over the whole record.
    low, middle, high = np.maximum(
        np.searchsorted(above_noise, above_noise[-1] * np.array([0.1, 0.5, 0.95])), 4
    )
    kept = spectra[: 2 * high + 1]
    kept = kept @ np.linalg.eigh((kept.T @ kept.conj()).real)[1][:, -COMPONENTS:]
    signals = fft.irfft(kept, axis=0).astype(float)
    period = max(round(len(signals) / middle), 4)
    energy = np.cumsum(np.sum(signals**2, axis=1))
    first, last = np.searchsorted(energy, energy[-1] * np.array([0.05, 0.95])) / len(signals)
    if (last - first) * max(low, middle / 5) >= LEAST_CYCLES or len(signals) < 8 * period:
        return None
    # The rest of a long, quiet record adds only work.
    start = max(round(first * len(signals)) - MAX_SAMPLES // 4, 0)
    motion, load = _motion_and_load(signals[start : start + MAX_SAMPLES], period)
    forced = (load > ABOVE_QUIET * np.quantile(load, 0.15)) & (load > SHARE * motion)
    lasting = np.convolve(forced, np.ones(LEAST_RUN), "valid").max() >= LEAST_RUN
    if not lasting or motion[forced].sum() < 0.3 * motion.sum():
        return None
    return first * dt * len(values), last * dt * len(values)


def _motion_and_load(signals: np.ndarray, period: int) -> tuple[np.ndarray, np.ndarray]:
    """For each cycle, the energy of the motion, and of the part that was not foreseen a cycle earlier."""
    lags = int(np.clip(min(max(period, 12), len(signals) // (8 * signals.shape[1])), 2, 60))
    future = signals[period + lags - 1 :]
    future = future[: len(future) // period * period]
    past = sliding_window_view(signals, lags, axis=0)[: len(future)].reshape(len(future), -1)

    def by_cycle(series: np.ndarray) -> np.ndarray:
        return np.sum(series.reshape(len(series) // period, -1) ** 2, axis=1)

    weights = np.ones((len(future), 1))
    # Reweighted, so that the onset of a free decay does not spoil the prediction of the rest.
    for _ in range(4):
        load = by_cycle(future - past @ np.linalg.lstsq(past * weights, future * weights, rcond=1e-6)[0])
        usual = np.quantile(load, 0.9) + 1e-300
        weights = np.repeat(np.sqrt(usual / np.maximum(load, usual)), period)[:, None]
    return by_cycle(future), load
