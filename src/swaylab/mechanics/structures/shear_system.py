"""The equations of a shear building: m_i (u_i'' + ag) + s_i - s_(i+1) = f_i."""

from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from swaylab.mechanics.springs.base import Spring
from swaylab.mechanics.structures.floors import Wiring
from swaylab.mechanics.systems import Inputs, Lanes, Motion, SecondOrder

ByStory = Float[Array, "story lane"]


def drifts(u: ByStory) -> ByStory:
    return jnp.concatenate([u[:1], u[1:] - u[:-1]])


def floor_forces(shear: ByStory) -> ByStory:
    return jnp.concatenate([shear[:-1] - shear[1:], shear[-1:]])


class ShearSystem(SecondOrder):
    """`runs` holds each run of neighbouring stories with one law, as (first, past the last, springs)."""

    inverse_mass: ByStory
    runs: tuple[tuple[int, int, Spring], ...]
    dashpots: ByStory
    mass_damping: Lanes | None
    damping_matrix: Float[Array, "story story lane"] | None
    # P-delta: the weight above a story over its height, and the drift at which the story has fallen.
    overturning: ByStory | None
    collapse_drift: ByStory | None
    wiring: Wiring

    def rest(self) -> Any:
        zero = jnp.zeros_like(self.u0)
        return tuple(spring.rest(zero[first:last]) for first, last, spring in self.runs), zero

    def accelerate(
        self, memory: Any, u: Array, v: Array, inputs: Inputs, t: Lanes, dt: Lanes
    ) -> tuple[Array, Any]:
        drift, rate = drifts(u), drifts(v)
        responses = [
            spring.respond(committed, drift[first:last], rate[first:last], dt)
            for (first, last, spring), committed in zip(self.runs, memory[0], strict=True)
        ]
        spring_force = jnp.concatenate([force for force, _ in responses])
        shear = spring_force + self.dashpots * rate
        if self.overturning is not None:
            shear -= self.overturning * drift
        force = -floor_forces(shear)
        if self.damping_matrix is not None:
            force -= (self.damping_matrix * v).sum(axis=1)
        for column, floor in self.wiring.forces:
            force += np.eye(len(u))[floor, :, None] * inputs[column]
        a = force * self.inverse_mass - self._ground(inputs)
        if self.mass_damping is not None:
            a -= self.mass_damping * v
        return a, (tuple(trial for _, trial in responses), spring_force)

    def observe(self, state: Motion, inputs: Inputs) -> Float[Array, "output lane"]:
        u, v, a, (_, spring_force) = state
        fields = jnp.concatenate([u, v, a, a + self._ground(inputs), drifts(u), spring_force])
        return fields.at[self.wiring.taps].get(mode="promise_in_bounds")

    def sound(self, state: Motion) -> Array:
        sound = super().sound(state)
        if self.collapse_drift is None:
            return sound
        return sound & jnp.all(jnp.abs(drifts(state.u)) < self.collapse_drift, axis=0)

    def _ground(self, inputs: Inputs) -> Array | float:
        return 0.0 if self.wiring.ground is None else inputs[self.wiring.ground]
