"""Uncoupled modes, each with one complex coordinate z:

    z_r' = g_r lambda_r z_r + sum_i L_ri p_i        y_o = Re sum_r Phi_ro z_r + sum_j D_oj p_j

Here lambda = omega (-zeta + i sqrt(1 - zeta^2)). g is 1 in a linear mode, and in one that softens it is
1 - drop |z| / (|z| + knee).
"""

from typing import Any

import jax.numpy as jnp
from jax import Array
from jaxtyping import Complex, Float

from swaylab.mechanics.lanes import Inputs, Lanes, namespace
from swaylab.mechanics.system import RUNAWAY, System


class ModalSystem(System):
    """The state is z. The first inputs excite the modes, and all may reach an output directly."""

    z0: Complex[Any, "mode lane"]
    poles: Complex[Any, "mode lane"]
    participation: Complex[Any, "mode input lane"]
    shapes: Complex[Any, "mode output lane"]
    feedthrough: Float[Any, "output column lane"]
    # The drop and the knee, unless every mode is linear.
    softening: Float[Any, "2 mode lane"] | None = None

    def start(self, inputs: Inputs, t: Lanes) -> Array:
        return self.z0 + 0 * t

    def forcing(self, inputs: Inputs) -> Array:
        return (self.participation * inputs[: self.participation.shape[1]]).sum(axis=1)

    def poles_at(self, z: Array) -> Array:
        if self.softening is None:
            return self.poles
        drop, knee = self.softening
        return self.poles * (1 - drop * jnp.abs(z) / (jnp.abs(z) + knee))

    def observe(self, state: Array, inputs: Inputs) -> Float[Array, "output lane"]:
        return (self.shapes * state[:, None]).real.sum(axis=0) + (self.feedthrough * inputs).sum(axis=1)

    def stable(self, state: Array) -> Array:
        return jnp.all(jnp.abs(state.real) < RUNAWAY, axis=0)


def pole(omega: Any, ratio: Any) -> Any:
    return omega * (-ratio + 1j * namespace(ratio).sqrt(1 - ratio**2))
