"""An output predicted from its own past and the inputs' past, by least squares."""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float
from numpy.lib.stride_tricks import sliding_window_view

ORDER = 24


class Arx(NamedTuple):
    """`innovations` are the errors of prediction, one sample ahead. They are zero for the first `ORDER`."""

    denominator: Float[np.ndarray, " lag"]
    numerators: Float[np.ndarray, "input lag"]
    innovations: Float[np.ndarray, " time"]

    @classmethod
    def of(cls, output: Float[np.ndarray, " time"], inputs: Float[np.ndarray, "time input"]) -> Self:
        lagged = [sliding_window_view(x, ORDER + 1)[:, ::-1] for x in (output, *inputs.T)]
        table = np.hstack(lagged)
        table = table - table.mean(axis=0)
        gram = table.T @ table
        ridge = np.diag(1e-11 * gram.diagonal()[1:] + 1e-300)
        weights = np.linalg.solve(gram[1:, 1:] + ridge, gram[1:, 0])
        innovations = np.r_[np.zeros(ORDER), table[:, 0] - table[:, 1:] @ weights]
        return cls(np.r_[1, -weights[:ORDER]], weights[ORDER:].reshape(-1, ORDER + 1), innovations)

    def from_rest(self, inputs: Float[np.ndarray, "time input"]) -> Float[np.ndarray, " time"]:
        from scipy.signal import lfilter

        responses = [lfilter(b, self.denominator, x) for b, x in zip(self.numerators, inputs.T, strict=True)]
        return np.sum(responses, axis=0)
