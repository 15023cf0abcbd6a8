"""What is believed of the scaled unknowns before the records are seen."""

from typing import NamedTuple, Self

import numpy as np

from swaylab.estimation.bordered import Bordered
from swaylab.estimation.least_squares import Point
from swaylab.estimation.unknowns import Unknowns, Values

# What the records do not fix keeps this standard deviation.
PRIOR_WIDTH = 3.0


class Prior(NamedTuple):
    """A normal distribution."""

    mean: Point
    precision: Bordered

    @classmethod
    def vague(cls, unknowns: Unknowns, values: Values) -> Self:
        """About `values`, and just tight enough to keep what the records do not fix from wandering."""
        zero = Bordered.of(
            [np.zeros((unknowns.shared + unknowns.own,) * 2)], [0], unknowns.shared, unknowns.records
        )
        return cls(unknowns.point(values), zero.plus_diagonal(PRIOR_WIDTH**-2))

    def times(self, matrix: np.ndarray, vector: np.ndarray) -> Self:
        """With more information, from `Unknowns.information`. Each record's own unknowns get the same."""
        if not matrix.any():
            return self
        shared, records = len(self.precision.shared), len(self.precision.own)
        own = np.broadcast_to(matrix[shared:, shared:], self.precision.own.shape)
        precision = self.precision + Bordered(matrix[:shared, :shared], 0 * self.precision.cross, own)
        pull = self.precision @ self.mean + np.r_[vector[:shared], np.tile(vector[shared:], records)]
        return type(self)(precision.solve(pull), precision)

    def distance(self, point: Point) -> float:
        """Mahalanobis's, squared."""
        return float((point - self.mean) @ (self.precision @ (point - self.mean)))
