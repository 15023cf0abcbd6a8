"""A brace or damper tested by itself: displacement in, force out."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Self

import jax.numpy as jnp
import numpy as np
from jax import Array

from swaylab.base.errors import InputError
from swaylab.base.settings import Keys
from swaylab.mechanics.lanes import Inputs, Lanes
from swaylab.mechanics.modes import Modes
from swaylab.mechanics.parameters import DASHPOT, UNKNOWN, Given, Value
from swaylab.mechanics.sensors import Gathered, Of, Reading
from swaylab.mechanics.springs import HasSpring
from swaylab.mechanics.springs.base import Spring, stacked
from swaylab.mechanics.structures.base import Initial, Structure, output
from swaylab.mechanics.system import RUNAWAY, Recurrent
from swaylab.records.channels import Channel, Channels, inputs, outputs
from swaylab.records.record import Record


class ComponentSystem(Recurrent):
    """The inputs are the displacement and its rate. The state is the spring's force and memory."""

    spring: Spring
    sensors: Gathered

    def start(self, inputs: Inputs, t: Lanes) -> Any:
        return self.spring.respond(self.spring.loaded_to(inputs[:1]), inputs[:1], inputs[1:], 0 * t)

    def advance(self, state: Any, inputs: Inputs, h: Lanes) -> Any:
        return self.spring.respond(state[1], inputs[:1], inputs[1:], h)

    def observe(self, state: Any, inputs: Inputs) -> Array:
        return self.sensors((inputs[:1], inputs[1:], state[0]))

    def stable(self, state: Any) -> Array:
        return jnp.abs(state[0][0]) < RUNAWAY


class Component(HasSpring, Structure):
    """A brace or damper tested by itself: its displacement is the input, and its force the output.

    `spring` is a name such as "bouc-wen", with that law's keys given here, or an object such as `BoucWen`.

    >>> brace = swaylab.Component(spring="menegotto-pinto", damping=0)
    """

    kind = "component"

    damping: Annotated[Value, DASHPOT] = UNKNOWN

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            spring: str | Spring = ...,
            stiffness: Given = ...,
            damping: Given = ...,
            initial: Initial | Keys | None = ...,
            **spring_keys: Any,
        ) -> None: ...

    @property
    def dofs(self) -> int:
        return 0

    def quasi_static(self) -> Self | None:
        needed, parameters = {"damping": 0.0, **self.spring.rate_independent()}, self.parameters()
        others = [parameters[name].value for name in needed if parameters[name].value != needed[name]]
        if any(value != UNKNOWN for value in others):
            return None
        return self.with_values(needed) if others else self

    def resolved(self, channel: Channel) -> Channel:
        role = "output" if channel.measures == "force" else "input"
        return channel.model_copy(update={"role": channel.role or role})

    def check(self, channels: Channels) -> None:
        if [channels[name].measures for name in inputs(channels)] != ["displacement"]:
            raise InputError("channels: a component has one input, its displacement")
        for name in [*inputs(channels), *outputs(channels)]:
            if channels[name].at is not None:
                raise InputError(f"channels.{name}: a component has no floors; remove at")
            if channels[name].role == "output" and channels[name].measures != "force":
                raise InputError(f"channels.{name}: a component's output is its force")

    def input_samples(self, record: Record, channels: Channels) -> np.ndarray:
        signal = record[inputs(channels)[0]]
        if signal.quantity != "displacement":
            raise InputError(
                f"{record.name} holds {signal.quantity}, but a component is driven by displacement"
            )
        return np.stack([signal.values, np.gradient(signal.values, record.dt)], axis=1)

    def system(self, channels: Channels, lanes: int = 1) -> ComponentSystem:
        readings = [self._reading(channels[name]) for name in outputs(channels)]
        return ComponentSystem(stacked([self.spring], lanes), Gathered.of(readings, (1, 1, 0, 1), lanes))

    def _reading(self, channel: Channel) -> Reading:
        if channel.measures == "displacement":
            return {(Of.DISPLACEMENT, 0): 1.0}
        return {(Of.FORCE, 0): 1.0, (Of.VELOCITY, 0): 0.0 if channel.of == "spring" else self.damping}

    def natural_modes(self, channels: Channels) -> Modes:
        return Modes(np.zeros(0), np.zeros(0), np.zeros((0, 0)), ())

    def default_inputs(self) -> dict[str, Channel]:
        return {"displacement": Channel(quantity="displacement", role="input")}

    def default_outputs(self) -> dict[str, Channel]:
        return {"force": output("force")}

    def springs(self) -> dict[str, Spring]:
        return {"": self.spring}

    def with_springs(self, springs: Sequence[Spring]) -> Self:
        return self.model_copy(update={"spring": springs[0]})

    def spring_outputs(self) -> dict[str, Channel]:
        return {"drift": output("displacement", of="spring"), "force": output("force", of="spring")}
