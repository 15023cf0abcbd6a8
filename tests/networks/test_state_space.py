import jax
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from swaylab.methods.papers.networks.state_space import StateSpace

SHAPES = jax.eval_shape(lambda: StateSpace(jax.random.key(0), inputs=1, outputs=2, modes=2))
run = jax.jit(lambda network, u: network(u, None))


def any_network(seed):
    random = np.random.default_rng(seed)
    return jax.tree.map(lambda leaf: random.normal(size=leaf.shape).astype("f"), SHAPES)


def pulse(size):
    return np.pad(np.full((20, 1, 1), size, "f"), ((0, 2980), (0, 0), (0, 0)))


@given(st.integers(0, 10_000))
def test_no_choice_of_weights_runs_away(seed):
    response = np.abs(run(any_network(seed), pulse(1e3)))
    assert response[2000:].max() <= 1.5 * response[:2000].max() < 1e7


@given(st.integers(0, 10_000))
def test_rest_stays_rest_and_very_strong_shaking_is_answered_in_proportion(seed):
    network = any_network(seed)
    assert not run(network, pulse(0)).any()
    strong, stronger = (np.abs(run(network, pulse(size))).max() for size in (1e6, 1e7))
    np.testing.assert_allclose(stronger / strong, 10, rtol=0.05)
