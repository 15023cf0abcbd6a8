"""The linear building that best explains one direction's spectra, even if the real one yielded.

The spectra are cut into narrow bands. In each, the residuals are weighed by the inverse of their own
covariance between the levels. A frequency that wandered leaves residuals in the shape of its mode, which
then count for little, while the mode's shape still counts in full. The model's error does not shrink in a
longer record, so each band counts as the same few observations.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Complex, Float
from scipy import fft
from scipy.signal.windows import tukey

from swaylab.estimation.least_squares import Normal, levenberg_marquardt
from swaylab.methods.reconstruction.planar import USUAL_CLOCK, Dynamics, Planar, Point, Points
from swaylab.methods.reconstruction.sway import Sway

HIGHEST_HZ = 25.0
# In first frequencies: the span that is fitted.
LOWEST, HIGHEST = 0.5, 12.0
# A band's relative width, the least and the most of its lines, and the observations that it counts as.
WIDTH, FEWEST_LINES, MOST_LINES, OBSERVATIONS = 0.12, 5, 12, 2.0
# No level is taken to be known better than this share of the motion.
LEAST_ERROR = 0.05
# The record fades by e to this power, so that motion which is cut short at its end matters little.
FADING = 1.5
# The longest first period that is tried, in seconds a story.
SLOWEST = 0.35
CANDIDATES, NUDGE = 3, 1e-5


class Tuned(NamedTuple):
    """`root` times its transpose is the point's covariance.

    `misfit` is the share of the motion unexplained.
    """

    point: Point
    root: Float[np.ndarray, "unknown unknown"]
    cost: float
    misfit: float


@dataclass(frozen=True, eq=False)
class Bands:
    """Spectra of accelerations. Lines are in rising order, and `firsts` holds the first of each band."""

    s: Complex[np.ndarray, " line"]
    ground: Complex[np.ndarray, " line"]
    levels: Complex[np.ndarray, "line level"]
    rows: np.ndarray
    firsts: np.ndarray

    @classmethod
    def of(cls, sway: Sway, low: float, high: float, near: Dynamics | None = None) -> Self:
        """A model that is `near` undoes what the window does to motion that is cut short."""
        count = len(sway.ground)
        window = tukey(count, 0.15) * np.exp(-FADING * np.arange(count) / count)
        window[: count // 2] = np.exp(-FADING * np.arange(count // 2) / count)
        known = near.response(sway.ground, sway.dt, 2, sway.rows) if near else 0.0
        signals = np.column_stack([sway.ground, sway.accelerations - known])
        spectra = fft.rfft((signals - np.average(signals, axis=0, weights=window)) * window[:, None], axis=0)
        hertz = fft.rfftfreq(count, sway.dt)
        first, last = np.searchsorted(hertz, [low, min(high, HIGHEST_HZ, 0.4 / sway.dt)])
        first, bands = max(1, min(first, last - FEWEST_LINES)), []
        while first < last:
            lines = np.arange(first, min(first + max(FEWEST_LINES, round(WIDTH * first)), len(hertz)))
            bands.append(np.sort(lines[np.argsort(-np.abs(spectra[lines, 0]))][:MOST_LINES]))
            first = lines[-1] + 1
        kept, firsts = np.concatenate(bands), np.cumsum([0, *map(len, bands[:-1])])
        s = FADING / sway.duration + 2j * np.pi * hertz[kept]
        ground, levels = spectra[kept, 0], spectra[kept, 1:]
        if near:
            levels += near.transfer(s, sway.rows) * (s**2 * ground)[:, None]
        return cls(s, ground, levels, sway.rows, firsts)

    @property
    def counts(self) -> np.ndarray:
        return np.diff(self.firsts, append=len(self.s))

    def means(self, by_line: np.ndarray) -> np.ndarray:
        return (np.add.reduceat(by_line, self.firsts).T / self.counts).T

    def by_line(self, by_band: np.ndarray) -> np.ndarray:
        return np.repeat(by_band, self.counts, axis=0)

    @property
    def power(self) -> Float[np.ndarray, " band"]:
        return self.means(np.mean(np.abs(self.levels) ** 2, axis=1) + np.abs(self.ground) ** 2) + 1e-300

    def residuals(self, planar: Planar, points: Points) -> Complex[np.ndarray, "lane line level"]:
        s = self.s[:, None]
        absolute = 1 + s**2 * planar.dynamics(points).transfer(self.s, self.rows)
        if planar.clocks:
            absolute *= np.exp(-s * USUAL_CLOCK * points[:, None, -planar.clocks :])
        return self.levels - (absolute - 1) * self.ground[:, None]

    def covariances(self, residuals: np.ndarray) -> Complex[np.ndarray, "band level level"]:
        own = self.means(residuals[:, :, None] * residuals[:, None].conj())
        # A few lines cannot show every pattern of error among many levels.
        floor = LEAST_ERROR**2 * self.power + 0.02 * np.einsum("bii->b", own).real / len(self.rows)
        return own + floor[:, None, None] * np.eye(len(self.rows))


def tune(planar: Planar, sway: Sway) -> Tuned:
    """With no starting values."""
    starts = _starts(planar, sway)
    firsts = planar.dynamics(np.array(starts)).omega[:, 0] / (2 * np.pi)
    bands = Bands.of(sway, LOWEST * firsts.min(), HIGHEST * firsts[0])
    best = min((_refined(planar, bands, start, 2) for start in starts), key=lambda tuned: tuned.cost)
    return retune(planar, sway, retune(planar, sway, best.point).point)


def retune(planar: Planar, sway: Sway, point: Point) -> Tuned:
    near = planar.dynamics(point[None]).lane(0)
    first = near.omega[0] / (2 * np.pi)
    return _refined(planar, Bands.of(sway, LOWEST * first, HIGHEST * first, near), point, 2)


def _starts(planar: Planar, sway: Sway) -> list[Point]:
    """The best few of a grid of first frequencies and of mixtures of shear, bending and overturning."""
    low, high = (
        max(1 / (1.5 + SLOWEST * len(planar.heights)), 2 / sway.duration),
        min(HIGHEST_HZ, 0.4 / sway.dt),
    )
    bands, grid = Bands.of(sway, low, high), 2 * np.pi * np.geomspace(low, 0.7 * high, 120)
    every, costs = planar.dynamics(planar.starts), []
    for lane in range(len(planar.starts)):
        own = every.lane(lane)
        scaled = own._replace(omega=np.outer(grid, own.omega / own.omega[0]))
        errors = bands.levels - scaled.transfer(bands.s, bands.rows) * (bands.s**2 * bands.ground)[:, None]
        missed = bands.means(np.mean(np.abs(errors) ** 2, axis=2).T).T
        costs.append(np.log(missed + 0.05 * bands.power) @ (bands.counts / np.abs(bands.s[bands.firsts])))
    order = np.argsort(np.min(costs, axis=1))[:CANDIDATES]
    factors = (grid[np.argmin(costs, axis=1)] / every.omega[:, 0]) ** 2
    return [planar.stiffened(planar.starts[lane], factors[lane]) for lane in order]


def _refined(planar: Planar, bands: Bands, point: Point, rounds: int) -> Tuned:
    def errors(points: Points) -> np.ndarray:
        weighed = whitening @ bands.residuals(planar, points).transpose(1, 2, 0)
        parts = weighed.reshape(-1, len(points))
        return np.vstack([parts.real, parts.imag, planar.rows @ points.T - planar.means[:, None]])

    def linearise(point: Point) -> Normal:
        moved = errors(np.vstack([point, point + NUDGE * np.eye(len(point))]))
        return Normal.of(moved[:, 0], (moved[:, 1:] - moved[:, :1]) / NUDGE)

    def costs(points: Points) -> np.ndarray:
        return np.sum(errors(points) ** 2, axis=0)

    residuals = bands.residuals(planar, point[None])[0]
    for _ in range(rounds):
        inverse_roots = np.linalg.inv(np.linalg.cholesky(bands.covariances(residuals)))
        whitening = bands.by_line(inverse_roots * np.sqrt(OBSERVATIONS / bands.counts)[:, None, None])
        point = levenberg_marquardt(
            linearise, costs, point, steps=6, tolerance=3e-3, trials=5, longest_step=1.0
        ).point
        residuals = bands.residuals(planar, point[None])[0]

    squares, axes = np.linalg.eigh(linearise(point).hessian)
    cost = OBSERVATIONS * np.linalg.slogdet(bands.covariances(residuals))[1].sum()
    cost += np.sum((planar.rows @ point - planar.means) ** 2)
    # As displacements, since those make the drifts.
    missed, whole = (np.linalg.norm(x / bands.s[:, None] ** 2) for x in (residuals, bands.levels))
    return Tuned(point, axes / np.sqrt(np.maximum(squares, 1e-2)), float(cost), float(missed / whole))
