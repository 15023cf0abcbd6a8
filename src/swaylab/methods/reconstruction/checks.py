"""Each measured level in turn is left out, and predicted from the others."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.interpolate import make_interp_spline

from swaylab.methods.reconstruction.long_periods import high_passed
from swaylab.methods.reconstruction.planar import Planar, Point
from swaylab.methods.reconstruction.spreading import Smoother
from swaylab.methods.reconstruction.sway import Sway
from swaylab.methods.reconstruction.tuning import retune


class LeftOut(NamedTuple):
    """A level's relative displacement: as measured, predicted, and by the better of two interpolations."""

    measured: np.ndarray
    predicted: np.ndarray
    interpolated: np.ndarray

    def r2(self, estimate: np.ndarray) -> float:
        return float(1 - np.mean((estimate - self.measured) ** 2) / self.measured.var())


def interpolation(heights: np.ndarray, floors: np.ndarray, cubic: bool) -> Float[np.ndarray, "floor level"]:
    """Over the height, through the ground and these floors. Through three points, a cubic is a parabola."""
    above, degree = np.cumsum([0, *heights]), min(3 if cubic else 1, len(floors))
    return make_interp_spline(above[[0, *floors]], np.eye(len(floors) + 1)[:, 1:], degree)(above[1:])


def left_out(planar: Planar, sway: Sway, point: Point, floor: int, corner: float) -> LeftOut:
    """The model is fitted again from `point`, without that floor.

    Histories are compared above the `corner`.
    """
    rest = sway.without(floor)
    dynamics = planar.dynamics(retune(planar, rest, point).point[None]).lane(0)
    predicted = Smoother.of(dynamics, rest).displacements().values[:, floor - 1]
    weights = np.array(
        [interpolation(planar.heights, rest.floors, cubic)[floor - 1] for cubic in (False, True)]
    )
    histories = np.column_stack(
        [sway.displacements[:, sway.floors == floor], predicted, rest.displacements @ weights.T]
    )
    measured, predicted, *rivals = (high_passed(histories, sway.dt, corner) if corner else histories).T
    return LeftOut(measured, predicted, min(rivals, key=lambda rival: float(np.sum((rival - measured) ** 2))))
