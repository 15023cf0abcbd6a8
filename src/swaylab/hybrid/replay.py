"""A specimen's readings so far, replayed under several candidate laws at once, a few readings at a call."""

from collections.abc import Sequence
from dataclasses import field
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.flatten_util import ravel_pytree
from jaxtyping import Float

from swaylab.mechanics.pytree import STATIC
from swaylab.mechanics.springs.base import Memory, Spring
from swaylab.mechanics.system import Recurrent

# The first two candidates. After them comes the trial with each parameter nudged in turn, then any others.
CURRENT, TRIAL, NUDGED = range(3)


def with_law(spring: Spring, dashpot: Any, names: Sequence[str], values: Array) -> tuple[Spring, Any]:
    """A spring and the dashpot beside it, with the named parameters replaced."""
    named = dict(zip(names, values, strict=True))
    return spring.with_values(named), named.get("damping", dashpot)


class Replay(Recurrent):
    """Each candidate is a lane, and so is each twin, which goes through its own history under the trial law.

    The inputs are how many readings came before these and how many to take, the candidates' values, and
    the readings: each a force, the drifts of the specimen and the twins, and then their rates.
    The outputs are the sums of the products of the candidates' errors, then the twins' memory. A nudged
    candidate's error is taken less the trial's, so that its sums are the normal equations.
    """

    spring: Spring
    dashpot: np.ndarray
    names: tuple[str, ...] = field(metadata=STATIC)
    candidates: int = field(metadata=STATIC)
    twins: int = field(metadata=STATIC)

    def start(self, inputs: Any, t: Any) -> tuple[Memory, Any]:
        return self.spring.rest(self._zero()), np.zeros((self.candidates, self.candidates))

    def advance(self, state: tuple[Memory, Array], inputs: Array, h: Any) -> tuple[Memory, Array]:
        count, lanes = len(self.names), np.arange(self.candidates)
        (before, taken), values, readings = jnp.split(inputs, [2, 2 + count * self.candidates])
        values, readings = values.reshape(count, 1, -1), readings.reshape(-1, 3 + 2 * self.twins)
        of_twins = jnp.repeat(values[..., TRIAL : TRIAL + 1], self.twins, axis=-1)
        spring, dashpot = with_law(self.spring, self.dashpot, self.names, jnp.dstack([values, of_twins]))
        nudged = (lanes >= NUDGED) & (lanes < NUDGED + count)

        def take(k: Array, carried: tuple[Memory, Array]) -> tuple[Memory, Array]:
            force, *motion = jnp.split(readings[k], [1, 2 + self.twins])
            drift, rate = (jnp.concatenate([jnp.full(self.candidates, x[0]), x[1:]])[None] for x in motion)
            predicted, memory = spring.respond(carried[0], drift, rate, h)
            error = (predicted + dashpot * rate)[0, : self.candidates] - force
            error = jnp.where(nudged, error - error[TRIAL], error)
            return memory, carried[1] + error[:, None] * error

        rest = spring.rest(self._zero()), jnp.zeros_like(state[1])
        state = jax.tree.map(lambda kept, fresh: jnp.where(before > 0, kept, fresh), state, rest)
        return jax.lax.fori_loop(0, taken.astype(int), take, state)

    def observe(self, state: tuple[Memory, Array], inputs: Array) -> Float[Array, " output"]:
        memory, products = state
        return ravel_pytree((products, jax.tree.map(lambda x: x[..., self.candidates :], memory)))[0]

    def _zero(self) -> Any:
        return np.zeros((1, self.candidates + self.twins))
