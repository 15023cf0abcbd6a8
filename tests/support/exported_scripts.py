"""Buildings of each exportable law, and their scripts run by OpenSeesPy in a process of their own."""

import re
import subprocess
import sys

import numpy as np

import swaylab
from swaylab.jobs.export import export
from swaylab.records.channels import RecordOptions
from swaylab.records.writing import write_record
from swaylab.study.loading import known_model

DAMPING = {
    "dashpots": {"damping": 1.5e5},
    "rayleigh": {"damping_model": {"kind": "rayleigh", "ratio": 0.03}},
    "mass": {"damping_model": {"kind": "mass", "ratio": 0.03}},
    "modal": {"damping_model": {"kind": "modal", "ratio": 0.03}},
}
# A `degrading` spring that OpenSees's Hysteretic matches.
HYSTERETIC = {
    "cap_ductility": 4.0,
    "softening": 0.02,
    "residual": 0.5,
    "stiffness_loss": 0.3,
    "strength_loss": 0.0,
    "reloading_loss": 0.0,
    "pinch_drift": 0.6,
    "pinch_force": 0.4,
    "compression_strength": 0.8,
    "compression_cap": 0.7,
    "compression_softening": 1.5,
    "compression_stiffness_loss": 1.0,
    "compression_pinch_drift": 1.0,
    "compression_pinch_force": 1.0,
}


def laws(stiffness, strength):
    """The keys of each exportable law, away from their defaults, for stories of this initial stiffness."""
    yielding = {"stiffness": stiffness, "yield_force": strength, "hardening": 0.1}
    alpha, reach = 0.8 * stiffness, strength / stiffness
    saturation = alpha / strength**1.5
    return {
        "linear": {"stiffness": stiffness},
        "cubic": {"stiffness": stiffness, "cubic_stiffness": 0.02 * stiffness / reach**2},
        "bilinear": yielding,
        "bouc-wen": {**yielding, "sharpness": 3.0, "unloading": 0.8},
        "bouc-wen-classic": {
            "stiffness": 0.2 * stiffness,
            "alpha": alpha,
            "beta": 1.4 * saturation,
            "gamma": -0.4 * saturation,
            "sharpness": 1.5,
        },
        "menegotto-pinto": {**yielding, "r0": 10.0, "cr1": 0.8, "cr2": 0.3},
        "degrading": {**yielding, **HYSTERETIC, "yield_force": 3 * strength},
    }


def building(law, stories, **keys):
    taper = np.linspace(1, 0.5, stories)
    spring = laws(1e7 * stories * taper, 2.4e4 * stories * taper)[law]
    return swaylab.ShearBuilding(stories=stories, mass=2e4, height=3.0, spring=law, **spring, **keys)


def run_script(script, *arguments):
    """The figures that an exported script prints."""
    run = subprocess.run([sys.executable, script, *arguments], capture_output=True, text=True, timeout=600)
    assert run.returncode == 0, run.stderr
    return np.array(re.findall(r"^(?:story|mode) \d+: .* (\S+) [ms]$", run.stdout, re.MULTILINE), float)


def drift_error(structure, motion, folder, **options):
    """The largest difference in any story's peak drift, as a fraction."""
    model = known_model(structure, {}, RecordOptions(**options))
    export(model, folder / "exported.py")
    write_record(motion, folder / "motion.csv")
    theirs = run_script(folder / "exported.py", folder / "motion.csv", "m/s2")
    response = model.simulate(motion)
    names = [name for name in response.signals if name.endswith("drift")] or ["displacement"]
    assert len(theirs) == len(names)
    return np.abs(theirs / np.abs(response.stack(names)).max(axis=0) - 1).max()
