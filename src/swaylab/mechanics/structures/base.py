"""What every structure provides. It knows nothing of fitting."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Annotated, ClassVar, NamedTuple, Self

import numpy as np
from jaxtyping import Float

from swaylab.errors import InputError, Notice, listed
from swaylab.mechanics.parameters import UNKNOWN, Parameter, Part, Value
from swaylab.mechanics.springs.base import Spring
from swaylab.mechanics.systems import System
from swaylab.records.channels import Channel, Channels
from swaylab.records.record import Record


class Initial(Part):
    """The state at the first sample, one value a degree of freedom. What is left out is zero, or fitted."""

    displacement: Annotated[Value, Parameter("m", many=True, per_record=True)] = None
    velocity: Annotated[Value, Parameter("m/s", many=True, per_record=True)] = None


class Modes(NamedTuple):
    """At small amplitude, in rising frequency. `shapes` has one row a mode and one column a place."""

    omega: Float[np.ndarray, " mode"]
    damping_ratio: Float[np.ndarray, " mode"]
    shapes: Float[np.ndarray, "mode place"]
    places: Sequence[str]


class Structure(Part, ABC):
    """Methods that take `channels` expect their roles and quantities resolved, and `check` passed."""

    kind: ClassVar[str]

    initial: Initial | None = None

    @property
    @abstractmethod
    def dofs(self) -> int: ...

    @abstractmethod
    def check(self, channels: Channels) -> None:
        """Raise `InputError` for a channel that has no place on this structure."""

    @abstractmethod
    def excitation(self, record: Record, channels: Channels) -> Float[np.ndarray, "time input"]:
        """The inputs as `system` takes them: a column for each input channel, in order, then any others."""

    @abstractmethod
    def system(self, channels: Channels, lanes: int) -> System:
        """The equations, with the output channels observed in order. A parameter may have a value a lane."""

    @abstractmethod
    def natural_modes(self, channels: Channels) -> Modes: ...

    def rates(self, channels: Channels) -> tuple[float, float]:
        """The slowest and the fastest rate of change at small amplitude, in 1/s. They set the time step."""
        omega, ratio, _, _ = self.natural_modes(channels)
        return (omega[0], (omega * np.maximum(1, 2 * ratio)).max()) if len(omega) else (0.0, 0.0)

    def role(self, channel: Channel) -> str:
        """The role of a channel that states none."""
        return default_role(channel)

    def carried(self, record: Record, channels: Channels) -> Float[np.ndarray, "time output"] | float:
        """The part of the outputs that the inputs fix alone: the ground's share of an absolute motion."""
        return 0.0

    def default_inputs(self) -> dict[str, Channel]:
        """For a study with no channels."""
        return {}

    def default_outputs(self) -> dict[str, Channel]:
        """For a study with no output channels."""
        return {}

    def springs(self) -> dict[str, Spring]:
        """Each spring, by the prefix of its parameters' names."""
        return {}

    def with_springs(self, springs: Sequence[Spring]) -> Self:
        return self

    def spring_outputs(self) -> dict[str, Channel]:
        """For each spring, the outputs `<prefix>drift` and `<prefix>force`."""
        return {}

    @property
    def heights(self) -> Sequence[float | None]:
        """For each spring, the height that turns its drift into a ratio."""
        return [None] * len(self.springs())

    @property
    def loaded(self) -> bool:
        """Whether it carries a load of its own, which no channel measures."""
        return False

    def blind_spots(self, channels: Channels) -> list[Notice]:
        """Warnings of what a fit is asked for, but these sensors cannot see."""
        return []

    def late_start(self, record: Record) -> list[Notice]:
        """Once fitted: a warning if it is taken to start at rest, but was loaded before `record` began."""
        return []

    def totals(self) -> dict[str, list[str]]:
        """Sums of parameters that are reported beside them, such as a truck's whole mass."""
        return {}

    def with_free_start(self) -> Self:
        """A copy whose initial state is unknown, where it is not given."""
        given, free = self.initial or Initial(), (UNKNOWN,) * self.dofs
        state = {key: value or free or None for key, value in vars(given).items()}
        return self.model_copy(update={"initial": given.model_copy(update=state)})

    def initial_state(self, lanes: int) -> tuple[np.ndarray, np.ndarray]:
        initial, zero = self.initial or Initial(), (0.0,) * self.dofs
        return by_lane(initial.displacement or zero, lanes), by_lane(initial.velocity or zero, lanes)

    def require_known(self, purpose: str) -> None:
        if unknowns := self.unknowns():
            names = listed(unknowns, 12)
            raise InputError(f"{purpose} needs a known structure; give values for {names}, or fit it first")

    def model_post_init(self, context: object) -> None:
        for key, values in vars(self.initial or Initial()).items():
            if values is not None and len(values) != self.dofs:
                raise ValueError(f"initial.{key} needs {self.dofs} values, not {len(values)}")

    def tags(self) -> dict[str, str]:
        return {"kind": self.kind}


def default_role(channel: Channel) -> str:
    return "input" if channel.at == "ground" or channel.measures == "force" else "output"


def by_lane(values: Sequence[Value], lanes: int) -> Float[np.ndarray, "value lane"]:
    """Values that are each a number, or have one number a lane."""
    array = np.empty((len(values), lanes))
    for row, value in zip(array, values, strict=True):
        row[:] = value
    return array
