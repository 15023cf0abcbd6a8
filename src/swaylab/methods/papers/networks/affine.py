"""An affine layer."""

from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from swaylab.models.arrays import Arrays


def glorot(key: PRNGKeyArray, inputs: int, outputs: int) -> Float[Array, "input output"]:
    return jax.nn.initializers.glorot_uniform()(key, (inputs, outputs), jnp.float32)


class Affine(NamedTuple):
    """x W + b over the last axis, in float32."""

    weight: Float[Array, "input output"]
    bias: Float[Array, " output"]

    @classmethod
    def random(cls, key: PRNGKeyArray, inputs: int, outputs: int) -> Self:
        return cls(glorot(key, inputs, outputs), jnp.zeros(outputs, jnp.float32))

    def arrays(self) -> Arrays:
        return {"weight": self.weight, "bias": self.bias}

    def __call__(self, x: Float[Array, "... input"]) -> Float[Array, "... output"]:
        # One plain matrix product, whose gradient needs no transposed copy of x.
        rows = x.reshape(-1, x.shape[-1]) @ self.weight + self.bias
        return rows.reshape(*x.shape[:-1], -1)
