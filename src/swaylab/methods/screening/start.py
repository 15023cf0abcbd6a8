"""A record that starts in motion: a filter that was fitted to it misses its start when run from rest."""

import numpy as np

from swaylab.methods.screening.arx import ORDER, Arx
from swaylab.records.channels import Channels, inputs, outputs
from swaylab.records.record import Record

# The early error must be so many times the later one, and this share of the output's own size.
OVER_LATER, LEAST = 2.5, 0.2
# A channel is still below this share of its size.
STILL = 0.03
LONGEST = 10_000


def starts_in_motion(record: Record, channels: Channels) -> bool:
    """Whether most outputs show it."""
    signals = record.stack([*inputs(channels), *outputs(channels)])
    if np.all(np.abs(signals[0]) <= STILL * signals.std(axis=0)):
        return False
    given, votes = record.stack(inputs(channels))[:LONGEST], []
    for name in outputs(channels):
        output = record[name].values[:LONGEST]
        if np.ptp(output) and len(output) > 12 * ORDER:
            votes.append(_misses_start(output, given))
    return 2 * sum(votes) > len(votes)


def _misses_start(output: np.ndarray, given: np.ndarray) -> bool:
    swing = output - output.mean()
    # Half a cycle, by the signal's first loss of correlation with itself.
    lagged = np.fft.irfft(np.abs(np.fft.rfft(swing, 2 * len(swing))) ** 2)
    early = int(np.clip(2 * np.argmax(lagged < 0), 4, len(swing) // 8))
    first = output[: max(early // 4, 2)]
    if min(np.abs(first).max(), np.abs(first - output.mean()).max()) < LEAST * swing.std():
        return False
    arx = Arx.of(output, given)
    # An input's mean may be a load, or its sensor's zero.
    for driving in (given, given - given.mean(axis=0)):
        with np.errstate(all="ignore"):
            error = output - arx.from_rest(driving)
            later = error[len(error) // 4 :]
            missed = np.sqrt(np.mean((error[:early] - later.mean()) ** 2))
            if not missed > max(OVER_LATER * later.std(), LEAST * swing.std()):
                return False
    return True
