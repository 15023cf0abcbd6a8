"""Records that follow one another, each starting from the state in which the one before ended."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from swaylab.records.channels import Channel, Channels, RecordOptions
from swaylab.records.record import Record


def in_series(records: Iterable[Record], options: RecordOptions) -> list[Record]:
    """Each record `follows` the one before, if the options carry the state."""
    linked: list[Record] = []
    for record in records:
        carried = linked and options.initial == "carried"
        linked.append(replace(record, follows=linked[-1]) if carried else record)
    return linked


def is_rezeroed(channel: Channel, options: RecordOptions) -> bool:
    """Whether a baseline or a high-pass takes from it what the record before has left."""
    removed = channel.baseline or (options.band and options.band[0] > 0)
    return bool(options.initial == "carried" and removed and channel.measures in ("displacement", "force"))


def rezeroed(response: Record, channels: Channels, options: RecordOptions) -> Record:
    """A carried response, with the zeros that preparing gave the measurements."""
    signals, time = dict(response.signals), response.time
    for name in signals.keys() & channels.keys():
        if is_rezeroed(channels[name], options):
            baseline = None if options.band and options.band[0] > 0 else channels[name].baseline
            first, last = np.searchsorted(time, baseline, "right") if baseline else (1, len(time))
            values = signals[name].values
            signals[name] = replace(
                signals[name], values=values - values[max(first - 1, 0) : max(last, 1)].mean()
            )
    return replace(response, signals=signals)
