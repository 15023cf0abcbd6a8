"""From a record as read to the signals that a study asks for."""

import math
from dataclasses import replace

from swaylab.errors import InputError, Notice, suggestion
from swaylab.records import finding
from swaylab.records.aligning import align, within
from swaylab.records.calculus import band_pass
from swaylab.records.channels import Channel, Channels, RecordOptions, inputs
from swaylab.records.health import check_health
from swaylab.records.reading import with_step
from swaylab.records.record import Record, Signal
from swaylab.records.units import SI_UNITS, channel_unit


def prepare(
    record: Record, channels: Channels, options: RecordOptions, *, inputs_only: bool = False
) -> Record:
    """The study's inputs and outputs under their own names, in SI and on one clock.

    With `inputs_only` the record is any motion to simulate: the study's window does not apply, and what
    the file states of itself replaces what the study says of its own files.
    """
    record = with_step(record, options.dt)
    window = None if inputs_only else options.window
    wanted = inputs(channels) if inputs_only else [n for n, c in channels.items() if c.role != "reference"]
    if not wanted:
        raise InputError(f"{record.name}: the model has no input to read from it; give a duration instead")
    if inputs_only:
        channels = {**channels, **{name: _as_found(record, name, channels) for name in wanted}}
    references = {name: _reference(name, channels) for name in wanted}
    signals: dict[str, Signal] = {}
    notices: list[Notice] = []
    for name in dict.fromkeys([*wanted, *filter(None, references.values())]):
        channel = channels[name]
        place = f"{record.name}: channel {channel.source or name!r}"
        stored = finding.find(record, name, channel)
        signals[name] = _calibrated(stored, name, channel, place, inputs_only)
        notices += check_health(within(stored, window, place).values, signals[name].quantity, place)
    aligned = align(Record(signals, record.name, (*record.warnings, *notices)), window)
    if options.band and options.band[0] >= 0.4999 / aligned.dt:
        raise InputError(f"{record.name} holds nothing above {0.5 / aligned.dt:g} Hz; lower the band")
    prepared = {name: _derived(aligned, name, channels[name], options) for name in wanted}
    return Record(prepared, record.name, aligned.warnings)


def _reference(name: str, channels: Channels) -> str | None:
    other = channels[name].relative_to
    others = [channel for channel in channels if channel != name]
    if other is not None and other not in others:
        raise InputError(
            f"channels.{name}.relative_to: no other channel is {other!r}; {suggestion(other, others)}"
        )
    return other


def _as_found(record: Record, name: str, channels: Channels) -> Channel:
    """An input's channel as it applies to this file, which may be unlike the study's own."""
    channel = channels[name]
    if not record.arrays and finding.spelt(channel.source or name, record.signals):
        channel = channel.model_copy(update={"column": None})
    signal = finding.look_up(record, channel.source or name, channel.column)
    if signal is None:
        only = next(iter(record.signals)) if len(record.signals) == len(inputs(channels)) == 1 else None
        source = finding.spelt(name, record.signals) or only
        if source is None:
            return channel
        signal = record[source]
        if not finding.stated_quantity(signal) and signal.quantity not in (None, channel.quantity):
            raise InputError(
                f"{record.name}: channel {source!r} states no unit for its {signal.quantity}; add one"
            )
        channel = channel.model_copy(
            update={"source": source, "column": None, "baseline": None, "relative_to": None}
        )
    stated = finding.stated_quantity(signal)
    if not stated:
        return channel
    changes: dict[str, object] = {}
    if channel.moving_mass and stated == "force":
        changes |= {"moving_mass": None, "quantity": "force", "unit": None}
    other = channels.get(channel.relative_to or "")
    if other and finding.spelt(other.source or channel.relative_to or "", record.signals) is None:
        changes["relative_to"] = None  # swaylab's own output holds the difference
    return channel.model_copy(update=changes)


def _calibrated(signal: Signal, name: str, channel: Channel, place: str, inputs_only: bool) -> Signal:
    """The signal in SI, scaled, and with its baseline removed."""
    quantity = finding.quantity_of(signal, name, channel, place)
    given, stated = finding.study_unit(name, channel), channel_unit(signal.unit)
    if not inputs_only and channel.quantity not in (None, quantity):
        raise InputError(
            f"{place} is in {signal.unit}, which measures {quantity}, but channels.{name} is fitted as "
            f"{channel.quantity}; give every record the same quantity"
        )
    if stated:
        # A scale belongs to the study's unit, and goes with it when the file's differs.
        agrees = given is None or (given.quantity == quantity and math.isclose(given.factor, stated.factor))
        factor = channel.scale if agrees and not inputs_only else 1.0
    else:
        factor = channel.scale * (given.factor if given else 1.0)
    offset = within(signal, channel.baseline, place, "baseline").values.mean() if channel.baseline else 0.0
    return replace(
        signal, values=(signal.values - offset) * factor, quantity=quantity, unit=SI_UNITS[quantity]
    )


def _derived(record: Record, name: str, channel: Channel, options: RecordOptions) -> Signal:
    """A channel less its reference, as a force if it is a shaker's, and within the band."""
    values, quantity = record[name].values, record[name].quantity or ""
    if channel.relative_to:
        other = record[channel.relative_to]
        if other.quantity != quantity:
            raise InputError(
                f"channels.{name}.relative_to: {channel.relative_to!r} measures {other.quantity}, not "
                f"{quantity}; choose a channel of the same quantity"
            )
        values = values - other.values
    if channel.moving_mass:
        if quantity != "acceleration":
            raise InputError(
                f"channels.{name}.moving_mass needs the shaker's acceleration, not its {quantity}"
            )
        values, quantity = -channel.moving_mass * values, "force"
    if options.band:
        values = band_pass(values, record.dt, *options.band)
    return replace(record[name], values=values, quantity=quantity, unit=SI_UNITS[quantity])
