"""Keeping test records apart from training records."""

from collections.abc import Sequence

import numpy as np

from swaylab.base.errors import InputError
from swaylab.records.record import Record


def refuse_overlap(train: Sequence[Record], test: Sequence[Record]) -> None:
    """A test record may share no samples with a training record, under whatever name or window."""
    for tested in test:
        for trained in train:
            if _overlap(trained, tested):
                raise InputError(
                    f"the test record {tested.name} overlaps the training record {trained.name}; "
                    "a test must be unseen, so remove it from one of the lists"
                )


def _overlap(first: Record, second: Record) -> bool:
    """Whether they agree in every signal over a shared span of time, in which something moves."""
    if not np.isclose(first.dt, second.dt):
        return False
    lag = round((second.time[0] - first.time[0]) / first.dt)
    shared = min(first.samples - max(lag, 0), second.samples - max(-lag, 0))
    if shared < 2:
        return False
    if (first.cut_from or first.name) == (second.cut_from or second.name) != Record.name:
        return True
    spans = [
        (first[name].values[max(lag, 0) :][:shared], second[name].values[max(-lag, 0) :][:shared])
        for name in first.signals
    ]
    return all(np.array_equal(a, b) for a, b in spans) and any(np.ptp(a) for a, _ in spans)
