"""The channels of a record in which to seek modes, where no study says which they are."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from swaylab.base.errors import InputError, Notice, listed, suggestion
from swaylab.records.aligning import align, within
from swaylab.records.health import check_health
from swaylab.records.labels import on_ground
from swaylab.records.lookup import spelt
from swaylab.records.record import Record

MAX_CHANNELS = 512


def responses(record: Record, wanted: Sequence[str] | None, window: tuple[float, float] | None) -> Record:
    """The chosen channels on one clock, with a warning for each that is dead or clipped."""
    if not record.signals:
        raise InputError(f"{record.name} holds several events in one array; save one event to a file")
    if not wanted:
        record = off_the_ground(record)
    names = [_named(record, name) for name in wanted] if wanted else commonest_kind(record)
    if len(names) > MAX_CHANNELS:
        raise InputError(
            f"{record.name} has {len(names)} channels, past the limit of {MAX_CHANNELS} for modes; "
            "choose some with --channels"
        )
    signals = {name: record[name] for name in names}
    if any(signal.dt is None and signal.times is None for signal in signals.values()):
        raise InputError(f"{record.name} states no time step; give it in seconds, as in --dt 0.01")
    aligned = align(Record(signals, record.name, record.warnings), window)
    health: list[Notice] = []
    for name, signal in signals.items():
        place = f"{record.name}: channel {name!r}"
        health += check_health(within(signal, window, place).values, signal.quantity, place)
    return replace(aligned, warnings=(*aligned.warnings, *health))


def off_the_ground(record: Record) -> Record:
    """The ground's motion is the load, and its peaks would pass for modes."""
    kept = {name: signal for name, signal in record.signals.items() if not on_ground(name, signal)}
    grounds = [name for name in record.signals if name not in kept]
    if not grounds:
        return record
    if not kept:
        raise InputError(
            f"{record.name} marks every channel as the ground's ({listed(grounds, 6)}); "
            "name any that are on the structure with --channels"
        )
    # Of a sensor's acceleration, velocity and displacement, name the one that would have been used.
    shown = [name for name in commonest_kind(record) if name in grounds] or grounds
    message = (
        f"{record.name}: left out {listed(shown, 12)}, which the file marks as the ground's; "
        "--channels chooses otherwise"
    )
    return replace(record, signals=kept, warnings=(*record.warnings, Notice("ground-channel", message)))


def _named(record: Record, name: str) -> str:
    found = spelt(name, record.signals)
    if found is None:
        raise InputError(f"{record.name} has no channel {name!r}; {suggestion(name, record.signals)}")
    return found


def commonest_kind(record: Record) -> list[str]:
    """A shape means something only over channels of one quantity, and a force is a load."""
    counts = Counter(signal.quantity for signal in record.signals.values())
    kind = max(counts, key=lambda kind: (kind != "force", counts[kind], kind == "acceleration", bool(kind)))
    return [name for name, signal in record.signals.items() if signal.quantity == kind]
