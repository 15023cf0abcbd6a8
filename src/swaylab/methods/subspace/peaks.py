"""What the spectrum around a pole shows: whether it has a peak, and whether a machine makes it.

Frequencies here count spectral lines. `cycles` is the pole's own, over the whole record.
"""

from dataclasses import dataclass

import numpy as np
from scipy import fft

# The mean of an envelope's fourth power over its squared mean square: 2 for a mode under random load, and 1
# for a machine, whether or not its speed wanders. Noise and short records blur the two.
STEADY, NEARLY_STEADY = 1.2, 1.6
# How far a machine's speed may stray, as shares of it.
WANDERS = (0.03, 0.06, 0.12, 0.2)


@dataclass(frozen=True)
class Envelope:
    """Of the motion near a pole. Its frequency has the mean `centre`, and strays from that by `reach`.

    `evidence` is how many standard deviations the kurtosis lies below a random load's. `less_noise` is what
    it would be without the noise that the spectrum shows on either side.
    """

    kurtosis: float
    less_noise: float
    evidence: float
    centre: float
    reach: float

    @property
    def steady(self) -> bool:
        return self.kurtosis < STEADY or (self.less_noise < NEARLY_STEADY and self.evidence > 2.8)

    @property
    def suspect(self) -> bool:
        return self.less_noise < NEARLY_STEADY and self.evidence > 2.2


def prominence(power: np.ndarray, centre: float, half_width: float, cycles: float) -> float:
    """By how many standard deviations the spectrum falls on both sides. At a filter's corner it does not."""

    def stretch(near: float, far: float) -> np.ndarray:
        low, high = sorted(max(round(centre + half_width * end), 1) for end in (near, far))
        return power[low : high + 1] if high > 1 else power[:0]

    peak = stretch(-1, 1)

    def fall(side: np.ndarray) -> float:
        if not (side.any() and peak.any()):
            return -np.inf
        return float(np.log(peak.mean() / (1.5 * side.mean())) / np.sqrt(1 / len(peak) + 1 / len(side)))

    # A neighbouring mode may fill the nearest stretches.
    distances = [1.5, *(k for k in (3, 6, 12) if k * half_width < 0.3 * cycles)]
    return min(max(fall(stretch(sign * k, 2 * sign * k)) for k in distances) for sign in (-1, 1))


def steadiest_envelope(spectrum: np.ndarray, centre: float, half_width: float, cycles: float) -> Envelope:
    """A wandering machine's envelope is steady only in a band that holds all of its wander."""
    least = max(4 * half_width, 0.015 * cycles)
    near = _envelope(spectrum, centre, least)
    wider = (_envelope(spectrum, centre, share * cycles) for share in WANDERS if share * cycles > 1.3 * least)
    # A wider band may be steady because it takes in a machine that never comes near this pole.
    passing = [found for found in wider if abs(found.centre - centre) < found.reach + half_width]
    return min([near, *passing], key=lambda found: (not found.steady, found.kurtosis))


def _envelope(spectrum: np.ndarray, centre: float, reach: float) -> Envelope:
    first, last = max(round(centre - reach), 0), round(centre + reach) + 1
    lines = spectrum[first:last].astype(complex)
    motion = fft.ifft(lines, fft.next_fast_len(2 * len(lines) + 16))
    envelope, power = np.abs(motion) ** 2, np.abs(lines) ** 2
    shortfall = 2 - float(np.mean(envelope**2) / np.mean(envelope) ** 2)
    independent = 2 * power.sum() ** 2 / (power @ power)
    sides = (spectrum[max(first - len(lines) // 2, 0) : first], spectrum[last : last + len(lines) // 2])
    noise = min((np.mean(np.abs(side) ** 2) for side in sides if len(side)), default=0)
    share = max(1 - noise / power.mean(), 0.3)
    # The lines that hold the bulk of the power, without the noise at the ends of the band.
    low, high = np.searchsorted(np.cumsum(power), power.sum() * np.array([0.1, 0.9]))
    mean = np.average(np.arange(low, high + 1), weights=power[low : high + 1])
    return Envelope(
        kurtosis=2 - shortfall,
        less_noise=2 - shortfall / float(share) ** 2,
        evidence=shortfall * float(np.sqrt(independent / 2)),
        centre=first + float(mean),
        reach=float(high - low),
    )
