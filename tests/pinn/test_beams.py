import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from pinn_cases import beam_a, truck

from swaylab import Beam, GreyBox, Pinn

pytestmark = pytest.mark.slow


def test_each_mode_has_its_own_frequency_and_the_span_moves_where_there_is_no_sensor():
    case, probe = beam_a(simulated=3, samples=500), beam_a(simulated=3, places=(0.15, 0.6))
    truth = {**case.truth, "w2": 0.9 * case.truth["w2"], "w3": 1.07 * case.truth["w3"]}
    case = replace(case, truth=truth)
    fit = case.fit(Pinn(forecast=18, layers=[[60], [60, 60], [60, 60, 60]]), 0)
    assert not fit.warnings
    assert all(abs(case.errors(fit)[name]) < 0.04 for name in ("w1", "w2", "w3"))
    motion = fit.model.network_motion(probe.channels)
    assert np.abs(motion.stack(probe.channels) - probe.signal(truth, motion.time)).max() < 1e-4


def test_the_strongest_peak_need_not_be_a_fitted_mode():
    case = beam_a()
    case = replace(case, truth={**case.truth, "q5": 0.012})
    assert abs(case.errors(case.fit(Pinn(), 0))["w1"]) < 1


@pytest.mark.parametrize("method", [Pinn(), GreyBox()], ids=["pinn", "grey-box"])
def test_a_mode_with_a_node_at_every_sensor_is_named(method):
    fit = beam_a(simulated=3, samples=400, places=[0.5]).fit(method, 0)
    assert any("a node of mode 2:" in warning.message for warning in fit.warnings)
    assert fit.parameters["bending_stiffness"].value == pytest.approx(0.005, rel=2e-3)


def test_a_mode_that_is_lost_in_the_noise_is_named_and_gets_no_interval():
    case = beam_a(simulated=3, samples=400, places=(0.2, 0.7))
    fit = replace(case, truth={**case.truth, "q1": 0}).fit(Pinn(), 0)
    assert any("noise hides mode 1:" in warning.message for warning in fit.warnings)
    assert [mode.frequency_hz.low is None for mode in fit.modes] == [True, False, False]
    assert fit.parameters["bending_stiffness"].value == pytest.approx(0.005, rel=2e-3)


def test_a_mode_that_bends_under_a_load_but_does_not_ring_gets_no_frequency_of_its_own():
    case = truck(entry=0.2)
    case = replace(case, structure=Beam(length=30, mass_per_length=12e3, load={}))
    fit = case.fit(Pinn(), 0)
    assert any("noise hides mode 3:" in warning.message for warning in fit.warnings)
    assert fit.modes[0].frequency_hz.value == pytest.approx(4, rel=3e-3)
    assert all(abs(error) < 1 for error in case.errors(fit).values())


@pytest.mark.parametrize("method", [Pinn(), GreyBox()], ids=["pinn", "grey-box"])
def test_a_record_that_begins_in_mid_crossing_needs_a_fitted_start(method):
    case = truck(fitted=1, entry=-0.3)
    assert any('initial = "fitted"' in warning.message for warning in case.fit(method, 0).warnings)
    fit = replace(case, options={"initial": "fitted"}).fit(method, 0)
    assert not fit.warnings and abs(case.errors(fit)["speed"]) < 2


def test_the_script_weighs_its_truck():
    script = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "weigh_a_truck.py"))
    assert script["mass"].value == pytest.approx(20e3, rel=0.01)
    assert script["speed"].value == pytest.approx(25, rel=0.01)
    # 11 P L^3 / (768 EI), and a little for the dynamics.
    assert script["quarter"].values.min() == pytest.approx(-1.2e-3, rel=0.12)
