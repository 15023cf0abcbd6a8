"""The sigmoid network's derivatives, and the spline that holds a learned curve."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swaylab import InputError, Oscillator
from swaylab.mechanics.springs.curve import bend
from swaylab.methods.papers.networks.sigmoid import SigmoidNetwork


def test_back_propagation_agrees_with_differences():
    network, x, step = SigmoidNetwork((4, 3, 2)), np.linspace(-1, 1, 7), 1e-6
    weights = network.random(np.random.default_rng(0)) + 0.1
    output, slope, jacobian = network.derivatives(weights, x)
    assert output == pytest.approx(network(weights, x))
    assert slope == pytest.approx((network(weights, x + step) - output) / step, abs=1e-5)
    moved = np.column_stack([network(weights + step * row, x) for row in np.eye(len(weights))])
    assert jacobian == pytest.approx((moved - output[:, None]) / step, abs=1e-5)


@given(st.floats(-2, -0.1), st.floats(0.1, 2), st.integers(1, 8))
def test_a_cubic_is_exact_inside_the_span_and_runs_on_straight(low, high, pieces):
    drift = np.linspace(-3, 3, 31)
    inside = drift.clip(low, high)
    curvature = 6 * np.linspace(low, high, pieces + 1)[:, None]
    assert bend(drift, low, high, curvature) == pytest.approx(inside**3 + 3 * inside**2 * (drift - inside))


def test_a_curve_needs_its_span():
    with pytest.raises(InputError, match="span needs two drifts"):
        Oscillator(spring="curve", curvature=[0, 1e6])
