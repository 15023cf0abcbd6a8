"""Levels whose recorder ran late or early. A delay adds a false drift: itself times the floor's velocity."""

import numpy as np

from swaylab.methods.reconstruction.planar import USUAL_CLOCK, Planar
from swaylab.methods.reconstruction.sway import Sway
from swaylab.methods.reconstruction.tuning import tune

# A delay is believed if it is so many deviations and seconds, and gains this much in cost, in a building
# that a linear model explains this well. Otherwise it could stand in for what the model lacks.
SURE, SHORTEST, LEAST_GAIN, MOST_MISFIT = 4.0, 0.004, 30.0, 0.3


def late_levels(planar: Planar, sway: Sway) -> dict[int, float]:
    """By how many seconds each floor's absolute motion is late against the ground's."""
    count = len(sway.floors)
    free = tune(planar.with_clocks(count), sway)
    delays, deviations = (
        USUAL_CLOCK * free.point[-count:],
        USUAL_CLOCK * np.linalg.norm(free.root[-count:], axis=1),
    )
    sure = np.abs(delays) > np.maximum(SURE * deviations, SHORTEST)
    if not sure.any() or free.misfit > MOST_MISFIT or tune(planar, sway).cost - free.cost < LEAST_GAIN:
        return {}
    late = np.abs(delays) > np.maximum(2 * deviations, SHORTEST / 2)
    return dict(zip(sway.floors[late].tolist(), delays[late].tolist(), strict=True))
