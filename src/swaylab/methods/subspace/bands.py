"""A record cut into overlapping octaves, each shifted down and sampled no faster than it needs.

One small model an octave then serves a first mode at 0.2 Hz as well as a twentieth at 40 Hz.
The cut is made in the spectrum, so no filter adds poles of its own.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import fft

# Modes are kept from a band's core. The margins beyond it take up the effects of the cut.
MARGINS = (0.3, 1.8)
OVERLAP = 1.04
# The lowest octave reaches down to zero, once the record holds too few of its cycles to halve it again.
LEAST_CYCLES = 40
MOST_COMPONENTS = 8
SAMPLES_PER_COMPONENT = 60


@dataclass(frozen=True, eq=False)
class Band:
    """`channels` is (time, channel), shifted down by `shift` Hz. `components` are the main ones, whitened."""

    core: tuple[float, float]
    shift: float
    dt: float
    channels: np.ndarray
    components: np.ndarray

    @property
    def duration(self) -> float:
        return self.dt * len(self.components)

    def continuous(self, eigenvalues: np.ndarray) -> np.ndarray:
        """The poles, in 1/s, of the record itself."""
        return np.log(eigenvalues) / self.dt + 2j * np.pi * self.shift


def spectra_of(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The (frequency, channel) transform of the detrended channels at unit RMS, and each one's RMS."""
    ramp = np.linspace(-1, 1, len(values))
    spectra = np.zeros((len(values) // 2 + 1, values.shape[1]), np.complex64)
    sizes = np.zeros(values.shape[1])
    for index, column in enumerate(values.T):
        peak = np.abs(column).max() or 1.0
        motion = column / peak - np.mean(column / peak)
        motion -= ramp * (ramp @ motion) / (ramp @ ramp)
        if motion.std() > 1e-13:
            sizes[index] = peak * motion.std()
            spectra[:, index] = fft.rfft(motion / motion.std())
    return spectra, sizes


def filter_edge(spectra: np.ndarray, duration: float) -> float:
    """The frequency above which a low-pass filter has left nothing, or infinity.

    A filter drops the spectrum by 25 dB for good within half an octave. A structure, off its peaks, does not.
    """
    power = np.einsum("fc,fc->f", spectra, spectra.conj()).real
    steps = np.arange(0, max(np.log2(len(power) / 64), 0), 1 / 8)
    edges = np.round(64 * 2**steps).astype(int)
    levels = [np.median(part) for part in np.split(power, edges)[1:]]
    for index in range(8, len(levels)):
        if min(levels[index - 8 : index - 4]) > 300 * max(levels[index:]):
            return float(edges[index] / duration)
    return np.inf


def octaves(top: float, duration: float) -> Iterator[tuple[float, float]]:
    """Cores from `top` Hz down to zero."""
    while top / 2 * duration > LEAST_CYCLES:
        yield top / 2, top
        top /= 2
    yield 0.0, top


def cut_band(spectra: np.ndarray, duration: float, core: tuple[float, float]) -> Band:
    last = min(int(MARGINS[1] * core[1] * duration), len(spectra) - 1)
    width = fft.prev_fast_len(last - int(MARGINS[0] * core[0] * duration), real=True)
    first = last - width if core[0] else 0
    width = last - first
    channels = fft.irfft(spectra[first : last + 1], 2 * width, axis=0)
    reach = (core[0] / OVERLAP, core[1] * OVERLAP)
    return Band(reach, first / duration, duration / (2 * width), channels, _components(channels))


def _components(channels: np.ndarray) -> np.ndarray:
    scaled = channels.astype(float)
    sizes = np.sqrt(np.einsum("tc,tc->c", scaled, scaled) / len(scaled))
    scaled /= np.where(sizes > 0, sizes, 1)
    power, directions = np.linalg.eigh(scaled.T @ scaled / len(scaled))
    count = int(np.clip(len(scaled) // SAMPLES_PER_COMPONENT, 1, MOST_COMPONENTS))
    kept = np.flatnonzero(power > 1e-8 * power[-1])[-count:]
    return scaled @ (directions[:, kept] / np.sqrt(power[kept]))
