"""From a record as read to the signals that a study asks for."""

from dataclasses import replace

from swaylab.base.errors import InputError, Notice, suggestion
from swaylab.base.units import SI_UNITS
from swaylab.records import calibrating, lone_motion, lookup
from swaylab.records.aligning import align, within
from swaylab.records.channels import Channel, Channels, RecordOptions, inputs
from swaylab.records.health import check_health
from swaylab.records.offsets import without_offsets
from swaylab.records.reading import with_step
from swaylab.records.record import Record, Signal
from swaylab.records.signal import band_pass


def prepare(
    record: Record, channels: Channels, options: RecordOptions, *, inputs_only: bool = False
) -> Record:
    """The study's inputs and outputs under their own names, in SI and on one clock.

    With `inputs_only` the record is any motion to simulate: the study's window does not apply, a channel's
    scale and baseline apply only to a record of its own sensor, and a raw motion loses its offset.
    """
    record = with_step(lookup.with_first_columns(record, channels), options.dt)
    if inputs_only and (along := lone_motion.channel_for(record, channels)):
        others = {name: channel for name, channel in channels.items() if channel.role != "input"}
        alone = prepare(record, {along: channels[along], **others}, options, inputs_only=True)
        return lone_motion.spread(alone, along, channels)
    window = None if inputs_only else options.window
    wanted = inputs(channels) if inputs_only else [n for n, c in channels.items() if c.role != "reference"]
    if not wanted:
        raise InputError(
            f"{record.name}: the model has no input to read from it; simulate it with a duration instead"
        )
    found = dict(channels)
    if inputs_only:
        found |= {name: _as_found(record, name, channels) for name in wanted}
    origin = calibrating.other_origin(record, channels) if inputs_only else None
    references = {name: _reference(name, found) for name in wanted}
    signals: dict[str, Signal] = {}
    notices: list[Notice] = []
    for name in dict.fromkeys([*wanted, *filter(None, references.values())]):
        written, channel = channels[name], found[name]
        place = f"{record.name}: channel {channel.source or name!r}"
        stored = lookup.find(record, name, channel)
        if not inputs_only:
            _check_quantity(stored, name, channel, place)
        # Numbers with no unit mean nothing without the study's, and its scale is part of that.
        foreign = None
        if lookup.stated_quantity(stored):
            renamed = f"is not named {written.source or name!r}" if channel.source != written.source else None
            foreign = origin or renamed or calibrating.in_other_unit(stored, name, written)
        found[name] = calibrating.uncalibrated(channel) if foreign else channel
        if inputs_only or foreign:
            notices += calibrating.assumption(place, name, written, found[name], foreign)
        signals[name] = calibrating.calibrated(stored, name, found[name], place)
        notices += check_health(within(stored, window, place).values, signals[name].quantity, place)
    aligned = align(Record(signals, record.name, (*record.warnings, *notices)), window)
    if options.band and options.band[0] >= 0.4999 / aligned.dt:
        raise InputError(
            f"{record.name} holds nothing above {0.5 / aligned.dt:g} Hz, where the band lies; give a "
            "record with a shorter step, or lower the study's band"
        )
    derived = {name: _derived(aligned, name, found[name]) for name in wanted}
    prepared = Record(derived, record.name, aligned.warnings)
    if band := options.band:
        passed = {n: replace(s, values=band_pass(s.values, aligned.dt, *band)) for n, s in derived.items()}
        prepared = replace(prepared, signals=passed, unfiltered=None if inputs_only else prepared)
    return without_offsets(prepared, found, options) if inputs_only else prepared


def _check_quantity(signal: Signal, name: str, channel: Channel, place: str) -> None:
    quantity = lookup.quantity_of(signal, name, channel, place)
    if channel.quantity not in (None, quantity):
        raise InputError(
            f"{place} is in {signal.unit}, which measures {quantity}, but channels.{name} is fitted as "
            f"{channel.quantity}; give every record the same quantity"
        )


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
    if not record.arrays and lookup.spelt(channel.source or name, record.signals):
        channel = channel.model_copy(update={"column": None})
    signal = lookup.look_up(record, channel.source or name, channel.column)
    if signal is None:
        only = next(iter(record.signals)) if len(record.signals) == len(inputs(channels)) == 1 else None
        source = lookup.spelt(name, record.signals) or only
        if source is None:
            # A saved model's `from` cannot be changed, so the remedy must lie with the file too.
            sought = channel.source or name
            raise InputError(
                f"{record.name} has no channel {sought!r} for channels.{name}; give the input that name in "
                f"the file, or set its from in the study: {lookup.other_name(record, sought)}"
            )
        signal = record[source]
        if not lookup.stated_quantity(signal) and signal.quantity not in (None, channel.quantity):
            raise InputError(
                f"{record.name}: channel {source!r} states no unit for its {signal.quantity}; add one"
            )
        channel = channel.model_copy(
            update={"source": source, "column": None, "baseline": None, "relative_to": None}
        )
    stated = lookup.stated_quantity(signal)
    if not stated:
        return channel
    changes: dict[str, object] = {}
    if channel.moving_mass and stated == "force":
        changes |= {"moving_mass": None, "quantity": "force", "unit": None}
    other = channels.get(channel.relative_to or "")
    if other and lookup.spelt(other.source or channel.relative_to or "", record.signals) is None:
        changes["relative_to"] = None  # swaylab's own output holds the difference
    return channel.model_copy(update=changes)


def _derived(record: Record, name: str, channel: Channel) -> Signal:
    """A channel less its reference, and as a force if it is a shaker's."""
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
    return replace(record[name], values=values, quantity=quantity, unit=SI_UNITS[quantity])
