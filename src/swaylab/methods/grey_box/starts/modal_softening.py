"""Real buildings lose frequency as they shake harder. Which modes show it in the records?"""

from collections.abc import Collection, Sequence

import numpy as np

from swaylab.fitting.simulation_error import SimulationError
from swaylab.fitting.unknowns import Values
from swaylab.mechanics.parameters import UNKNOWN, Unknown
from swaylab.mechanics.structures.modal import Modal
from swaylab.methods.grey_box.search import Start
from swaylab.methods.grey_box.starts.modal_events import regress
from swaylab.methods.grey_box.starts.modal_search import LEAST_SHARE

TYPICAL_SOFTENING = 0.1
# The knee starts at, and stays above, these shares of the mode's largest motion.
TYPICAL_KNEE, LEAST_KNEE = 0.1, 0.01


def with_softening(error: SimulationError, values: Values, reaches: Sequence[float], gain: float) -> Start:
    """A mode may soften if, to first order, that removes the share `gain` of the linear fit's error."""
    linear = error.structure
    assert isinstance(linear, Modal)
    names = {
        i: f"mode.{i + 1}.softening" for i, mode in enumerate(linear.mode) if reaches[i] and not mode.residual
    }
    knees = {f"mode.{i + 1}.knee": TYPICAL_KNEE * reaches[i] for i in names}
    values = {**values, **knees, **dict.fromkeys(names.values(), 0.0)}

    def softened(indices: Collection[int], held: Values) -> SimulationError:
        modes = list(linear.mode)
        for i in indices:
            knee = Unknown(min=LEAST_KNEE * reaches[i], max=reaches[i])
            modes[i] = modes[i].model_copy(update={"softening": UNKNOWN, "reach": reaches[i], "knee": knee})
        structure = linear.model_copy(update={"mode": tuple(modes)}).with_values(held)
        return error.with_structure(structure, dict.fromkeys(names.values(), TYPICAL_SOFTENING))

    trial = softened(names, knees).stepped_for(values)
    cost, gradient, hessian = trial.normal(trial.unknowns.point(values))
    keys = np.array([coordinate.keys[0] for coordinate in trial.unknowns])
    others = np.flatnonzero(~np.isin(keys, list(names.values())))

    def foreseen(free: np.ndarray) -> tuple[float, np.ndarray]:
        step = -regress(hessian[np.ix_(free, free)], gradient[free])
        return cost + gradient[free] @ step, step

    to_beat = (1 - gain) * foreseen(others)[0] - LEAST_SHARE * error.size
    outcomes = {i: foreseen(np.append(others, np.flatnonzero(keys == name))) for i, name in names.items()}
    return Start(
        softened([i for i, (left, step) in outcomes.items() if left < to_beat and step[-1] > 0], {}), [values]
    )
