"""A record cut into overlapping octaves, each shifted down and sampled no faster than it needs.

One small model an octave then serves a first mode at 0.2 Hz as well as a twentieth at 40 Hz.
The cut is made in the spectrum, so no filter adds poles of its own.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import fft

# Modes are kept from a band's core. The margins beyond it take up the effects of the cut.
MARGINS = (0.3, 1.8)
OVERLAP = 1.04
# The lowest octave reaches down to zero, once the record holds too few of its cycles to halve it again.
LEAST_CYCLES = 40
COMPONENTS = (8, 24)
SAMPLES_PER_COMPONENT = 60


@dataclass(frozen=True, eq=False)
class Band:
    """`channels` is (time, channel), shifted down by `shift` Hz. `components` are the main ones, whitened.

    `lines` is the spectrum of the channels, as (frequency, channel).
    """

    core: tuple[float, float]
    shift: float
    dt: float
    channels: np.ndarray
    components: np.ndarray
    lines: np.ndarray

    @property
    def duration(self) -> float:
        return self.dt * len(self.components)

    @cached_property
    def component_lines(self) -> np.ndarray:
        return fft.rfft(self.components.astype(np.float32), axis=0)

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
    edges = edges[edges < len(power)]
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
    lines = spectra[first : last + 1]
    channels = fft.irfft(lines, 2 * width, axis=0)
    reach = (core[0] / OVERLAP, core[1] * OVERLAP)
    within = spectra[int(core[0] * duration / 1.15) : int(core[1] * duration * 1.15) + 1]
    leading = _leading(within, max(len(channels) // SAMPLES_PER_COMPONENT, 1))
    components = _whitened((channels @ leading.astype(channels.dtype)).astype(float))
    return Band(reach, first / duration, duration / (2 * width), channels, components, lines)


def _leading(spectra: np.ndarray, most: int) -> np.ndarray:
    """The mixes of channels that move most in these lines: more of them where many stand above the noise."""
    parts = np.concatenate([spectra.real, spectra.imag], dtype=float)
    covariance = parts.T @ parts
    sizes = np.sqrt(covariance.diagonal())
    sizes = np.where(sizes > 0, sizes, 1)
    power, directions = np.linalg.eigh(covariance / np.outer(sizes, sizes))
    count = min(most, int(np.clip(np.sum(power > 10 * np.quantile(power, 0.25)), *COMPONENTS)))
    return directions[:, -count:] / sizes[:, None]


def _whitened(signals: np.ndarray) -> np.ndarray:
    power, directions = np.linalg.eigh(signals.T @ signals / len(signals))
    kept = power > 1e-8 * power[-1]
    return signals @ (directions[:, kept] / np.sqrt(power[kept]))
