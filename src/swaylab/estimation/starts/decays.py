"""The decaying sinusoids in a free vibration."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy import fft

Signal = Float[np.ndarray, "time channel"]


class Decay(NamedTuple):
    """exp(-rate t) cos(omega t), and the sum of squares that it explains, to a common factor."""

    omega: float
    rate: float
    power: float

    @property
    def damping_ratio(self) -> float:
        return self.rate / float(np.hypot(self.omega, self.rate))


def spectrum(signal: Signal, dt: float, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies in rad/s, and the signal's likeness to a sinusoid of each that decays at this rate."""
    envelope = np.exp(-rate * dt * np.arange(len(signal)))
    padded = fft.next_fast_len(max(2 * len(signal), min(16 * len(signal), 2**15)))
    likeness = fft.rfft(signal * envelope[:, None], padded, axis=0) / np.linalg.norm(envelope)
    return 2 * np.pi * fft.rfftfreq(padded, dt), likeness


def strongest(
    signal: Signal, dt: float, low: float = 0.0, high: float = np.inf, pattern: np.ndarray | None = None
) -> Decay:
    """The best match from `low` to `high` rad/s, with any `pattern` of amplitudes over the channels."""
    duration = len(signal) * dt
    best = Decay(float(np.clip(np.pi / duration, low, high)), 0.0, 0.0)
    for rate in [0.0, *np.geomspace(0.5, len(signal) / 8, 12) / duration]:
        omega, likeness = spectrum(signal, dt, rate)
        searched = (omega >= max(low, 1.5 * rate, 0.5 * np.pi / duration)) & (omega <= high)
        if searched.any():
            powers = power(likeness[searched], pattern)
            if powers.max() > best.power:
                best = Decay(float(omega[searched][powers.argmax()]), rate, float(powers.max()))
    return best


def power(likeness: np.ndarray, pattern: np.ndarray | None = None) -> np.ndarray:
    if pattern is None:
        return (np.abs(likeness) ** 2).sum(axis=1)
    return np.abs(likeness @ pattern.conj() / (np.linalg.norm(pattern) or 1.0)) ** 2


def without(signal: Signal, dt: float, decays: list[Decay]) -> Signal:
    """What these decays leave. Each may drift a little, since its frequency and rate are rough."""
    t = dt * np.arange(len(signal))
    waves = [np.exp((1j * d.omega - d.rate) * t) * (t / t[-1]) ** p for d in decays for p in range(3)]
    basis = np.column_stack([np.ones_like(t), *np.real(waves), *np.imag(waves)])
    return signal - basis @ np.linalg.lstsq(basis, signal, rcond=1e-8)[0]


def ringing(signal: Signal, dt: float, count: int) -> list[float]:
    """The frequencies that stand highest above their neighbourhood, whatever slow motion lies under them."""
    omega, likeness = spectrum(signal * np.hanning(len(signal))[:, None] ** 0.5, dt, 0.0)
    powers = power(likeness)
    tops = 1 + np.flatnonzero((powers[1:-1] > powers[:-2]) & (powers[1:-1] >= powers[2:]))
    tops = tops[np.argsort(-powers[tops])][:60]
    heights = np.array([powers[top] / np.median(powers[top // 2 : 3 * top // 2 + 1]) for top in tops])
    return omega[tops[np.argsort(-heights)][:count]].tolist()
