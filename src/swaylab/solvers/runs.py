"""Many runs of one model."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from swaylab.records.record import Record


class Runs(NamedTuple):
    """Run i is under `scale[i]` times the prepared `records[motion[i]]`, with its own parameter `values`."""

    records: Sequence[Record]
    motion: Int[np.ndarray, " run"]
    scale: Float[np.ndarray, " run"]
    values: Mapping[str, Float[np.ndarray, " run"]]
