"""Models with no fast path, and draws from a fit's uncertainty."""

from dataclasses import replace

import numpy as np
import pytest
from suite_cases import BUILDING, motions, table
from toy_model import CHANNELS, Toy, respond

import swaylab
from swaylab import Channel, InputError
from swaylab.estimation.results import Estimate, Estimates
from swaylab.records.channels import RecordOptions
from swaylab.study.loading import known_model


def test_a_model_with_no_fast_path_gives_the_peaks_of_its_histories(tmp_path):
    shaking, model = motions(5), Toy(channels=CHANNELS, ranges={"ground": 3.0})
    result = swaylab.suite(model, shaking, tmp_path, scales=[1, -2], drift_limits=["5 cm"])
    peaks = table(tmp_path)
    histories = [respond(s * motion["ground"].values, motion.dt) for motion in shaking for s in (1, -2)]
    drifts = np.array([abs(history["drift"]).max() for history in histories])
    assert peaks["record"] == [motion.name for motion in shaking for _ in range(2)]
    assert peaks["peak_drift (m)"] == pytest.approx(drifts, 1e-5)
    assert peaks["peak_floor_acceleration (m/s2)"] == pytest.approx(
        [abs(h["roof"]).max() for h in histories], 1e-5
    )
    assert peaks["pga (m/s2)"] == pytest.approx([3, 6] * 5)
    assert peaks["extrapolated"].tolist() == [0, 1] * 5
    assert result.fragility[0].reached == (drifts >= 0.05).sum()


def test_drifts_come_from_the_displacements_of_neighbouring_floors_only(tmp_path):
    def displacement(at):
        return Channel(quantity="displacement", frame="relative", role="output", at=at)

    channels = {"ground": CHANNELS["ground"], "roof": displacement(5), "drift": displacement(4)}
    motion = motions(1)[0]
    swaylab.suite(Toy(channels=channels), motion, tmp_path)
    history, peaks = respond(motion["ground"].values, motion.dt), table(tmp_path)
    assert peaks["story.5.drift (m)"] == pytest.approx(abs(history["roof"] - history["drift"]).max(), 1e-5)
    assert "story.4.drift (m)" not in peaks
    with pytest.raises(InputError, match="predicts a story's drift"):
        swaylab.suite(
            Toy(channels={**channels, "drift": displacement(3)}), motion, tmp_path, drift_limits=[0.01]
        )


def test_a_component_is_run_by_displacement_and_refuses_other_motions(tmp_path):
    brace = swaylab.Component(stiffness=1e6, damping=0, spring="bilinear", yield_force=1e4, hardening=0.1)
    cycle = swaylab.Record.from_arrays(
        {"d": 0.005 * np.sin(np.arange(81) * np.pi / 20)}, 0.1, {"d": "m"}, "cycle"
    )
    result = swaylab.suite(brace, [cycle, *motions(1)], tmp_path, scales=[1, 4])
    assert table(tmp_path)["force (N)"] == pytest.approx([5000, 11000])
    assert list(result.unreadable) == ["quake-0"]


def fitted():
    """Two stiffnesses that are tied, a hardening near its bound, and a yield force that the fit left open."""
    estimates = {
        "story.1.stiffness": Estimate(1.2e6, 1e6, 1.4e6, "N/m"),
        "story.2.stiffness": Estimate(8e5, 7e5, 9e5, "N/m"),
        "story.1.hardening": Estimate(0.1, 0.0, 0.3),
        "story.3.yield_force": Estimate(8e3, unit="N"),
    }
    spread = np.array([1.2e5, 8e4, 0.1, 1e5])
    correlation = np.array([[1, 1, -0.5, 0], [1, 1, -0.5, 0], [-0.5, -0.5, 1, 0], [0, 0, 0, 1]])
    model = known_model(BUILDING, {}, RecordOptions())
    return replace(model, estimates=Estimates(estimates, correlation * np.outer(spread, spread)))


def test_draws_have_the_covariance_of_the_fit_and_keep_to_their_bounds():
    values, warnings = fitted().peak_finder().draws(4000)
    first, second, hardening = values.values()
    assert np.log(first / 1.2e6).std() == pytest.approx(0.1, 0.05)
    assert first == pytest.approx(1.5 * second)
    assert np.corrcoef(np.log(first), hardening)[0, 1] == pytest.approx(-0.5, abs=0.05)
    assert hardening.min() == 0
    assert "story.3.yield_force" in warnings[0].message


def test_each_row_is_run_with_the_parameters_that_it_lists(tmp_path):
    shaking = motions(2)
    swaylab.suite(fitted(), shaking, tmp_path, scales=[1, 2], draws=10)
    peaks = table(tmp_path)
    assert peaks["draw"].tolist() == list(range(1, 11)) * 4
    columns = ["story.1.stiffness (N/m)", "story.2.stiffness (N/m)", "story.1.hardening"]
    for row in (3, 17, 38):
        drawn = BUILDING.with_values({name.split()[0]: peaks[name][row] for name in columns})
        response = swaylab.simulate(drawn, shaking[row // 20], scale=peaks["scale"][row])
        assert peaks["story.1.drift (m)"][row] == pytest.approx(
            abs(response["story.1.drift"].values).max(), 0.01
        )
    assert np.ptp(peaks["story.1.drift (m)"][10:20]) > 0.1 * peaks["story.1.drift (m)"][10]


@pytest.mark.parametrize("model", [BUILDING, Toy(channels=CHANNELS)])
def test_draws_are_refused_where_there_is_no_uncertainty(model, tmp_path):
    with pytest.raises(InputError, match="leave draws out"):
        swaylab.suite(model, motions(1), tmp_path, draws=5)
