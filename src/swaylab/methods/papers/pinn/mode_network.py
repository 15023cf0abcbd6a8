"""One mode of one record in training: its network, where its equation is enforced, and its load."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float
from scipy import fft
from scipy.linalg import cho_factor, cho_solve

from swaylab.methods.papers.pinn.coordinate import Bands, Coordinate
from swaylab.methods.papers.pinn.equations import ModalEquation
from swaylab.solvers.excitation import Excitation

# Points to each half cycle of a network's fastest unit: for the residual, and for sampling a load.
RESIDUAL_DENSITY, AXLE_DENSITY, FORCE_DENSITY = 2, 6, 12
# Sines that must grow this much, squared, to follow the load take no part in following it.
LOAD_RIDGE = 1e-7


class SplitLoad(NamedTuple):
    """The part of p(t) that a network can follow, at its points; and the q, q' and q'' due to the rest."""

    followed: Float[np.ndarray, " point"]
    passed: Float[np.ndarray, "3 time"]


@dataclass(frozen=True, eq=False)
class LoadFilter:
    """Splits a load at the edge of a network's band.

    A smooth network cannot follow the kink where an axle enters, nor the noise in a force, and a residual
    that held them would fall as the fitted load fell. They lie above resonance and set off no ringing,
    so their steady response is passed to the sensors beside the network's.
    """

    grid: np.ndarray
    on_grid: Float[np.ndarray, "grid unit"]
    factor: tuple[np.ndarray, bool]
    at_points: Float[np.ndarray, "point unit"]
    at_samples: Float[np.ndarray, "time unit"]
    per_sample: int
    cut: float

    @classmethod
    def of(
        cls, coordinate: Coordinate, omega: float, points: np.ndarray, time: np.ndarray, forced: bool
    ) -> Self:
        dt, density = time[1] - time[0], FORCE_DENSITY if forced else AXLE_DENSITY
        per_sample = max(2, int(np.ceil(dt / (points[1] - points[0]) * density / RESIDUAL_DENSITY)))
        count = per_sample * round((coordinate.end - coordinate.start) / dt)
        grid = time[0] + dt / per_sample * (np.arange(count) + 0.5)
        on_grid, at_points, at_samples = (
            np.concatenate([features[0].copy() for features in coordinate.features(t)])
            for t in (grid, points, time)
        )
        gram = on_grid.T @ on_grid
        factor = cho_factor(gram + LOAD_RIDGE * gram.diagonal().mean() * np.eye(len(gram)))
        edge = coordinate.hidden.layers[0].weight.max() * 2 / (coordinate.end - coordinate.start)
        return cls(grid, on_grid, factor, at_points, at_samples, per_sample, (omega + edge) / 2)

    def split(self, equation: ModalEquation, excitation: Excitation, time: np.ndarray) -> SplitLoad:
        terms = excitation.coefficients[:, :, : len(equation.gains)]
        powers = np.vander((np.arange(self.per_sample) + 0.5) / self.per_sample, terms.shape[1], True)
        between = (powers @ terms[:-1]).reshape((len(terms) - 1) * self.per_sample, terms.shape[2])
        # After the record, the true forces are taken as zero.
        after = np.broadcast_to(-equation.offsets, (len(self.grid) - len(between), terms.shape[2]))
        load = equation.load(self.grid, np.vstack([between, after]))
        amounts = cho_solve(self.factor, load @ self.on_grid, check_finite=False)
        q, dq = self._steady(equation, load - self.on_grid @ amounts)[:, : len(time)]
        rest = equation.load(time, terms[:, 0]) - self.at_samples @ amounts
        ddq = rest - equation.damping * dq - equation.stiffness * q
        return SplitLoad(self.at_points @ amounts, np.array([q, dq, ddq]))

    def _steady(self, equation: ModalEquation, rest: np.ndarray) -> Float[np.ndarray, "2 time"]:
        """q and q' at the samples, which stand half a step of the grid before its points."""
        step, padded = self.grid[1] - self.grid[0], fft.next_fast_len(5 * len(rest) // 4, real=True)
        s = 2j * np.pi * fft.rfftfreq(padded, step)
        above = s.imag > self.cut
        q = np.zeros_like(s)
        q[above] = 1 / (s**2 + equation.damping * s + equation.stiffness)[above]
        q *= fft.rfft(rest, padded) * np.exp(-s * step / 2)
        return fft.irfft([q, s * q], padded)[:, :: self.per_sample]


@dataclass(frozen=True, eq=False)
class ModeNetwork:
    """One mode's network in one record.

    `q` is its latest motion at the `points` where the equation is enforced so far: all, or the earliest.
    `readings` is this mode's share of each output. `omega` is the frequency of its motion.
    """

    mode: int
    omega: float
    bands: Bands
    coordinate: Coordinate
    points: Float[np.ndarray, " point"]
    load_filter: LoadFilter | None
    q: Float[np.ndarray, " enforced"]
    readings: Float[np.ndarray, "time output"]

    def load(self, equation: ModalEquation, excitation: Excitation, time: np.ndarray) -> SplitLoad:
        if self.load_filter is None:
            return SplitLoad(np.zeros(len(self.points)), np.zeros((3, len(time))))
        return self.load_filter.split(equation, excitation, time)


def residual_points(frequencies: np.ndarray, start: float, end: float) -> np.ndarray:
    return np.linspace(start, end, 64 + int(RESIDUAL_DENSITY * 2 * frequencies.max() / np.pi))
