"""Choosing the modes whose frequency falls as the shaking grows."""

from collections.abc import Collection, Sequence

import numpy as np

from swaylab.estimation.multistart import Start
from swaylab.estimation.output_misfit import OutputMisfit
from swaylab.estimation.unknowns import Values
from swaylab.mechanics.parameters import UNKNOWN, Unknown
from swaylab.mechanics.structures.modal import Modal
from swaylab.methods.modal.regression import RIDGE
from swaylab.methods.modal.search import LEAST_SHARE

TYPICAL_SOFTENING = 0.1
# The knee starts at, and stays above, these shares of the mode's largest motion.
TYPICAL_KNEE, LEAST_KNEE = 0.1, 0.01


def with_softening(misfit: OutputMisfit, values: Values, reaches: Sequence[float], gain: float) -> Start:
    """A mode may soften if, to first order, that removes the share `gain` of the linear fit's error."""
    linear = misfit.structure
    assert isinstance(linear, Modal)
    names = {
        i: f"mode.{i + 1}.softening" for i, mode in enumerate(linear.mode) if reaches[i] and not mode.residual
    }
    knees = {f"mode.{i + 1}.knee": TYPICAL_KNEE * reaches[i] for i in names}
    values = {**values, **knees, **dict.fromkeys(names.values(), 0.0)}

    def softened(indices: Collection[int], held: Values) -> OutputMisfit:
        modes = list(linear.mode)
        for i in indices:
            knee = Unknown(min=LEAST_KNEE * reaches[i], max=reaches[i])
            modes[i] = modes[i].model_copy(update={"softening": UNKNOWN, "reach": reaches[i], "knee": knee})
        structure = linear.model_copy(update={"mode": tuple(modes)}).with_values(held)
        return misfit.with_structure(structure, dict.fromkeys(names.values(), TYPICAL_SOFTENING))

    trial = softened(names, knees).stepped_for(values)
    cost, gradient, hessian = trial.normal(trial.unknowns.point(values))
    hessian = hessian.plus_diagonal(RIDGE * hessian.diagonal() + 1e-30)
    keys = np.array([free.keys[0] for free in trial.unknowns])
    others = ~np.isin(keys, list(names.values()))

    def foreseen(name: str | None) -> tuple[float, float]:
        """The cost after one step with this softening free, and its value then."""
        step = -hessian.solve(gradient, others | (keys == name))
        return cost + gradient @ step, step[keys == name].sum()

    to_beat = (1 - gain) * foreseen(None)[0] - LEAST_SHARE * misfit.size
    outcomes = {i: foreseen(name) for i, name in names.items()}
    return Start(
        softened([i for i, (left, step) in outcomes.items() if left < to_beat and step > 0], {}), [values]
    )
