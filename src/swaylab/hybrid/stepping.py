"""Compiled steps for a loop that Python drives. A call has one array in and one out, which keeps it short."""

import functools
import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array

from swaylab.mechanics.simulator import as_one_kernel
from swaylab.precision import float64


class Stepping(eqx.Module):
    """A pure recurrence. Values held as arrays may change without compiling it again."""

    # False for a step that multiplies matrices.
    one_kernel: ClassVar[bool] = True

    @abstractmethod
    def start(self) -> Any: ...

    @abstractmethod
    def step(self, state: Any, inputs: Array) -> tuple[Any, Array]: ...


class Stepper:
    """`state, outputs = stepper(state, inputs)` on flat arrays, from `rest`. It is warm once it is built."""

    @float64
    def __init__(self, part: Stepping, inputs: int) -> None:
        constants, part_layout = _flatten(part)
        self.rest, state_layout = _flatten(part.start())
        self._constants = jnp.asarray(constants)
        self._step = _compiled(part_layout, state_layout, part.one_kernel)
        for _ in range(3):
            self(self.rest, np.zeros(inputs))

    @float64
    def __call__(
        self, state: np.ndarray, *inputs: Sequence[float] | np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        result = np.asarray(self._step(self._constants, np.concatenate((state, *inputs))))
        return result[: len(state)], result[len(state) :]


# A tree's structure, and for each leaf its shape and type if it is an array, or else the leaf itself.
Layout = tuple[Any, tuple[Any, ...]]


def _flatten(tree: Any) -> tuple[np.ndarray, Layout]:
    leaves, structure = jax.tree.flatten(tree)
    kinds = tuple(jax.ShapeDtypeStruct(x.shape, x.dtype) if eqx.is_array(x) else x for x in leaves)
    values = [np.asarray(leaf, float).ravel() for leaf in leaves if eqx.is_array(leaf)]
    return np.concatenate([np.zeros(0), *values]), (structure, kinds)


def _unflatten(vector: Array, layout: Layout) -> tuple[Any, Array]:
    """The tree, and what is left of the vector."""
    leaves, at = [], 0
    for kind in layout[1]:
        if isinstance(kind, jax.ShapeDtypeStruct):
            size = math.prod(kind.shape)
            kind, at = vector[at : at + size].reshape(kind.shape).astype(kind.dtype), at + size
        leaves.append(kind)
    return jax.tree.unflatten(layout[0], leaves), vector[at:]


@functools.lru_cache(maxsize=64)
def _compiled(part_layout: Layout, state_layout: Layout, one_kernel: bool) -> Callable[..., Array]:
    def step(constants: Array, vector: Array) -> Array:
        part, _ = _unflatten(constants, part_layout)
        results = jax.tree.leaves(part.step(*_unflatten(vector, state_layout)))
        return jnp.concatenate([jnp.ravel(result).astype(float) for result in results])

    return jax.jit(functools.partial(as_one_kernel, step) if one_kernel else step)
