"""The description of a building."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self, cast

import numpy as np
from pydantic import Field

from swaylab.base.errors import InputError
from swaylab.base.settings import Amount, Keys, Measured
from swaylab.mechanics.assembly import Assembly
from swaylab.mechanics.damping import DampingModel
from swaylab.mechanics.modes import Modes
from swaylab.mechanics.parameters import UNKNOWN, Spec, Value
from swaylab.mechanics.priors import Expectation
from swaylab.mechanics.sensors import Reading, Row
from swaylab.mechanics.springs.base import Spring
from swaylab.mechanics.structures.assembled import Assembled
from swaylab.mechanics.structures.base import Demand, Initial
from swaylab.mechanics.structures.building import outputs, sensors, strengths
from swaylab.mechanics.structures.building.directions import seen_by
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
from swaylab.mechanics.structures.shear_building import MAX_STORIES, Each
from swaylab.records.channels import Channel, Channels

Length = Annotated[float, Measured("m"), Field(gt=0)]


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
        for name, parameter in self.parameters().items():
            groups = parameter.value.tied if parameter.unknown else False
            if not isinstance(groups, bool) and (top := max(itertools.chain([0], *groups))) > len(self.story):
                raise ValueError(f"{name}: there is no story {top} to tie")
        if self.soil and len(self.soil.rocking_stiffness or ()) > len(self.sways):
            raise ValueError("soil.rocking_stiffness takes one value, or one for x and one for y")
        if self.damping_model and (self.modal_damping or self.has_dashpots):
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

    @property
    def has_dashpots(self) -> bool:
        return any(part.damping is not None for d in self.directions for part in self.parts(d))

    def with_parts(self, change: Callable[[Direction, Any], Any]) -> Self:
        """With each story's part in each direction replaced by what `change` makes of it."""
        levels = (
            level.model_copy(update={d: change(d, getattr(level, d)) for d in self.directions})
            for level in self.story
        )
        return self.model_copy(update={"story": tuple(levels)})

    def with_missing(self, key: str, value: Value) -> Self:
        return self.with_parts(
            lambda _, part: part.model_copy(update={key: value}) if getattr(part, key, 0) is None else part
        )

    def with_other_damping(self, regardless: bool = False) -> Self:
        """Unknown damping is first fitted as a ratio in each mode. This adds a dashpot in each story."""
        free = self.modal_damping and (regardless or self.modal_damping.unknowns())
        return self.with_missing("damping", UNKNOWN) if free else self

    def springs(self) -> dict[str, Spring]:
        springs = {
            f"story.{n}.{d}.": part.spring for d in self.sways for n, part in enumerate(self.parts(d), 1)
        }
        return springs | (
            {"isolator." if self.isolator else "soil.": self.support.spring} if self.support else {}
        )

    def with_springs(self, springs: Sequence[Spring]) -> Self:
        given = {d: iter(springs[n * len(self.story) :]) for n, d in enumerate(self.sways)}
        stories = self.with_parts(
            lambda d, part: part.model_copy(update={"spring": next(given[d])}) if d in given else part
        )
        if self.support is None:
            return stories
        support = self.support.model_copy(update={"spring": springs[-1]})
        return stories.model_copy(update={"isolator" if self.isolator else "soil": support})

    def seen_by(self, channels: Channels) -> Self:
        return cast("Self", seen_by(self, channels))

    def expectations(self) -> Iterable[Expectation]:
        return [*super().expectations(), *expectations(self), *strengths.expectations(self)]

    def assemble(self, lanes: int = 1) -> Assembly:
        return Equations(self, lanes).assembly()

    def natural_modes(self, channels: Channels) -> Modes:
        modes = super().natural_modes(channels)
        return modes._replace(shapes=modes.shapes * self._arms())

    def initial_state(self, lanes: int = 1) -> tuple[Any, Any]:
        displacement, velocity = super().initial_state(lanes)
        return displacement / self._arms()[:, None], velocity / self._arms()[:, None]

    def _arms(self) -> np.ndarray:
        """In a shape or an initial state, a twist is given as the motion that it causes at the `radius`."""
        return np.repeat([self.radius if d == "twist" else 1.0 for d in self.directions], len(self.levels))

    def check(self, channels: Channels) -> None:
        sensors.check(self, channels)
        if self.p_delta and not self.unknowns() and np.linalg.eigvalsh(self.matrices().stiffness)[0] <= 0:
            raise InputError("the building falls under its own weight; check its masses and stiffnesses")

    def probe(self, channel: Channel) -> Row:
        return sensors.probe(self, channel)

    def reading(self, channel: Channel) -> Reading:
        is_force = channel.measures == "force"
        return sensors.spring_force(self, channel) if is_force else super().reading(channel)

    def influence(self, channels: Channels) -> np.ndarray:
        return sensors.influence(self, channels)

    def carried_by(self, channel: Channel, channels: Channels) -> dict[int, Any]:
        return sensors.carried_by(self, channel, channels)

    def default_inputs(self) -> dict[str, Channel]:
        direction = None if "x" in self.sways else "y"
        return {"ground": Channel(quantity="acceleration", at="ground", role="input", direction=direction)}

    def default_outputs(self) -> dict[str, Channel]:
        return self.further_outputs()

    def further_outputs(self) -> dict[str, Channel]:
        return outputs.displacements(self) | {name: demand.channel for name, demand in self.demands().items()}

    def demands(self) -> dict[str, Demand]:
        return outputs.demands(self)

    def edges(self, drift: Channel) -> list[Channel]:
        return outputs.edges(self, drift)

    def spring_outputs(self) -> dict[str, Channel]:
        return outputs.of_springs(self)
