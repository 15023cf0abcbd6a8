"""How well parameter values explain some records, as a sum of squares that is summed record by record."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

from swaylab.base.cores import on_all_cores
from swaylab.estimation.bordered import Bordered
from swaylab.estimation.least_squares import Normal, Point, Points
from swaylab.estimation.unknowns import Unknowns

DIFFERENCE_STEP = 1e-7


class Linearised(NamedTuple):
    """The residuals of record number `record`, and their derivatives by the unknowns that act on it."""

    residual: Float[np.ndarray, "time output"]
    jacobian: Float[np.ndarray, "time output column"]
    record: int


class Likelihood(ABC):
    """A subclass gives `residuals`. Each of its `targets` has the `index` of its record, and a `size`."""

    targets: Sequence[Any]

    @property
    @abstractmethod
    def unknowns(self) -> Unknowns: ...

    @abstractmethod
    def residuals(self, entries: Points, target: Any) -> Float[np.ndarray, "time output trial"]:
        """Weighted. Each row of `entries` holds the unknowns that act on this record."""

    @property
    def size(self) -> int:
        """The number of residuals that count."""
        return sum(target.size for target in self.targets)

    def costs(self, points: Points) -> np.ndarray:
        def squares(target: Any) -> np.ndarray:
            residuals = self.residuals(points[:, self.unknowns.acting_on(target.index)], target)
            return np.einsum("top,top->p", residuals, residuals)

        return np.nan_to_num(sum(on_all_cores(squares, self.targets)), nan=np.inf, posinf=np.inf)

    def linearised(self, point: Point, target: Any) -> Linearised:
        """By finite differences across lanes, which runs three times faster than forward-mode derivatives."""
        columns = self.unknowns.acting_on(target.index)
        entries = point[columns]
        steps = (
            np.where(entries + DIFFERENCE_STEP > self.unknowns.bounds[1][columns], -1, 1) * DIFFERENCE_STEP
        )
        residuals = self.residuals(np.vstack([entries, entries + np.diag(steps)]), target)
        return Linearised(residuals[..., 0], (residuals[..., 1:] - residuals[..., :1]) / steps, target.index)

    def normal(self, point: Point) -> Normal:
        def part(target: Any) -> Normal:
            residual, jacobian, _ = self.linearised(point, target)
            return Normal.of(residual.ravel(), jacobian.reshape(residual.size, -1))

        unknowns, records = self.unknowns, [target.index for target in self.targets]
        costs, gradients, hessians = zip(*on_all_cores(part, self.targets), strict=True)
        gradient = np.zeros(len(point))
        for record, own in zip(records, gradients, strict=True):
            gradient[unknowns.acting_on(record)] += own
        return Normal(sum(costs), gradient, Bordered.of(hessians, records, unknowns.shared, unknowns.records))
