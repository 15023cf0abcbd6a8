"""The typical sizes of the unknowns that may be zero, and so are not fitted as logarithms."""

import numpy as np

from swaylab.estimation.output_misfit import OutputMisfit
from swaylab.mechanics.structures.base import Structure
from swaylab.records.channels import MOTIONS, outputs

TYPICAL_DAMPING = 0.03


def damping_scales(structure: Structure, known: Structure) -> dict[str, float]:
    """For each ratio and dashpot of `structure`, what gives a typical damping to one like the `known`."""
    slopes = {prefix: spring.initial_stiffness for prefix, spring in known.springs().items()}
    slopes = {p.owner: p.value for p in known.parameters("stiffness").values()} | slopes
    omega = known.rates().slowest or 1.0
    return {
        name: TYPICAL_DAMPING * (2 * slopes.get(parameter.owner, 0.0) / omega if parameter.mass_power else 1)
        for name, parameter in structure.parameters("damping").items()
    }


def state_scales(misfit: OutputMisfit, omega: float) -> dict[str, float]:
    """For an unknown initial state: what the measured peaks amount to at this frequency."""
    orders = [
        (column, MOTIONS.index(kind))
        for column, name in enumerate(outputs(misfit.channels))
        if (kind := misfit.channels[name].measures) in MOTIONS
    ]
    reach = max(
        (np.ptp(t.measured[:, column]) / omega**order for t in misfit.targets for column, order in orders),
        default=0.01,
    )
    initial = misfit.structure.parameters("initial")
    return {name: reach * omega ** MOTIONS.index(parameter.key) for name, parameter in initial.items()}
