"""The one protocol for stepping through time."""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

from swaylab.mechanics.lanes import Inputs, Lanes
from swaylab.mechanics.pytree import Pytree
from swaylab.mechanics.system import Recurrent, State


class StepInputs(NamedTuple):
    """The inputs at a fraction, from 0 to 1, of a step; and `after` it, which differs only at a jump."""

    during: Callable[[Any], Inputs]
    after: Inputs


class Stepper(Pytree):
    """A method of integration. The system is an argument, so its values may change from step to step."""

    def init(self, state: State) -> Any:
        """What it carries from step to step, if that is more than the system's `state`."""
        return state

    @abstractmethod
    def step(self, system: Any, carried: Any, inputs: StepInputs, t: Lanes, h: Lanes) -> Any:
        """From `t` to `t + h`. A step of no length must leave the motion as it is."""

    def state(self, carried: Any) -> State:
        """The inverse of `init`."""
        return carried


class Recurrence(Stepper):
    """For a system that states its own next step, such as a component, a rig or a surrogate."""

    def step(self, system: Recurrent, state: State, inputs: StepInputs, t: Lanes, h: Lanes) -> State:
        return system.advance(state, inputs.after, h)
