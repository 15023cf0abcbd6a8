import numpy as np
import pytest
from hybrid_rigs import quake

import swaylab
from swaylab import InputError, Record, hybrid_test
from swaylab.scoring.scores import nrmse

BUILDING = """
[structure]
kind = "building"
stories = 2
height = "3 m"
mass = "20 t"
plan = ["10 m", "6 m"]
bending = false
overturning = false
damping = "20 kN s/m"
x = { stiffness = "9 MN/m" }
y = { stiffness = "12 MN/m" }
twist = { stiffness = "200 MN m/rad", damping = "300 kN m s/rad" }
[channels]
east = { at = "ground", unit = "m/s2" }
north = { at = "ground", unit = "m/s2", direction = "y" }
"""
BRACES = """
[[specimen]]
stiffness = "4 MN/m"
[[specimen]]
stiffness = "5 MN/m"
story = 2
direction = "y"
plan = ["5 m", "0 m"]
[loop]
dt = "2 ms"
"""
BOTH = Record.from_arrays(
    {"east": quake(0)["ag"].values, "north": quake(1)["ag"].values}, 0.01, {"east": "m/s2", "north": "m/s2"}
)


def study(folder, text):
    (folder / "study.toml").write_text(text)
    return folder / "study.toml"


@pytest.mark.slow
def test_braces_in_two_directions_stiffen_and_twist_a_building(tmp_path):
    outcome = hybrid_test(study(tmp_path, BUILDING + BRACES), BOTH, output=tmp_path / "test")
    written = swaylab.read(tmp_path / "test" / "history.csv")
    assert outcome.errors["nrmse"] < 0.2 and not outcome.warnings

    # Along x the brace is at the centre, so it only stiffens its story.
    stiffer = BUILDING.replace('"9 MN/m"', '["13 MN/m", "9 MN/m"]')
    whole = swaylab.simulate(study(tmp_path, stiffer), BOTH)
    for name in ("floor.1.x.displacement", "floor.2.x.displacement"):
        assert nrmse(whole[name].values, written[name].values[::5]) < 0.002
    # Along y it is at the edge, which the twist that it causes holds back.
    centre = written["floor.2.y.displacement"].values - written["floor.1.y.displacement"].values
    assert 0.3 < np.std(written["actuator.2.command"].values) / np.std(centre) < 0.8


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('["5 m", "0 m"]', '["50 m", "0 m"]', "specimen.2.* outside the building"),
        ('story = 2\ndirection = "y"', 'story = 2\ndirection = "up"', "specimen.2.direction"),
        ('y = { stiffness = "12 MN/m" }', "", "give values for story.1.y.stiffness"),
        ("twist = {", "# {", "specimen.2 stands off the centre"),
    ],
)
def test_a_brace_with_no_place_is_refused(tmp_path, old, new, words):
    with pytest.raises(InputError, match=words):
        hybrid_test(study(tmp_path, (BUILDING + BRACES).replace(old, new)), BOTH)


def test_an_isolator_is_a_specimen_and_one_across_the_shaking_is_warned_of():
    frame = {"stories": 1, "height": 3, "mass": 2e4, "stiffness": 2e7, "damping": 4e4}
    frame |= {"bending": False, "overturning": False, "base": "isolated"}

    def isolated(stiffness):
        return swaylab.Building(**frame, isolator={"mass": 2e4, "stiffness": stiffness, "damping": 1e4})

    bearings = [swaylab.Specimen(story=0, stiffness=3e5, direction=direction) for direction in "xy"]
    setup = swaylab.Setup(structure=isolated(5e5), specimen=bearings, loop=swaylab.Loop(dt=0.005))
    outcome = hybrid_test(setup, quake())
    whole = swaylab.simulate(isolated(8e5), quake())["floor.0.x.displacement"].values
    assert nrmse(whole, outcome.history.command[::2, 0]) < 0.001
    assert [(w.code, w.message.split()[0]) for w in outcome.warnings] == [("idle-specimen", "specimen.2")]
