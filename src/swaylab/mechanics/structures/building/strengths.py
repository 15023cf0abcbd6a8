"""What a building's yielding stories are usually like: they yield at like drift ratios, and harden alike."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from swaylab.mechanics.priors import Expectation
from swaylab.mechanics.springs.yielding import Yielding

if TYPE_CHECKING:
    from swaylab.mechanics.structures.building.structure import Building

# The standard deviations of a common level, of a taper and of a story's own scatter.
LOG_YIELD_RATIO, HARDENING = (100.0, 0.3, 0.15), (1.0, 0.03, 0.05)


def expectations(building: "Building") -> Iterator[Expectation]:
    for direction in building.sways:
        stories = {
            f"story.{number}.{direction}.": level.height
            for number, level in enumerate(building.story, 1)
            if isinstance(getattr(level, direction).spring, Yielding)
        }
        if len(stories) > 1:
            drifts = [{f"{story}yield_force": 1.0, f"{story}stiffness": -1.0} for story in stories]
            yield Expectation.profile(drifts, np.log(0.005 * np.array([*stories.values()])), *LOG_YIELD_RATIO)
            yield Expectation.profile([{f"{story}hardening": 1.0} for story in stories], 0.1, *HARDENING)
