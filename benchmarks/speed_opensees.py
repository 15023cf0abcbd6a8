"""OpenSeesPy at the longest steps that hold every story's peak drift within 1% of a fine-step run."""

import functools
import time
from typing import NamedTuple

import numpy as np
from speed_cases import DAMPING, HARDENING
from support.references import opensees_model

TOLERANCE = 0.01
STEPS = (0.02, 0.0125, 0.01, 0.008, 0.00625, 0.005, 0.004, 0.003125, 0.0025, 0.002, 0.00125, 0.001, 0.0005)

LINEAR = ("Linear", "-factorOnce")
# Integrator, system of equations and algorithm.
SETTINGS = {
    "Newmark": (("Newmark", 0.5, 0.25), "ProfileSPD", ("Newton",)),
    "CentralDifference": (("CentralDifference",), "ProfileSPD", LINEAR),
    "NewmarkExplicit": (("NewmarkExplicit", 0.5), "ProfileSPD", LINEAR),
    "ExplicitDifference": (("ExplicitDifference",), "Diagonal", LINEAR),
}
EXPLICIT = tuple(SETTINGS)[1:]


class Timing(NamedTuple):
    """Seconds for the whole sample: at one `step` for all, and with each run at its own longest step."""

    setting: str
    step: str
    seconds: float
    seconds_with_hindsight: float

    def times(self, factor):
        return Timing(self.setting, self.step, factor * self.seconds, factor * self.seconds_with_hindsight)

    def with_hindsight(self):
        return self._replace(step="each run's own step", seconds=self.seconds_with_hindsight)


def analyse(building, ground, dt, setting, step, scratch, tolerance=1e-4):
    """Each story's peak drift, and the CPU time of the one `analyze` call.

    Newton stops at an unbalanced force of `tolerance` times the least yield force.
    """
    mass, stiffness, yield_force = building.arrays()
    ops = opensees_model(building.spring, mass, stiffness, yield_force, DAMPING, ground, dt, HARDENING)
    ops.logFile(str(scratch / "opensees.log"), "-noEcho")
    floors, drifts = range(1, building.stories + 1), scratch / "drifts.out"
    ops.recorder("EnvelopeElement", "-file", str(drifts), "-precision", 9, "-ele", *floors, "deformation")
    absolute = "-timeSeries", 1, "-node", *floors, "-dof", 1, "accel"
    ops.recorder("EnvelopeNode", "-file", str(scratch / "accelerations.out"), *absolute)
    integrator, system, algorithm = SETTINGS[setting]
    ops.system(system)
    ops.test("NormUnbalance", tolerance * float(yield_force.min()), 50)
    ops.algorithm(*algorithm)
    ops.integrator(*integrator)
    ops.analysis("Transient")
    start = time.process_time()
    failed = ops.analyze(int((len(ground) - 1) * dt / step + 1e-6), step)
    seconds = time.process_time() - start
    ops.wipe()
    return np.full(building.stories, np.inf) if failed else np.loadtxt(drifts, ndmin=2)[2], seconds


def reference(building, ground, dt, step, scratch):
    return analyse(building, ground, dt, "Newmark", step, scratch, tolerance=1e-7)[0]


def error(drifts, exact):
    return float(np.nan_to_num(np.abs(drifts / exact - 1), nan=np.inf).max())


def time_setting(building, sample, references, setting, scratch):
    """`sample` holds each run's (ground, dt). The time is infinite if no step is accurate enough."""

    @functools.cache
    def seconds(run, step):
        drifts, taken = analyse(building, *sample[run], setting, step, scratch)
        return taken if error(drifts, references[run]) <= TOLERANCE else np.inf

    def longest(runs):
        return next((step for step in STEPS if all(seconds(run, step) < np.inf for run in runs)), STEPS[-1])

    runs = range(len(sample))
    step = longest(runs)
    own = sum(seconds(run, longest([run])) for run in runs)
    return Timing(setting, f"{step} s", sum(seconds(run, step) for run in runs), own)
