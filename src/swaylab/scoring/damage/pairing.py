"""What two fits of one building have in common, and what may have changed between them."""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float

from swaylab.mechanics.parameters import Parameter
from swaylab.models.structural import StructuralModel
from swaylab.scoring.damage.stand_in import Coordinates

# What is expected of a change, in the logarithm: of all stories alike, and of each alone.
ALIKE, ALONE = 0.5, 0.3
# A story's line of action may shift by so many metres for each unit of those.
SHIFT = 1.0
# A fit's own parameters may move by their own size, or by so many of their deviations.
LOOSE = 4.0

Moves = Float[np.ndarray, "coordinate unknown"]


def is_form(parameter: Parameter) -> bool:
    return parameter.role in ("mass", "flexure", "geometry")


class Pairing(NamedTuple):
    """The second fit's coordinates are `base`, plus four kinds of moves, each times its unknowns.

    They are the first fit's `errors`, in units of its covariance's root; the `changes`, which soften a story
    as a whole and whose prior covariance is `expected`; those of a story's column or section `apart` from
    its spring; and the second fit's `own` parameters, such as its damping. `changed` gives the column of
    `changes` for each parameter that has one, and `common` names those that stay as they were.
    """

    base: Float[np.ndarray, " coordinate"]
    errors: Moves
    changes: Moves
    apart: Moves
    own: Moves
    expected: Float[np.ndarray, "change change"]
    changed: dict[str, int]
    common: list[str]

    @classmethod
    def of(cls, first: StructuralModel, second: StructuralModel) -> Self:
        one, other = Coordinates.of(first), Coordinates.of(second)
        parameters, row = second.structure.parameters(), {name: i for i, name in enumerate(one.names)}
        base, errors = other.fitted.copy(), np.zeros((len(other.names), one.root.shape[1]))
        common, own, tied = [], [], dict[object, list[str]]()
        for index, name in enumerate(other.names):
            parameter, free = parameters[name], other.root[index].any()
            linked = name in row and (is_form(parameter) or parameter.key == "stiffness")
            if not (linked and (free or one.root[row[name]].any())):
                own += [index] * bool(free)
                continue
            kept = not free and base[index] == one.fitted[row[name]]
            base[index], errors[index] = one.fitted[row[name]], one.root[row[name]]
            if parameter.role != "mass" and parameter.spec.shown and not kept:
                # Parameters that the fit tied have one row of its root.
                tied.setdefault(other.root[index].tobytes() if free else name, []).append(name)
            elif is_form(parameter):
                common.append(name)

        changed = {name: column for column, names in enumerate(tied.values()) for name in names}
        columns = {
            name: changed[spring]
            for name in common
            if parameters[name].role == "flexure"
            and (spring := f"{parameters[name].owner}stiffness") in changed
        }
        changes, unit = np.zeros((len(base), len(tied))), np.eye(len(base))
        for name, column in (changed | columns).items():
            changes[other.names.index(name), column] = 1.0
        reach = np.maximum(LOOSE * other.deviations, np.where(other.logarithmic, 1, np.abs(other.fitted)))
        apart, loose = unit[:, np.isin(other.names, list(columns))], (unit * reach)[:, own]
        expected = _expected([parameters[names[0]] for names in tied.values()])
        return cls(base, errors, changes, apart, loose, expected, changed, common)


def _expected(changing: list[Parameter]) -> np.ndarray:
    alike = np.reshape([a.family == b.family for a in changing for b in changing], (len(changing),) * 2)
    units = [SHIFT if parameter.role == "geometry" else 1.0 for parameter in changing]
    return (ALIKE**2 * alike + ALONE**2 * np.eye(len(changing))) * np.outer(units, units)
