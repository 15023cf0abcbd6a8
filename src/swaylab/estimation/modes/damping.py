"""The damping of a structure that is fitted to modes: from their ratios, or else a usual one."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from swaylab.estimation.estimate import estimate
from swaylab.estimation.least_squares import Points
from swaylab.estimation.likelihood import Likelihood
from swaylab.estimation.modes.misfit import KNOWN_NOISE, Whole
from swaylab.estimation.prior import Prior
from swaylab.estimation.starts.scales import damping_scales
from swaylab.estimation.unknowns import Unknowns, Values
from swaylab.mechanics.structures.assembled import Assembled

# The least standard deviation of a measured ratio's logarithm, and that of an assumed one as a share of it.
SCATTER, ASSUMED = 0.3, 0.5


@dataclass(frozen=True, eq=False)
class DampingMisfit(Likelihood):
    """Only the damping of `structure` is unknown. `ratios` were measured in these of its `modes`."""

    structure: Assembled
    scales: Values
    modes: Sequence[int]
    ratios: Sequence[float]
    targets: Sequence[Whole] = (Whole(),)
    trials: int = 1

    @functools.cached_property
    def unknowns(self) -> Unknowns:
        return Unknowns(self.structure.parameters(), self.scales, 1)

    def residuals(self, entries: Points, target: Any) -> np.ndarray:
        weighted = np.full((len(self.modes) + 1, 1, len(entries)), np.sqrt(KNOWN_NOISE))
        for trial, own in enumerate(entries):
            modes = self.structure.with_values(self.unknowns.named(own, 0)).matrices().modes()
            ratios = np.maximum(modes.damping_ratio[list(self.modes)], 1e-9)
            weighted[:-1, 0, trial] = np.log(ratios / self.ratios) / SCATTER
        return weighted


def with_damping_assumed(structure: Assembled) -> Assembled:
    """With a number for each unknown that leaves the undamped modes alone."""
    idle = {n: p for n, p in structure.parameters("damping", "initial", "load").items() if p.unknown}
    return structure.with_values({n: p.value.start or 0.03 * p.spec.positive for n, p in idle.items()})


def fitted_damping(
    structure: Assembled, modes: Sequence[int], ratios: Sequence[float]
) -> tuple[dict[str, float], Values, np.ndarray]:
    """The values of its unknowns, which are all of damping; their scales; and their scaled covariance."""
    usual = damping_scales(structure, with_damping_assumed(structure))
    misfit = DampingMisfit(structure, usual, modes, ratios)
    unknowns = misfit.unknowns
    start = unknowns.values(unknowns.point(usual | unknowns.hints()))
    if not modes or not unknowns:
        return start, usual, ASSUMED**2 * np.eye(len(unknowns))
    expected = unknowns.information(structure.expectations(), structure.parameters())
    prior = Prior.vague(unknowns, start).times(*expected)
    best = estimate(misfit, prior, start, steps=30, tolerance=0.01 / KNOWN_NOISE)
    normal = misfit.normal(best.point)
    excess = max(1.0, (normal.cost - KNOWN_NOISE) / max(len(modes) - len(unknowns), 1))
    return best.values, usual, np.linalg.inv(normal.hessian.shared / excess + prior.precision.shared)
