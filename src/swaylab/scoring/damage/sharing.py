"""Whether two fits share errors that a joint fit can cancel, and that fit's changes by the user's names."""

import numpy as np

from swaylab.estimation.intervals import WIDEST_LOG_INTERVAL
from swaylab.estimation.results import Z95
from swaylab.models.structural import StructuralModel
from swaylab.scoring.damage.joint import Joint, joint_change
from swaylab.scoring.damage.pairing import is_form
from swaylab.scoring.damage.stand_in import Coordinates, can_stand_in
from swaylab.scoring.damage.stories import stories_of

# Two fits have other masses if these differ by so many deviations, and by this share beyond that.
OTHER_MASS, SAME_MASS = 4.0, 0.005


def best_form(model: StructuralModel) -> StructuralModel:
    return model.other_form or model


def bends(model: StructuralModel) -> bool:
    return bool(model.structure.parameters("flexure"))


def jointly(old: StructuralModel, new: StructuralModel) -> Joint | None:
    """None where the fits share no error, or one cannot stand in for its records."""
    models = best_form(old), best_form(new)
    shared = any(
        is_form(p) for m in models for n, p in m.structure.parameters().items() if n in m.uncertainty.names
    )
    if not (shared and all(map(_has_stiff_stories, models)) and all(map(can_stand_in, models))):
        return None
    if _masses_differ(old, new):
        return None
    try:
        joint = joint_change(*models)
    except np.linalg.LinAlgError:
        return None
    names = [name.replace(".x.", ".") if old.other_form or new.other_form else name for name in joint.names]
    return joint._replace(names=names, covariance=joint.covariance * max(joint.misfit, 1))


def is_ambiguous(model: StructuralModel, name: str) -> bool:
    """Whether its fit denied a stiffness an interval despite a small variance, as for a second minimum."""
    name = name if name in model.estimates else name.replace(".stiffness", ".x.stiffness")
    if name not in model.estimates or model.estimates[name].low is not None:
        return False
    coordinates = Coordinates.of(model)
    return bool(Z95 * coordinates.deviations[coordinates.names.index(name)] < WIDEST_LOG_INTERVAL)


def _has_stiff_stories(model: StructuralModel) -> bool:
    parameters = model.structure.parameters()
    return min((parameters[name].value for own in stories_of(model).values() for name in own), default=0) > 0


def _masses_differ(old: StructuralModel, new: StructuralModel) -> bool:
    """One that bends fixes only its total. Any other has each of its masses tested too."""
    names, logarithms, variance = list(old.structure.parameters("mass")), [], 0.0
    if names != list(new.structure.parameters("mass")):
        return True
    sums = np.vstack([np.ones(len(names)), *([] if bends(old) else np.eye(len(names)))])
    for coordinates in map(Coordinates.of, (old, new)):
        places = [coordinates.names.index(name) for name in names]
        masses = sums * np.exp(coordinates.fitted[places])
        logarithms.append(np.log(masses.sum(axis=1)))
        variance += np.sum((masses @ coordinates.root[places]) ** 2, axis=1) / masses.sum(axis=1) ** 2
    return bool(np.any(np.abs(logarithms[1] - logarithms[0]) > OTHER_MASS * np.sqrt(variance) + SAME_MASS))
