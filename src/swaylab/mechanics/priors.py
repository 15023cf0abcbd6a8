"""What is expected of a structure's parameters before any record is seen."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from jaxtyping import Float

# A 95% range is this many standard deviations either way.
Z95 = 1.959964

Sum = Mapping[str, float]


class Expectation(NamedTuple):
    """Weighted `sums` of named parameters are jointly normal. A positive one enters as its logarithm."""

    sums: Sequence[Sum]
    mean: Float[np.ndarray, " sum"]
    covariance: Float[np.ndarray, "sum sum"]

    @classmethod
    def of(cls, terms: Sum, mean: float, deviation: float) -> Self:
        return cls([terms], np.array([mean]), np.array([[deviation**2]]))

    @classmethod
    def profile(cls, sums: Sequence[Sum], mean: Any, level: float, taper: float, scatter: Any) -> Self:
        """Over the height: a common `level`, a `taper` from base to roof, and each story's `scatter`."""
        height, each = np.linspace(-0.5, 0.5, len(sums)), np.zeros(len(sums))
        smooth = level**2 + taper**2 * (np.outer(height, height) + np.outer(height**2, height**2))
        return cls(sums, each + mean, smooth + np.diag(each + np.square(scatter)))


def ratios_by_mode(names: Sequence[str]) -> Expectation:
    """Damping ratios of a few percent, each within a factor of about two of the mode before."""
    earlier = np.minimum.outer(np.arange(len(names)), np.arange(len(names)))
    covariance = 1.0 + 0.25**2 * earlier + 0.3**2 * np.eye(len(names))
    return Expectation([{name: 1.0} for name in names], np.full(len(names), np.log(0.03)), covariance)
