"""A digital filter as a chain of second-order sections, one sample at a time."""

from typing import Any

import jax.numpy as jnp
from jax import Array
from jaxtyping import Float


def filtered(
    sections: Float[Any, "section 6"], state: Float[Array, "section 2 *signal"], x: Array
) -> tuple[Array, Array]:
    """The next state and output. Each row of `sections` is b0, b1, b2, 1, a1, a2, as SciPy gives them."""
    states = []
    for (b0, b1, b2, _, a1, a2), (first, second) in zip(sections, state, strict=True):
        y = b0 * x + first
        states.append(jnp.stack([b1 * x - a1 * y + second, b2 * x - a2 * y]))
        x = y
    return jnp.stack(states) if states else state, x
