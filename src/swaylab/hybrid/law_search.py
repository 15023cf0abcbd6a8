"""Levenberg-Marquardt on a specimen's law, one iteration for each replay of its readings."""

import math

import numpy as np
from jaxtyping import Float

from swaylab.hybrid.replay import CURRENT, NUDGED, TRIAL
from swaylab.hybrid.specimen import Specimen
from swaylab.hybrid.twins import Updating

# How far off the nominal law is thought to be, as a standard deviation of each coordinate.
PRIOR = 0.3
NUDGE = 1e-4
# Random candidates are tried this far from the trial: until a law yields, its strength has no slope.
LEAPS = np.array([0.3, 0.3, 0.3, 0.1, 0.1, 0.1, 0.03, 0.03])
# Errors of form last for several readings, so each counts for less than an independent one.
ALIKE = 4.0


class LawSearch:
    """A coordinate is the logarithm of a positive value over the nominal, or else a scaled difference.

    `reach` is the largest displacement that is expected.
    """

    def __init__(self, specimen: Specimen, updating: Updating, reach: float) -> None:
        self.names = updating.learned(specimen)
        parameters = [specimen.parameters()[name] for name in self.names]
        stiffness = float(specimen.spring.initial_stiffness)
        # A dashpot's is the one that gives 10% damping at about 1.5 Hz.
        typical = {"damping": 0.02 * stiffness, **specimen.spring.scales(stiffness, reach)}
        self._nominal = np.array([parameter.value for parameter in parameters], float)
        self._positive = np.array([p.spec.positive or (p.mass_power > 0 < p.value) for p in parameters])
        self._size = np.maximum(np.abs(self._nominal), [typical.get(name, 1.0) for name in self.names])
        self._strengths = np.array([parameter.role == "strength" for parameter in parameters])
        self._limits = np.array([(p.spec.low, p.spec.high) for p in parameters], float).T
        with np.errstate(all="ignore"):
            ratios = np.log(np.maximum(self._limits, 0) / self._nominal)
        own = np.where(self._positive, ratios, (self._limits - self._nominal) / self._size)
        self._low, self._high = np.clip(own, -math.log(updating.max_ratio), math.log(updating.max_ratio))
        self._widest = math.log(updating.max_ratio)
        self._random, self._damping = np.random.default_rng(0), 1e-3
        self.current = np.zeros(len(self.names))
        self._propose(self.current)

    def values(self, z: Float[np.ndarray, "*candidate parameter"]) -> np.ndarray:
        values = np.where(self._positive, self._nominal * np.exp(z), self._nominal + self._size * z)
        return np.clip(values, *self._limits)

    @property
    def at_bounds(self) -> list[str]:
        """The parameters that `max_ratio` holds back."""
        return [name for name, z in zip(self.names, self.current, strict=True) if abs(z) >= self._widest]

    def iterate(self, products: np.ndarray, readings: int, least_error: float, most_misfit: float) -> bool:
        """Judge the `candidates` by their replay, and propose the next. True if the trial became current.

        Raises `ArithmeticError` and keeps the current law, if the trial's replay is not finite or its sum of
        squares passes `most_misfit`.
        """
        z, squares, nudged = self.candidates, products.diagonal(), slice(NUDGED, NUDGED + len(self.names))
        if not np.isfinite(products[TRIAL, TRIAL : nudged.stop]).all():
            self._propose(self.current)
            raise ArithmeticError("the law's force was not finite")
        variance = ALIKE * max(min(squares[TRIAL], squares[CURRENT]) / readings, least_error**2)
        costs = np.where(np.isfinite(squares), squares / variance + (z * z).sum(axis=1) / PRIOR**2, np.inf)
        costs[nudged] = np.inf
        better, best = costs[TRIAL] <= costs[CURRENT] * (1 + 1e-9), int(costs.argmin())
        if best >= NUDGED and costs[best] < min(costs[:NUDGED]) - 1:
            following = z[best]
        elif better:
            slopes = 1 / (self._nudges * math.sqrt(variance))
            normal = products[nudged, nudged] * np.outer(slopes, slopes) + np.eye(len(slopes)) / PRIOR**2
            gradient = products[TRIAL, nudged] * slopes / math.sqrt(variance) + z[TRIAL] / PRIOR**2
            following = z[TRIAL] + self._step(z[TRIAL], normal, gradient)
        else:
            following = self.current
        # A trial that repeats the current law says nothing of how long a step may be.
        if (z[TRIAL] != z[CURRENT]).any():
            self._damping = min(max(self._damping * (0.2 if better else 10), 1e-6), 10)
        fits = squares[TRIAL] <= most_misfit
        if better and fits:
            self.current = z[TRIAL]
        self._propose(following)
        if better and not fits:
            raise ArithmeticError("the law explained under half of the measured force")
        return bool(better)

    def _step(self, z: np.ndarray, normal: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        free = ~(((z <= self._low) & (gradient > 0)) | ((z >= self._high) & (gradient < 0)))
        damped = normal * np.outer(free, free) + np.diag(normal.diagonal() * np.where(free, self._damping, 1))
        step = np.linalg.solve(damped, -gradient * free)
        return step / max(1, np.abs(step).max() / PRIOR)

    def _propose(self, trial: np.ndarray) -> None:
        trial, count = np.clip(trial, self._low, self._high), len(trial)
        self._nudges = np.where(trial + NUDGE > self._high, -NUDGE, NUDGE)
        moved = np.arange(count) == self._random.integers(count, size=(len(LEAPS), 1))
        moved[::2] = self._strengths if self._strengths.any() else moved[::2]
        leaps = trial + moved * (LEAPS * self._random.standard_normal(len(LEAPS)))[:, None]
        leaps = np.clip(leaps, self._low, self._high)
        self.candidates = np.vstack([self.current, trial, trial + np.diag(self._nudges), leaps])
