"""GRU and LSTM layers, in float32. Calling a layer runs it from rest over a batch of sequences.

Only the product with the hidden state has to be taken sample by sample. The input's share of the gates,
and every weight gradient, is one large matrix product outside the loop, which is why the backward passes
are written out. They support reverse-mode derivatives only; `Lstm.step` supports both.
"""

from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
from jax.nn import sigmoid
from jaxtyping import Array, Float, PRNGKeyArray

from swaylab.methods.papers.networks.dense import Dense

Hidden = Float[Array, "time batch unit"]
Gates = Float[Array, "time batch gate"]


def _orthogonal(key: PRNGKeyArray, units: int, gates: int) -> Float[Array, "unit gate"]:
    return jax.nn.initializers.orthogonal()(key, (units, gates * units), jnp.float32)


def _earlier(states: Hidden) -> Hidden:
    """The state that each step started from."""
    return jnp.concatenate([jnp.zeros_like(states[:1]), states[:-1]])


def _summed_outer(states: Hidden, gates: Gates) -> Float[Array, "unit gate"]:
    return states.reshape(-1, states.shape[-1]).T @ gates.reshape(-1, gates.shape[-1])


class Gru(NamedTuple):
    """The reset gate acts before the matrix product:

    r, z = sigmoid(W [h, x] + b),  n = tanh(W [r h, x] + b),  h' = (1 - z) n + z h
    """

    gate_input: Dense
    candidate_input: Dense
    gate_weight: Float[Array, "unit gate"]
    candidate_weight: Float[Array, "unit unit"]

    @classmethod
    def random(cls, key: PRNGKeyArray, inputs: int, units: int) -> Self:
        keys = jax.random.split(key, 4)
        return cls(
            Dense.random(keys[0], inputs, 2 * units),
            Dense.random(keys[1], inputs, units),
            _orthogonal(keys[2], units, 2),
            _orthogonal(keys[3], units, 1),
        )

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
    return h, (w_gates, w_candidate, _earlier(h), gates, n)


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

    input: Dense
    weight: Float[Array, "unit gate"]

    @classmethod
    def random(cls, key: PRNGKeyArray, inputs: int, units: int) -> Self:
        first, second = jax.random.split(key)
        layer = Dense.random(first, inputs, 4 * units)
        remembering = layer.bias.at[units : 2 * units].set(1.0)
        return cls(layer._replace(bias=remembering), _orthogonal(second, units, 4))

    def step(self, h: Array, c: Array, x: Array) -> tuple[Array, Array]:
        """The next (h, c), after one sample."""
        return _lstm_cell(self.input(x) + h @ self.weight, c)

    def __call__(self, x: Float[Array, "time batch input"]) -> Hidden:
        return _lstm(self.weight, self.input(x))


def _lstm_cell(gates: Array, c: Array) -> tuple[Array, Array]:
    i, f, o, g = jnp.split(gates, 4, axis=-1)
    c = sigmoid(f) * c + sigmoid(i) * jnp.tanh(g)
    return sigmoid(o) * jnp.tanh(c), c


def _lstm_forward(weight: Array, x_gates: Gates) -> tuple:
    def step(state: tuple[Array, Array], x: Array) -> tuple[tuple, tuple]:
        h, c = state
        gates = x + h @ weight
        state = _lstm_cell(gates, c)
        return state, (state[0], gates, c)

    rest = jnp.zeros((x_gates.shape[1], weight.shape[0]), x_gates.dtype)
    _, (h, gates, earlier_c) = jax.lax.scan(step, (rest, rest), x_gates)
    return h, (weight, _earlier(h), gates, earlier_c)


def _lstm_backward(saved: tuple, d_output: Hidden) -> tuple:
    weight, earlier_h, gates, earlier_c = saved
    back = weight.T

    def step(d_state: tuple[Array, Array], at: tuple) -> tuple[tuple, Array]:
        d_out, gates, c = at
        d_gates, d_c = jax.vjp(_lstm_cell, gates, c)[1]((d_state[0] + d_out, d_state[1]))
        return (d_gates @ back, d_c), d_gates

    rest = jnp.zeros_like(earlier_h[0])
    _, d_gates = jax.lax.scan(step, (rest, rest), (d_output, gates, earlier_c), reverse=True)
    return _summed_outer(earlier_h, d_gates), d_gates


@jax.custom_vjp
def _lstm(weight: Array, x_gates: Gates) -> Hidden:
    return _lstm_forward(weight, x_gates)[0]


_lstm.defvjp(_lstm_forward, _lstm_backward)
