"""Hidden layers of sines over one input, with their first two derivatives carried forward.

The derivatives by the weights are written out in NumPy. A fit needs them a few times for each shape, at
47 ms for 120 units and 1,000 points. JAX takes 19 ms, but first compiles each shape for 0.45 s.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float

# The value, then its first and second derivative by the input.
Jets = Float[np.ndarray, "derivative point unit"]

# Deeper layers start in the linear range of the sine, so that they add few harmonics to the first.
DEEP_GAIN = 0.003


class SineLayer(NamedTuple):
    """a = sin(W a_prev + b)."""

    weight: Float[np.ndarray, "input unit"]
    bias: Float[np.ndarray, " unit"]

    @property
    def size(self) -> int:
        return self.weight.size + self.bias.size

    def __call__(self, below: Jets) -> Jets:
        z, dz, ddz = below @ self.weight
        sin, cos = np.sin(z + self.bias), np.cos(z + self.bias)
        return np.stack([sin, cos * dz, cos * ddz - sin * dz**2])

    def pull_back(self, below: Jets, above: np.ndarray) -> np.ndarray:
        """From derivatives by this layer's jets to those by the jets of W a_prev + b, on the first axis."""
        z, dz, ddz = below @ self.weight
        sin, cos = np.sin(z + self.bias), np.cos(z + self.bias)
        by_a, by_da, by_dda = above
        by_z = by_a * cos - by_da * sin * dz - by_dda * (sin * ddz + cos * dz**2)
        return np.stack([by_z, by_da * cos - 2 * by_dda * sin * dz, by_dda * cos])


class SineNetwork(NamedTuple):
    """The hidden layers. The linear read-out is the caller's, who can then solve for it."""

    layers: tuple[SineLayer, ...]

    @classmethod
    def at(cls, frequencies: np.ndarray, widths: Sequence[int], random: np.random.Generator) -> Self:
        """A network whose first layer has a pair of units at each frequency, as far as its width goes."""
        # With this phase, the units at w and -w make up the sine and the cosine.
        pairs = np.resize(np.column_stack([frequencies, -frequencies]), widths[0])
        layers = [SineLayer(pairs[None], np.full(widths[0], np.pi / 4))]
        for below, width in itertools.pairwise(widths):
            mixing = np.linalg.qr(random.standard_normal((max(below, width),) * 2))[0][:below, :width]
            layers.append(SineLayer(mixing * (DEEP_GAIN if len(layers) == 1 else 1), np.zeros(width)))
        return cls(tuple(layers))

    @property
    def widths(self) -> list[int]:
        return [len(layer.bias) for layer in self.layers]

    def __call__(self, x: Float[np.ndarray, " point"]) -> Jets:
        return self._activations(x)[-1]

    def _activations(self, x: np.ndarray) -> list[Jets]:
        jets = [np.stack([x, np.ones_like(x), np.zeros_like(x)])[..., None]]
        for layer in self.layers:
            jets.append(layer(jets[-1]))
        return jets

    def moved(self, changes: np.ndarray) -> Self:
        """With `changes` added to the weights and then the biases of each of the lowest layers."""
        layers = []
        for layer in self.layers:
            own, changes = changes[: layer.size], changes[layer.size :]
            own = own.reshape(-1, len(layer.bias))
            layers.append(SineLayer(layer.weight + own[:-1], layer.bias + own[-1]) if own.size else layer)
        return type(self)(tuple(layers))

    def slopes(self, x: np.ndarray, readout: np.ndarray, depth: int) -> Float[np.ndarray, "3 point weight"]:
        """The derivatives of the output's jets by the weights of `depth` layers, as `moved` orders them."""
        above = np.eye(3)[:, :, None, None] * readout
        blocks: list[np.ndarray] = []
        for index, below in reversed(list(enumerate(self._activations(x)[:-1]))):
            by_z = self.layers[index].pull_back(below, above)
            if index < depth:
                by_weight = np.einsum("dpi,dopu->opiu", below, by_z)
                blocks[:0] = [by_weight.reshape(3, len(x), -1), by_z[0]]
            above = by_z @ self.layers[index].weight.T
        return np.concatenate(blocks, axis=-1)
