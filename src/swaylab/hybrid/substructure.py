"""The computed part of a test, which turns the ground's motion and the specimens' forces into commands."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from swaylab.mechanics.system import Recurrent


@dataclass(frozen=True, eq=False)
class NumericalSubstructure:
    """KR-alpha on the structure less its specimens, or a surrogate of it. All is at full scale.

    At step n the inputs of `part` are each specimen's force at time n dt, then row n of `drive`, which holds
    the ground's motion. Its outputs are the next commands, the next displacement of each of `places`, and the
    next elongation of any twins. Where a command may lead the motion, `direction` turns those displacements
    into the specimen's elongation.
    """

    label: str
    part: Recurrent
    drive: Float[np.ndarray, "step input"]
    places: Sequence[str]
    direction: Float[np.ndarray, " place"] | None = None
