"""The shear building, and the oscillator: a building of one story."""

import itertools
from abc import abstractmethod
from collections.abc import Sequence
from typing import Annotated, Any, Self

import jax
import numpy as np
from pydantic import Field

from swaylab.mechanics.parameters import UNKNOWN, Parameter, Value
from swaylab.mechanics.springs import HasSpring
from swaylab.mechanics.springs.base import Spring, stacked
from swaylab.mechanics.structures.base import by_lane
from swaylab.mechanics.structures.damping import DampingModel, undamped_modes
from swaylab.mechanics.structures.floors import Floors, reading
from swaylab.mechanics.structures.shear_system import ShearSystem
from swaylab.records.channels import Channel, Channels
from swaylab.records.settings import Measured
from swaylab.records.units import GRAVITY

MAX_STORIES = 200


class Story(HasSpring):
    """A floor's mass, and the spring and dashpot below it."""

    mass: Annotated[Value, Parameter("kg", positive=True)] = UNKNOWN
    height: Annotated[float, Measured("m"), Field(gt=0)] | None = None


class Stories(Floors):
    """The mechanics that a building and an oscillator share."""

    damping_model: DampingModel | None = None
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
        if self.damping_model:
            self.damping_model.check(self.dofs)
            if any(story.damping not in (None, 0) for story in self.levels):
                raise ValueError("damping_model replaces the dashpots; remove it, or remove damping")

    def system(self, channels: Channels, lanes: int) -> ShearSystem:
        mass, dashpots, stiffness, overturning = self._arrays(lanes)
        mass_damping = damping_matrix = None
        if self.damping_model and self.damping_model.kind == "modal":
            damping_matrix = np.moveaxis(self.damping_model.matrix(_diagonal(mass), _chain(stiffness)), 0, -1)
        elif self.damping_model:
            omega, _ = undamped_modes(_diagonal(mass), _chain(stiffness))
            mass_damping, a1 = self.damping_model.coefficients(omega)
            dashpots = a1 * stiffness

        runs, first = [], 0
        for _, alike in itertools.groupby(self.springs().values(), key=jax.tree.structure):
            springs = list(alike)
            runs.append((first, first + len(springs), stacked(springs, lanes)))
            first += len(springs)
        gravity = [overturning, by_lane(self.heights, lanes)] if self.p_delta else [None, None]
        damping = dashpots, mass_damping, damping_matrix
        u0, v0 = self.initial_state(lanes)
        fields: list[Any] = [u0, v0, 1 / mass, tuple(runs), *damping, *gravity, self.wiring(channels)]
        return ShearSystem(*fields)

    def matrices(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        mass, dashpots, stiffness, overturning = self._arrays(1)
        m, k = _diagonal(mass), _chain(stiffness)
        c = self.damping_model.matrix(m, k) if self.damping_model else _chain(dashpots)
        return m[0], c[0], (k - _chain(overturning))[0]

    def _arrays(self, lanes: int) -> tuple[np.ndarray, ...]:
        """Each story's mass, dashpot, initial stiffness and P/h, as (story, lane) arrays."""
        mass = by_lane([story.mass for story in self.levels], lanes)
        dashpots = by_lane([0.0 if story.damping is None else story.damping for story in self.levels], lanes)
        stiffness = by_lane([story.spring.initial_stiffness for story in self.levels], lanes)
        weight_above = GRAVITY * np.cumsum(mass[::-1], axis=0)[::-1]
        overturning = weight_above / by_lane(self.heights, lanes) if self.p_delta else np.zeros_like(mass)
        return mass, dashpots, stiffness, overturning


class ShearBuilding(Stories):
    """Give `story`, lowest first, or `stories = N` with each of a story's keys as a value or a list."""

    kind = "shear-building"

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
            "displacement": reading("displacement", frame="relative"),
            "velocity": reading("velocity", frame="relative"),
            "acceleration": reading("acceleration", frame="absolute"),
            "force": reading("force"),
        }


def _with_dashpot(story: Any) -> Any:
    if isinstance(story, Story):
        return story if story.damping is not None else story.model_copy(update={"damping": UNKNOWN})
    return {"damping": UNKNOWN, **story} if isinstance(story, dict) else story


def _diagonal(values: np.ndarray) -> np.ndarray:
    return values.T[:, :, None] * np.eye(len(values))


def _chain(links: np.ndarray) -> np.ndarray:
    """The (lane, floor, floor) matrix of springs or dashpots that join each floor to the one below."""
    to_drift = np.eye(len(links)) - np.eye(len(links), k=-1)
    return to_drift.T @ _diagonal(links) @ to_drift
