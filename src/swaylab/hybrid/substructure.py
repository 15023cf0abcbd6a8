"""The computed part of a test, which turns the ground's motion and the specimen's force into commands."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from swaylab.mechanics.system import Recurrent


@dataclass(frozen=True, eq=False)
class NumericalSubstructure:
    """KR-alpha on the structure less its specimen, or a surrogate of it. All is at full scale.

    At step n the inputs of `part` are the specimen's force at time n dt, then row n of `drive`, which holds
    the ground's motion. Its outputs are the next command, then the next displacement of each of `places`.
    `direction` turns those displacements into the specimen's elongation.
    """

    label: str
    part: Recurrent
    drive: Float[np.ndarray, "step input"]
    places: Sequence[str]
    direction: Float[np.ndarray, " place"]
