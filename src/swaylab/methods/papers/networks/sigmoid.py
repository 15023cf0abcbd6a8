"""A small network from one number to one number, in NumPy, with its derivatives written out.

Its units are centred sigmoids, 2 sigmoid(2 z) - 1 = tanh z, and a linear unit adds up the last layer.
A story takes up to 450 Jacobians of 2 ms. JAX takes 0.7 ms, but first compiles for 1.2 s.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from jaxtyping import Float

FlatWeights = Float[np.ndarray, " weight"]
Samples = Float[np.ndarray, " sample"]


@dataclass(frozen=True)
class SigmoidNetwork:
    """The shape alone. Its weights are one flat vector: each layer's matrix, whose last row is the bias."""

    layers: Sequence[int]

    def random(self, random: np.random.Generator) -> FlatWeights:
        """Glorot's uniform weights, and no bias."""
        matrices = [
            np.vstack([random.uniform(-1, 1, (m, n)) * np.sqrt(6 / (m + n)), np.zeros(n)])
            for m, n in self._shapes()
        ]
        return np.concatenate(matrices, axis=None)

    def __call__(self, weights: FlatWeights, x: Samples) -> Samples:
        return self._signals(self._matrices(weights), x)[-1][:, 0]

    def derivatives(self, weights: FlatWeights, x: Samples) -> tuple[Samples, Samples, np.ndarray]:
        """The output, its slope in x, and its (sample, weight) Jacobian, by back-propagation."""
        matrices = self._matrices(weights)
        *signals, output = self._signals(matrices, x)
        blocks, back = [], np.ones_like(output)
        for depth in reversed(range(len(matrices))):
            blocks += [back, (signals[depth][:, :, None] * back[:, None, :]).reshape(len(x), -1)]
            back = back @ matrices[depth][:-1].T * (1 - signals[depth] ** 2 if depth else 1)
        return output[:, 0], back[:, 0], np.hstack(blocks[::-1])

    def _shapes(self) -> Iterator[tuple[int, int]]:
        return pairwise([1, *self.layers, 1])

    def _matrices(self, weights: FlatWeights) -> list[np.ndarray]:
        matrices, first = [], 0
        for m, n in self._shapes():
            matrices.append(weights[first : first + (m + 1) * n].reshape(m + 1, n))
            first += (m + 1) * n
        return matrices

    @staticmethod
    def _signals(matrices: Sequence[np.ndarray], x: Samples) -> list[np.ndarray]:
        signals = [x[:, None]]
        for matrix in matrices[:-1]:
            signals.append(np.tanh(signals[-1] @ matrix[:-1] + matrix[-1]))
        return [*signals, signals[-1] @ matrices[-1][:-1] + matrices[-1][-1]]
