"""What one record shows, and the frequencies of the followed modes over all records."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from jaxtyping import Bool, Float

# The condition that every record carries: the logarithm of its strength of shaking.
SHAKING = "shaking"


@dataclass(frozen=True, eq=False)
class Identification:
    """The modes of one record. `time` is in seconds since 1970, and NaN if the record has no date.

    `levels` is the RMS of each of the working `channels`, in `unit`, and `dead` names the others. `inputs`
    is empty where the modes come from the responses alone. A `deviation` is a share of the frequency.
    """

    record: str
    time: float
    channels: Sequence[str]
    levels: Float[np.ndarray, " channel"]
    hertz: Float[np.ndarray, " mode"]
    deviation: Float[np.ndarray, " mode"]
    damping: Float[np.ndarray, " mode"]
    shapes: Float[np.ndarray, "mode channel"]
    dead: Sequence[str] = ()
    inputs: Sequence[str] = ()
    unit: str = ""


@dataclass(frozen=True, eq=False)
class History:
    """One row a record, in order. What was not found, or not given, is NaN.

    A record is not `comparable` if it lacks one of the usual inputs, which makes it another system's.
    """

    records: Sequence[str]
    times: Float[np.ndarray, " record"]
    hertz: Float[np.ndarray, "record mode"]
    deviation: Float[np.ndarray, "record mode"]
    damping: Float[np.ndarray, "record mode"]
    comparable: Bool[np.ndarray, " record"]
    conditions: Mapping[str, Float[np.ndarray, " record"]] = field(default_factory=dict)
    shaking_unit: str = ""

    def rows(self, rows: np.ndarray) -> "History":
        """These records, in this order."""
        names = ("times", "hertz", "deviation", "damping", "comparable")
        arrays = {name: getattr(self, name)[rows] for name in names}
        conditions = {name: values[rows] for name, values in self.conditions.items()}
        return replace(self, records=[self.records[row] for row in rows], conditions=conditions, **arrays)
