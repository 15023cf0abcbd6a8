import json
from dataclasses import replace

import numpy as np
import pytest
from pinn_cases import beam_a, linear, moving_load, truck

import swaylab
from swaylab import Channel, InputError, Oscillator, Pinn, Record, ShearBuilding
from swaylab.jobs.example import write_example
from swaylab.records.record import Signal


@pytest.mark.slow
def test_the_free_decay_example_saves_its_networks_and_labels_its_forecasts(tmp_path):
    fit = swaylab.fit(write_example("free-decay", tmp_path), output=tmp_path)
    assert not fit.warnings
    assert fit.modes[0].frequency_hz.value == pytest.approx(5, rel=1e-3)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert all(
        label in page for label in ("own forecast", "equation, integrated", "a plain network", "Residual of")
    )

    model = swaylab.load(tmp_path / "model.sway")
    own = model.network_motion()["displacement"].values
    assert np.array_equal(own, fit.model.network_motion()["displacement"].values)
    assert np.abs(model.simulate(duration=2.4)["displacement"].values - own).max() < 2e-6


@pytest.mark.slow
def test_the_truck_example_is_weighed(tmp_path):
    swaylab.fit(write_example("truck", tmp_path), output=tmp_path)
    result = json.loads((tmp_path / "result.json").read_text())
    assert not result["warnings"]
    for name, value in {"load.axle.1.mass": 7e3, "load.total_mass": 20e3, "load.speed": 25}.items():
        assert result["parameters"][name]["value"] == pytest.approx(value, rel=0.01)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "Deflected shape over time" in page and "Modal coordinate 3" in page


@pytest.mark.slow
def test_a_plain_network_is_saved_and_says_what_it_is(tmp_path):
    case = beam_a(samples=300)
    fit = case.fit(Pinn(physics_weight=0, layout="sequential"), 0)
    swaylab.save(fit.model, tmp_path / "plain.sway")
    response = swaylab.load(tmp_path / "plain.sway").simulate(duration=18)
    assert np.allclose(response.stack(case.channels), fit.fitted[0].stack(case.channels))
    assert "knows no equation" in response.warnings[0].message


@pytest.mark.slow
def test_records_share_a_structure_and_a_later_one_is_predicted_from_its_start():
    cases = [linear(x0=x0, v0=v0, samples=300) for x0, v0 in ((1, 0), (-0.1, 0.5), (0.3, -0.4))]
    first, second, later = (case.record(seed) for seed, case in enumerate(cases))
    fit = swaylab.fit(
        Oscillator(mass=1),
        [first, second],
        cases[0].channels,
        test=later,
        method=Pinn(),
        warm_up=3,
        window=(1, 13),
    )
    assert fit.modes[0].damping_ratio.value == pytest.approx(0.005, rel=0.06)
    assert min(score.r2 for score in fit.scores) > 0.999


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"layers": []}, "list up to 8 widths"),
        ({"layers": 50}, "list up to 8 widths"),
        ({"layers": [50, [50]]}, "list up to 8 widths"),
        ({"layers": [10**6]}, "list up to 8 widths"),
        ({"physics_weight": -1}, "physics_weight"),
        ({"physics_weight": float("nan")}, "physics_weight"),
        ({"forecast": 3}, "needs its unit"),
        ({"layout": "serial"}, "layout"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        Pinn.from_table(options, "method")


def test_options_survive_their_table():
    method = Pinn(layers=[50, 50], forecast="2 s", physics_weight=2)
    assert Pinn.from_table(method.to_table()) == method


@pytest.mark.parametrize(
    ("case", "options", "message"),
    [
        (replace(linear(), structure=ShearBuilding(stories=1)), {}, '"oscillator" or "beam"'),
        (replace(linear(), structure=None), {}, '"oscillator" or "beam"'),
        (replace(linear(), structure=Oscillator(spring="bilinear")), {}, '"linear" and "cubic"'),
        (linear(), {"forecast": 1e9}, "method.forecast"),
        (beam_a(), {"layers": [[20], [20]]}, "2 lists for 3 modes"),
        (beam_a(places=[0.001, 0.999]), {}, "at a support"),
        (truck(fitted=30), {}, "fit fewer modes"),
    ],
)
def test_what_does_not_suit_is_refused(case, options, message):
    with pytest.raises(InputError, match=message):
        case.fit(Pinn(**options), 0)


@pytest.mark.slow
@pytest.mark.parametrize("layout", ["parallel", "sequential"])
def test_a_known_beam_gives_its_motion_despite_a_dead_sensor(layout):
    case = moving_load(speed=0.25, samples=200)
    known = case.structure.with_values({"load.speed": 0.25, "load.axle.1.mass": 0.05})
    signals = {**case.record(0).signals, "s1": Signal(np.zeros(200), case.time[1], 0.0, "displacement", "m")}
    fit = swaylab.fit(known, Record(signals), case.channels, method=Pinn(layout=layout, forecast=1))
    assert not fit.parameters and [warning.code for warning in fit.warnings] == ["dead-channel"]
    assert np.abs(fit.fitted[0]["s1"].values - case.signal(case.truth, case.time)[:, 0]).max() < 0.01


def test_ground_motion_is_refused():
    record = Record.from_arrays(
        {"g": np.sin(np.arange(99)), "x": np.cos(np.arange(99))}, 0.01, {"g": "g", "x": "m"}
    )
    with pytest.raises(InputError, match="no ground motion"):
        swaylab.fit(
            Oscillator(), record, {"g": Channel(at="ground"), "x": Channel(frame="relative")}, method=Pinn()
        )
