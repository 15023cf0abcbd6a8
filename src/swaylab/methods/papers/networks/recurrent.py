"""GRU and LSTM layers, in float32. Calling a layer runs it from rest over a batch of sequences.

Only the product with the hidden state has to be taken sample by sample. The GRU's backward pass is written
out, so that each weight's gradient is one large product outside the loop. That halves the time of a
gradient on a CPU (4 records of 1,000 samples), and rules out forward-mode derivatives.
"""

from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
from jax.nn import sigmoid
from jaxtyping import Array, Float, PRNGKeyArray

from swaylab.methods.papers.networks.affine import Affine
from swaylab.models.arrays import Arrays

Hidden = Float[Array, "time batch unit"]
Gates = Float[Array, "time batch gate"]


def _orthogonal(key: PRNGKeyArray, units: int, gates: int) -> Float[Array, "unit gate"]:
    return jax.nn.initializers.orthogonal()(key, (units, gates * units), jnp.float32)


def _summed_outer(states: Hidden, gates: Gates) -> Float[Array, "unit gate"]:
    return states.reshape(-1, states.shape[-1]).T @ gates.reshape(-1, gates.shape[-1])


class Gru(NamedTuple):
    """The reset gate acts before the matrix product:

    r, z = sigmoid(W [h, x] + b),  n = tanh(W [r h, x] + b),  h' = (1 - z) n + z h
    """

    gate_input: Affine
    candidate_input: Affine
    gate_weight: Float[Array, "unit gate"]
    candidate_weight: Float[Array, "unit unit"]

    @classmethod
    def random(cls, key: PRNGKeyArray, inputs: int, units: int) -> Self:
        keys = jax.random.split(key, 4)
        return cls(
            Affine.random(keys[0], inputs, 2 * units),
            Affine.random(keys[1], inputs, units),
            _orthogonal(keys[2], units, 2),
            _orthogonal(keys[3], units, 1),
        )

    def arrays(self) -> Arrays:
        inputs = {"gate_input": self.gate_input.arrays(), "candidate_input": self.candidate_input.arrays()}
        return {**inputs, "gate_weight": self.gate_weight, "candidate_weight": self.candidate_weight}

    def __call__(self, x: Float[Array, "time batch input"]) -> Hidden:
        return _gru(self.gate_weight, self.candidate_weight, self.gate_input(x), self.candidate_input(x))


def _gru_forward(w_gates: Array, w_candidate: Array, x_gates: Gates, x_candidate: Hidden) -> tuple:
    def step(h: Array, x: tuple[Array, Array]) -> tuple[Array, tuple]:
        gates = sigmoid(x[0] + h @ w_gates)
        r, z = jnp.split(gates, 2, axis=-1)
        n = jnp.tanh(x[1] + (r * h) @ w_candidate)
        h = (1 - z) * n + z * h
        return h, (h, gates, n)

    _, (h, gates, n) = jax.lax.scan(step, jnp.zeros_like(x_candidate[0]), (x_gates, x_candidate))
    earlier = jnp.concatenate([jnp.zeros_like(h[:1]), h[:-1]])
    return h, (w_gates, w_candidate, earlier, gates, n)


def _gru_backward(saved: tuple, d_output: Hidden) -> tuple:
    w_gates, w_candidate, earlier, gates, candidate = saved
    back_gates, back_candidate = w_gates.T, w_candidate.T

    def step(d_h: Array, at: tuple) -> tuple[Array, tuple]:
        d_out, h, gates, n = at
        r, z = jnp.split(gates, 2, axis=-1)
        d_h = d_h + d_out
        d_n = d_h * (1 - z) * (1 - n**2)
        d_rh = d_n @ back_candidate
        d_gates = jnp.concatenate([d_rh * h * r * (1 - r), d_h * (h - n) * z * (1 - z)], axis=-1)
        return d_h * z + d_rh * r + d_gates @ back_gates, (d_gates, d_n)

    history = (d_output, earlier, gates, candidate)
    _, (d_gates, d_n) = jax.lax.scan(step, jnp.zeros_like(earlier[0]), history, reverse=True)
    reset = gates[..., : earlier.shape[-1]]
    return _summed_outer(earlier, d_gates), _summed_outer(reset * earlier, d_n), d_gates, d_n


@jax.custom_vjp
def _gru(w_gates: Array, w_candidate: Array, x_gates: Gates, x_candidate: Hidden) -> Hidden:
    return _gru_forward(w_gates, w_candidate, x_gates, x_candidate)[0]


_gru.defvjp(_gru_forward, _gru_backward)


class Lstm(NamedTuple):
    """i, f, o = sigmoid(W [h, x] + b),  g = tanh(W [h, x] + b),  c' = f c + i g,  h' = o tanh(c')"""

    input: Affine
    weight: Float[Array, "unit gate"]

    @classmethod
    def random(cls, key: PRNGKeyArray, inputs: int, units: int) -> Self:
        first, second = jax.random.split(key)
        layer = Affine.random(first, inputs, 4 * units)
        remembering = layer.bias.at[units : 2 * units].set(1.0)
        return cls(layer._replace(bias=remembering), _orthogonal(second, units, 4))

    def arrays(self) -> Arrays:
        return {"input": self.input.arrays(), "weight": self.weight}

    def __call__(self, x: Float[Array, "time batch input"]) -> Hidden:
        def step(state: tuple[Array, Array], x_gates: Array) -> tuple[tuple, Array]:
            h, c = state
            i, f, o, g = jnp.split(x_gates + h @ self.weight, 4, axis=-1)
            c = sigmoid(f) * c + sigmoid(i) * jnp.tanh(g)
            h = sigmoid(o) * jnp.tanh(c)
            return (h, c), h

        gates = self.input(x)
        rest = jnp.zeros((x.shape[1], len(self.weight)), gates.dtype)
        return jax.lax.scan(step, (rest, rest), gates)[1]
