"""For uncoupled modes: the free motion is exact, and Simpson's rule integrates the forcing."""

import jax.numpy as jnp
from jax import Array

from swaylab.mechanics.lanes import Lanes
from swaylab.mechanics.modal_system import ModalSystem
from swaylab.solvers.stepper import StepInputs, Stepper


class Exponential(Stepper):
    def step(self, system: ModalSystem, state: Array, inputs: StepInputs, t: Lanes, h: Lanes) -> Array:
        first, middle, last = (system.forcing(inputs.during(fraction)) for fraction in (0, 0.5, 1))
        poles = system.poles_at(state * (1 + h / 2 * system.poles.real) + h / 2 * first)
        half = jnp.exp(poles * h / 2)
        return half * (half * (state + h / 6 * first) + 2 * h / 3 * middle) + h / 6 * last
