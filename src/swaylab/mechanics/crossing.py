"""Loads that travel along a simply supported span, as they act on its modes."""

from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float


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
