"""One record put to a model: what was measured, what was predicted, and the scores."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from swaylab.base.errors import Notice
from swaylab.estimation.results import Score
from swaylab.records.record import Record


@dataclass(frozen=True, eq=False)
class Prediction:
    """`record` is the measurement, and `predicted` has each output channel on its clock, in SI.

    `split` is "train" or "test". `inputs` is all that the model was given. The first `lead_in` samples
    are not scored.
    """

    split: str
    record: Record
    inputs: Record
    predicted: Mapping[str, np.ndarray]
    lead_in: int
    scores: Sequence[Score]
    warnings: Sequence[Notice]

    @property
    def label(self) -> str:
        return f"{self.record.name} ({'test' if self.split == 'test' else 'training'})"

    @property
    def mean_r2(self) -> float:
        known = [score.r2 for score in self.scores if score.r2 is not None]
        return float(np.mean(known)) if known else -math.inf

    def scored(self, channel: str) -> tuple[np.ndarray, np.ndarray]:
        """The measured and the predicted samples that count."""
        return self.record[channel].values[self.lead_in :], self.predicted[channel][self.lead_in :]
