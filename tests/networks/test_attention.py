import jax
import jax.numpy as jnp
import numpy as np
import pytest

from swaylab.methods.papers.networks.attention import SPAN, Attention

UNITS = 4


def case(samples):
    random = np.random.default_rng(0)
    layer = Attention(*random.normal(0, 0.7, (3, UNITS, UNITS)).astype("f"))
    return layer, random.normal(size=(samples, 1, UNITS)).astype("f")


def textbook(layer, h, length, causal):
    h, time = h[:, 0], np.arange(len(h))
    lag = time[:, None] - time
    visible = (abs(lag) < SPAN) & (time < length) & ((lag >= 0) | (not causal))
    scores = (h @ layer.query) @ (h @ layer.key).T / UNITS**0.5
    return (jax.nn.softmax(jnp.where(visible, scores, -jnp.inf)) @ (h @ layer.value))[:, None]


@pytest.mark.parametrize("causal", [True, False])
@pytest.mark.parametrize("samples", [300, 1300])
def test_blocks_give_the_full_matrix_and_its_gradient(samples, causal):
    layer, h = case(samples)
    length = samples - 20

    def values_and_gradients(function, layer, h):
        values, pull_back = jax.vjp(lambda layer, h: function(layer, h)[:length], layer, h)
        return jax.tree.leaves((values, pull_back(jnp.cos(h[:length]))))

    both = [
        lambda layer, h: layer(h, jnp.array([length]), causal),
        lambda layer, h: textbook(layer, h, length, causal),
    ]
    ours, expected = jax.jit(lambda *given: [values_and_gradients(f, *given) for f in both])(layer, h)
    for one, other in zip(ours, expected, strict=True):
        np.testing.assert_allclose(one, other, rtol=1e-3, atol=1e-3)


def test_the_map_holds_the_shares_that_are_applied():
    layer, h = case(300)
    rows = np.array([0, 100, 299])
    shares = jax.jit(lambda: layer.weights(h[:, 0], rows, 300, True))()
    expected = jax.jit(lambda: textbook(layer, h, 300, True))()[rows, 0]
    np.testing.assert_allclose(np.asarray(shares) @ h[:, 0] @ layer.value, expected, atol=1e-4)


def test_memory_grows_in_proportion_to_length():
    def workspace(samples):
        layer, h = case(samples)
        run = jax.jit(lambda h: layer(h, jnp.array([samples]), True))
        return run.lower(h).compile().memory_analysis().temp_size_in_bytes

    assert workspace(36_000) < 10 * workspace(3_600) < 1e8
