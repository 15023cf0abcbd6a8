"""Levenberg-Marquardt on a specimen's law, one iteration for each replay of its readings."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
from jaxtyping import Float
from scipy.linalg.lapack import dposv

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
        self._leaps = _leaps(np.array([parameter.role == "strength" for parameter in parameters]))
        self._limits = np.array([(p.spec.low, p.spec.high) for p in parameters], float).T
        with np.errstate(all="ignore"):
            ratios = np.log(np.maximum(self._limits, 0) / self._nominal)
        own = np.where(self._positive, ratios, (self._limits - self._nominal) / self._size)
        self._low, self._high = np.clip(own, -math.log(updating.max_ratio), math.log(updating.max_ratio))
        self._widest = math.log(updating.max_ratio)
        self._damping = 1e-3
        self.current = np.zeros(len(self.names))
        self._nudged, self._identity = slice(NUDGED, NUDGED + len(self.names)), np.eye(len(self.names))
        self._judged: tuple[np.ndarray, np.ndarray, bool] | None = None
        self.propose()

    def values(self, z: Float[np.ndarray, "*candidate parameter"]) -> np.ndarray:
        values = np.where(self._positive, self._nominal * np.exp(z), self._nominal + self._size * z)
        return values.clip(*self._limits)

    @property
    def at_bounds(self) -> list[str]:
        """The parameters that `max_ratio` holds back."""
        return [name for name, z in zip(self.names, self.current, strict=True) if abs(z) >= self._widest]

    def judge(self, products: np.ndarray, readings: int, least_error: float, most_misfit: float) -> bool:
        """Take the replay of the `candidates`, and say whether the trial has become the current law.

        Raises `ArithmeticError` and keeps the current law, if the trial's replay is not finite or its sum of
        squares passes `most_misfit`. Either way, `propose` comes next.
        """
        self._judged, z, squares = None, self.candidates, products.diagonal()
        if not math.isfinite(products[TRIAL, TRIAL : self._nudged.stop].sum()):
            raise ArithmeticError("the law's force was not finite")
        variance = ALIKE * max(min(squares[TRIAL], squares[CURRENT]) / readings, least_error**2)
        costs = squares / variance + (z * z).sum(axis=1) / PRIOR**2
        better = not costs[TRIAL] > costs[CURRENT] * (1 + 1e-9)
        self._judged = products / variance, costs, better
        if better and not squares[TRIAL] <= most_misfit:
            raise ArithmeticError("the law explained under half of the measured force")
        if better:
            self.current = z[TRIAL]
        return better

    def propose(self) -> None:
        """Choose the next `candidates`."""
        if self._judged is None:
            return self._surround(self.current)
        (products, costs, better), z, nudged = self._judged, self.candidates, self._nudged
        # A trial that repeats the current law says nothing of how long a step may be.
        if (z[TRIAL] != z[CURRENT]).any():
            self._damping = min(max(self._damping * (0.2 if better else 10), 1e-6), 10)
        leap = nudged.stop + int(np.nan_to_num(costs[nudged.stop :], nan=np.inf).argmin())
        if costs[leap] < min(costs[TRIAL], costs[CURRENT]) - 1:
            return self._surround(z[leap])
        if not better:
            return self._surround(self.current)
        normal = products[nudged, nudged] / np.outer(self._nudges, self._nudges) + self._identity / PRIOR**2
        gradient = products[TRIAL, nudged] / self._nudges + z[TRIAL] / PRIOR**2
        return self._surround(z[TRIAL] + self._step(z[TRIAL], normal, gradient))

    def _step(self, z: np.ndarray, normal: np.ndarray, gradient: np.ndarray) -> np.ndarray:
        free = ~(((z <= self._low) & (gradient > 0)) | ((z >= self._high) & (gradient < 0)))
        damped = normal * np.outer(free, free) + np.diag(normal.diagonal() * np.where(free, self._damping, 1))
        # The damping keeps the matrix positive definite, so only an overflow can spoil this.
        step, failed = dposv(damped, -gradient * free)[1:]
        return 0 * z if failed or not math.isfinite(step.sum()) else step / max(1, np.abs(step).max() / PRIOR)

    def _surround(self, trial: np.ndarray) -> None:
        trial = trial.clip(self._low, self._high)
        self._nudges = np.where(trial + NUDGE > self._high, -NUDGE, NUDGE)
        leaps = (trial + next(self._leaps)).clip(self._low, self._high)
        self.candidates = np.concatenate(
            [[self.current, trial], trial + self._identity * self._nudges, leaps]
        )


def _leaps(strengths: np.ndarray) -> Iterator[Float[np.ndarray, "leap parameter"]]:
    """Every other leap moves the strengths together, and the rest each move one parameter."""
    random, shape = np.random.default_rng(0), (256, len(LEAPS), 1)
    moved = np.arange(len(strengths)) == random.integers(len(strengths), size=shape)
    if strengths.any():
        moved[:, ::2] = strengths
    return itertools.cycle(moved * LEAPS[:, None] * random.standard_normal(shape))
