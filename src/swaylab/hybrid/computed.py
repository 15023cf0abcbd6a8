"""The computed side of a test: what turns the ground's motion and the specimen's force into commands."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from swaylab.mechanics.system import Recurrent


@dataclass(frozen=True, eq=False)
class ComputedSide:
    """Step n gives `part` the specimen's force at time n dt, then row n of `drive`. All is at full scale.

    It answers with the command for the next step, then the displacement of each of `places` there.
    `direction` turns those displacements into the specimen's elongation.
    """

    label: str
    part: Recurrent
    drive: Float[np.ndarray, "step input"]
    places: Sequence[str]
    direction: Float[np.ndarray, " place"]
