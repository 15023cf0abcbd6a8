"""What every structure provides. A structure is a description, from which a system is made."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from jaxtyping import Float

from swaylab.base.errors import InputError, Notice, listed
from swaylab.mechanics.lanes import by_lane
from swaylab.mechanics.modes import Modes, Rates
from swaylab.mechanics.parameters import UNKNOWN, Parameterised, Spec, Value
from swaylab.mechanics.priors import Z95, Expectation
from swaylab.mechanics.springs.base import Spring
from swaylab.mechanics.system import System
from swaylab.records.channels import Channel, Channels, RecordOptions
from swaylab.records.record import Record


class Initial(Parameterised):
    """The state at the first sample, one value a degree of freedom. What is left out is zero, or fitted.

    >>> plucked = swaylab.Oscillator(mass="2 t", initial=swaylab.Initial(displacement="10 mm"))
    """

    displacement: Annotated[Value, Spec("m", "initial", many=True, per_record=True)] = None
    velocity: Annotated[Value, Spec("m/s", "initial", many=True, per_record=True)] = None


class Demand(NamedTuple):
    """An output whose peak matters to design. `height` turns a drift into a ratio."""

    channel: Channel
    kind: Literal["drift", "floor acceleration", "other"] = "other"
    height: float | None = None
    # What the names of its story begin with.
    story: str = ""


class Structure(Parameterised, ABC):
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
    def input_samples(self, record: Record, channels: Channels) -> Float[np.ndarray, "time input"]:
        """The inputs as `system` takes them: a column for each input channel, in order, then any others."""

    @abstractmethod
    def system(self, channels: Channels, lanes: int = 1) -> System:
        """The equations, with the output channels observed in order. A parameter may have a value a lane."""

    @abstractmethod
    def natural_modes(self, channels: Channels) -> Modes: ...

    def rates(self) -> Rates:
        """How fast it responds at small amplitude, which sets the time step."""
        return Rates(0.0, 0.0)

    def seen_by(self, channels: Channels) -> Self:
        """The part of it that these channels can measure."""
        return self

    def expectations(self) -> Iterable[Expectation]:
        """The priors of its parameters. Those that a study gives with a tolerance are among them."""
        typical = {
            p + key: own for p, spring in self.springs().items() for key, own in spring.typical.items()
        }
        # Tied parameters are one unknown, with one prior.
        unknowns = {p.tie or name: (name, p) for name, p in self.parameters().items() if p.unknown}
        for name, parameter in unknowns.values():
            if name in typical and not parameter.value.tolerance:
                centre, deviation = typical[name]
                yield Expectation.of(
                    {name: 1.0}, np.log(centre) if parameter.spec.positive else centre, deviation
                )
            elif parameter.value.tolerance:
                value, tolerance = parameter.value.value, parameter.value.tolerance
                if parameter.spec.positive:
                    value, tolerance = np.log(value), np.log1p(tolerance / value)
                yield Expectation.of({name: 1.0}, value, tolerance / Z95)

    def quasi_static(self) -> Self | None:
        """Itself with no dependence on time, if that contradicts nothing that is stated of it."""
        return None

    def record_options(self, options: RecordOptions) -> RecordOptions:
        """The options to read its records with. Where time does not matter, rows with none are counted."""
        return (
            options.model_copy(update={"dt": options.dt or 1.0}) if self.quasi_static() is self else options
        )

    def with_other_damping(self, regardless: bool = False) -> Self:
        """With a second form of damping beside the first, if its damping was left out or `regardless`."""
        return self

    def resolved(self, channel: Channel) -> Channel:
        """The channel as this structure reads it, with its role stated."""
        return with_default_role(channel)

    def ground_contribution(self, record: Record, channels: Channels) -> np.ndarray | float:
        """The ground's share of each absolute displacement or velocity, which `system` leaves out."""
        return 0.0

    def default_inputs(self) -> dict[str, Channel]:
        """For a study with no channels."""
        return {}

    def default_outputs(self) -> dict[str, Channel]:
        """For a study with no output channels."""
        return {}

    def further_outputs(self) -> dict[str, Channel]:
        """What a simulation gives beside the channels."""
        return {}

    def demands(self) -> dict[str, Demand]:
        """Its drifts and floor accelerations, by name."""
        return {}

    def edges(self, drift: Channel) -> list[Channel]:
        """That drift at the plan's two edges, if the structure twists."""
        return []

    def springs(self) -> dict[str, Spring]:
        """Each spring, by the prefix of its parameters' names."""
        return {}

    def with_springs(self, springs: Sequence[Spring]) -> Self:
        return self

    def spring_outputs(self) -> dict[str, Channel]:
        """For each spring, the outputs `<prefix>drift` and `<prefix>force`."""
        return {}

    @property
    def is_linear(self) -> bool:
        """Whether its response is a sum of its modes', and so can be solved exactly."""
        return False

    @property
    def loaded(self) -> bool:
        """Whether it carries a load of its own, which no channel measures."""
        return False

    def doubts(self, channels: Channels, fitted: Sequence[tuple[Self, Record]]) -> list[Notice]:
        """Warnings about its fit to these sensors, given each record and the structure found in it."""
        return []

    def totals(self) -> dict[str, list[str]]:
        """Sums of parameters that are reported beside them, such as a truck's whole mass."""
        return {}

    def with_free_start(self) -> Self:
        """A copy whose initial state is unknown, where it is not given."""
        given, free = self.initial or Initial(), (UNKNOWN,) * self.dofs
        state = {key: value or free or None for key, value in vars(given).items()}
        return self.model_copy(update={"initial": given.model_copy(update=state)})

    def initial_state(self, lanes: int = 1) -> tuple[Any, Any]:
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


def with_default_role(channel: Channel) -> Channel:
    drives = channel.at == "ground" or channel.measures == "force"
    return channel.model_copy(update={"role": channel.role or ("input" if drives else "output")})


def output(
    quantity: str,
    at: Any = None,
    frame: str | None = None,
    of: str | None = None,
    direction: str | None = None,
) -> Channel:
    return Channel(quantity=quantity, at=at, frame=frame, role="output", of=of, direction=direction)
