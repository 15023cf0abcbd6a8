"""How far a reconstruction may be off. The constants were set on generated frames.

Between sensors, an error in the model's matrices acts as a force, -(dK + s dC + s^2 dM) u - dM a, and only
the part of its response that the sensors do not see remains. Such errors are drawn from the fit's covariance,
and from a scatter in each story's shear that grows with what a linear model leaves unexplained.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from jaxtyping import Float
from scipy import fft
from scipy.ndimage import maximum_filter1d
from scipy.special import ndtr

from swaylab.mechanics.priors import Z95
from swaylab.methods.reconstruction.planar import Planar, chain
from swaylab.methods.reconstruction.spreading import Displacements, Histories, Smoother, story_correlation
from swaylab.methods.reconstruction.tuning import NUDGE, Tuned

Each = np.ndarray | float

DRAWS = 48
# The fit's deviations are multiplied by this.
WIDENING = 1.3
# Only the higher modes show the foundation's sway, and real ones stray from the model: this is a
# further share.
SWAY = 0.5
# The scatter of a story's shear: the least, and that for a unit of misfit. A misfit counts up to the most.
SCATTER, SCATTER_PER_MISFIT, MOST_MISFIT = 0.08, 0.5, 0.5
# Shares of a motion: a sensor's own error, what the high-pass hides for a unit of misfit, and the least
# error of an acceleration between sensors, where modes that were not fitted take part.
SENSOR, HIDDEN_PER_MISFIT, ACCELERATION = 0.02, 0.28, 0.04
# What is hidden mostly adds to a peak, so the band moves up by this share of its deviation.
UPWARDS = 0.6


@dataclass(frozen=True, eq=False)
class Banded:
    """Histories with the standard deviation of each sample, and the 95% range of each one's peak."""

    values: Histories
    deviations: Histories
    low: np.ndarray
    high: np.ndarray

    @property
    def peaks(self) -> np.ndarray:
        return np.abs(self.values).max(axis=0)

    def carried_by(self, slab: "Banded") -> "Banded":
        """From motion relative to a base slab to that relative to the ground."""
        values = self.values + slab.values
        peaks, reach = np.abs(values).max(axis=0), np.hypot(self.high - self.low, slab.high - slab.low) / 2
        return Banded(
            values, np.hypot(self.deviations, slab.deviations), np.maximum(peaks - reach, 0), peaks + reach
        )

    @classmethod
    def of(cls, values: Histories, drawn: "Scatter", share: Each, hidden: float, noise: Each) -> Self:
        """`share` of its size is an error of each history, and `hidden` one that stays once it has come."""
        peaks, so_far = np.abs(values).max(axis=0), np.maximum.accumulate(np.abs(values))
        lean = hidden * np.sqrt(0.6 * so_far**2 + 0.4 * so_far.max(axis=1, keepdims=True) ** 2)
        reach = Z95 * np.sqrt(drawn.peak_variances + (share * peaks) ** 2 + lean[-1] ** 2 + noise**2)
        variances = (
            drawn.variances(len(values)) + share**2 * (drawn.envelope(values) ** 2 + peaks**2 / 4) + lean**2
        )
        middle = peaks + UPWARDS * lean[-1]
        return cls(
            values, np.sqrt(variances + noise**2), np.maximum(middle - reach, 0.2 * peaks), middle + reach
        )


@dataclass(frozen=True, eq=False)
class Scatter:
    """Drawn `errors` of histories that are `coarse`: a step of theirs is `stride` of the record's."""

    coarse: Histories
    errors: Float[np.ndarray, "draw time floor"]
    stride: float
    half_period: int

    @property
    def peak_variances(self) -> np.ndarray:
        moved = np.abs(self.coarse + self.errors).max(axis=1) - np.abs(self.coarse).max(axis=0)
        return np.mean(moved**2, axis=0)

    def variances(self, count: int) -> Histories:
        own, times = np.mean(self.errors**2, axis=0), self.stride * np.arange(len(self.coarse))
        return self.envelope(np.column_stack([np.interp(np.arange(count), times, x) for x in own.T]))

    def envelope(self, values: Histories) -> Histories:
        return maximum_filter1d(np.abs(values), self.half_period, axis=0)


@dataclass(frozen=True, eq=False)
class Motion:
    """One direction of a building. `narrowing` is the share by which a sensor on each floor would narrow the
    drifts' bands, as far as they come from the model.
    """

    displacements: Banded
    drifts: Banded
    accelerations: Banded
    narrowing: np.ndarray


def with_bands(
    planar: Planar, tuned: Tuned, smoother: Smoother, found: Displacements, a: Histories
) -> Motion:
    """`a` holds the absolute accelerations."""
    u, noise = found.values, found.noise
    sway, s, to_drift = smoother.sway, smoother.s[:, None], chain(u.shape[1]).T
    length = min(2 * fft.next_fast_len(len(s), real=True), smoother.length)
    stride, misfit = smoother.length / length, min(tuned.misfit, MOST_MISFIT)
    half_period = max(1, round(np.pi / smoother.dynamics.omega[0] / sway.dt))

    def coarse(spectrum: np.ndarray) -> np.ndarray:
        return (fft.irfft(spectrum, length, axis=0)[: int(len(u) / stride)] / stride).astype(np.float32)

    moved, felt = smoother.spectrum(u), smoother.spectrum(a)
    drawn = [(coarse(x), coarse(s**2 * x)) for x in _errors(planar, tuned, smoother, moved, felt)]
    errors, felt_errors = (np.array(part) for part in zip(*drawn, strict=True))
    hidden = HIDDEN_PER_MISFIT * misfit * sway.integrated.any()
    between = np.hypot(ACCELERATION, 0.2 * misfit) * ~np.isin(np.arange(u.shape[1]), sway.rows)
    floors = Scatter(coarse(moved), errors, stride, half_period)
    stories = Scatter(floors.coarse @ to_drift, errors @ to_drift, stride, half_period)
    return Motion(
        Banded.of(u, floors, SENSOR, hidden, np.cumsum(noise)),
        Banded.of(u @ to_drift, stories, SENSOR, hidden, noise),
        Banded.of(
            a, Scatter(coarse(felt), felt_errors, stride, half_period), np.hypot(SENSOR, between), 0.0, 0.0
        ),
        _narrowing(errors, sway.rows),
    )


def chance_above(limit: float, low: float, high: float) -> float:
    """For a peak that is normal, with this 95% range."""
    return float(ndtr(((low + high) / 2 - limit) / max((high - low) / (2 * Z95), 1e-300)))


def _errors(
    planar: Planar, tuned: Tuned, smoother: Smoother, moved: np.ndarray, felt: np.ndarray
) -> Iterator[np.ndarray]:
    random, own, s = np.random.default_rng(0), smoother.dynamics, smoother.s
    to_drift, receptance = chain(len(own.masses)), own.receptance(s)
    steps = WIDENING * NUDGE * random.normal(size=(DRAWS, len(tuned.point))) @ tuned.root.T
    steps[:, planar.sway] += NUDGE * SWAY * random.normal(size=DRAWS)
    nudged = planar.dynamics(tuned.point + steps)
    scatter = np.hypot(SCATTER, SCATTER_PER_MISFIT * min(tuned.misfit, MOST_MISFIT))
    shares = (
        scatter
        * random.normal(size=nudged.masses.shape)
        @ np.linalg.cholesky(story_correlation(len(to_drift))).T
    )
    stiffness = (nudged.stiffness - own.stiffness) / NUDGE
    stiffness += to_drift.T @ (shares[:, :, None] * own.stories) @ to_drift
    damping, masses = (nudged.damping - own.damping) / NUDGE, (nudged.masses - own.masses) / NUDGE
    for dk, dc, dm in zip(stiffness, damping, masses, strict=True):
        forces = moved @ dk.T + s[:, None] * (moved @ dc) + felt * dm
        yield smoother.unseen(-(receptance * (forces @ own.shapes)) @ own.shapes.T)


def _narrowing(errors: np.ndarray, measured: np.ndarray) -> np.ndarray:
    """By conditioning the errors' covariance on each floor in turn."""
    flat = errors.reshape(-1, errors.shape[-1]).astype(float)
    covariance, to_drift = flat.T @ flat, chain(errors.shape[-1])
    before = np.einsum("ij,jk,ik->i", to_drift, covariance, to_drift)[:, None] + 1e-300
    after = np.maximum(before - (to_drift @ covariance) ** 2 / (covariance.diagonal() + 1e-300), 0)
    narrowing = 1 - np.sqrt(after).sum(axis=0) / np.sqrt(before).sum()
    narrowing[measured] = 0
    return narrowing
