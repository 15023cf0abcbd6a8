"""Two recurrent layers, optional self-attention, and a dense head: the sizes of SA-PhyGRU."""

import equinox as eqx
import jax
from jaxtyping import Array, Float, Int, PRNGKeyArray

from swaylab.methods.papers.networks.affine import Affine
from swaylab.methods.papers.networks.attention import Attention
from swaylab.methods.papers.networks.recurrent import Gru, Hidden, Lstm
from swaylab.models.arrays import Arrays

UNITS = 100
DROPOUT = 0.1


class RecurrentStack(eqx.Module):
    layers: tuple[Gru | Lstm, ...]
    attention: Attention | None
    dense: tuple[Affine, ...]
    readout: Affine
    causal: bool = eqx.field(static=True)

    def __init__(
        self, key: PRNGKeyArray, inputs: int, outputs: int, *, cell: str, attention: bool, causal: bool
    ) -> None:
        keys = jax.random.split(key, 6)
        layer = Gru if cell == "gru" else Lstm
        self.layers = (layer.random(keys[0], inputs, UNITS), layer.random(keys[1], UNITS, UNITS))
        self.attention = Attention.random(keys[2], UNITS) if attention else None
        self.dense = (Affine.random(keys[3], UNITS, UNITS), Affine.random(keys[4], UNITS, UNITS))
        self.readout = Affine.random(keys[5], UNITS, outputs)
        self.causal = causal

    def arrays(self) -> Arrays:
        return {
            "layers": [layer.arrays() for layer in self.layers],
            "attention": self.attention and self.attention.arrays(),
            "dense": [layer.arrays() for layer in self.dense],
            "readout": self.readout.arrays(),
        }

    def __call__(
        self,
        x: Float[Array, "time batch input"],
        lengths: Int[Array, " batch"],
        dropout: PRNGKeyArray | None = None,
    ) -> Float[Array, "time batch output"]:
        h = self.hidden(x, dropout)
        if self.attention:
            h = h + self.attention(h, lengths, self.causal)
        for layer in self.dense:
            h = jax.nn.relu(layer(h))
        return self.readout(h)

    def hidden(self, x: Float[Array, "time batch input"], dropout: PRNGKeyArray | None = None) -> Hidden:
        for index, layer in enumerate(self.layers):
            x = layer(x)
            if dropout is not None:
                # One mask for a whole sequence: a new one each sample is white noise, which the finite
                # differences of a physics loss would amplify above everything else.
                kept = jax.random.bernoulli(jax.random.fold_in(dropout, index), 1 - DROPOUT, x.shape[1:])
                x = x * kept / (1 - DROPOUT)
        return x
