"""Suites of a building with several sensors on the ground, and draws of what its results do not list."""

from dataclasses import replace

import numpy as np
import pytest
from real_motions import DT, generated_motion
from suite_cases import table

import swaylab
from swaylab import Building, Channel, Estimate, Estimates, InputError, Record
from swaylab.models.structural.uncertainty import Uncertainty
from swaylab.records.channels import RecordOptions
from swaylab.study.loading import known_model

KEYS = {"stories": 2, "height": 3, "mass": 1e4, "modal_damping": 0.03, "y": {"stiffness": 4e6}}
BUILDING = Building(**KEYS, stiffness=1e7, bending_stiffness=1e7, overturning_stiffness=1e9)
SIDES = {"up": "z", "east": "x", "west": "-x", "north": "y"}
CHANNELS = {name: Channel(unit="m/s2", at="ground", direction=side) for name, side in SIDES.items()}
MODEL = known_model(BUILDING, CHANNELS, RecordOptions())
FIRST, SECOND = generated_motion(1, components=2)[:600].T


def motion(name="quake", **signals):
    return Record.from_arrays(signals, DT, dict.fromkeys(signals, "m/s2"), name)


def test_both_directions_are_shaken_and_the_stronger_gives_the_intensity(tmp_path):
    both = motion(up=9 * FIRST, east=FIRST, west=-FIRST, north=2 * SECOND)
    assert not swaylab.suite(MODEL, both, tmp_path).warnings
    peaks, response = table(tmp_path), MODEL.simulate(both)
    for name in "story.1.x.drift", "story.2.y.drift":
        assert peaks[f"{name} (m)"] == pytest.approx([response.peak(name)], rel=0.015)
    assert peaks["pga (m/s2)"] == pytest.approx([2 * np.abs(SECOND).max()], rel=1e-4)


def test_one_channel_shakes_along_the_input_of_its_name_or_else_the_first(tmp_path):
    result = swaylab.suite(MODEL, [motion("any", chan1=FIRST), motion("named", north=FIRST)], tmp_path)
    assert [warning.code for warning in result.warnings] == ["one-direction"] * 2
    peaks, whole = table(tmp_path), MODEL.simulate(motion(up=0 * FIRST, east=FIRST, west=-FIRST, north=FIRST))
    assert peaks["story.1.x.drift (m)"] == pytest.approx(
        [whole.peak("story.1.x.drift"), 0], rel=0.015, abs=1e-9
    )
    assert peaks["story.1.y.drift (m)"] == pytest.approx(
        [0, whole.peak("story.1.y.drift")], rel=0.015, abs=1e-9
    )


def test_some_of_the_ground_channels_are_not_enough():
    with pytest.raises(InputError, match="no channel 'up'"):
        MODEL.simulate(motion(east=FIRST, north=SECOND))


def test_draws_keep_the_correlation_with_what_is_not_listed(tmp_path):
    names = ["story.1.x.stiffness", "story.1.x.bending_stiffness"]
    listed = Estimates({names[0]: Estimate(1e7, unit="N/m")}, np.array([[1e12]]))
    model = replace(MODEL, estimates=listed, uncertainty=Uncertainty(names, np.array([[1e6], [-3e6]])))
    swaylab.suite(model, motion(east=FIRST), tmp_path, draws=8)
    peaks = table(tmp_path)
    spring, column = (np.log(peaks[f"{n} ({u})"] / 1e7) for n, u in zip(names, ("N/m", "N m^2"), strict=True))
    assert spring.std() > 0.03
    assert column == pytest.approx(-3 * spring, abs=1e-4)
