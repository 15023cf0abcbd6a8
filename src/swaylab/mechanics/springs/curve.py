"""A smooth force-drift curve of any shape, with no memory."""

from typing import Annotated, Self

import jax.numpy as jnp
import numpy as np
from jax import Array
from pydantic import model_validator

from swaylab.mechanics.parameters import UNKNOWN, Spec, Unknown, Value
from swaylab.mechanics.springs.base import Memory, Spring


class Curve(Spring):
    """An elastic spring whose curve is a spline: k d + h(d), where h and its slope are zero at rest.

    `curvature` holds h'' at even steps between the two drifts of `span`. It is linear between those steps and
    zero outside, so the curve is a cubic spline that runs on as a straight line.

    >>> spring = swaylab.Curve(span=("-20 mm", "20 mm"))
    """

    name = "curve"

    # Left out, the span is that of the training records.
    span: Annotated[Value, Spec("m", "weight", many=True, shown=False)] = None
    curvature: Annotated[Value, Spec("N/m^2", "weight", 1, many=True, shown=False)] = (UNKNOWN,) * 5

    @model_validator(mode="after")
    def _table_is_whole(self) -> Self:
        if len(self.curvature) < 2:
            raise ValueError("curvature needs two or more values")
        if self.span is None and all(isinstance(value, Unknown) for value in self.curvature):
            return self
        ends = [drift for drift in self.span or () if isinstance(drift, float)]
        if len(ends) != 2 or len(self.span) != 2 or ends[0] >= ends[1]:
            raise ValueError("span needs two drifts, the lower one first")
        return self

    def with_drift_range(self, drift: float) -> Self:
        return self.model_copy(update={"span": self.span or (-drift, drift)})

    def respond(self, memory: Memory, drift: Array, rate: Array, dt: Array) -> tuple[Array, Memory]:
        curvature = jnp.stack([jnp.broadcast_to(value, drift.shape) for value in self.curvature])
        low, high = self.span
        return self.stiffness * drift + bend(drift, low, high, curvature), memory

    def guesses(self, stiffness: float, drift: float) -> list[dict[str, float]]:
        return [{"stiffness": stiffness, **self._each(0.0)}]

    def scales(self, stiffness: float, drift: float) -> dict[str, float]:
        return self._each(stiffness / drift)

    def _each(self, value: float) -> dict[str, float]:
        return {f"curvature.{number}": value for number in range(1, len(self.curvature) + 1)}


def bend(drift: Value, low: Value, high: Value, curvature: Value) -> Value:
    """h(d) = the integral from 0 to d of h''(t) (d - t) dt. Simpson's rule is exact on each piece.

    The first axis of `curvature` runs over the steps. The arrays may be NumPy's or JAX's.
    """
    pieces = len(curvature) - 1
    width = (high - low) / pieces
    left = low + width * np.arange(pieces).reshape(-1, *[1] * (curvature.ndim - 1))
    start, end = (0 * left).clip(left, left + width), (drift + 0 * left).clip(left, left + width)

    def integrand(t: Value) -> Value:
        return (curvature[:-1] + (curvature[1:] - curvature[:-1]) * (t - left) / width) * (drift - t)

    return ((end - start) / 6 * (integrand(start) + 4 * integrand((start + end) / 2) + integrand(end))).sum(0)
