"""The classic fourth-order Runge-Kutta method, for accurate histories."""

import jax
import jax.numpy as jnp
from jax import Array

from swaylab.mechanics.assembly import Assembly, Motion
from swaylab.mechanics.lanes import Lanes
from swaylab.solvers.stepper import StepInputs, Stepper


class RungeKutta(Stepper):
    def step(self, system: Assembly, state: Motion, inputs: StepInputs, t: Lanes, h: Lanes) -> Motion:
        u, v, a, links = state

        # A loop, not three copies: the force law is compiled once, and XLA does not fuse it into a tangle.
        def stage(index: Array, carry: tuple[Array, ...]) -> tuple[Array, ...]:
            v_stage, a_stage, v_sum, a_sum = carry
            c, weight = jnp.where(index < 2, 0.5, 1.0), jnp.where(index < 2, 2.0, 1.0)
            u_stage, v_stage = u + c * h * v_stage, v + c * h * a_stage
            a_stage, _ = system.accelerate(links, u_stage, v_stage, inputs.during(c), t + c * h, c * h)
            return v_stage, a_stage, v_sum + weight * v_stage, a_sum + weight * a_stage

        _, _, v_sum, a_sum = jax.lax.fori_loop(0, 3, stage, (v, a, v, a))
        u, v = u + h / 6 * v_sum, v + h / 6 * a_sum
        return Motion(u, v, *system.accelerate(links, u, v, inputs.after, t + h, h))
