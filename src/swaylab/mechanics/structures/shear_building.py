"""The shear building, and the oscillator: a building of one story."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import Field

from swaylab.base.settings import Measured
from swaylab.base.units import GRAVITY
from swaylab.mechanics.assembly import Assembly
from swaylab.mechanics.lanes import by_lane
from swaylab.mechanics.links import Links, grouped
from swaylab.mechanics.maps import Chain, Dense, Diagonal
from swaylab.mechanics.modes import undamped_modes
from swaylab.mechanics.parameters import MASS, UNKNOWN, Value
from swaylab.mechanics.springs import HasSpring
from swaylab.mechanics.springs.base import Spring
from swaylab.mechanics.structures.base import output
from swaylab.mechanics.structures.floors import Floors
from swaylab.records.channels import Channel

MAX_STORIES = 200


class Story(HasSpring):
    """A floor's mass, and the spring and dashpot below it."""

    mass: Annotated[Value, MASS] = UNKNOWN
    height: Annotated[float, Measured("m"), Field(gt=0)] | None = None


class Stories(Floors):
    """A chain of stories: m_i (u_i'' + ag) + s_i - s_(i+1) = f_i, with s_i the shear in story i."""

    p_delta: bool = False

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
        if self.damping_model and any(story.damping not in (None, 0) for story in self.levels):
            raise ValueError("damping_model replaces the dashpots; remove it, or remove damping")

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
        if self.p_delta:
            weight_above, heights = GRAVITY * mass.values[::-1].cumsum(0)[::-1], by_lane(self.heights, lanes)
            links = replace(links, overturning=weight_above / heights, collapse=heights)
        return Assembly(mass.inverse(), damping, links=(links,))


class ShearBuilding(Stories):
    """Give `story`, lowest first, or `stories = N` with each of a story's keys as a value or a list."""

    kind = "shear-building"
    shorthand: ClassVar = {
        **dict.fromkeys(["stories", "story", "height"]),
        **dict.fromkeys(["mass", "damping"], UNKNOWN),
        **Story.shorthand,
    }

    story: tuple[Story, ...] = Field(min_length=1, max_length=MAX_STORIES)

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
        if type(count) is not int or not 1 <= count <= MAX_STORIES:
            raise ValueError(f"stories must be a whole number from 1 to {MAX_STORIES}, not {count!r}")
        stories: list[dict[str, Any]] = [{} for _ in range(count)]
        for key in [key for key in table if key not in cls.model_fields]:
            given = table.pop(key)
            values = list(given) if isinstance(given, list | tuple | np.ndarray) else [given] * count
            if len(values) != count:
                raise ValueError(f"{key} has {len(values)} values for {count} stories")
            for story, value in zip(stories, values, strict=True):
                story[key] = value
        return {**table, "story": stories}

    @property
    def levels(self) -> Sequence[Story]:
        return self.story

    def springs(self) -> dict[str, Spring]:
        return {f"story.{number}.": story.spring for number, story in enumerate(self.story, 1)}

    def with_springs(self, springs: Sequence[Spring]) -> Self:
        pairs = zip(self.story, springs, strict=True)
        return self.model_copy(update={"story": tuple(s.model_copy(update={"spring": k}) for s, k in pairs)})


class Oscillator(Story, Stories):
    kind = "oscillator"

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


def _with_dashpot(story: Any) -> Any:
    if isinstance(story, Story):
        return story if story.damping is not None else story.model_copy(update={"damping": UNKNOWN})
    return {"damping": UNKNOWN, **story} if isinstance(story, dict) else story
