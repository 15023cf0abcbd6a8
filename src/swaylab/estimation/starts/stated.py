"""Any structure can start from the values that its study states, and a typical damping."""

import numpy as np

from swaylab.base.errors import InputError, listed
from swaylab.estimation.multistart import Start
from swaylab.estimation.output_misfit import OutputMisfit
from swaylab.estimation.problem import Problem
from swaylab.estimation.starts.scales import TYPICAL_DAMPING


def start(misfit: OutputMisfit, problem: Problem, random: np.random.Generator) -> Start:
    hints, scales, missing = misfit.unknowns.hints(), {}, []
    for name, parameter in misfit.structure.parameters().items():
        if parameter.role == "damping" and not parameter.mass_power:
            scales[name] = TYPICAL_DAMPING
        elif parameter.unknown and parameter.value.start is None and parameter.role != "initial":
            missing.append(name)
    if missing:
        raise InputError(f"give a start for {listed(missing, 12)}, as in {{ start = ... }}")
    return Start(misfit.with_structure(misfit.structure, hints | scales), [scales | hints])
