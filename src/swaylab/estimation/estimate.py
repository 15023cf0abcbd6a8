"""The one `estimate`: from a likelihood and a prior to the most probable values and their covariance."""

import functools
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from swaylab.estimation.bordered import Bordered
from swaylab.estimation.covariance import PRIOR_WIDTH, Covariance, covariance
from swaylab.estimation.least_squares import Normal, Point, Points, levenberg_marquardt
from swaylab.estimation.likelihood import Likelihood
from swaylab.estimation.unknowns import Unknowns, Values

# Dampings that each step tries at once, as the lanes of one run.
TRIALS = 8


class Prior(NamedTuple):
    """A normal distribution over the scaled unknowns."""

    mean: Point
    precision: Bordered

    @classmethod
    def vague(cls, unknowns: Unknowns, values: Values) -> Self:
        """About `values`, and just tight enough to keep what the records do not fix from wandering."""
        zero = Bordered.of(
            [np.zeros((unknowns.shared + unknowns.own,) * 2)], [0], unknowns.shared, unknowns.records
        )
        return cls(unknowns.point(values), zero.plus_diagonal(PRIOR_WIDTH**-2))

    def distance(self, point: Point) -> float:
        """Mahalanobis's, squared."""
        return float((point - self.mean) @ (self.precision @ (point - self.mean)))


@dataclass(frozen=True, eq=False)
class Belief:
    """`cost` is the weighted sum of squares, raised by the prior's share."""

    likelihood: Likelihood
    prior: Prior
    values: dict[str, float]
    cost: float
    converged: bool

    @property
    def point(self) -> Point:
        return self.likelihood.unknowns.point(self.values)

    @functools.cached_property
    def covariance(self) -> Covariance:
        """It holds where the residuals are weighted to unit variance."""
        point, likelihood = self.point, self.likelihood
        return covariance(
            lambda: (likelihood.linearised(point, t) for t in likelihood.targets), self.prior.precision
        )


def estimate(likelihood: Likelihood, prior: Prior, start: Values, *, steps: int, tolerance: float) -> Belief:
    """Minimise N log S + the prior's squared distance, with S the sum of N squares.

    That is the posterior with the size of the noise eliminated, so the weights need be right only in ratio.
    Its exponential, S exp(distance / N), is what the steps lower. Entries of `start` that are no unknowns
    pass through to the result.
    """
    size = likelihood.size

    def costs(points: Points) -> np.ndarray:
        return likelihood.costs(points) * np.exp([min(prior.distance(point) / size, 50) for point in points])

    def linearise(point: Point) -> Normal:
        return posterior(likelihood.normal(point), prior, point, size)

    unknowns = likelihood.unknowns
    point, cost, converged, _ = levenberg_marquardt(
        linearise,
        costs,
        unknowns.point(start),
        steps=steps,
        tolerance=tolerance,
        bounds=unknowns.bounds,
        trials=TRIALS,
        longest_step=1.0,
    )
    return Belief(likelihood, prior, {**start, **unknowns.values(point)}, cost, converged)


def posterior(normal: Normal, prior: Prior, point: Point, size: int) -> Normal:
    """The normal equations of what `estimate` lowers, from those of the likelihood."""
    (squares, gradient, hessian), factor = normal, np.exp(min(prior.distance(point) / size, 50))
    pull = prior.precision * (squares / size)
    return Normal(
        squares * factor, (gradient + pull @ (point - prior.mean)) * factor, (hessian + pull) * factor
    )
