"""Physics-informed networks reach the accuracy that the noise allows, on the paper's cases."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pinn_cases import assert_near_the_bound, beam_b, cubic, linear, moving_load

from swaylab import Pinn


@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(
    st.floats(-1, 3),
    st.floats(-7, 2),
    st.floats(0.003, 0.2),
    st.floats(1, 40),
    st.floats(0, 6),
    st.sampled_from([("displacement",), ("velocity",), ("acceleration",), ("displacement", "acceleration")]),
)
def test_a_free_decay_is_identified_in_any_units(log_omega, log_size, zeta, periods, phase, kinds):
    omega, size = 10**log_omega, 10**log_size
    case = linear(
        omega, zeta, periods, 500, kinds=kinds, x0=size * np.cos(phase), v0=size * omega * np.sin(phase)
    )
    assert_near_the_bound(case, case.fit(Pinn(), 0))


@pytest.mark.parametrize("layers", [[4], [16, 16], [200, 200, 200]])
def test_given_layers_do_as_well(layers):
    fit = linear().fit(Pinn(layers=layers), 0)
    assert fit.details["layers"] == [layers]
    assert_near_the_bound(linear(), fit)


@pytest.mark.parametrize("case", [linear(samples=400), cubic(samples=400)], ids=["linear", "cubic"])
def test_the_networks_own_forecast_beats_the_plain_network(case):
    errors = []
    for weight in (1, 0):
        fit = case.fit(Pinn(physics_weight=weight, forecast=2 * case.time[-1]), 0)
        motion = fit.model.network_motion()
        assert motion.time[-1] == pytest.approx(3 * case.time[-1])
        error = motion.stack(case.channels) - case.signal(case.truth, motion.time)
        assert np.abs(error[:400]).max() < 0.03
        errors.append(error[400:].std())
    assert errors[0] < 0.01 and errors[1] > 10 * errors[0]
    assert not fit.parameters and [warning.code for warning in fit.warnings] == ["not-identifiable"]


@pytest.mark.parametrize("layout", ["parallel", "sequential"])
@pytest.mark.parametrize("kind", ["displacement", "acceleration"])
def test_two_of_six_modes_after_a_train(layout, kind):
    case = beam_b(kind)
    fit = case.fit(Pinn(layout=layout), 0)
    errors, second = case.errors(fit), fit.modes[1].frequency_hz
    assert abs(errors["w1"]) < 0.05 and abs(errors["w2"]) < 0.5
    assert second.low < case.truth["w2"] / (2 * np.pi) < second.high
    assert (max(fit.details["unexplained"]["train 1"].values()) > 0.1) == (kind == "acceleration")


def test_accelerometers_weigh_the_fastest_load():
    case = moving_load(speed=0.25, kind="acceleration", fitted=6, samples=400)
    assert all(abs(error) < 0.2 for error in case.errors(case.fit(Pinn(), 0)).values())
