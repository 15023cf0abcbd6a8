import numpy as np
import pytest
from buildings import CHANNELS, DAMPING, DT, MASS, STIFFNESS, codes, event
from references import cramer_rao, free_decay, linear_building, with_noise

import swaylab
from swaylab import Channel, Oscillator, Record, ShearBuilding, Unknown
from swaylab.base.units import GRAVITY

BUILDING = ShearBuilding(stories=2, mass=MASS)


def values(fit, key):
    return [fit.parameters[f"story.{n}.{key}"].value for n in (1, 2)]


def changed(record, **signals):
    return Record.from_arrays(
        {**{n: s.values for n, s in record.signals.items()}, **signals}, DT, name=record.name
    )


@pytest.fixture(scope="module")
def fit():
    return swaylab.fit(BUILDING, [event(0, 0.1), event(1, 3.0)], CHANNELS, test=event(2))


def test_finds_the_parameters_with_no_starts(fit):
    assert values(fit, "stiffness") == pytest.approx(STIFFNESS, rel=1e-3)
    assert values(fit, "damping") == pytest.approx(DAMPING, rel=2e-2)
    assert not fit.warnings
    assert min(score.r2 for score in fit.scores if score.split == "test") > 0.999


def test_a_weak_event_counts_as_much_as_a_strong_one(fit):
    def width(fit):
        return fit.parameters["story.1.stiffness"].high - fit.parameters["story.1.stiffness"].low

    equal = swaylab.fit(BUILDING, [event(0, 3.0), event(1, 3.0)], CHANNELS)
    assert width(fit) == pytest.approx(width(equal), rel=1e-2)


def test_test_records_choose_nothing(fit):
    other = swaylab.fit(BUILDING, [event(0, 0.1), event(1, 3.0)], CHANNELS, test=event(3, noise=5))
    assert dict(other.parameters) == dict(fit.parameters)


def test_three_times_the_training_amplitude_is_an_extrapolation(fit):
    assert not fit.model.simulate(event(1, 3.0)).warnings
    response = fit.model.simulate(event(1, 3.0), scale=3)
    assert codes(response) == {"extrapolation"}
    assert np.isfinite(response["roof"].values).all()


@pytest.mark.parametrize(
    "mass_unit, kilograms, unit, metres",
    [("kN s2/mm", 1e6, "mm/s2", 1e-3), ("kip s2/in", 1e3 * 0.45359237 * GRAVITY / 0.0254, "in/s2", 0.0254)],
)
def test_other_units_give_the_same_answer(fit, mass_unit, kilograms, unit, metres):
    records = [
        Record.from_arrays({n: s.values / metres for n, s in record.signals.items()}, DT)
        for record in (event(0, 0.1), event(1, 3.0))
    ]
    channels = {name: channel.model_copy(update={"unit": unit}) for name, channel in CHANNELS.items()}
    building = ShearBuilding(stories=2, mass=[f"{m / kilograms!r} {mass_unit}" for m in MASS])
    other = swaylab.fit(building, records, channels)
    for name, estimate in fit.parameters.items():
        assert other.parameters[name].value == pytest.approx(estimate.value, rel=1e-6)


def test_sensor_offsets_are_fitted():
    record = event(0)
    fit = swaylab.fit(BUILDING, changed(record, roof=record["roof"].values + 0.5), CHANNELS)
    offsets = fit.details["offsets"]["quake-0"]
    assert offsets["roof"] - offsets["floor"] == pytest.approx(0.5, abs=0.01)
    assert values(fit, "stiffness") == pytest.approx(STIFFNESS, rel=2e-3)


def test_with_no_mass_only_ratios_are_given():
    fit = swaylab.fit(ShearBuilding(stories=2), event(0), CHANNELS)
    assert codes(fit) == {"not-identifiable"}
    assert all(estimate.relative for estimate in fit.parameters.values())
    assert values(fit, "stiffness") == pytest.approx(np.divide(STIFFNESS, MASS[0]), rel=1e-2)


def test_a_measured_force_fixes_the_masses():
    force = 500 * np.random.default_rng(0).normal(size=1500)
    floor, roof = linear_building(MASS, STIFFNESS, DAMPING, DT, roof_force=force)[1].T
    channels = {"shaker": Channel(unit="N", at=2), "floor": CHANNELS["floor"], "roof": CHANNELS["roof"]}
    fit = swaylab.fit(
        ShearBuilding(stories=2),
        Record.from_arrays({"shaker": force, "floor": floor, "roof": roof}, DT),
        channels,
    )
    assert values(fit, "mass") == pytest.approx(MASS, rel=1e-3)
    assert fit.details["interpolation"] == "linear"


def test_a_dead_channel_is_reported_and_left_out():
    fit = swaylab.fit(BUILDING, changed(event(0), floor=np.zeros(801)), CHANNELS)
    assert "dead-channel" in codes(fit)
    assert fit.modes[0].frequency_hz.value == pytest.approx(
        BUILDING.with_values(truth()).natural_modes({}).omega[0] / (2 * np.pi), rel=1e-3
    )


def truth():
    given = {"stiffness": STIFFNESS, "damping": DAMPING}
    return {f"story.{n + 1}.{key}": listed[n] for key, listed in given.items() for n in (0, 1)}


def test_bounds_and_ties_hold():
    building = ShearBuilding(
        stories=2, mass=MASS, stiffness=Unknown(max="1000 kN/m"), damping=Unknown(tied=True)
    )
    fit = swaylab.fit(building, event(0), CHANNELS)
    assert max(values(fit, "stiffness")) == pytest.approx(1e6)
    assert len(set(values(fit, "damping"))) == 1


def test_a_model_of_the_wrong_record_says_that_it_fits_poorly():
    assert "poor-fit" in codes(
        swaylab.fit(BUILDING, changed(event(0), ground=event(5)["ground"].values), CHANNELS)
    )


@pytest.mark.parametrize("periods", [3, 300])
def test_a_free_decay_is_fitted_to_the_cramer_rao_bound(periods):
    true, time = np.array([2 * np.pi * 5, 0.005, 1e-3, 0.0]), np.arange(3000) * periods / 5 / 3000
    clean = free_decay(time, *true)
    record = Record.from_arrays({"x": with_noise(clean, 0.01, np.random.default_rng(0))}, time[1])
    (mode,) = swaylab.fit(Oscillator(), record, {"x": Channel(unit="m")}).modes
    bounds = cramer_rao(time, true, 0.01 * np.sqrt(np.mean(clean**2))) / [2 * np.pi, 1]
    for estimate, value, bound in zip(
        [mode.frequency_hz, mode.damping_ratio], [5, 0.005], bounds, strict=True
    ):
        assert abs(estimate.value - value) < 3 * bound
        assert (estimate.high - estimate.low) / 2 / 1.96 == pytest.approx(bound, rel=0.1)
