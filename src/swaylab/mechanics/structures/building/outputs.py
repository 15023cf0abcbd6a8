"""The outputs that a building gives whichever sensors it has: at the plan's centre, along each sway."""

from typing import TYPE_CHECKING

import numpy as np

from swaylab.mechanics.structures.base import Demand, output
from swaylab.records.channels import Channel

if TYPE_CHECKING:
    from swaylab.mechanics.structures.building.structure import Building


def displacements(building: "Building") -> dict[str, Channel]:
    return {
        f"floor.{at}.{direction}.displacement": output("displacement", at, "relative", direction=direction)
        for direction in building.sways
        for at in building.levels
    }


def demands(building: "Building") -> dict[str, Demand]:
    drifts, others = {}, {}
    for direction in building.sways:
        for at, height in enumerate(building.heights, 1):
            story = f"story.{at}.{direction}."
            drifts[f"{story}drift"] = Demand(_drift(at, direction), "drift", height, story)
        for at in building.levels:
            felt = output("acceleration", at, "absolute", direction=direction)
            others[f"floor.{at}.{direction}.acceleration"] = Demand(felt, "floor acceleration")
        if building.isolator:
            moved = output("displacement", 0, "relative", direction=direction)
            others[f"isolator.{direction}.drift"] = Demand(moved)
    return drifts | others


def edges(building: "Building", drift: Channel) -> list[Channel]:
    if not building.plan or "twist" not in building.directions:
        return []
    across = np.array(building.plan) / 2 * (np.abs(drift.axis[:2]) < 0.5)
    return [drift.model_copy(update={"plan": tuple((side * across).tolist())}) for side in (-1, 1)]


def of_springs(building: "Building") -> dict[str, Channel]:
    """The bearings are alike along x and y, and are read along the first of them."""
    places = [(at, direction) for direction in building.sways for at in range(1, len(building.story) + 1)]
    channels = {}
    for prefix, (at, direction) in zip(building.springs(), [*places, (0, building.sways[0])], strict=False):
        channels[f"{prefix}drift"] = _drift(at, direction)
        channels[f"{prefix}force"] = output("force", at, direction=direction)
    return channels


def _drift(at: int, direction: str) -> Channel:
    return output("displacement", at, "relative", "story", direction)
