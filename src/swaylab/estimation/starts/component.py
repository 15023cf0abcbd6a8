"""A component starts from the straight line through its force and displacement."""

import numpy as np

from swaylab.estimation.multistart import Start
from swaylab.estimation.output_misfit import OutputMisfit
from swaylab.estimation.problem import Problem
from swaylab.estimation.starts.springs import nonlinear_start


def start(misfit: OutputMisfit, problem: Problem, random: np.random.Generator) -> Start:
    motion = np.concatenate([target.excitation.samples for target in misfit.targets])
    force = np.concatenate([target.measured[:, 0] for target in misfit.targets])
    # The stiffness and the dashpot that would each carry the whole force.
    stiffness, dashpot = force.std() / motion.std(axis=0)
    _, damping = np.linalg.lstsq(motion - motion.mean(axis=0), force, rcond=None)[0]
    linear = {"stiffness": stiffness, "damping": max(damping, 0.01 * dashpot)}
    misfit = misfit.with_structure(misfit.structure, {"damping": 0.2 * dashpot})
    return nonlinear_start(misfit, [linear], {"": float(np.abs(motion[:, 0]).max())})
