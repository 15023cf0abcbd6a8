"""A brace or damper tested by itself: displacement in, force out."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

import jax.numpy as jnp
import numpy as np
from jax import Array

from swaylab.errors import InputError
from swaylab.mechanics.parameters import UNKNOWN, Parameter, Value
from swaylab.mechanics.springs import HasSpring
from swaylab.mechanics.springs.base import Spring, stacked
from swaylab.mechanics.structures.base import Modes, Structure, by_lane
from swaylab.mechanics.structures.floors import Drift, reading
from swaylab.mechanics.systems import RUNAWAY, During, Inputs, Lanes, System
from swaylab.records.channels import Channel, Channels, inputs, outputs
from swaylab.records.record import Record


class SpringForce(Channel):
    """An output that is the force in the spring alone, without the dashpot's."""


class ComponentSystem(System):
    """The inputs are the displacement and its rate. The state is the spring's force and memory."""

    spring: Spring
    damping: Array
    taps: np.ndarray

    def start(self, inputs: Inputs, t: Lanes) -> Any:
        memory = self.spring.rest(jnp.zeros_like(inputs[:1]))
        return self.spring.respond(memory, inputs[:1], inputs[1:], jnp.zeros_like(t))

    def step(self, state: Any, during: During, after: Inputs, t: Lanes, h: Lanes) -> Any:
        return self.spring.respond(state[1], after[:1], after[1:], h)

    def observe(self, state: Any, inputs: Inputs) -> Array:
        fields = jnp.concatenate([state[0] + self.damping * inputs[1:], inputs[:1], state[0]])
        return fields.at[self.taps].get(mode="promise_in_bounds")

    def sound(self, state: Any) -> Array:
        return jnp.abs(state[0][0]) < RUNAWAY


class Component(HasSpring, Structure):
    kind = "component"

    damping: Annotated[Value, Parameter("N s/m", low=0)] = UNKNOWN

    @property
    def dofs(self) -> int:
        return 0

    def role(self, channel: Channel) -> str:
        return "output" if channel.measures == "force" else "input"

    def check(self, channels: Channels) -> None:
        if [channels[name].measures for name in inputs(channels)] != ["displacement"]:
            raise InputError("channels: a component has one input, its displacement")
        for name in [*inputs(channels), *outputs(channels)]:
            if channels[name].at is not None:
                raise InputError(f"channels.{name}: a component has no floors; remove at")
            if channels[name].role == "output" and channels[name].measures != "force":
                raise InputError(f"channels.{name}: a component's output is its force")

    def excitation(self, record: Record, channels: Channels) -> np.ndarray:
        signal = record[inputs(channels)[0]]
        if signal.quantity != "displacement":
            raise InputError(
                f"{record.name} holds {signal.quantity}, but a component is driven by displacement"
            )
        return np.stack([signal.values, np.gradient(signal.values, record.dt)], axis=1)

    def system(self, channels: Channels, lanes: int) -> ComponentSystem:
        taps = [{Drift: 1, SpringForce: 2}.get(type(channels[name]), 0) for name in outputs(channels)]
        damping: Any = by_lane([self.damping], lanes)
        return ComponentSystem(stacked([self.spring], lanes), damping, np.array(taps, np.int32))

    def natural_modes(self, channels: Channels) -> Modes:
        return Modes(np.zeros(0), np.zeros(0), np.zeros((0, 0)), ())

    def default_inputs(self) -> dict[str, Channel]:
        return {"displacement": Channel(quantity="displacement", role="input")}

    def default_outputs(self) -> dict[str, Channel]:
        return {"force": reading("force")}

    def springs(self) -> dict[str, Spring]:
        return {"": self.spring}

    def with_springs(self, springs: Sequence[Spring]) -> Self:
        return self.model_copy(update={"spring": springs[0]})

    def spring_outputs(self) -> dict[str, Channel]:
        return {
            "drift": Drift(quantity="displacement", role="output"),
            "force": SpringForce(quantity="force", role="output"),
        }
