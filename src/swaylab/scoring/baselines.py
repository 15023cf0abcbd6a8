"""Simple predictions to compare with. A model has shown something only where it beats them."""

from collections.abc import Sequence

import numpy as np

from swaylab.records.channels import MOTIONS, Channels, ground, inputs, outputs
from swaylab.records.record import Record
from swaylab.records.signal import convert_motion
from swaylab.scoring.linear_filter import fit_linear_filter

ZERO, GROUND, FILTER = "zero", "ground", "linear-filter"


class Baselines:
    """Learns from the training records alone, and predicts from a record's inputs alone."""

    def __init__(self, channels: Channels, train: Sequence[Record], warm_up: float = 0.0) -> None:
        self._channels = channels
        self._filter = None
        if inputs(channels) and outputs(channels) and train:
            self._filter = fit_linear_filter(train, inputs(channels), outputs(channels), warm_up)

    def predict(self, record: Record) -> dict[str, dict[str, np.ndarray]]:
        """For each output channel, the prediction of each baseline that has a meaning there."""
        names = outputs(self._channels)
        found = {name: {ZERO: np.zeros(record.samples)} for name in names}
        for name, values in self._ground_copies(record).items():
            found[name][GROUND] = values
        if self._filter:
            for name, values in zip(names, self._filter.predict(record).T, strict=True):
                found[name][FILTER] = values
        return found

    def _ground_copies(self, record: Record) -> dict[str, np.ndarray]:
        """A rigid structure. Relative to the ground it does not move, which is the zero baseline."""
        source = ground(self._channels)
        given = source and (record[source].quantity or self._channels[source].measures)
        if source is None or given not in MOTIONS:
            return {}
        wanted = {
            name: channel.measures
            for name, channel in self._channels.items()
            if channel.role == "output" and channel.frame == "absolute" and channel.measures in MOTIONS
        }
        copies = {
            quantity: convert_motion(record[source].values, record.dt, given, quantity)
            for quantity in set(wanted.values())
        }
        return {name: copies[quantity] for name, quantity in wanted.items()}
