"""Central differences: one force evaluation a step, for the peaks of many runs."""

from typing import Any

import numpy as np

from swaylab.mechanics.assembly import Assembly, Motion
from swaylab.mechanics.lanes import Lanes
from swaylab.solvers.stepper import StepInputs, Stepper


class CentralDifference(Stepper):
    """It carries the motion with a velocity that lags half a step behind, and that lag."""

    def init(self, state: Motion) -> tuple[Motion, Lanes]:
        return state, 0 * state.u[0]

    def step(
        self, system: Assembly, carried: Any, inputs: StepInputs, t: Lanes, h: Lanes
    ) -> tuple[Motion, Lanes]:
        (u, w, a, links), lag = carried
        w = w + (lag + h / 2) * a
        u = u + h * w
        return Motion(u, w, *system.accelerate(links, u, w + h / 2 * a, inputs.after, t + h, h)), h / 2

    def state(self, carried: tuple[Motion, Lanes]) -> Motion:
        motion, lag = carried
        return motion._replace(v=motion.v + lag * motion.a)


def stable_step(omega: float, decay: float) -> float:
    """The root of (omega h / 2)^2 + decay h = 1, for the highest frequency and the largest c / m."""
    return 2 / max(decay + np.hypot(decay, omega), 1e-300)
