"""Equations of motion in the form that the simulator runs.

The last axis of every array is the lane: one of many runs made side by side, each with its own
parameters, its own input, or both.
"""

from abc import abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array
from jaxtyping import Bool, Float

Inputs = Float[Array, "input lane"]
Lanes = Float[Array, " lane"]
# The inputs at a fraction, from 0 to 1, of the current step.
During = Callable[[Any], Inputs]


class System(eqx.Module):
    """Anything that can be stepped through time. A state is a pytree of arrays that end in the lane axis."""

    @abstractmethod
    def start(self, inputs: Inputs, t: Lanes) -> Any: ...

    @abstractmethod
    def step(self, state: Any, during: During, after: Inputs, t: Lanes, h: Lanes) -> Any:
        """From `t` to `t + h`. The inputs there are `after`, which differs from `during(1)` at a jump."""

    @abstractmethod
    def observe(self, state: Any, inputs: Inputs) -> Float[Array, "output lane"]: ...

    @abstractmethod
    def sound(self, state: Any) -> Bool[Array, " lane"]:
        """False where the motion has run away."""


class Motion(NamedTuple):
    u: Float[Array, "dof lane"]
    v: Float[Array, "dof lane"]
    a: Float[Array, "dof lane"]
    memory: Any


# Far past any real motion, and far enough below overflow that squares and cubes stay finite.
RUNAWAY = 1e30


class SecondOrder(System):
    """u'' = f(u, u', inputs, t), by the classic Runge-Kutta method."""

    u0: Float[Array, "dof lane"]
    v0: Float[Array, "dof lane"]

    def rest(self) -> Any:
        return ()

    @abstractmethod
    def accelerate(
        self, memory: Any, u: Array, v: Array, inputs: Inputs, t: Lanes, dt: Lanes
    ) -> tuple[Array, Any]:
        """u'' and the trial memory at time `t`, which is `dt` after the committed `memory`."""

    def start(self, inputs: Inputs, t: Lanes) -> Motion:
        a, memory = self.accelerate(self.rest(), self.u0, self.v0, inputs, t, jnp.zeros_like(t))
        return Motion(self.u0, self.v0, a, memory)

    def step(self, state: Motion, during: During, after: Inputs, t: Lanes, h: Lanes) -> Motion:
        u, v, a, memory = state

        # A loop, not three copies: the force law is compiled once, and XLA does not fuse it into a tangle.
        def stage(index: Array, carry: tuple[Array, ...]) -> tuple[Array, ...]:
            v_stage, a_stage, v_sum, a_sum = carry
            c, weight = jnp.where(index < 2, 0.5, 1.0), jnp.where(index < 2, 2.0, 1.0)
            u_stage, v_stage = u + c * h * v_stage, v + c * h * a_stage
            a_stage, _ = self.accelerate(memory, u_stage, v_stage, during(c), t + c * h, c * h)
            return v_stage, a_stage, v_sum + weight * v_stage, a_sum + weight * a_stage

        _, _, v_sum, a_sum = jax.lax.fori_loop(0, 3, stage, (v, a, v, a))
        u, v = u + h / 6 * v_sum, v + h / 6 * a_sum
        return Motion(u, v, *self.accelerate(memory, u, v, after, t + h, h))

    def sound(self, state: Motion) -> Bool[Array, " lane"]:
        return jnp.all(jnp.abs(state.u) + jnp.abs(state.a) < RUNAWAY, axis=0)
