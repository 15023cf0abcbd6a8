import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pinn_cases import ORDER, crossing, decay, shapes

import swaylab
from swaylab import Beam, Channel, InputError, Record
from swaylab.estimation.starts.crossing import Bank
from swaylab.estimation.starts.view import View
from swaylab.mechanics.structures import structure_from_table

OMEGA = 2 * np.pi * 4
STIFFNESS = 12e3 * OMEGA**2 * (30 / np.pi) ** 4
SPAN = {"length": 30, "mass_per_length": 12e3, "bending_stiffness": STIFFNESS, "damping_ratio": 0.02}
TRAIN = [(0, 6e3), (4, 11e3), (10, 9e3)]
SENSORS = {
    "displacement": Channel(quantity="displacement", at=9.0),
    "acceleration": Channel(quantity="acceleration", at=20.0),
    "strain": Channel(quantity="strain", at=15.0),
}


def loaded(axles, speed, entry=0.0):
    load = {"speed": speed, "entry_time": entry, "axle": [{"offset": x, "mass": m} for x, m in axles]}
    return Beam(**SPAN, gauge_depth=0.8, load=load)


def exact(axles, speed, t):
    q, ddq = (crossing(30, 12e3, OMEGA, 0.02, axles, speed, t, order, modes=3) for order in (0, 2))
    curvature = -q * (np.arange(1, 4) * np.pi / 30) ** 2
    return np.hstack([q @ shapes([0.3], 3), ddq @ shapes([2 / 3], 3), 0.8 * curvature @ shapes([0.5], 3)])


def measured(axles, speed, entry, name="record"):
    clean = exact(axles, speed, np.arange(0, 3.2, 0.005) - entry)
    noisy = clean + clean.std(axis=0) * (0.3 + 0.02 * np.random.default_rng(1).normal(size=clean.shape))
    units = dict(zip(SENSORS, ["m", "m/s2", "strain"], strict=True))
    return Record.from_arrays(dict(zip(SENSORS, noisy.T, strict=True)), 0.005, units, name)


@pytest.mark.parametrize("speed", [22, 240])
def test_a_train_of_unequal_axles_matches_the_closed_form(speed):
    response = swaylab.simulate(loaded(TRAIN, speed, 0.213), channels=SENSORS, duration=3, dt=0.005)
    wanted = exact(TRAIN, speed, response.time - 0.213)
    assert np.all(np.abs(response.stack(SENSORS) - wanted).max(axis=0) < 2e-3 * np.abs(wanted).max(axis=0))


def test_a_crawling_axle_bends_the_span_as_statics_says():
    beam = loaded([(0, 20e3)], 1).model_copy(update={"modes": 9})
    response = swaylab.simulate(
        beam,
        channels={**SENSORS, "displacement": SENSORS["displacement"].model_copy(update={"at": 15.0})},
        duration=16,
        dt=0.01,
    )
    weight = 20e3 * 9.81
    assert response["displacement"].values.min() == pytest.approx(-weight * 30**3 / 48 / STIFFNESS, rel=3e-3)
    # The series for a moment under a point load converges slowly.
    assert response["strain"].values.max() == pytest.approx(0.8 * weight * 30 / 4 / STIFFNESS, rel=0.05)


def test_free_vibration_starts_from_the_modal_coordinates():
    beam = Beam(**SPAN, modes=2, initial={"displacement": [2e-3, 1e-3]})
    response = swaylab.simulate(beam, channels={"u": SENSORS["displacement"]}, duration=1, dt=0.005)
    q = np.column_stack(
        [decay(OMEGA, 0.02, 2e-3, 0, response.time), decay(4 * OMEGA, 0.02, 1e-3, 0, response.time)]
    )
    assert np.abs(response["u"].values - q @ shapes([0.3], 2)[:, 0]).max() < 2e-6


@given(st.floats(5, 150), st.floats(0.002, 0.5), st.floats(-0.3, 0.6), st.sampled_from(list(ORDER)))
def test_the_matched_filters_are_the_closed_form(speed, ratio, entry, kind):
    t = np.linspace(0, 2, 101)
    output_map = np.eye(3)[None, ORDER[kind], :, None] * shapes([0.3], 3)[:, 0]
    view = View(t, np.zeros((101, 1)), np.array([False]), output_map, np.arange(1, 4) ** 2)
    bank = Bank(view, OMEGA, ratio, np.array([0, 0.2]), np.ones(2), (0, 1))
    ours = bank.footprints(entry, 30 / speed) @ [1, 2] * 9.80665 / 15
    wanted = crossing(30, 1, OMEGA, ratio, [(0, 1), (6, 2)], speed, t - entry, ORDER[kind], 3) @ shapes(
        [0.3], 3
    )
    assert np.abs(ours - wanted).max() < 1e-3 * np.abs(wanted).max()


@pytest.mark.slow
@pytest.mark.full_size
def test_grey_box_weighs_each_records_axles_and_finds_the_stiffness():
    beam = Beam(length=30, mass_per_length=12e3, gauge_depth=0.8, load={"axle": [{}, {"offset": 4}, {}]})
    lighter = [(x, m / 2) for x, m in TRAIN]
    fit = swaylab.fit(beam, [measured(TRAIN, 22, 0.4, "a"), measured(lighter, 31, 0.9, "b")], SENSORS)
    found = fit.parameters
    assert not fit.warnings
    assert found["bending_stiffness"].value == pytest.approx(STIFFNESS, rel=2e-3)
    assert found["record.1.load.axle.2.mass"].value == pytest.approx(11e3, rel=0.02)
    assert found["record.1.load.axle.3.offset"].value == pytest.approx(10, rel=0.01)
    assert found["record.2.load.speed"].value == pytest.approx(31, rel=2e-3)
    total = found["record.2.load.total_mass"]
    assert total.low < total.value < total.high < 1.01 * total.value
    assert total.value == pytest.approx(13e3, rel=5e-3)
    assert found.covariance.shape == (len(found),) * 2


def test_a_span_that_rises_under_its_load_is_refused():
    upside_down = {name: channel.model_copy(update={"scale": -1.0}) for name, channel in SENSORS.items()}
    with pytest.raises(InputError, match="scale = -1"):
        swaylab.fit(Beam(**SPAN, gauge_depth=0.8, load={}), measured([(0, 2e4)], 25, 0.4), upside_down)


def test_weighing_needs_a_scale():
    with pytest.raises(InputError, match="give mass_per_length"):
        swaylab.fit(Beam(length=30, gauge_depth=0.8, load={}), measured(TRAIN, 22, 0.4), SENSORS)


@pytest.mark.parametrize(
    ("channel", "message"),
    [
        ({"at": 31.0}, "off the beam"),
        ({"at": "ground"}, "must be a position"),
        ({}, "must be a position"),
        ({"at": 12.0, "quantity": "strain"}, "gauge_depth"),
    ],
)
def test_a_misplaced_sensor_is_refused(channel, message):
    with pytest.raises(InputError, match=message):
        swaylab.simulate(
            Beam(**SPAN), channels={"s": Channel(**{"quantity": "displacement", **channel})}, duration=1
        )


def test_a_beam_survives_its_table():
    beam = loaded(TRAIN, 22, 0.4)
    assert structure_from_table(beam.to_table()).parameters() == beam.parameters()
