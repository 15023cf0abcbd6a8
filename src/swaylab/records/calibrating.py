"""A channel's `scale` and `baseline`, which belong to its sensor: where they apply, and applying them."""

import math
from dataclasses import replace
from pathlib import PurePath

from swaylab.base.errors import Notice
from swaylab.base.units import SI_UNITS, channel_unit
from swaylab.records import lookup
from swaylab.records.aligning import within
from swaylab.records.channels import Channel, Channels, outputs
from swaylab.records.record import Record, Signal

LIBRARY_SUFFIXES = (".at2", ".vt2", ".dt2")


def calibrated(signal: Signal, name: str, channel: Channel, place: str) -> Signal:
    """The signal in SI, less its baseline, and scaled."""
    quantity = lookup.quantity_of(signal, name, channel, place)
    given = None if lookup.stated_quantity(signal) else lookup.study_unit(name, channel)
    offset = within(signal, channel.baseline, place, "baseline").values.mean() if channel.baseline else 0.0
    values = (signal.values - offset) * channel.scale * (given.factor if given else 1.0)
    return replace(signal, values=values, quantity=quantity, unit=SI_UNITS[quantity])


def in_other_unit(signal: Signal, name: str, channel: Channel) -> str | None:
    """Why the file's unit shows that it is not as the study's sensor gave it, if it does."""
    given, stated = lookup.study_unit(name, channel), channel_unit(signal.unit)
    if not (given and stated) or (
        given.quantity == stated.quantity and math.isclose(given.factor, stated.factor)
    ):
        return None
    return f"is in {signal.unit} and not the study's {channel.unit}"


def other_origin(record: Record, channels: Channels) -> str | None:
    """Why a record is not from the study's sensors, even where a channel has the name of one."""
    if PurePath(record.name).suffix.lower() in LIBRARY_SUFFIXES:
        return "is a library motion"
    # One that holds every channel of a fit may be the very table that was fitted.
    sources = [channels[name].source for name in outputs(channels)]
    if record.simulated and not (sources and all(s and lookup.spelt(s, record.signals) for s in sources)):
        return "is a response that swaylab computed"
    return None


def uncalibrated(channel: Channel) -> Channel:
    return channel.model_copy(update={"scale": 1.0, "baseline": None})


def assumption(place: str, name: str, written: Channel, used: Channel, reason: str | None) -> list[Notice]:
    """Say what a signal got of its channel's scale and baseline, if that has either."""

    def settings(channel: Channel) -> str:
        scale = [f"scale of {channel.scale:g}"] * (channel.scale != 1)
        return " and ".join(scale + ["baseline"] * bool(channel.baseline))

    if not settings(written):
        return []
    verdict = f"gets its {settings(used)}" if settings(used) else f"does not get its {settings(written)}"
    if reason is None:
        return [Notice("calibration", f"{place} is taken for the sensor of channels.{name}, and {verdict}")]
    message = f"{place} {reason}, so it is not taken for the sensor of channels.{name}, and {verdict}"
    return [Notice("calibration", message)]
