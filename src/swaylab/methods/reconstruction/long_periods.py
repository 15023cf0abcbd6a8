"""Displacements from accelerometers: the corner below which they are noise, and the filter for it."""

from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.interpolate import make_lsq_spline
from scipy.signal.windows import tukey

from swaylab.records.signal import band_pass

# The corner lies between this frequency in Hz and this share of the building's first.
LEAST_CORNER, MOST_SHARE = 0.04, 0.5
# The filter is steep, so its corner stands this far above the point where noise equals signal.
MARGIN = 1.5
# What an earlier high-pass must add to the logarithm of the likelihood to be believed.
EVIDENCE_OF_CUT = 5.0
# The most that the slow part may be, over the fast one.
MOST_SLOW = 0.7


class Cleaned(NamedTuple):
    """A span's displacement above its `corner`, and the deviation of the `noise` that is left in it."""

    values: np.ndarray
    corner: float
    noise: float


def without_noise(displacement: np.ndarray, acceleration: np.ndarray, dt: float, first_hz: float) -> Cleaned:
    """Of what a linear model missed between two levels.

    Only yielding moves a building slowly, and yielding also shows near the resonance. Slow motion that is out
    of proportion to that is noise, whatever its spectrum.
    """
    highest, corner = MOST_SHARE * first_hz, corner_of(acceleration, dt, first_hz)
    fast = high_passed(displacement, dt, highest)
    kept = high_passed(displacement, dt, corner)
    while np.abs(kept - fast).max() > MOST_SLOW * np.abs(fast).max():
        corner = min(1.3 * corner, highest)
        kept = high_passed(displacement, dt, corner)
    # Level noise leaves about as much above the corner as it has in the half octave below.
    return Cleaned(kept, corner, float(np.std(high_passed(displacement, dt, corner / 1.4) - kept)))


def corner_of(missed: np.ndarray, dt: float, first_hz: float) -> float:
    """Where noise equals signal in the accelerations that a linear model `missed`, by Whittle's likelihood.

    A building that is left leaning has taken a step, whose acceleration's power rises as f^2. That of noise
    is level, or rises towards long periods. An agency's high-pass may have cut both.
    """
    count, highest = len(missed), MOST_SHARE * first_hz
    window = np.r_[np.ones(count // 2), tukey(count, 0.5)[count // 2 :]]
    windowed = (missed - np.average(missed, weights=window)) * window
    hertz, power = fft.rfftfreq(count, dt), np.abs(fft.rfft(windowed)) ** 2
    used = (hertz > 0) & (hertz < 0.6 * first_hz)
    if used.sum() < 4 or highest <= LEAST_CORNER or not power[used].any():
        return highest
    corners = np.geomspace(max(LEAST_CORNER, hertz[1]), 3 * first_hz, 60)
    ratio = hertz[used] / corners[:, None]
    cuts = np.r_[0, np.geomspace(hertz[1], 0.4 * first_hz, 12)]
    passed = 1 / (1 + (cuts[:, None] / hertz[used]) ** 8) + 1e-6
    shapes = passed[:, None, None] * (ratio**2 + np.array([1 + 0 * ratio, ratio**-2]))
    costs = used.sum() * (np.log(np.mean(power[used] / shapes, axis=3)) + np.mean(np.log(shapes), axis=3))
    costs[1:] += EVIDENCE_OF_CUT
    return float(min(MARGIN * corners[costs.min(axis=(0, 1)).argmin()], highest))


def high_passed(displacements: np.ndarray, dt: float, corner: float) -> np.ndarray:
    """A stiff spline first takes the unknown start and the sensor's zero, on which a filter would ring."""
    time = dt * np.arange(len(displacements))
    knots = np.linspace(0, time[-1], max(2, round(0.5 * corner * time[-1]) + 1))
    trend = make_lsq_spline(time, displacements, np.pad(knots, 3, "edge"), method="norm-eq")
    return band_pass(displacements - trend(time), dt, corner, np.inf)
