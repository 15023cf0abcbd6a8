"""A component starts from the straight line through its force and displacement."""

import numpy as np

from swaylab.fitting.simulation_error import SimulationError
from swaylab.methods.grey_box.search import Start
from swaylab.methods.grey_box.starts.springs import nonlinear_start
from swaylab.model.base import Problem


def start(error: SimulationError, problem: Problem, random: np.random.Generator) -> Start:
    motion = np.concatenate([target.drive.terms[:, 0, :, 0] for target in error.targets])
    force = np.concatenate([target.measured[:, 0] for target in error.targets])
    # The stiffness and the dashpot that would each carry the whole force.
    stiffness, dashpot = force.std() / motion.std(axis=0)
    _, damping = np.linalg.lstsq(motion - motion.mean(axis=0), force, rcond=None)[0]
    linear = {"stiffness": stiffness, "damping": max(damping, 0.01 * dashpot)}
    error = error.with_structure(error.structure, {"damping": 0.2 * dashpot})
    return nonlinear_start(error, [linear], {"": float(np.abs(motion[:, 0]).max())})
