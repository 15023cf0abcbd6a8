"""A building in the terms of its OpenSees script.

Its nodes move with the floors' centre of mass, and a twist is the motion that it causes at their radius of
gyration. Every node of a floor then carries the floor's mass.
"""

from typing import Any

import numpy as np

from swaylab.mechanics.structures.building import Building
from swaylab.mechanics.structures.building.equations import ARM

# What stands in for a rigid link is this many times as stiff as anything beside it.
RIGID = 1e5


def terms(building: Building) -> dict[str, Any]:
    matrices, to_centre = building.matrices(), _to_centre(building)
    stiffest = np.split(matrices.stiffness.diagonal(), len(building.directions))
    start = np.linalg.solve(to_centre, np.hstack(building.initial_state(1))).T
    rocking = building.soil.rocking_stiffness if building.soil else ()
    return {
        "damping": (to_centre.T @ matrices.damping @ to_centre).tolist(),
        "rigid": {d: RIGID * own.max() for d, own in zip(building.directions, stiffest, strict=True)},
        "halved": bool(building.support) and "twist" in building.directions,
        "rocking": dict(zip(building.sways, rocking, strict=False)),
        "initial": start.tolist() if start.any() else [],
    }


def _to_centre(building: Building) -> np.ndarray:
    """From the nodes' motions to the building's degrees of freedom."""
    level = np.eye(len(building.directions))
    if "twist" in building.directions:
        arms = [-ARM[direction] * building.centre_of_mass[direction == "x"] for direction in building.sways]
        level[:, -1] = np.array([*arms, 1.0]) / building.radius_of_gyration
    return np.kron(level, np.eye(len(building.levels)))
