"""Peaks between samples, the drift at rest, and a start from a displacement."""

import numpy as np
import pytest
from scipy import signal
from suite_cases import BUILDING, STORIES, YIELDING, motions, record, table

import swaylab
from swaylab.records.channels import RecordOptions
from swaylab.study.loading import known_model

DRIFTS = [f"story.{n}.drift" for n in (1, 2, 3)]


def residuals(folder):
    return np.array([table(folder)[f"story.{n}.residual_drift (m)"][0] for n in (1, 2, 3)])


def reported(structure, motion):
    response = known_model(structure, {}, RecordOptions()).story_response(motion)
    return np.array([response.residuals[name] for name in DRIFTS])


def cut_short(scale):
    ground = scale * motions(1)[0]["ground"].values
    return np.append(ground[: np.abs(ground).argmax() + 40], 0)


@pytest.mark.parametrize("spring", [{}, {"spring": "bilinear", "yield_force": 1e9, "hardening": 0.1}])
def test_an_elastic_building_has_no_residual_drift_however_its_record_ends(spring, tmp_path):
    building, motion = swaylab.ShearBuilding(**STORIES, **spring), record(cut_short(1))
    swaylab.suite(building, motion, tmp_path)
    assert residuals(tmp_path) == pytest.approx(0, abs=1e-14)
    assert reported(building, motion) == pytest.approx(0, abs=1e-14)


@pytest.mark.parametrize("spring", ["bilinear", "bouc-wen"])
def test_residual_drift_is_where_a_yielding_building_comes_to_rest(spring, tmp_path):
    building, ground = swaylab.ShearBuilding(**{**YIELDING, "spring": spring}), cut_short(3)
    swaylab.suite(building, record(ground), tmp_path)
    history = swaylab.simulate(building, record(np.pad(ground, (0, 12000)))).stack(DRIFTS)
    peak = np.abs(history).max()
    assert np.abs(history[-1]).max() > 0.05 * peak
    assert residuals(tmp_path) == pytest.approx(history[-1], abs=0.01 * peak)
    assert reported(building, record(ground)) == pytest.approx(history[-1], abs=0.01 * peak)
    assert table(tmp_path)["residual_drift (m)"] == np.abs(residuals(tmp_path)).max()


def test_a_peak_between_samples_is_found(tmp_path):
    # Five samples to a period, in a phase at which none is near the crest.
    omega, time = 20 * np.pi, 0.02 * np.arange(200)
    ground = np.sin(omega * time + 0.3 * np.pi) * np.sin(np.pi * time / 4) ** 2
    fine = np.linspace(0, time[-1], 40 * 199 + 1)
    exact = np.abs(
        signal.lsim(([1], [1, 0.1 * omega, omega**2]), np.interp(fine, time, ground), fine)[1]
    ).max()
    oscillator = swaylab.Oscillator(mass=1, stiffness=omega**2, damping=0.1 * omega)
    response = swaylab.simulate(oscillator, record(ground, 0.02))
    assert np.abs(response["displacement"].values).max() < 0.98 * exact
    assert response.peak("displacement") == pytest.approx(exact, rel=0.004)
    swaylab.suite(oscillator, record(ground, 0.02), tmp_path)
    assert table(tmp_path)["sa (m/s2)"] == pytest.approx(omega**2 * exact, rel=0.003)


@pytest.mark.parametrize("yield_drifts", [1, -3, 20])
def test_a_spring_reaches_its_initial_displacement_along_its_curve(yield_drifts):
    law = {"spring": "bouc-wen", "stiffness": 8e4, "yield_force": 800, "hardening": 0.05, "damping": 0}
    start = 0.01 * yield_drifts
    exact = 800 * (0.05 * yield_drifts + 0.95 * np.tanh(yield_drifts))
    released = swaylab.simulate(
        swaylab.Oscillator(mass=100, initial={"displacement": start}, **law), duration=0.1
    )
    held = swaylab.Record.from_arrays({"displacement": np.full(20, start)}, 0.01, {"displacement": "m"})
    assert released["force"].values[0] == pytest.approx(exact, rel=1e-4)
    assert swaylab.simulate(swaylab.Component(**law), held)["force"].values == pytest.approx(exact, rel=1e-4)


def test_a_sensor_across_a_story_reads_its_drift():
    channels = {
        "ground": swaylab.Channel(unit="m/s2", at="ground"),
        "below": swaylab.Channel(unit="m", at=np.int64(1), frame="absolute"),
        "across": swaylab.Channel(unit="m", at=2.0, frame="absolute", relative_to="below"),
    }
    across = swaylab.simulate(BUILDING, motions(1)[0], channels)["across"].values
    drift = swaylab.simulate(BUILDING, motions(1)[0])["story.2.drift"].values
    assert across == pytest.approx(drift, abs=2e-3 * np.abs(drift).max())


@pytest.mark.slow
@pytest.mark.parametrize("name, scale", [("RSN407_COALINGA_D-OLC270", 1), ("RSN4099_PARK2004_TM2090", 5)])
def test_a_slight_reversal_between_steps_does_not_pass_as_converged(shared_data, name, scale, tmp_path):
    taper = 1 - 0.75 * (np.arange(10) / 10) ** 2
    law = {
        "spring": "menegotto-pinto",
        "stiffness": 2e8 * taper,
        "yield_force": 1.5e6 * taper,
        "hardening": 0.05,
    }
    building = swaylab.ShearBuilding(stories=10, mass=1e5, damping_model={"ratio": 0.05}, **law)
    motion = swaylab.read(shared_data / "peer-ground-motions" / f"{name}.AT2")
    ground = motion["acceleration"].values
    fine = np.interp(np.arange(16 * (len(ground) - 1) + 1) / 16, np.arange(len(ground)), ground)
    exact = swaylab.simulate(building, record(fine, motion.dt / 16), scale=scale)
    swaylab.suite(building, motion, tmp_path, scales=[scale])
    for story in range(1, 11):
        assert table(tmp_path)[f"story.{story}.drift (m)"] == pytest.approx(
            exact.peak(f"story.{story}.drift"), 0.01
        )
