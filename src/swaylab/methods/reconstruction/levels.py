"""From a record's channels to each level's motion at the plan's centre, relative to the ground."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from swaylab.base.errors import InputError, Notice, listed
from swaylab.mechanics import rigid_floor
from swaylab.mechanics.rigid_floor import DISTINCT, TWIST, X, Y
from swaylab.mechanics.structures.building import Building
from swaylab.methods.reconstruction.sway import Sway
from swaylab.records.channels import MOTIONS, Channel, Channels
from swaylab.records.record import Record
from swaylab.records.signal import band_pass, convert_motion

IN_PLAN = {"x": X, "y": Y, "twist": TWIST}
# An acceleration that is a displacement's second derivative is noise above this, in Hz.
DERIVED_BELOW = 15.0
# No earthquake is amplified by more than the inverse of this.
LEAST_SHAKING = 0.02


class Level(NamedTuple):
    """`motion` holds displacements, then accelerations. Only the `shown` parts were measured."""

    motion: Float[np.ndarray, "2 time part"]
    shown: list[int]
    integrated: bool


@dataclass(frozen=True, eq=False)
class Measured:
    """The `sways` along "x", "y" and "twist", the `channels` on each direction's floors, and the motion of
    any base slab, to which the sways are then relative.
    """

    sways: dict[str, Sway]
    channels: dict[str, dict[int, list[str]]]
    slabs: dict[str, Sway]
    warnings: list[Notice]


def placed(channels: Channels, building: Building) -> tuple[dict[str, Channel], list[Notice]]:
    """The channels that read a level's horizontal motion, with a warning for any other."""
    kept, others, top = {}, [], len(building.heights)
    for name, channel in channels.items():
        if channel.role == "reference":
            kept[name] = channel
            continue
        if channel.at != "ground" and channel.floor not in building.levels:
            raise InputError(
                f'channels.{name}: give at = "ground", or its floor from {building.levels[0]} to {top}, '
                f"where {top} is the roof"
            )
        reference = channels.get(channel.relative_to or "")
        across = channel.of or (reference and reference.at not in (None, "ground"))
        if channel.measures not in MOTIONS or across or abs(channel.axis[2]) > DISTINCT:
            others.append(name)
            channel = channel.model_copy(update={"role": "reference"})
        elif channel.at != "ground" and channel.frame is None:
            raise InputError(
                f'channels.{name}: give frame = "absolute", as an accelerometer reads, '
                'or "relative" to the ground'
            )
        kept[name] = channel
    message = f"only the horizontal motions of levels are used, and so not {listed(others, 8)}"
    return kept, [Notice("not-assessed", message)] * bool(others)


def measured(record: Record, channels: Channels, building: Building) -> Measured:
    """A base slab with sensors of its own takes the ground's place."""
    used = {name: channel for name, channel in channels.items() if channel.role != "reference"}
    at: dict[int, list[str]] = {}
    for name, channel in used.items():
        at.setdefault(-1 if channel.floor is None else channel.floor, []).append(name)
    if -1 not in at:
        raise InputError(
            'no usable channel is at = "ground"; drifts need the motion of the base, so add a sensor of the '
            "basement or ground floor, or else of the free field"
        )

    def level(names: Sequence[str], ground: Level | None = None) -> Level:
        return _level(record, {name: used[name] for name in names}, building.radius, ground)

    ground = level(at.pop(-1))
    levels = {floor: level(at[floor], ground) for floor in sorted(at)}
    if building.isolator and 0 not in levels:
        raise InputError(
            "an isolated building needs a sensor on the slab above its isolators; add it with at = 0"
        )
    _undo_twist(levels, {floor: [used[name] for name in at[floor]] for floor in levels}, building)
    on_slab = 0 in levels
    slab = levels.pop(0, Level(0 * ground.motion, [X, Y, TWIST], False))

    sways, slabs, placed_on, warnings = {}, {}, {}, []
    for direction, part in IN_PLAN.items():
        own = {floor: level for floor, level in levels.items() if part in level.shown}
        if own and direction != "twist" and not (part in ground.shown and part in slab.shown):
            message = (
                f"direction {direction} was left out: it needs a usable sensor on the base along {direction}"
            )
            warnings.append(Notice("not-assessed", message))
        elif own:
            motion = np.stack([(level.motion - slab.motion)[..., part] for level in own.values()], axis=-1)
            base = (ground.motion + slab.motion)[1, :, part]
            if direction != "twist" and base.std() < LEAST_SHAKING * motion[1].std():
                raise InputError(
                    f"along {direction}, the ground shows next to no motion beside the floors; "
                    "check its channel's "
                    "from and unit, and that this is a record of an earthquake"
                )
            integrated = np.array([level.integrated or slab.integrated for level in own.values()])
            sways[direction] = Sway(record.dt, base, np.array(list(own)), motion[0], motion[1], integrated)
            if on_slab and direction != "twist":
                u, a = slab.motion[..., [part]]
                slabs[direction] = Sway(record.dt, base, np.zeros(1, int), u, a, np.array([slab.integrated]))
            placed_on[direction] = {
                floor: [
                    name for name in at[floor] if abs(rigid_floor.sensitivity(used[name])[part]) > DISTINCT
                ]
                for floor in own
            }
    if not sways.keys() & {"x", "y"}:
        raise InputError(
            "no direction has a usable sensor on the ground and one above it; check each channel's at and "
            "direction. A sensor at an angle needs a second one on its level"
        )
    return Measured(sways, placed_on, slabs, warnings)


def _level(record: Record, channels: Channels, radius: float, ground: Level | None) -> Level:
    sensors, readings, integrated = list(channels.values()), [], False
    rows = np.array([rigid_floor.sensitivity(sensor)[:3] for sensor in sensors])
    for (name, sensor), row in zip(channels.items(), rows, strict=True):
        readings.append(_reading(record, name))
        integrated |= sensor.quantity != "displacement"
        if ground and sensor.frame == "absolute":
            readings[-1] -= ground.motion @ row
            integrated |= ground.integrated
    weights = rigid_floor.from_sensors(sensors, radius, [X, Y, TWIST])[:3]
    # A lone sensor at an angle reads x and y together, and so shows neither.
    mixed = weights @ rows
    shown = [
        part
        for part in range(3)
        if weights[part].any() and (part == TWIST or abs(mixed[part, 1 - part]) < 0.1)
    ]
    return Level(np.stack(readings, axis=-1) @ weights.T, shown, integrated)


def _reading(record: Record, name: str) -> Float[np.ndarray, "2 time"]:
    values, quantity, dt = record[name].values, str(record[name].quantity), record.dt
    start = values[: max(2, round(0.5 / dt))]
    at_rest = quantity == "displacement" and start.std() < 0.1 * values.std()
    values = values - (start if at_rest else values).mean()
    acceleration = convert_motion(values, dt, quantity, "acceleration")
    if quantity == "displacement":
        acceleration = band_pass(acceleration, dt, 0, DERIVED_BELOW)
    return np.array([convert_motion(values, dt, quantity, "displacement"), acceleration])


def _undo_twist(levels: dict[int, Level], sensors: dict[int, list[Channel]], building: Building) -> None:
    """A lone sensor off the centre also reads its floor's twist, which the levels about it show."""
    twisted = [floor for floor, level in levels.items() if floor and TWIST in level.shown]
    heights = np.cumsum([0, *building.heights])
    for floor in levels.keys() - {0, *twisted} if twisted else ():
        shares = [
            np.interp(heights[floor], heights[[0, *twisted]], row) for row in np.eye(len(twisted) + 1)[1:]
        ]
        twist = sum(x * levels[other].motion[..., TWIST] for x, other in zip(shares, twisted, strict=True))
        arms = [rigid_floor.sensitivity(sensor)[TWIST] for sensor in sensors[floor]]
        read = rigid_floor.from_sensors(sensors[floor], building.radius, [X, Y])[:3] @ arms
        levels[floor].motion[:] -= np.multiply.outer(twist, read)
