"""One head of self-attention, softmax(Q K' / sqrt(d)) V, over a bounded span of samples.

Queries are taken a block at a time, against only the keys that the block may see, so time and memory
grow in proportion to the length of a sequence.
"""

from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PRNGKeyArray

from swaylab.methods.papers.networks.affine import glorot
from swaylab.models.arrays import Arrays

SPAN = 1000
_BLOCK = 250


class Attention(NamedTuple):
    """A sample sees those less than `SPAN` away from it: the earlier ones only, if `causal`."""

    query: Float[Array, "unit unit"]
    key: Float[Array, "unit unit"]
    value: Float[Array, "unit unit"]

    @classmethod
    def random(cls, key: PRNGKeyArray, units: int) -> Self:
        return cls(*(glorot(part, units, units) for part in jax.random.split(key, 3)))

    def arrays(self) -> Arrays:
        return {"query": self.query, "key": self.key, "value": self.value}

    def __call__(
        self, h: Float[Array, "time batch unit"], lengths: Int[Array, " batch"], causal: bool
    ) -> Float[Array, "time batch unit"]:
        """`lengths` keeps the padding of shorter sequences out of sight."""
        attend = self._attend_short if len(h) <= SPAN else self._attend_long
        return jnp.stack([attend(h[:, one], length, causal) for one, length in enumerate(lengths)], axis=1)

    def weights(
        self, h: Float[Array, "time unit"], rows: Int[Array, " row"], length: Int[Array, ""], causal: bool
    ) -> Float[Array, "row time"]:
        """The share of each sample in what is added to the samples `rows`."""
        mask = _mask(rows, jnp.arange(len(h)), length, causal)
        return jax.nn.softmax(h[rows] @ self._affinity @ h.T + mask)

    @property
    def _affinity(self) -> Float[Array, "unit unit"]:
        """Q K' / sqrt(d) is H times this times H', so the keys need no product of their own."""
        return self.query @ self.key.T / self.key.shape[1] ** 0.5

    def _attend_short(self, h: Array, length: Array, causal: bool) -> Array:
        q = h @ self._affinity
        time = jnp.arange(len(h))
        blocks = []
        for start in range(0, len(h), _BLOCK):
            rows = slice(start, start + _BLOCK)
            seen = slice(rows.stop if causal else None)
            blocks.append(_attend(q[rows], h[seen], _mask(time[rows], time[seen], length, causal)))
        return jnp.concatenate(blocks) @ self.value

    def _attend_long(self, h: Array, length: Array, causal: bool) -> Array:
        width = _BLOCK + SPAN * (1 if causal else 2)
        padded = jnp.pad(h, ((SPAN, SPAN + _BLOCK), (0, 0)))
        q = padded @ self._affinity

        def block(start: Array) -> Array:
            rows, seen = start + jnp.arange(_BLOCK), start - SPAN + jnp.arange(width)
            return _attend(q[rows + SPAN], padded[seen + SPAN], _mask(rows, seen, length, causal))

        blocks = jax.lax.map(block, jnp.arange(0, len(h), _BLOCK))
        return blocks.reshape(-1, h.shape[1])[: len(h)] @ self.value


def _mask(rows: Array, seen: Array, length: Array, causal: bool) -> Float[Array, "row seen"]:
    lag = rows[:, None] - seen
    visible = (lag < SPAN) & (lag >= (0 if causal else 1 - SPAN)) & (seen >= 0) & (seen < length)
    return jnp.where(visible, 0.0, -1e30).astype(jnp.float32)


def _attend(q: Array, h: Array, mask: Array) -> Array:
    return jax.nn.softmax(q @ h.T + mask) @ h
