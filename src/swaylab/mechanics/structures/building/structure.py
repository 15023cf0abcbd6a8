"""The description of a building, and the places of its sensors."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from swaylab.base.errors import InputError
from swaylab.base.settings import Amount, Keys, Measured
from swaylab.mechanics import rigid_floor
from swaylab.mechanics.assembly import Assembly
from swaylab.mechanics.damping import MAX_RATIOS, DampingModel
from swaylab.mechanics.modes import Modes
from swaylab.mechanics.parameters import UNKNOWN, Spec, Unknown, Value
from swaylab.mechanics.priors import Expectation
from swaylab.mechanics.rigid_floor import TILT_X, TILT_Y, TWIST, UP, X, Y
from swaylab.mechanics.sensors import Of, Reading, Row, difference
from swaylab.mechanics.springs.base import Spring
from swaylab.mechanics.structures.assembled import Assembled
from swaylab.mechanics.structures.base import Demand, Initial, output
from swaylab.mechanics.structures.building.equations import Equations
from swaylab.mechanics.structures.building.expectations import expectations
from swaylab.mechanics.structures.building.parts import (
    DIRECTIONS,
    Direction,
    DirectionalDamping,
    Level,
    Soil,
    Support,
)
from swaylab.mechanics.structures.building.tables import spelt_out
from swaylab.mechanics.structures.floors import misused
from swaylab.mechanics.structures.shear_building import MAX_STORIES, Each
from swaylab.records.channels import Channel, Channels, inputs, outputs

Length = Annotated[float, Measured("m"), Field(gt=0)]
MOTION = {"x": X, "y": Y, "twist": TWIST}


class Building(Assembled):
    """Rigid floors on shear springs beside a bending column, with overturning in series, in x, y and twist.

    Give `stories` and each story's `height`. Other keys of a story are one value or a list from the lowest
    up, and serve x and y unless a table `x`, `y` or `twist` gives its own. What is left out is unknown, and
    needs no start. It holds the directions that the channels measure; twist needs the `plan`.

    >>> building = swaylab.Building(stories=6, height="4 m", mass="1000 t", plan=["42 m", "23 m"])
    """

    kind = "building"
    shorthand: ClassVar = {
        **dict.fromkeys(["stories", "story", "height", *DIRECTIONS]),
        **{
            "mass": UNKNOWN,
            "damping": UNKNOWN,
            "spring": "linear",
            "stiffness": UNKNOWN,
            "**story_keys": None,
        },
    }

    story: tuple[Level, ...] = Field(min_length=1, max_length=MAX_STORIES)
    plan: tuple[Length, Length] | None = None
    bending: bool = True
    overturning: bool = True
    p_delta: bool = False
    base: Literal["fixed", "flexible", "isolated"] = "fixed"
    isolator: Support | None = None
    soil: Soil | None = None
    centre_of_mass: Annotated[Value, Spec("m", "geometry", many=True, shown=False)] = None
    radius_of_gyration: Annotated[Value, Spec("m", "geometry", positive=True, shown=False)] = None
    damping_model: DampingModel | None = None
    modal_damping: DirectionalDamping | None = None
    includes_specimen: bool = False

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            stories: int = ...,
            story: Sequence[Keys] = ...,
            height: Each = ...,
            mass: Each = ...,
            plan: Sequence[Amount] | None = ...,
            spring: str | Spring | Sequence[str | Spring] = ...,
            stiffness: Each = ...,
            damping: Each = ...,
            x: Keys = ...,
            y: Keys = ...,
            twist: Keys = ...,
            bending: bool = ...,
            overturning: bool = ...,
            p_delta: bool = ...,
            base: str = ...,
            isolator: Keys | None = ...,
            soil: Keys | None = ...,
            centre_of_mass: Each | None = ...,
            radius_of_gyration: Each | None = ...,
            damping_model: DampingModel | Keys | None = ...,
            modal_damping: Each | None = ...,
            initial: Initial | Keys | None = ...,
            includes_specimen: bool = ...,
            **story_keys: Any,
        ) -> None: ...

    @classmethod
    def expand(cls, table: dict[str, Any]) -> dict[str, Any]:
        return spelt_out(table, cls.model_fields)

    def model_post_init(self, context: object) -> None:
        for direction in DIRECTIONS:
            for key in ("spring", "bending_stiffness", "overturning_stiffness"):
                if len({getattr(part, key, None) is None for part in self.parts(direction)}) > 1:
                    raise ValueError(f"give {direction}.{key} for every story, or for none")
        if not {"x", "y"} & set(self.directions):
            raise ValueError("a building sways along x, y or both; give a story those tables")
        if "twist" in self.directions and not self.plan:
            raise ValueError('twist needs the plan, as in plan = ["40 m", "20 m"]')
        if self.centre_of_mass is not None and len(self.centre_of_mass) != 2:
            raise ValueError("centre_of_mass needs two distances from the plan's centre, along x and y")
        if self.damping_model and (self.modal_damping or self._dashpots()):
            raise ValueError("damping_model replaces the other damping; remove it, or remove that")

    @property
    def directions(self) -> list[Direction]:
        return [direction for direction in DIRECTIONS if getattr(self.story[0], direction)]

    @property
    def sways(self) -> list[Direction]:
        return [direction for direction in self.directions if direction != "twist"]

    @property
    def support(self) -> Support | None:
        return self.isolator or self.soil

    @property
    def heights(self) -> list[float]:
        return [level.height for level in self.story]

    @property
    def levels(self) -> range:
        """The numbers of the floors that move. A base slab is 0."""
        return range(0 if self.support else 1, len(self.story) + 1)

    @property
    def dofs(self) -> int:
        return len(self.levels) * len(self.directions)

    @property
    def radius(self) -> float:
        """That of gyration of a uniform floor, which also weighs a twist against a sway."""
        return float(np.hypot(*self.plan) / np.sqrt(12)) if self.plan else 10.0

    @property
    def places(self) -> Sequence[str]:
        return [f"floor {level} {direction}" for direction in self.directions for level in self.levels]

    def parts(self, direction: Direction) -> list[Any]:
        return [getattr(level, direction) for level in self.story]

    def dof(self, direction: Direction, level: int) -> int:
        return self.directions.index(direction) * len(self.levels) + self.levels.index(level)

    def seen_by(self, channels: Channels) -> Self:
        """With the directions that the channels measure, and the parameters that those directions need."""
        used = [channels[name] for name in (*inputs(channels), *outputs(channels))]
        levels = [[c for c in used if c.floor == level] for level in self.levels]
        twisted = any(TWIST in rigid_floor.shown(sensors, self.radius) for sensors in levels)
        if twisted and not self.plan:
            raise InputError('the sensors show twist, which needs structure.plan, as in ["40 m", "20 m"]')
        whole = "twist" in self.directions and not isinstance(self.parts("twist")[0].stiffness, Unknown)
        measured = {d for d in "xy" for c in used if abs(c.axis[MOTION[d]]) > rigid_floor.DISTINCT} or {"x"}
        kept = [d for d in self.directions if whole or d in measured or (d == "twist" and twisted)]
        building = self._with_parts(lambda direction, part: part if direction in kept else None)
        return building._completed() if building.sways else self._completed()

    def _completed(self) -> Self:
        building, update = self, dict[str, Any]()
        if self.plan and "twist" in self.directions:
            centre = tuple(Unknown(value=0.0, tolerance=0.05 * side) for side in self.plan)
            radius = self.radius_of_gyration or Unknown(value=self.radius, tolerance=0.2 * self.radius)
            update = {"centre_of_mass": self.centre_of_mass or centre, "radius_of_gyration": radius}
            if isinstance(self.parts("twist")[0].stiffness, Unknown):
                building = self._with_missing("eccentricity", UNKNOWN)
        if self.soil and not self.soil.rocking_stiffness:
            update["soil"] = self.soil.model_copy(update={"rocking_stiffness": (UNKNOWN,) * len(self.sways)})
        building = building.model_copy(update=update)
        if self.modal_damping:
            unused: dict[str, None] = dict.fromkeys(set(DIRECTIONS) - set(self.directions))
            building = building.model_copy(
                update={"modal_damping": self.modal_damping.model_copy(update=unused)}
            )
        if self.initial and any(
            len(values or range(self.dofs)) != self.dofs for values in vars(self.initial).values()
        ):
            raise InputError(
                f"structure.initial needs {self.dofs} values: {', '.join(self.places[:2])} and so on"
            )
        return (
            building
            if self.damping_model or self.modal_damping or self._dashpots()
            else building._with_ratios()
        )

    def with_other_damping(self, regardless: bool = False) -> Self:
        """Unknown damping is first fitted as a ratio in each mode. This adds a dashpot in each story."""
        free = self.modal_damping and (regardless or self.modal_damping.unknowns())
        return self._with_missing("damping", UNKNOWN) if free else self

    def _with_ratios(self) -> Self:
        ratios = dict.fromkeys(self.directions, (UNKNOWN,) * min(len(self.story), MAX_RATIOS))
        return self.model_copy(update={"modal_damping": DirectionalDamping(**ratios)})

    def _dashpots(self) -> bool:
        return any(
            part.damping is not None for direction in self.directions for part in self.parts(direction)
        )

    def _with_missing(self, key: str, value: Value) -> Self:
        return self._with_parts(
            lambda _, part: part.model_copy(update={key: value}) if getattr(part, key, 0) is None else part
        )

    def _with_parts(self, change: Any) -> Self:
        levels = (
            level.model_copy(update={d: change(d, getattr(level, d)) for d in self.directions})
            for level in self.story
        )
        return self.model_copy(update={"story": tuple(levels)})

    def expectations(self) -> Iterable[Expectation]:
        return [*super().expectations(), *expectations(self)]

    def assemble(self, lanes: int = 1) -> Assembly:
        return Equations(self, lanes).assembly()

    def probe(self, channel: Channel) -> Row:
        level, weights, row = (
            1 if channel.floor is None else channel.floor,
            rigid_floor.sensitivity(channel),
            dict[int, Value](),
        )
        for direction in self.directions:
            if weight := float(weights[MOTION[direction]]):
                below = (
                    {self.dof(direction, level - 1): weight}
                    if channel.of and level - 1 in self.levels
                    else {}
                )
                row |= difference({self.dof(direction, level): weight}, below)
        for direction, tilt in (("x", TILT_X), ("y", TILT_Y)):
            if weights[tilt] and direction in self.directions:
                lanes = max(np.size(parameter.value) for parameter in self.parameters().values())
                tilts = -weights[tilt] * Equations(self, lanes).tilts(direction)[:, max(level - 1, 0)]
                row = difference(row, dict(enumerate(tilts.T)))
        return row or {0: 0.0}

    def reading(self, channel: Channel) -> Reading:
        if channel.measures != "force":
            return super().reading(channel)
        direction, stories = (
            int("y" in self.sways and abs(channel.axis[Y]) > 0.5) * (len(self.sways) - 1),
            len(self.story),
        )
        if channel.floor:
            return {(Of.FORCE, direction * stories + channel.floor - 1): 1.0}
        sides, first = 1 + ("twist" in self.directions), len(self.directions) * stories
        return {(Of.FORCE, first + direction * sides + side): 1 / sides for side in range(sides)}

    def influence(self, channels: Channels) -> np.ndarray:
        motions, heights = self._ground_motions(channels), np.cumsum([0, *self.heights])[self.levels, None]
        tilts = {"x": heights * motions[TILT_X], "y": heights * motions[TILT_Y], "twist": 0 * heights}
        return np.vstack([motions[MOTION[direction]] + tilts[direction] for direction in self.directions])

    def carried_by(self, channel: Channel, channels: Channels) -> dict[int, Any]:
        weights = rigid_floor.sensitivity(channel, sum(self.heights[: channel.floor])) @ self._ground_motions(
            channels
        )
        return {column: float(weight) for column, weight in enumerate(weights) if weight}

    def _ground_motions(self, channels: Channels) -> np.ndarray:
        """The six rigid motions of the ground, for a unit reading of each input."""
        driving = [channels[name] for name in inputs(channels)]
        columns = [column for column, channel in enumerate(driving) if channel.at == "ground"]
        known = [X, Y, UP, TILT_X, TILT_Y, *[TWIST] * ("twist" in self.directions)]
        motions = np.zeros((6, max(1, len(driving))))
        motions[:, columns] = rigid_floor.from_sensors([driving[c] for c in columns], self.radius, known)
        return motions

    def natural_modes(self, channels: Channels) -> Modes:
        """A twist is given as the motion that it causes at the radius of gyration."""
        modes = super().natural_modes(channels)
        arms = np.repeat(
            [self.radius if direction == "twist" else 1.0 for direction in self.directions], len(self.levels)
        )
        return modes._replace(shapes=modes.shapes * arms)

    def check(self, channels: Channels) -> None:
        grounds = [channels[name] for name in inputs(channels) if channels[name].at == "ground"]
        shaken = rigid_floor.shown(grounds, self.radius)
        for name in [*inputs(channels), *outputs(channels)]:
            channel = channels[name]
            if problem := misused(channel, self.kind, self.levels, bool(grounds)) or self._off_plan(channel):
                raise InputError(f"channels.{name}: {problem}")
            for axis, motion in (("x", X), ("y", Y), ("z", UP)):
                if abs(channel.axis["xyz".index(axis)]) <= rigid_floor.DISTINCT:
                    continue
                if axis != "z" and axis not in self.directions:
                    raise InputError(
                        f"channels.{name}: the building has no stories along {axis}; remove the channel"
                    )
                if grounds and motion not in shaken and channel.frame != "relative":
                    raise InputError(
                        f"channels.{name} reads along {axis} and no ground channel does; add one or remove it"
                    )

    def _off_plan(self, channel: Channel) -> str | None:
        if not (channel.plan and self.plan) or channel.at == "ground":
            return None
        if any(abs(place) > 0.75 * side for place, side in zip(channel.plan, self.plan, strict=True)):
            return "its plan lies outside the building; measure it from the plan's centre"
        return None

    def default_inputs(self) -> dict[str, Channel]:
        return {"ground": Channel(quantity="acceleration", at="ground", role="input")}

    def default_outputs(self) -> dict[str, Channel]:
        return self.further_outputs()

    def further_outputs(self) -> dict[str, Channel]:
        channels = {}
        for direction in self.sways:
            for at in self.levels:
                channels[f"floor.{at}.{direction}.displacement"] = output(
                    "displacement", at, "relative", direction=direction
                )
        return channels | {name: demand.channel for name, demand in self.demands().items()}

    def demands(self) -> dict[str, Demand]:
        drifts, accelerations = {}, {}
        for direction in self.sways:
            for at, height in enumerate(self.heights, 1):
                story, drift = (
                    f"story.{at}.{direction}.",
                    output("displacement", at, "relative", "story", direction),
                )
                drifts[f"{story}drift"] = Demand(drift, "drift", height, story)
            for at in self.levels:
                felt = output("acceleration", at, "absolute", direction=direction)
                accelerations[f"floor.{at}.{direction}.acceleration"] = Demand(felt, "floor acceleration")
            if self.isolator:
                accelerations[f"isolator.{direction}.drift"] = Demand(
                    output("displacement", 0, "relative", direction=direction)
                )
        return drifts | accelerations

    def edges(self, drift: Channel) -> list[Channel]:
        if not self.plan or "twist" not in self.directions:
            return []
        across = np.array(self.plan) / 2 * (np.abs(drift.axis[:2]) < 0.5)
        return [drift.model_copy(update={"plan": tuple((side * across).tolist())}) for side in (-1, 1)]

    def springs(self) -> dict[str, Spring]:
        springs = {
            f"story.{n}.{d}.": part.spring for d in self.sways for n, part in enumerate(self.parts(d), 1)
        }
        return springs | (
            {"isolator." if self.isolator else "soil.": self.support.spring} if self.support else {}
        )

    def with_springs(self, springs: Sequence[Spring]) -> Self:
        given = {d: iter(springs[n * len(self.story) :]) for n, d in enumerate(self.sways)}
        stories = self._with_parts(
            lambda d, part: part.model_copy(update={"spring": next(given[d])}) if d in given else part
        )
        if self.support is None:
            return stories
        support = self.support.model_copy(update={"spring": springs[-1]})
        return stories.model_copy(update={"isolator" if self.isolator else "soil": support})

    def spring_outputs(self) -> dict[str, Channel]:
        places = [(at, direction) for direction in self.sways for at in range(1, len(self.story) + 1)]
        channels = {}
        for prefix, (at, direction) in zip(self.springs(), [*places, (0, self.sways[0])], strict=False):
            channels[f"{prefix}drift"] = output("displacement", at, "relative", "story", direction)
            channels[f"{prefix}force"] = output("force", at, direction=direction)
        return channels
