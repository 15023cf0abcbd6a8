"""One compiled step at a time, for a loop that Python drives, such as a hybrid test's."""

import functools
from collections.abc import Sequence
from typing import Any

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.flatten_util import ravel_pytree

from swaylab.base.precision import float64
from swaylab.mechanics.system import Recurrent
from swaylab.solvers.kernel import Kernel


class Online:
    """`state, outputs = step(state, *inputs)` on flat arrays, from `rest`. It is warm once it is built.

    One array goes in and one comes out, which keeps a call short.
    """

    @float64
    def __init__(self, system: Recurrent, inputs: int, h: float) -> None:
        state = system.start(np.zeros(inputs), np.zeros(1))
        self._constants, self.rest = jnp.asarray(_flat((system, np.array([h])))), _flat(state)
        leaves, structure = jax.tree.flatten((system, np.array([h]), state))
        forms = tuple(jax.ShapeDtypeStruct(x.shape, x.dtype) if eqx.is_array(x) else x for x in leaves)
        kernel = _compiled(structure, forms)
        self._step = kernel.for_arguments(system.one_kernel, self._constants, np.r_[self.rest, [0] * inputs])
        for _ in range(3):
            self(self.rest, np.zeros(inputs))

    @float64
    def __call__(
        self, state: np.ndarray, *inputs: Sequence[float] | np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        result = np.asarray(self._step(self._constants, np.concatenate((state, *inputs))))
        return result[: len(state)], result[len(state) :]


def _flat(tree: Any) -> np.ndarray:
    return np.concatenate([np.asarray(x, float).ravel() for x in jax.tree.leaves(tree) if eqx.is_array(x)])


@functools.lru_cache(maxsize=64)
def _compiled(structure: Any, forms: tuple[Any, ...]) -> Kernel:
    def step(constants: Array, vector: Array) -> Array:
        blank = [jnp.zeros(x.shape, x.dtype) if isinstance(x, jax.ShapeDtypeStruct) else x for x in forms]
        arrays, static = eqx.partition(jax.tree.unflatten(structure, blank), eqx.is_array)
        flat, unravel = ravel_pytree((arrays, jnp.zeros(0)))
        values, inputs = jnp.split(jnp.concatenate([constants, vector]), [len(flat)])
        system, h, state = eqx.combine(unravel(values)[0], static)
        state = system.advance(state, inputs, h)
        return ravel_pytree((state, system.observe(state, inputs)))[0].astype(float)

    return Kernel(step, arrays_only=True)
