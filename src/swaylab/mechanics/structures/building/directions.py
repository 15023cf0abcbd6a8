"""The directions of a building that its channels show, and the parameters that those directions need."""

from typing import TYPE_CHECKING, Any

from swaylab.base.errors import InputError
from swaylab.mechanics import rigid_floor
from swaylab.mechanics.damping import MAX_RATIOS, padded
from swaylab.mechanics.parameters import UNKNOWN, Unknown
from swaylab.mechanics.structures.building.parts import DIRECTIONS, MOTION, Direction, DirectionalDamping
from swaylab.records.channels import Channels, inputs, outputs

if TYPE_CHECKING:
    from swaylab.mechanics.structures.building.structure import Building


def seen_by(building: "Building", channels: Channels) -> "Building":
    """A building whose twist is stated stays whole, since any shaking may turn it."""
    used = [channels[name] for name in (*inputs(channels), *outputs(channels))]
    levels = [[channel for channel in used if channel.floor == level] for level in building.levels]
    twisted = any(rigid_floor.TWIST in rigid_floor.shown(sensors, building.radius) for sensors in levels)
    if twisted and not building.plan:
        raise InputError('the sensors show twist, which needs structure.plan, as in ["40 m", "20 m"]')
    measured = {d for d in building.sways for c in used if abs(c.axis[MOTION[d]]) > rigid_floor.DISTINCT}
    wanted = {*(measured or building.sways[:1]), *["twist"] * twisted}
    kept = [d for d in building.directions if d in wanted or _twist_is_stated(building)]
    building = _with_damping(_with_geometry(_keeping(building, kept)))
    _check_sizes(building)
    return building


def _twist_is_stated(building: "Building") -> bool:
    return "twist" in building.directions and not isinstance(building.parts("twist")[0].stiffness, Unknown)


def _keeping(building: "Building", kept: list[Direction]) -> "Building":
    update: dict[str, Any] = {}
    if soil := building.soil:
        rocking = dict(zip(building.sways, padded(soil.rocking_stiffness or (UNKNOWN,), 2), strict=False))
        own = tuple(rocking[direction] for direction in kept if direction in rocking)
        update["soil"] = soil.model_copy(update={"rocking_stiffness": own})
    if ratios := building.modal_damping:
        update["modal_damping"] = ratios.model_copy(update={d: None for d in DIRECTIONS if d not in kept})
    if "twist" not in kept:
        update |= {"centre_of_mass": None, "radius_of_gyration": None}

    def change(direction: Direction, part: Any) -> Any:
        if direction not in kept:
            return None
        return part if "twist" in kept else part.model_copy(update={"eccentricity": None})

    return building.with_parts(change).model_copy(update=update)


def _with_geometry(building: "Building") -> "Building":
    """A floor's mass is about evenly spread over its plan."""
    if not building.plan or "twist" not in building.directions:
        return building
    centre = tuple(Unknown(value=0.0, tolerance=0.05 * side) for side in building.plan)
    radius = Unknown(value=building.radius, tolerance=0.2 * building.radius)
    update = {
        "centre_of_mass": building.centre_of_mass or centre,
        "radius_of_gyration": building.radius_of_gyration or radius,
    }
    building = building.model_copy(update=update)
    return building if _twist_is_stated(building) else building.with_missing("eccentricity", UNKNOWN)


def _with_damping(building: "Building") -> "Building":
    if building.damping_model or building.modal_damping or building.has_dashpots:
        return building
    ratios = dict.fromkeys(building.directions, (UNKNOWN,) * min(len(building.story), MAX_RATIOS))
    return building.model_copy(update={"modal_damping": DirectionalDamping(**ratios)})


def _check_sizes(building: "Building") -> None:
    for key, values in vars(building.initial).items() if building.initial else ():
        if values and len(values) != building.dofs:
            order = ", then ".join(building.directions)
            raise InputError(
                f"structure.initial.{key} needs {building.dofs} values, not {len(values)}: "
                f"floors {building.levels[0]} to {building.levels[-1]} in {order}"
            )
    modes = len(building.story) * len(building.directions)
    if building.damping_model and max(building.damping_model.modes or [1]) > modes:
        raise InputError(f"structure.damping_model.modes: the building has only {modes}; name lower ones")
