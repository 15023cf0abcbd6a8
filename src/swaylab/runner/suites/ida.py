"""The curves of incremental dynamic analysis, read at a stated intensity."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from swaylab.runner.suites.result import SuiteResult

LEVELS = 15
# A level is read if most of the curves pass through it, or so many.
ENOUGH_CURVES = 10
# A motion that was run at one scale has no curve. It is read in proportion, within this factor of its run.
NEAR = 1.1


class Curves(NamedTuple):
    """Each motion scaled up, in one direction. A collapse is a demand of inf."""

    intensity: Float[np.ndarray, "motion scale"]
    demand: Float[np.ndarray, "motion scale draw"]

    @property
    def span(self) -> tuple[Float[np.ndarray, " motion"], Float[np.ndarray, " motion"]]:
        margin = NEAR if self.intensity.shape[1] == 1 else 1
        return self.intensity[:, 0] / margin, self.intensity[:, -1] * margin

    def at(self, level: float) -> Float[np.ndarray, "motion draw"]:
        """On the straight line between the runs either side, for the motions that have both."""
        lowest, highest = self.span
        motions = np.flatnonzero((lowest <= level) & (level <= highest))
        x = self.intensity[motions]
        if x.shape[1] == 1:
            return self.demand[motions, 0] * level / x
        above, rows = np.maximum((x < level).sum(axis=1), 1), np.arange(len(x))
        left, right = x[rows, above - 1, None], x[rows, above, None]
        lower, upper = self.demand[motions, above - 1], self.demand[motions, above]
        with np.errstate(invalid="ignore"):
            line = lower + (upper - lower) * (level - left) / (right - left)
        # No line leads to a collapse, so there the nearer run decides.
        return np.where(np.isfinite(line), line, np.where(level**2 < left * right, lower, upper))


def ida_curves(result: SuiteResult, intensity: np.ndarray, demand: np.ndarray) -> list[Curves]:
    """From two values for each run. A reversed motion has a curve of its own."""
    # The rows run by motion, then scale, then draw.
    shape = result.motions, -1, max(result.draws, 1)
    scales = result.columns["scale"].reshape(shape)[0, :, 0]
    demand = np.where(result.columns["collapsed"], np.inf, demand).reshape(shape)
    order = np.argsort(np.abs(scales))
    directions = order[scales[order] > 0], order[scales[order] < 0]
    return [Curves(intensity.reshape(shape)[:, up, 0], demand[:, up]) for up in directions if len(up)]


def stripes(curves: list[Curves], top: float = np.inf) -> Iterator[tuple[float, np.ndarray]]:
    """Even levels of intensity up to `top`, each with the demands that the curves give there."""
    lowest, highest = (np.concatenate(ends) for ends in zip(*(part.span for part in curves), strict=True))
    # A silent motion has no curve.
    lowest, highest = np.sort(lowest[highest > 0]), np.sort(highest[highest > 0])
    enough = min(ENOUGH_CURVES, len(lowest) // 2 + 1)

    def covered(levels: np.ndarray) -> np.ndarray:
        return levels[lowest.searchsorted(levels, "right") - highest.searchsorted(levels) >= enough]

    ends = covered(np.minimum(np.r_[lowest, highest], top))
    if len(ends) and len(lowest) * curves[0].demand.shape[2] > 1:
        for level in covered(np.unique(np.linspace(ends.min(), ends.max(), LEVELS))):
            yield level, np.concatenate([part.at(level).ravel() for part in curves])
