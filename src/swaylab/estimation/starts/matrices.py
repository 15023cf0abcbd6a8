"""Parts start as modelled, or all stiffer or softer, and the modes are taken in band by band."""

import numpy as np

from swaylab.estimation.multistart import Start, best_of, by_widening_band, low_passed
from swaylab.estimation.output_misfit import OutputMisfit
from swaylab.estimation.problem import Problem
from swaylab.estimation.starts import stated
from swaylab.estimation.starts.scales import state_scales

COMMON_FACTORS = np.geomspace(0.4, 2.5, 13)


def start(misfit: OutputMisfit, problem: Problem, random: np.random.Generator) -> Start:
    misfit, (values,) = stated.start(misfit, problem, random)
    factors = [name for name, p in misfit.structure.parameters("factor").items() if p.unknown]
    if not factors:
        return Start(misfit, [values])
    omega = misfit.structure_at(values).rates().slowest
    misfit = misfit.with_structure(misfit.structure, state_scales(misfit, omega or 1.0))
    scaled = [{**values, **{name: common * values[name] for name in factors}} for common in COMMON_FACTORS]
    nearest = best_of(low_passed(misfit, 3 * omega), scaled, 1)[0]
    options = (
        [values]
        if misfit.structure.initial or np.isclose(nearest[factors[0]], values[factors[0]])
        else [values, nearest]
    )
    return Start(misfit, best_of(misfit, [by_widening_band(misfit, own) for own in options], 1))
