"""One direction of a `building`, linear and per unit mass, with what is expected of it beforehand.

A point holds logarithms: each story's spring, bending EI and overturning EI, each floor's mass over its
nominal one, the foundation's sway as a share of the roof's, and the first damping ratios. Arrays of points
have the lane first.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Complex, Float
from scipy import fft
from scipy.linalg import block_diag, solve_triangular

from swaylab.estimation.starts.building import MIXTURES
from swaylab.mechanics import flexure
from swaylab.mechanics.priors import Expectation, ratios_by_mode
from swaylab.mechanics.structures.building import Building
from swaylab.mechanics.structures.building.expectations import TAPER, expectations

Point = Float[np.ndarray, " unknown"]
Points = Float[np.ndarray, "lane unknown"]

KEYS = ("stiffness", "bending_stiffness", "overturning_stiffness")
RATIOS, START_DAMPING = 4, 0.05
USUAL_CLOCK = 0.03
# The usual sway of the foundation and the deviation of its logarithm, by whether it is said to be on soil.
FOUNDATION = {False: (0.008, 1.5), True: (0.06, 0.7)}


class Dynamics(NamedTuple):
    """`stories` gives the shears from the drifts. `shapes` have unit modal mass."""

    masses: Float[np.ndarray, "*lane floor"]
    stories: Float[np.ndarray, "*lane story story"]
    omega: Float[np.ndarray, "*lane mode"]
    shapes: Float[np.ndarray, "*lane floor mode"]
    ratios: Float[np.ndarray, "*lane mode"]

    def lane(self, index: int) -> "Dynamics":
        return Dynamics(*(part[index] for part in self))

    @property
    def participation(self) -> Float[np.ndarray, "*lane mode"]:
        return np.sum(self.masses[..., None] * self.shapes, axis=-2)

    @property
    def stiffness(self) -> Float[np.ndarray, "*lane floor floor"]:
        to_drift = chain(self.masses.shape[-1])
        return to_drift.T @ self.stories @ to_drift

    @property
    def damping(self) -> Float[np.ndarray, "*lane floor floor"]:
        momenta = self.masses[..., None] * self.shapes
        return momenta * (2 * self.ratios * self.omega)[..., None, :] @ momenta.mT

    def receptance(self, s: np.ndarray) -> Complex[np.ndarray, "*lane line mode"]:
        omega, ratios, s = self.omega[..., None, :], self.ratios[..., None, :], s[:, None]
        return 1 / (s**2 + 2 * ratios * omega * s + omega**2)

    def transfer(self, s: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """From the ground's acceleration to these floors' relative displacements, as (line, floor)."""
        return -self.receptance(s) @ (self.shapes[..., rows, :] * self.participation[..., None, :]).mT

    def response(
        self, ground: np.ndarray, dt: float, derivative: int = 0, rows: np.ndarray | slice = slice(None)
    ) -> Float[np.ndarray, "time floor"]:
        """Relative, from rest. Along s = sigma + i w it dies before the transform wraps it round."""
        length = fft.next_fast_len(2 * len(ground), real=True)
        s = 6 / (length * dt) + 2j * np.pi * fft.rfftfreq(length, dt)
        fading = np.exp(-s[0].real * dt * np.arange(len(ground)))
        spectrum = (s**derivative * fft.rfft(ground * fading, length))[:, None] * self.transfer(s, rows)
        return fft.irfft(spectrum, length, axis=0)[: len(ground)] / fading[:, None]


def chain(stories: int) -> np.ndarray:
    """From the floors' displacements to the stories' drifts."""
    return np.eye(stories) - np.eye(stories, k=-1)


@dataclass(frozen=True, eq=False)
class Planar:
    """`rows @ point - means` is standard normal beforehand. A search begins at the `starts`."""

    heights: np.ndarray
    masses: np.ndarray
    rows: np.ndarray
    means: np.ndarray
    starts: Points
    # So many delays of measured levels end a point, in units of USUAL_CLOCK.
    clocks: int = 0

    @classmethod
    def of(cls, heights: np.ndarray, masses: np.ndarray, on_soil: bool = False) -> Self:
        count, numbers = len(heights), range(1, len(heights) + 1)
        ratios = [f"ratio.{mode}" for mode in range(min(count, RATIOS))]
        names = [f"story.{n}.{key}" for key in (*(f"x.{key}" for key in KEYS), "mass") for n in numbers]
        names, rows, means = [*names, "sway", *ratios], [], []
        sway, doubt = FOUNDATION[on_soil]
        foundation = Expectation.of({"sway": 1.0}, np.log(sway), doubt)
        building = Building(stories=count, height=heights.tolist())
        for sums, mean, covariance in (*expectations(building), foundation, ratios_by_mode(ratios)):
            if set(sums[0]) <= set(names):
                root = np.linalg.cholesky(covariance)
                weights = [[terms.get(name, 0.0) for name in names] for terms in sums]
                rows.append(solve_triangular(root, weights, lower=True))
                means.append(solve_triangular(root, mean, lower=True))

        taper, rigidity = -TAPER * np.linspace(-0.5, 0.5, count), heights.mean() * heights.sum() ** 2
        springs = taper - 1.5 * np.log(heights / heights.mean())
        rest = np.r_[np.zeros(count), np.log(sway) + doubt / 2, np.full(len(ratios), np.log(START_DAMPING))]
        starts = [np.r_[springs, *(taper + np.log(x * rigidity) for x in both), rest] for both in MIXTURES]
        return cls(heights, masses / masses.mean(), np.vstack(rows), np.concatenate(means), np.array(starts))

    def resembling(self, stiffnesses: Float[np.ndarray, "key story"]) -> Self:
        """Expected to have the proportions of an earlier fit. What that fit lacked is NaN."""
        count, springs = len(self.heights), np.log(stiffnesses[0])
        rigidity = springs.mean() + np.log(self.heights.mean() * self.heights.sum() ** 2)
        negligible = rigidity + np.array([[0.0], [-9.0], [6.0]])
        logs = np.where(np.isnan(stiffnesses), negligible, np.log(stiffnesses)) - springs.mean()
        point = np.r_[logs.ravel(), self.starts[0, 3 * count :]]
        return replace(self, means=self.rows @ point, starts=point[None])

    def with_clocks(self, count: int) -> Self:
        rows, means = block_diag(self.rows, np.eye(count)), np.pad(self.means, (0, count))
        return replace(
            self, rows=rows, means=means, starts=np.pad(self.starts, ((0, 0), (0, count))), clocks=count
        )

    @property
    def sway(self) -> int:
        """The place of the foundation's sway in a point."""
        return 4 * len(self.heights)

    def stiffened(self, point: Point, factor: float) -> Point:
        return point + np.log(factor) * (np.arange(len(point)) < 3 * len(self.heights))

    def dynamics(self, points: Points) -> Dynamics:
        count, points = len(self.heights), points[:, : points.shape[1] - self.clocks]
        ends = np.cumsum([count, count, count, count, 1])
        springs, bending, section, masses, sway, ratios = np.split(np.exp(points), ends, axis=1)
        masses = self.masses * masses / masses.mean(axis=1, keepdims=True)
        stories = flexure.condensed(
            springs,
            flexure.column_stiffness(self.heights, bending),
            flexure.overturning_flexibility(self.heights, section, None),
        ).stiffness
        # In series with the first story, under shears that fall evenly with height.
        flexibility = np.linalg.inv(stories)
        flexibility[:, 0, 0] += sway[:, 0] * (flexibility @ (1 - (np.arange(count) / count) ** 2)).sum(axis=1)
        stories = np.linalg.inv(flexibility)
        scaled = chain(count) / np.sqrt(masses)[:, None]
        squares, vectors = np.linalg.eigh(scaled.mT @ stories @ scaled)
        ratios = ratios[:, np.minimum(np.arange(count), ratios.shape[1] - 1)]
        return Dynamics(
            masses, stories, np.sqrt(np.abs(squares)), vectors / np.sqrt(masses)[..., None], ratios
        )
