"""What a sensor on a building reads, what the ground's sensors drive, and which have no place on it."""

from typing import TYPE_CHECKING

import numpy as np
from jaxtyping import Float

from swaylab.base.errors import InputError
from swaylab.mechanics import rigid_floor
from swaylab.mechanics.parameters import Value
from swaylab.mechanics.rigid_floor import DISTINCT, TILT_X, TILT_Y, TWIST, UP, X, Y
from swaylab.mechanics.sensors import Of, Reading, Row, difference
from swaylab.mechanics.springs import Linear
from swaylab.mechanics.structures.building.equations import Equations
from swaylab.mechanics.structures.building.parts import MOTION, Direction
from swaylab.mechanics.structures.floors import misused
from swaylab.records.channels import Channel, Channels, inputs, outputs

if TYPE_CHECKING:
    from swaylab.mechanics.structures.building.structure import Building

TILT: dict[Direction, int] = {"x": TILT_X, "y": TILT_Y}


def probe(building: "Building", channel: Channel) -> Row:
    level, weights, row = _level(channel), rigid_floor.sensitivity(channel), dict[int, Value]()
    for direction in building.directions:
        if weight := float(weights[MOTION[direction]]):
            row[building.dof(direction, level)] = weight
            if channel.of and level - 1 in building.levels:
                row[building.dof(direction, level - 1)] = -weight
    for direction in building.sways:
        if weight := float(weights[TILT[direction]]):
            lanes = max(np.size(parameter.value) for parameter in building.parameters().values())
            tilts = Equations(building, lanes).tilts(direction)[:, level]
            row = difference(row, dict(enumerate(-weight * tilts.T)))
    return row or {0: 0.0}


def spring_force(building: "Building", channel: Channel) -> Reading:
    """That of a story's shear springs, or at level 0 that of the bearings."""
    level, stories, reading = _level(channel), len(building.story), dict[tuple[Of, int], Value]()
    sides, first_bearing = 1 + ("twist" in building.directions), len(building.directions) * stories
    for index, direction in enumerate(building.sways):
        bearings = [first_bearing + index * sides + side for side in range(sides)]
        links = [index * stories + level - 1] if level else bearings
        reading |= {(Of.FORCE, link): channel.axis[MOTION[direction]] / len(links) for link in links}
    return reading


def influence(building: "Building", channels: Channels) -> Float[np.ndarray, "dof input"]:
    motions, heights = _ground(building, channels), np.cumsum([0, *building.heights])[building.levels, None]
    tilts = {direction: motions[TILT[direction]] for direction in building.sways}
    return np.vstack([motions[MOTION[d]] + heights * tilts.get(d, 0.0) for d in building.directions])


def carried_by(building: "Building", channel: Channel, channels: Channels) -> dict[int, float]:
    height = sum(building.heights[: _level(channel)])
    weights = rigid_floor.sensitivity(channel, height) @ _ground(building, channels)
    return {column: float(weight) for column, weight in enumerate(weights) if weight}


def check(building: "Building", channels: Channels) -> None:
    grounds = [channels[name] for name in inputs(channels) if channels[name].at == "ground"]
    # A known building may be shaken along one axis, and read along any. A fit needs all that shook it.
    shaken = rigid_floor.shown(grounds, building.radius) if grounds and building.unknowns() else (X, Y, UP)
    for name in [*inputs(channels), *outputs(channels)]:
        channel = channels[name]
        problem = misused(channel, building.kind, building.levels, bool(grounds))
        if problem := problem or _misplaced(building, channel) or _misdirected(building, channel, shaken):
            raise InputError(f"channels.{name}: {problem}")


def _level(channel: Channel) -> int:
    return 1 if channel.floor is None else channel.floor


def _ground(building: "Building", channels: Channels) -> Float[np.ndarray, "6 input"]:
    """The six rigid motions of the ground, for a unit reading of each input."""
    driving = [channels[name] for name in inputs(channels)]
    columns = [column for column, channel in enumerate(driving) if channel.at == "ground"]
    held = [X, Y, UP, TILT_X, TILT_Y, *[TWIST] * ("twist" in building.directions)]
    motions = np.zeros((6, max(1, len(driving))))
    motions[:, columns] = rigid_floor.from_sensors([driving[c] for c in columns], building.radius, held)
    return motions


def _misplaced(building: "Building", channel: Channel) -> str | None:
    if channel.of == "spring":
        return 'a building has no of = "spring"; use of = "story" for a drift'
    if not (channel.plan and building.plan) or channel.at == "ground":
        return None
    if any(abs(place) > 0.75 * side for place, side in zip(channel.plan, building.plan, strict=True)):
        return "its plan lies outside the building; measure it from the plan's centre"
    return None


def _misdirected(building: "Building", channel: Channel, shaken: list[int] | tuple[int, ...]) -> str | None:
    for axis, motion, share in zip("xyz", (X, Y, UP), channel.axis, strict=True):
        if abs(share) <= DISTINCT:
            continue
        if axis != "z" and axis not in building.directions:
            return f"the building has no stories along {axis}; remove the channel"
        if motion not in shaken and channel.frame != "relative" and channel.measures != "force":
            return f"it reads along {axis}, which the ground's channels do not fix; add one, or remove this"
    if not channel.axis[2] or channel.at == "ground":
        return None
    if channel.measures == "force" or channel.of:
        return "a building has no force or drift along z; remove the channel"
    if not all(isinstance(part.spring, Linear) for d in building.sways for part in building.parts(d)):
        return "a floor's motion along z is known only while the stories are linear; remove the channel"
    return None
