"""An assembly at small amplitude, in first-order form."""

from typing import Any, NamedTuple, Self

import numpy as np
from jaxtyping import Float

from swaylab.mechanics.assembly import Assembly


class StateSpace(NamedTuple):
    """x' = A x + B p and y = C x + D p from x = `start`, where x holds q and then q'."""

    a: Float[Any, "*lane state state"]
    b: Float[Any, "*lane state input"]
    c: Float[Any, "*lane output state"]
    d: Float[Any, "*lane output input"]
    start: Float[Any, "*lane state"]

    @classmethod
    def of(cls, assembly: Assembly, lanes: int = 1) -> Self:
        def each(matrix: np.ndarray) -> np.ndarray:
            return np.broadcast_to(matrix, (lanes, *matrix.shape[-2:]))

        _, damping, stiffness = assembly.linearised(slice(None))
        loads, (dofs, inputs, _) = assembly.loads.matrix(), assembly.loads.values.shape
        # Each vector that a sensor may weigh, as a map from x and p.
        u, v, p = np.split(np.eye(2 * dofs + inputs), [dofs, 2 * dofs])
        a = each(loads @ p - assembly.inverse_mass.matrix() @ (stiffness @ u + damping @ v))
        forces = [links.initial_stiffness.T[..., None] * links.rows.matrix() @ u for links in assembly.links]
        vectors = np.concatenate([each(vector) for vector in (u, v, a, *forces, p)], axis=1)
        y, rates = assembly.sensors.matrix(vectors.shape[1]) @ vectors, np.concatenate([each(v), a], axis=1)
        given = [part for part in (assembly.u0, assembly.v0) if part is not None]
        start = np.zeros((2 * dofs, lanes)) + (np.vstack(given) if given else 0.0)
        return cls(rates[..., :-inputs], rates[..., -inputs:], y[..., :-inputs], y[..., -inputs:], start.T)

    def lane(self, index: Any) -> Self:
        return type(self)(*(part[index] for part in self))
