"""The shear building, and the oscillator: a building of one story."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field

from swaylab.base.settings import Amount, Keys, Measured
from swaylab.base.units import GRAVITY
from swaylab.mechanics.assembly import Assembly
from swaylab.mechanics.damping import MAX_RATIOS, DampingModel, classical, padded
from swaylab.mechanics.lanes import by_lane
from swaylab.mechanics.links import Links, grouped
from swaylab.mechanics.maps import Chain, Dense, Diagonal
from swaylab.mechanics.modes import undamped_modes
from swaylab.mechanics.parameters import MASS, UNKNOWN, Given, Spec, Value
from swaylab.mechanics.springs import HasSpring
from swaylab.mechanics.springs.base import Spring
from swaylab.mechanics.structures.base import Initial, output
from swaylab.mechanics.structures.floors import Floors
from swaylab.records.channels import Channel

MAX_STORIES = 200

# One value for every story, or one for each.
Each = Given | Sequence[Given] | np.ndarray


class Story(HasSpring):
    """A floor's mass, and the spring and dashpot below it.

    `spring` is a name such as "bouc-wen", with that law's keys given here, or an object such as `BoucWen`.

    >>> soft = swaylab.Story(mass="3 t", spring="bilinear", yield_force="20 kN")
    >>> building = swaylab.ShearBuilding(story=[soft, swaylab.Story(mass="2 t")])
    """

    mass: Annotated[Value, MASS] = UNKNOWN
    height: Annotated[float, Measured("m"), Field(gt=0)] | None = None

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            mass: Given = ...,
            spring: str | Spring = ...,
            stiffness: Given = ...,
            damping: Given = ...,
            height: Amount | None = ...,
            **spring_keys: Any,
        ) -> None: ...


class Stories(Floors):
    """A chain of stories: m_i (u_i'' + ag) + s_i - s_(i+1) = f_i, with s_i the shear in story i."""

    p_delta: bool = False
    # A ratio for each mode, beside the dashpots.
    modal_damping: Annotated[Value, Spec("", "damping", low=0, high=3, many=True, shown=False)] = None

    @property
    @abstractmethod
    def levels(self) -> Sequence[Story]: ...

    @property
    def dofs(self) -> int:
        return len(self.levels)

    @property
    def heights(self) -> list[float | None]:
        return [story.height for story in self.levels]

    def model_post_init(self, context: object) -> None:
        super().model_post_init(context)
        if self.p_delta and None in self.heights:
            raise ValueError("p_delta = true needs a height for every story")
        if self.damping_model and (
            self.modal_damping or any(story.damping not in (None, 0) for story in self.levels)
        ):
            raise ValueError("damping_model replaces the dashpots; remove it, or remove damping")

    def with_other_damping(self, regardless: bool = False) -> Self:
        """Damping that is left out is first fitted as dashpots. This adds a ratio in each mode."""
        stated = any(story.damping != UNKNOWN for story in self.levels) and not regardless
        if self.dofs == 1 or self.modal_damping or self.damping_model or stated:
            return self
        return self.model_copy(update={"modal_damping": (UNKNOWN,) * min(self.dofs, MAX_RATIOS)})

    @property
    def is_linear(self) -> bool:
        return super().is_linear and not self.p_delta

    def assemble(self, lanes: int = 1) -> Assembly:
        mass = Diagonal(by_lane([story.mass for story in self.levels], lanes))
        dashpots = by_lane([0.0 if story.damping is None else story.damping for story in self.levels], lanes)
        links = Links(Chain(self.dofs), grouped(self.springs().values(), lanes), dashpots)
        damping: Dense | Diagonal | None = None
        # A damping model is set by the modes without gravity.
        if self.damping_model and self.damping_model.kind == "modal":
            damping = Dense.of(self.damping_model.matrix(mass.matrix(), links.linearised()[1]))
        elif self.damping_model:
            a0, a1 = self.damping_model.coefficients(undamped_modes(mass.matrix(), links.linearised()[1])[0])
            damping, links = Diagonal(a0 * mass.values), replace(links, dashpots=a1 * links.initial_stiffness)
        if self.modal_damping:
            ratios = by_lane(padded(self.modal_damping, self.dofs), lanes).T
            modes = undamped_modes(mass.matrix(), links.linearised()[1])
            damping = Dense.of(classical(mass.matrix(), *modes, ratios))
        if self.p_delta:
            weight_above, heights = GRAVITY * mass.values[::-1].cumsum(0)[::-1], by_lane(self.heights, lanes)
            links = replace(links, overturning=weight_above / heights, collapse=heights)
        return Assembly(mass.inverse(), damping, links=(links,))


class ShearBuilding(Stories):
    """Rigid floors that sway, each on the spring and dashpot of the story below it.

    Give `stories`, their number, with each key of a `Story` as one value or a list from the lowest up; or
    give `story`, a list of them. A parameter that is left out is unknown. `damping_model` replaces the
    dashpots, and `p_delta` adds the effect of gravity, which needs each `height`.

    >>> building = swaylab.ShearBuilding(
    ...     stories=3, mass="3 t", spring="bouc-wen", stiffness=["900 kN/m", "700 kN/m", "500 kN/m"]
    ... )
    """

    kind = "shear-building"
    shorthand: ClassVar = {
        **dict.fromkeys(["stories", "story", "height"]),
        **dict.fromkeys(["mass", "damping"], UNKNOWN),
        **Story.shorthand,
    }

    story: tuple[Story, ...] = Field(min_length=1, max_length=MAX_STORIES)

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            stories: int = ...,
            story: Sequence[Story | Keys] = ...,
            mass: Each = ...,
            spring: str | Spring | Sequence[str | Spring] = ...,
            stiffness: Each = ...,
            damping: Each = ...,
            height: Each | None = ...,
            p_delta: bool = ...,
            modal_damping: Each | None = ...,
            damping_model: DampingModel | Keys | None = ...,
            initial: Initial | Keys | None = ...,
            includes_specimen: bool = ...,
            **spring_keys: Any,
        ) -> None: ...

    @classmethod
    def expand(cls, table: dict[str, Any]) -> dict[str, Any]:
        if "stories" in table:
            table = cls._spelt_out(table)
        if "story" not in table:
            cls.refuse_other_keys(table, also=("stories", *Story.model_fields, "stiffness"))
            raise ValueError("give stories = N, or a [[structure.story]] table for each story")
        if table.get("damping_model") is None and isinstance(table["story"], list | tuple):
            table["story"] = [_with_dashpot(story) for story in table["story"]]
        return table

    @classmethod
    def _spelt_out(cls, table: dict[str, Any]) -> dict[str, Any]:
        count = table.pop("stories")
        if "story" in table:
            raise ValueError("give either stories = N or [[structure.story]] tables, not both")
        keys = {key: table.pop(key) for key in list(table) if key not in cls.model_fields}
        return {**table, "story": by_story(keys, count)}

    @property
    def levels(self) -> Sequence[Story]:
        return self.story

    def springs(self) -> dict[str, Spring]:
        return {f"story.{number}.": story.spring for number, story in enumerate(self.story, 1)}

    def with_springs(self, springs: Sequence[Spring]) -> Self:
        pairs = zip(self.story, springs, strict=True)
        return self.model_copy(update={"story": tuple(s.model_copy(update={"spring": k}) for s, k in pairs)})


class Oscillator(Story, Stories):
    """One mass on a spring and a dashpot. A parameter that is left out is unknown.

    `spring` is a name such as "bouc-wen", with that law's keys given here, or an object such as `BoucWen`.

    >>> swaylab.Oscillator(mass="2 t", damping="1 kN s/m").unknowns()
    ['stiffness']
    """

    kind = "oscillator"

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            mass: Given = ...,
            spring: str | Spring = ...,
            stiffness: Given = ...,
            damping: Given = ...,
            height: Amount | None = ...,
            p_delta: bool = ...,
            modal_damping: Each | None = ...,
            damping_model: DampingModel | Keys | None = ...,
            initial: Initial | Keys | None = ...,
            includes_specimen: bool = ...,
            **spring_keys: Any,
        ) -> None: ...

    @classmethod
    def expand(cls, table: dict[str, Any]) -> dict[str, Any]:
        return super().expand(_with_dashpot(table) if table.get("damping_model") is None else table)

    @property
    def levels(self) -> Sequence[Story]:
        return (self,)

    @property
    def places(self) -> Sequence[str]:
        return ["mass"]

    def springs(self) -> dict[str, Spring]:
        return {"": self.spring}

    def with_springs(self, springs: Sequence[Spring]) -> Self:
        return self.model_copy(update={"spring": springs[0]})

    def default_outputs(self) -> dict[str, Channel]:
        return {
            "displacement": output("displacement", frame="relative"),
            "velocity": output("velocity", frame="relative"),
            "acceleration": output("acceleration", frame="absolute"),
            "force": output("force"),
        }


def by_story(keys: Keys, count: Any) -> list[dict[str, Any]]:
    """A table for each story, from keys that are each one value or a list."""
    if type(count) is not int or not 1 <= count <= MAX_STORIES:
        raise ValueError(f"stories must be a whole number from 1 to {MAX_STORIES}, not {count!r}")
    stories: list[dict[str, Any]] = [{} for _ in range(count)]
    for key, given in keys.items():
        values = list(given) if isinstance(given, list | tuple | np.ndarray) else [given] * count
        if len(values) != count:
            raise ValueError(f"{key} has {len(values)} values for {count} stories")
        for story, value in zip(stories, values, strict=True):
            story[key] = value
    return stories


def _with_dashpot(story: Any) -> Any:
    if isinstance(story, Story):
        return story if story.damping is not None else story.model_copy(update={"damping": UNKNOWN})
    return {"damping": UNKNOWN, **story} if isinstance(story, dict) else story
