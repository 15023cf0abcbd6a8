"""The modal equations of a simply supported beam: q_j'' + 2 zeta w_j q_j' + w_j^2 q_j = p_j(t)."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from swaylab.mechanics.systems import Inputs, Lanes, Motion, SecondOrder


class Crossing(NamedTuple):
    """Axles crossing a span: each one's weight over the modal mass, and when it enters."""

    weight: Float[Any, "axle lane"]
    entry: Float[Any, "axle lane"]
    duration: Float[Any, " lane"]

    def modal_load(self, t: Float[Any, " lane"], orders: np.ndarray) -> Float[Any, "order lane"]:
        """p_j(t) for each j of `orders`, in NumPy or JAX as `t` is. One lane takes any number of times."""
        xp = t.__array_namespace__()
        along = (t - self.entry) / self.duration
        on_span = xp.where((along > 0) & (along < 1), self.weight, 0.0)
        return -(on_span * xp.sin(orders[:, None, None] * np.pi * along)).sum(axis=1)


class BeamSystem(SecondOrder):
    """`taps` gives each output from q, q' and q''; `force_gains` gives p from the measured forces."""

    omega: Float[Array, "mode lane"]
    damping_ratio: Lanes
    crossing: Crossing | None
    force_gains: Float[Array, "mode input lane"]
    taps: Float[Array, "output derivative mode lane"]

    def accelerate(
        self, memory: Any, u: Array, v: Array, inputs: Inputs, t: Lanes, dt: Lanes
    ) -> tuple[Array, Any]:
        load = (self.force_gains * inputs).sum(axis=1)
        if self.crossing is not None:
            load += self.crossing.modal_load(t, np.arange(1, len(u) + 1))
        return load - 2 * self.damping_ratio * self.omega * v - self.omega**2 * u, memory

    def observe(self, state: Motion, inputs: Inputs) -> Float[Array, "output lane"]:
        return (self.taps * jnp.stack([state.u, state.v, state.a])).sum(axis=(1, 2))
