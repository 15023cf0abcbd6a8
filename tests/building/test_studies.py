"""A building as a study describes it."""

import re

import numpy as np
import pytest

import swaylab
from swaylab import Building, Channel, InputError, Record
from swaylab.estimation.unknowns import Unknowns
from swaylab.study.study import read_study

START = '[structure]\nkind = "building"\nstories = 4\nheight = "3 m"\n'
KNOWN = {"stories": 2, "height": 3, "mass": 1e4, "stiffness": 1e7, "modal_damping": 0.03}
KNOWN |= {"bending_stiffness": 1e7, "overturning_stiffness": 1e9}
GROUND = Channel(unit="m/s2", at="ground")
SHAKING = Record.from_arrays({"g": np.sin(np.arange(300) / 9) * np.hanning(300)}, 0.01, {"g": "m/s2"})


def structure(tmp_path, text):
    (tmp_path / "study.toml").write_text(START + text)
    return read_study(tmp_path / "study.toml").structure


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('stifness = "1 kN/m"', "did you mean 'stiffness'"),
        ('plann = ["9 m", "9 m"]', "did you mean 'plan'"),
        ('yield_force = "1 kN"', 'set spring = "bilinear"'),
        ('mass = ["1 t", "2 t"]', "mass has 2 values for 4 stories"),
        ("mass = 100", "unit"),
        ('base = "isolate"', '"fixed", "flexible" or "isolated"'),
        ('isolator = { spring = "bilinear" }', 'isolator needs base = "isolated"'),
        ('base = "isolated"\nisolator = "bilinear"', "isolator must be a table"),
        ('base = "isolated"\nisolator = { spring = "pendulum" }', "friction-pendulum"),
        ("x = 3", "x must be a table"),
        ('twist = { stiffness = "1 MN m/rad" }', "twist needs the plan"),
        ('plan = ["9 m"]', "plan needs two lengths"),
        ('base = "flexible"\nsoil = { rocking_stiffness = ["unknown", "unknown", "unknown"] }', "one for x"),
        ("modal_damping = 0.03\ndamping_model = { ratio = 0.03 }", "replaces the other damping"),
        ('mass = { value = "1 t" }', "value and tolerance go together"),
        ("stiffness = { tied = [[1, 2], [2, 3]] }", "groups of different stories"),
        ("stiffness = { tied = [[3, 4, 5]] }", "no story 5"),
    ],
)
def test_a_bad_key_gets_one_clear_line(tmp_path, text, words):
    with pytest.raises(InputError, match=re.escape(words)) as raised:
        structure(tmp_path, text)
    assert "\n" not in str(raised.value)


def roof(**keys):
    return Channel(**{"unit": "m/s2", "at": 2, "frame": "absolute", **keys})


@pytest.mark.parametrize(
    ("keys", "sensors", "words"),
    [
        ({}, [roof(at=3)], "there is no floor 3"),
        ({}, [roof(at=0)], "there is no floor 0"),
        ({}, [roof(direction="y")], "ground's channels do not fix"),
        ({}, [roof(plan=(0, 5)), roof(plan=(0, -5))], "needs structure.plan"),
        ({"plan": (10, 10)}, [roof(plan=(0, 10))], "from the plan's centre"),
        ({"spring": "bilinear"}, [roof(direction="z", frame="relative")], "while the stories are linear"),
        ({"initial": {"displacement": [0, 0, 0]}}, [roof()], "needs 2 values, not 3"),
        ({"damping_model": {"modes": [1, 3]}}, [roof()], "has only 2"),
    ],
)
def test_a_fit_refuses_what_has_no_place(keys, sensors, words):
    channels = {"g": GROUND, **{f"s{n}": sensor for n, sensor in enumerate(sensors)}}
    record = Record.from_arrays(dict.fromkeys(channels, SHAKING["g"].values), 0.01)
    with pytest.raises(InputError, match=re.escape(words)):
        swaylab.fit(Building(stories=2, height=3, **keys), record, channels)


def test_a_building_that_gravity_overturns_is_refused():
    with pytest.raises(InputError, match="falls under its own weight"):
        swaylab.simulate(Building(**KNOWN | {"mass": 1e7}, p_delta=True), SHAKING)


@pytest.mark.parametrize(
    ("sensors", "directions"),
    [
        ([roof()], ["x"]),
        ([roof(direction="-y")], ["y"]),
        ([roof(direction="40 deg")], ["x", "y"]),
        ([roof(), roof()], ["x"]),
        ([roof(plan=(0, 4)), roof(plan=(0, -4))], ["x", "twist"]),
        ([roof(plan=(0, 4)), roof(at=1, plan=(0, -4))], ["x"]),
    ],
)
def test_it_holds_the_directions_that_the_sensors_show(sensors, directions):
    channels = {str(n): sensor.model_copy(update={"role": "output"}) for n, sensor in enumerate(sensors)}
    assert Building(stories=2, height=3, plan=(20, 10)).seen_by(channels).directions == directions


def test_a_plain_mass_has_a_tolerance_however_the_stories_are_given():
    spelt = Building(story=[{"mass": "2 t", "height": 3, "x": {}}])
    for building in Building(stories=1, height=3, mass="2 t"), spelt:
        assert building.story[0].mass.tolerance == pytest.approx(200)
    assert Building(stories=1, height=3, mass={"value": "2 t", "tolerance": "0%"}).story[0].mass == 2000


def test_a_tolerance_is_a_prior_with_that_range(tmp_path):
    building = structure(tmp_path, 'x = { damping = { value = "10 kN s/m", tolerance = "2 kN s/m" } }')
    [prior] = [each for each in building.expectations() if each.sums == [{"story.3.x.damping": 1.0}]]
    assert (prior.mean[0], 1.96 * prior.covariance[0, 0] ** 0.5) == pytest.approx((1e4, 2e3), rel=1e-3)


def test_tied_groups_share_a_value_within_each_direction(tmp_path):
    building = structure(tmp_path, "stiffness = { tied = [[2, 3, 4]] }")
    groups = [free.names for free in Unknowns(building.parameters("stiffness"), {}, 1)]
    stories = [[1], [2, 3, 4]]
    assert sorted(groups) == sorted(
        tuple(f"story.{n}.{d}.stiffness" for n in g) for g in stories for d in "xy"
    )


PENDULUM = swaylab.FrictionPendulum(stiffness=1e5, friction_force=1e4, slow_share=0.5, transition_speed=0.03)


@pytest.mark.parametrize(
    "keys",
    [
        {"plan": (20, 10), "twist": {"stiffness": 1e9, "bending_stiffness": 1e9}, "eccentricity": 1},
        {"base": "isolated", "isolator": {"spring": PENDULUM, "mass": 1e4, "damping": 0}},
        {
            "base": "flexible",
            "soil": {"stiffness": 1e8, "mass": 1e4, "damping": 1e5, "rocking_stiffness": 1e9},
        },
    ],
    ids=["twist", "isolated", "flexible"],
)
def test_it_is_saved_and_loaded(keys, tmp_path):
    from swaylab.records.channels import RecordOptions
    from swaylab.study.loading import known_model

    model = known_model(Building(**KNOWN, **keys), {}, RecordOptions())
    swaylab.save(model, tmp_path / "model.sway")
    assert swaylab.load(tmp_path / "model.sway").structure == model.structure
    assert (
        Building.from_table({k: v for k, v in model.structure.to_table().items() if k != "kind"})
        == model.structure
    )
