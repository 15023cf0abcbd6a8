"""A building's script, run by OpenSeesPy in a process of its own."""

import re
import subprocess
import sys

import numpy as np
import pytest
from exported_scripts import building as shear_building
from exported_scripts import drift_error, run_script
from real_motions import DT, generated_motion

import swaylab
from swaylab import Building, Channel, Record
from swaylab.records.channels import RecordOptions
from swaylab.records.writing import write_record
from swaylab.study.loading import known_model

pytestmark = pytest.mark.usefixtures("opensees")

MOTION = Record.from_arrays({"ground": generated_motion(3, peak=4.0)[200:500]}, DT, {"ground": "m/s2"})
FRAME = {"stories": 3, "height": [4, 3, 3.2], "mass": [2.4e4, 2e4, 1.6e4], "stiffness": [3e7, 2.4e7, 1.5e7]}
FRAME |= {"bending_stiffness": [9e7, 6e7, 4e7], "overturning_stiffness": 3e9, "modal_damping": [0.02, 0.04]}
YIELDING = {"spring": "bilinear", "yield_force": [9e4, 7e4, 3e4], "hardening": 0.1}
TWISTING = {"plan": (20, 12), "centre_of_mass": (1, -0.5), "radius_of_gyration": 6, "eccentricity": [2, 1, 0]}
TWISTING |= {"twist": {"stiffness": 1e9, "bending_stiffness": 1e9, "damping": 1e6}, "y": {"stiffness": 4e7}}
SLIDER = {"friction_force": 6e4, "slow_share": 0.5, "transition_speed": 0.04, "spring": "friction-pendulum"}
ISOLATED = {"base": "isolated", "isolator": {"mass": 3e4, "stiffness": 6e5, "damping": 1e4, **SLIDER}}
SOIL = {"mass": 3e4, "stiffness": 2e8, "damping": 1e6, "rocking_stiffness": 6e9}
CASES = {
    "linear": {},
    "yielding with gravity": {**YIELDING, "p_delta": True, "damping": 3e4},
    "yielding on soil": {**YIELDING, "base": "flexible", "soil": SOIL},
    "from a start": {**YIELDING, "initial": {"displacement": [0.02, 0.03, 0.04], "velocity": [0, 0, 0.1]}},
    "isolated": ISOLATED,
    "twisting": {**TWISTING, **YIELDING, "p_delta": True},
    "twisting on isolators": {**TWISTING, **ISOLATED},
}


@pytest.mark.slow
@pytest.mark.parametrize("case", CASES)
def test_periods_and_peak_drifts_match(case, tmp_path):
    twists = "plan" in CASES[case]
    channels = {"ground": Channel(unit="m/s2", at="ground", direction="y" if twists else "x")}
    model = known_model(Building(**FRAME | CASES[case]), channels, RecordOptions())
    swaylab.export(model, tmp_path / "script.py")
    periods = 2 * np.pi / model.structure.natural_modes(channels).omega
    if not model.structure.initial:
        assert run_script(tmp_path / "script.py") == pytest.approx(periods, rel=1e-3)

    write_record(MOTION, tmp_path / "motion.csv")
    words = [sys.executable, "script.py", "motion.csv", "m/s2", *["--along", "y"] * twists]
    run = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stderr
    theirs = re.findall(r"^(.*): peak drift (\S+) m$", run.stdout, re.MULTILINE)
    response = model.simulate(MOTION)
    ours = {name: response.peak(name) for name in response.signals if name.endswith("drift")}
    found = {f"{name.replace(' ', '.')}{'.x' * (not twists)}.drift": float(peak) for name, peak in theirs}
    assert found == pytest.approx(ours, rel=0.01)


def test_a_shear_building_keeps_a_ratio_in_each_mode_beside_its_dashpots(tmp_path):
    building = shear_building("bilinear", 3, damping=3e4, modal_damping=[0.02, 0.3])
    assert drift_error(building, MOTION, tmp_path) < 0.005


def test_an_oscillator_slides(tmp_path):
    assert (
        drift_error(swaylab.Oscillator(mass=9e4, stiffness=6e5, damping=0, **SLIDER), MOTION, tmp_path)
        < 0.005
    )
