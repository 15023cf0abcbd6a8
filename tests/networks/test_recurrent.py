"""Each layer is held to the textbook cell, and the GRU's written-out gradient to autodiff."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.nn import sigmoid

from swaylab.methods.papers.networks.recurrent import Gru, Lstm

UNITS = 5


def textbook_gru(layer, x):
    def step(h, x):
        r, z = jnp.split(sigmoid(layer.gate_input(x) + h @ layer.gate_weight), 2, axis=-1)
        n = jnp.tanh(layer.candidate_input(x) + (r * h) @ layer.candidate_weight)
        return ((1 - z) * n + z * h,) * 2

    return jax.lax.scan(step, jnp.zeros((x.shape[1], UNITS)), x)[1]


def textbook_lstm(layer, x):
    def step(state, x):
        h, c = state
        i, f, o, g = jnp.split(layer.input(x) + h @ layer.weight, 4, axis=-1)
        c = sigmoid(f) * c + sigmoid(i) * jnp.tanh(g)
        h = sigmoid(o) * jnp.tanh(c)
        return (h, c), h

    return jax.lax.scan(step, (jnp.zeros((x.shape[1], UNITS)),) * 2, x)[1]


@pytest.mark.parametrize(("cell", "textbook"), [(Gru, textbook_gru), (Lstm, textbook_lstm)])
def test_values_and_gradients_are_those_of_the_textbook_cell(cell, textbook):
    random = np.random.default_rng(0)
    shapes = jax.eval_shape(lambda: cell.random(jax.random.key(0), 2, UNITS))
    layer = jax.tree.map(lambda leaf: random.normal(0, 0.5, leaf.shape).astype("f"), shapes)
    x, cotangent = (random.normal(size=(30, 3, width)).astype("f") for width in (2, UNITS))

    def values_and_gradients(function):
        values, pull_back = jax.vjp(function, layer, x)
        return jax.tree.leaves((values, pull_back(cotangent)))

    ours, expected = jax.jit(lambda: [values_and_gradients(f) for f in (cell.__call__, textbook)])()
    for one, other in zip(ours, expected, strict=True):
        np.testing.assert_allclose(one, other, rtol=1e-4, atol=1e-4)
