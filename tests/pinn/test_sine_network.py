import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from swaylab.methods.papers.networks.sine import SineNetwork

X = np.linspace(-1, 1, 7)
WIDTHS = st.lists(st.integers(2, 5), min_size=1, max_size=3)


def some_network(widths):
    random = np.random.default_rng(0)
    network = SineNetwork.at(np.array([1.0, 2.5]), widths, random)
    return network.moved(random.normal(size=sum(layer.size for layer in network.layers)))


@given(WIDTHS)
def test_the_jets_are_the_derivatives(widths):
    network = some_network(widths)
    differences = (network(X + 1e-6) - network(X - 1e-6)) / 2e-6
    assert np.allclose(network(X)[1:], differences[:2], atol=1e-6)


@given(WIDTHS, st.integers(1, 3))
def test_the_slopes_are_the_derivatives_by_the_weights(widths, depth):
    network, random = some_network(widths), np.random.default_rng(1)
    readout = random.normal(size=widths[-1])
    slopes = network.slopes(X, readout, depth)
    change = 1e-6 * random.normal(size=slopes.shape[-1])
    difference = (network.moved(change)(X) - network.moved(-change)(X)) @ readout / 2
    assert np.allclose(slopes @ change, difference, rtol=1e-5, atol=1e-11)
