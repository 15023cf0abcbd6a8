"""The frequencies that stand out in the measured responses."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from swaylab.estimation.weighted import WeightedRecord


def spectral_peaks(targets: Sequence[WeightedRecord], count: int = 3) -> list[float]:
    """Up to `count` frequencies of the liveliest record in rad/s, strongest first and 25% apart or more."""
    target = max(targets, key=lambda target: (np.count_nonzero(target.weights), len(target.measured)))
    signal = (target.measured - target.measured.mean(axis=0)) * target.weights
    padded = fft.next_fast_len(max(2 * len(signal), min(8 * len(signal), 2**18)))
    power = (np.abs(fft.rfft(signal, padded, axis=0)) ** 2).sum(axis=1)
    omega = 2 * np.pi * fft.rfftfreq(padded, target.record.dt)
    power[0] = 0
    tops = 1 + np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]))
    peaks: list[float] = []
    for top in tops[np.argsort(-power[tops])][:200]:
        if power[top] > 0.02 * power.max() and all(abs(np.log(omega[top] / peak)) > 0.22 for peak in peaks):
            peaks.append(float(omega[top]))
    return peaks[:count] or [float(omega[power.argmax()] or omega[1])]
