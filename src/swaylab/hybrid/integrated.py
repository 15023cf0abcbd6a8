"""The numerical substructure under KR-alpha."""

from typing import Any

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array

from swaylab.hybrid.partition import Partition
from swaylab.hybrid.shaking import Shaking
from swaylab.hybrid.substructure import NumericalSubstructure
from swaylab.mechanics.assembly import Assembly
from swaylab.mechanics.lanes import Inputs, Lanes
from swaylab.mechanics.maps import Dense
from swaylab.mechanics.system import Recurrent
from swaylab.solvers.kr_alpha import Carried, KrAlpha

_start = eqx.filter_jit(Assembly.start)


class KrAlphaSteps(Recurrent):
    """KR-alpha split round the laboratory: finish a step with the measured force, and predict the next.

    The inputs are that force and the ground's acceleration, which is `first_ground` at time 0.
    """

    system: Assembly
    stepper: KrAlpha
    elongation: Dense
    first_ground: Any

    def start(self, inputs: Inputs, t: Lanes) -> Carried:
        return self.stepper.init(_start(self.system, np.array([[0.0], [self.first_ground]]), t))

    def advance(self, state: Carried, inputs: Inputs, h: Lanes) -> Carried:
        return self.stepper.predict(self.stepper.correct(self.system, state, inputs[:, None], 0 * h, h), h)

    def observe(self, state: Carried, inputs: Inputs) -> Array:
        return jnp.concatenate([self.elongation(state[0].u), state[0].u])[:, 0]


def integrated(partition: Partition, shaking: Shaking, spectral_radius: float) -> NumericalSubstructure:
    """A `spectral_radius` of 1 adds no numerical damping."""
    # The specimen's inertia comes back in its measured force, but its C and K must be foreseen.
    foreseen = partition.whole._replace(mass=partition.whole.mass - partition.share.mass)
    stepper, ground = KrAlpha.of(foreseen, shaking.dt, spectral_radius), shaking.sampled()[:-1, None]
    part = KrAlphaSteps(
        partition.numerical_system(),
        stepper,
        Dense.of(partition.direction[None]),
        np.array(ground[0, 0]),
    )
    return NumericalSubstructure("KR-alpha", part, ground, partition.places, partition.direction)
