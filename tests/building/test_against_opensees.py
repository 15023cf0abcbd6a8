"""A planar building's response, against one that is made of OpenSees's own elements."""

import numpy as np
import pytest
from real_motions import DT, generated_motion
from suite_cases import table

import swaylab

COLUMN, SECTION = [9e7, 6e7, 4e7], [4e9, 3e9, 1.5e9]
SOIL = {"stiffness": 2e8, "damping": 1e6, "rocking_stiffness": 6e9}
RUBBER = {"stiffness": 9e5, "damping": 6e4}
CASES = {
    "column": {"bending": COLUMN},
    "overturning": {"overturning": SECTION},
    "soil": {"overturning": SECTION, "soil": SOIL},
    "isolated": {"bending": COLUMN, "isolator": RUBBER},
    "p-delta": {"overturning": SECTION, "p_delta": True},
    "yielding beside a column": {"yielding": True, "bending": COLUMN, "p_delta": True},
    "yielding with overturning": {"yielding": True, "overturning": SECTION},
    "yielding on soil": {"yielding": True, "soil": SOIL},
    "friction pendulum": {"isolator": "pendulum"},
}
GROUND = generated_motion(3, peak=4.0)[:700]
MOTION = swaylab.Record.from_arrays({"ground": GROUND}, DT, {"ground": "m/s2"})


def both(case):
    """The building as swaylab has it, and OpenSees's displacements and accelerations of levels 0 to 3."""
    import planar_buildings as planar

    keys = dict(CASES[case])
    if keys.get("isolator") == "pendulum":
        keys["isolator"] = {**planar.PENDULUM, "damping": 0}
    planar.build(**keys)
    for key, base in ("soil", "flexible"), ("isolator", "isolated"):
        if key in keys:
            keys |= {key: {**keys[key], "mass": planar.SLAB}, "base": base}
    return planar.described(**keys), *planar.shaken(GROUND, DT)


@pytest.mark.parametrize("case", CASES)
def test_histories_match(opensees, case):
    building, displacements, accelerations = both(case)
    response = swaylab.simulate(building, MOTION)
    levels = list(building.levels)
    for ours, theirs, share in (
        (response.stack(f"story.{n}.x.drift" for n in (1, 2, 3)), np.diff(displacements), 0.01),
        (response.stack(f"floor.{n}.x.displacement" for n in levels), displacements[:, levels], 0.01),
        (response.stack(f"floor.{n}.x.acceleration" for n in levels), accelerations[:, levels], 0.03),
    ):
        assert np.all(np.abs(ours - theirs).max(axis=0) < share * np.abs(theirs).max(axis=0))


@pytest.mark.parametrize("case", ["soil", "yielding with overturning", "friction pendulum"])
def test_a_suites_peaks_match(opensees, case, tmp_path):
    building, displacements, _ = both(case)
    swaylab.suite(building, [MOTION], tmp_path)
    peaks = table(tmp_path)
    ours = [peaks[f"story.{n}.x.drift (m)"][0] for n in (1, 2, 3)]
    assert ours == pytest.approx(np.abs(np.diff(displacements)).max(axis=0), rel=0.02)
    if building.isolator:
        assert peaks["isolator.x.drift (m)"][0] == pytest.approx(np.abs(displacements[:, 0]).max(), rel=0.02)
