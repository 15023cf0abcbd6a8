"""A motion of one channel, for a model that has several sensors on the ground."""

from dataclasses import replace

import numpy as np

from swaylab.base.errors import Notice
from swaylab.records.channels import Channels, inputs
from swaylab.records.lookup import spelt
from swaylab.records.record import Record


def channel_for(record: Record, channels: Channels) -> str | None:
    """The input along which it acts: the one that has its name, or else the first that is horizontal."""
    names = inputs(channels)
    if len(record.signals) != 1 or len(names) < 2 or any(channels[name].at != "ground" for name in names):
        return None
    # A model with no structure may have two ground inputs whose directions nobody has stated.
    if not any(channels[name].direction or channels[name].plan for name in names):
        return None
    named = [
        name
        for name in names
        if spelt(channels[name].source or name, record.signals) or spelt(name, record.signals)
    ]
    return next(iter(named or [name for name in names if not channels[name].axis[2]]), None)


def spread(prepared: Record, along: str, channels: Channels) -> Record:
    """The ground moves as one along that input, and each of its sensors reads its share."""
    motion, axis = prepared[along], channels[along].axis
    shares = {name: float(np.dot(channels[name].axis, axis)) for name in inputs(channels)}
    signals = {name: replace(motion, values=share * motion.values) for name, share in shares.items()}
    side, wanted = channels[along].direction or "x", ", ".join(channels[n].source or n for n in shares)
    message = (
        f"{prepared.name} has one channel, so the ground moves along {side} alone; "
        f"for other shaking give a file with the channels {wanted}"
    )
    across = any(abs(share) < 0.99 for share in shares.values())
    return Record(signals, prepared.name, (*prepared.warnings, *[Notice("one-direction", message)] * across))
