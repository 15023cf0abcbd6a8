"""Story networks on records from SciPy's integrator."""

import json

import numpy as np
import pytest
from story_cases import DT, EXAMPLES, broadband, measured, respond

import swaylab
from swaylab import InputError, ShearBuilding
from swaylab.methods.papers.story_network import StoryNetwork

ONE, THREE = EXAMPLES["1"], EXAMPLES["2"]


def recorded(response, noise=0.0, shaken=False, first=0):
    load, motions = response
    late = {quantity: values[first:] for quantity, values in motions.items()}
    return measured(load[first:], late, noise, np.random.default_rng(1), shaken)


def identify(structure, record, channels, method=None, **options):
    return swaylab.fit(structure, record, channels, method=method or StoryNetwork(), **options)


def found(fit, key):
    return [estimate.value for name, estimate in fit.parameters.items() if name.endswith(key)]


def messages(fit):
    return " ".join(warning.message for warning in fit.warnings)


@pytest.fixture(scope="module")
def one_story():
    return respond(ONE, ONE.sine, 300)


@pytest.fixture(scope="module")
def shaken():
    return respond(THREE, broadband(0.02, 800, np.random.default_rng(0)), 800, shaken=True)


@pytest.mark.slow
@pytest.mark.parametrize("architecture", ["lumped", "split"])
def test_exact_records_give_the_constants_and_the_curve(one_story, architecture):
    fit = identify(ShearBuilding(stories=1), *recorded(one_story), StoryNetwork(architecture=architecture))
    for key in ("mass", "damping", "stiffness"):
        assert found(fit, key) == pytest.approx(getattr(ONE, key), rel=1e-3)
    (spring,) = fit.model.structure.springs().values()
    drift = np.linspace(*spring.span, 9)
    force = np.asarray(spring.respond((), drift, 0 * drift, DT)[0])
    assert force == pytest.approx(1.2e5 * drift + 2.5e8 * drift**3, abs=1)

    details = fit.details["story_network"]
    (story,) = details["stories"]
    assert not details["refined"]
    assert ("weight" in story["network"]) == (architecture == "split")
    assert story["linear"]["mass"] == pytest.approx(746, rel=0.01)  # as published
    assert story["cubic"]["mass"] == pytest.approx(1000)


@pytest.mark.slow
def test_three_stories_are_saved_reported_and_predict_another_force(tmp_path):
    test, _ = recorded(respond(THREE, broadband(40, 300, np.random.default_rng(0)), 300))
    fit = identify(ShearBuilding(stories=3), *recorded(respond(THREE, THREE.sine, 300)), output=tmp_path)
    for key in ("mass", "damping", "stiffness"):
        assert found(fit, key) == pytest.approx(getattr(THREE, key), rel=1e-3)
    assert [mode.frequency_hz.value for mode in fit.modes] == pytest.approx([1.397, 3.441, 4.745], abs=2e-3)

    roof = test["displacement3"].values
    predicted = swaylab.load(tmp_path / "model.sway").simulate(test)["displacement3"].values
    assert np.abs(predicted - roof).max() < 0.02 * np.abs(roof).max()
    assert len(json.loads((tmp_path / "result.json").read_text())["story_network"]["stories"]) == 3
    assert "Cubic least squares" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.slow
def test_noisy_accelerometers_on_shaking_ground_need_one_mass(shaken):
    building = ShearBuilding(stories=3, mass=[3000, "unknown", "unknown"])
    fit = identify(building, *recorded(shaken, 0.02, shaken=True))
    assert fit.details["story_network"]["refined"]
    assert found(fit, "mass") == pytest.approx(THREE.mass[1:], rel=0.01)
    assert found(fit, "stiffness") == pytest.approx(THREE.stiffness, rel=0.01)
    assert not fit.warnings


@pytest.mark.slow
def test_noisy_networks_give_no_intervals_unless_refined(one_story):
    fit = identify(ShearBuilding(stories=1), *recorded(one_story, 0.01), StoryNetwork(refine=False))
    assert all(estimate.low is None for estimate in fit.parameters.values())
    assert "set refine = true" in messages(fit)


@pytest.mark.slow
def test_a_record_that_begins_in_motion_has_its_start_fitted_or_is_flagged():
    record, channels = recorded(
        respond(ONE, broadband(600, 600, np.random.default_rng(0)), 600), 0.01, first=200
    )
    assert "begins in motion" in messages(
        identify(ShearBuilding(stories=1), record, channels, initial="rest")
    )
    fit = identify(ShearBuilding(stories=1), record, channels)
    assert not fit.warnings
    assert found(fit, "stiffness") == pytest.approx(ONE.stiffness, rel=0.01)


@pytest.mark.slow
def test_yielding_is_flagged(one_story):
    _, motions = one_story
    drift, force, shear = motions["displacement"][:, 0], 0.0, [0.0]
    for step in np.diff(drift):
        force = np.clip(force + 1.2e5 * step, -500, 500)
        shear.append(force)
    load = 1000 * motions["acceleration"][:, 0] + shear
    fit = identify(
        ShearBuilding(stories=1, mass=1000), *recorded((load, motions)), StoryNetwork(refine=False)
    )
    assert "hysteretic spring" in messages(fit)


def steady(example):
    return respond(example, example.sine, 1200)


@pytest.mark.parametrize(("cubic", "frequency", "noise"), [(0, 1.27, 0), (0, 3, 0.02), (2.5e8, 1.27, 0.02)])
def test_one_steady_sine_is_refused(cubic, frequency, noise):
    response = steady(ONE._replace(cubic=(cubic,), frequency=frequency))
    with pytest.raises(InputError, match=r"cannot tell the mass of floor 1.*sweep"):
        identify(ShearBuilding(stories=1), *recorded(response, noise, first=900))


@pytest.mark.slow
def test_two_steady_sines_fix_the_mass():
    pairs = [recorded(steady(ONE._replace(frequency=hertz)), 0.01, first=900) for hertz in (1.27, 3)]
    fit = identify(ShearBuilding(stories=1), [record for record, _ in pairs], pairs[0][1], initial="fitted")
    assert found(fit, "mass") == pytest.approx(ONE.mass, rel=0.01)


def test_ground_shaking_with_no_mass_is_refused(shaken):
    with pytest.raises(InputError, match="give the mass of one of floors 1 to 3, or force the roof"):
        identify(ShearBuilding(stories=3), *recorded(shaken, shaken=True))


def test_a_floor_with_no_sensor_is_refused(shaken):
    record, channels = recorded(shaken, shaken=True)
    del channels["acceleration2"]
    with pytest.raises(InputError, match="floor 2 has none"):
        identify(ShearBuilding(stories=3, mass=3000), record, channels)


def test_a_reversed_force_is_refused(one_story):
    load, motions = one_story
    with pytest.raises(InputError, match="negative mass; check each channel's sign"):
        identify(ShearBuilding(stories=1), *recorded((-load, motions)))


@pytest.mark.parametrize("keys", [{"spring": "bouc-wen"}, {"stiffness": 1e5}])
def test_a_stated_law_is_refused(one_story, keys):
    with pytest.raises(InputError, match="learns the whole curve"):
        identify(ShearBuilding(stories=1, **keys), *recorded(one_story))
