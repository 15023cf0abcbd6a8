"""A study as the setups of a search for modes. Each has some of its channels, which need no unit."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from swaylab.base.errors import InputError, Notice, blamed_on, listed, suggestion
from swaylab.methods.subspace.setups import Campaign
from swaylab.records import entries, lookup
from swaylab.records.calibrating import calibrated
from swaylab.records.channels import Channel, Channels
from swaylab.records.entries import RecordEntry
from swaylab.records.reading import with_step
from swaylab.records.record import Record, Signal
from swaylab.records.responses import commonest_kind, responses
from swaylab.study.study import read_study


def read_campaign(
    path: Path, wanted: Sequence[str] | None, window: tuple[float, float] | None, dt: float | None
) -> Campaign:
    """Each record of `records.train` is a setup. `wanted`, `window` and `dt` come before the study's own."""
    study = read_study(path)
    with blamed_on(path):
        if not study.train:
            raise InputError('records.train: name the setups, as in train = ["setups/*.csv"]')
        channels = study.channels or {
            name: Channel() for entry in study.train for name in entry.sources or ()
        }
        if not channels:
            raise InputError(
                "channels: add a [channels.NAME] table for each sensor; `swaylab inspect` lists them"
            )
        wholes = [
            (_setup(with_step(record, dt or study.options.dt), entry, channels), entry)
            for entry in study.train
            for record in entries.raw_records(entry, study.folder, channels)
        ]
        signals = {name: signal for whole, _ in wholes for name, signal in whole.signals.items()}
        if missing := [name for name in channels if name not in signals]:
            raise InputError(
                f"no record of records.train has channels.{missing[0]}; give its name in the file with `from`"
            )
        names = [_named(name, channels) for name in wanted] if wanted else _measured(channels, signals)
        records = [
            _responses(whole, names, channels, window or entry.window or study.options.window)
            for whole, entry in wholes
        ]
        grounds = [name for name in channels if channels[name].at == "ground" and name not in names]
        message = f"{path}: left out {listed(grounds, 12)}, at the ground; --channels chooses otherwise"
        return Campaign(
            str(path),
            records,
            unused=[name for name in channels if name not in names],
            notices=[Notice("ground-channel", message)] if grounds and not wanted else [],
            structure=study.structure,
            places={name: channels[name] for name in names},
            band=study.options.band,
        )


def _setup(record: Record, entry: RecordEntry, channels: Channels) -> Record:
    """The channels that this record has, under the study's names. Those that its entry names come first."""
    own, renamed = entry.sources or {}, entries.renamed(entry, channels)
    claimed = {name: lookup.find(record, name, renamed[name]) for name in own}
    signals = {}
    for name, channel in renamed.items():
        signal = claimed.get(name) or lookup.look_up(record, channel.source or name, channel.column)
        if signal is None:
            continue
        if name in own or not any(np.array_equal(signal.values, s.values) for s in claimed.values()):
            signals[name] = _scaled(signal, name, channel, f"{record.name}: channel {name!r}")
    return Record(signals, record.name, record.warnings)


def _scaled(signal: Signal, name: str, channel: Channel, place: str) -> Signal:
    if channel.unit or lookup.stated_quantity(signal):
        return calibrated(signal, name, channel, place)
    return replace(signal, values=channel.scale * signal.values, quantity=channel.quantity or signal.quantity)


def _named(name: str, channels: Channels) -> str:
    found = lookup.spelt(name, channels)
    if found is None:
        raise InputError(f"has no channel {name!r}; {suggestion(name, channels)}")
    return found


def _measured(channels: Channels, signals: dict[str, Signal]) -> list[str]:
    """The structure's responses of the commonest quantity."""
    subtracted = {channel.relative_to for channel in channels.values()}
    moving = {
        name: signals[name]
        for name, channel in channels.items()
        if not (channel.at == "ground" or channel.role == "input" or channel.moving_mass)
        and not (channel.role == "reference" and name in subtracted)
    }
    if not moving:
        raise InputError("every channel is an input or at the ground; add those on the structure")
    return commonest_kind(Record(moving))


def _responses(
    whole: Record, names: Sequence[str], channels: Channels, window: tuple[float, float] | None
) -> Record:
    own = [name for name in names if name in whole]
    if not own:
        raise InputError(f"{whole.name} has none of {listed(names, 6)}; give its entry a `from`")
    bases = {name: base for name in own if (base := channels[name].relative_to)}
    record = responses(whole, list(dict.fromkeys([*own, *bases.values()])), window)
    less = {n: replace(record[n], values=record[n].values - record[base].values) for n, base in bases.items()}
    return replace(record, signals={name: less.get(name, record[name]) for name in own})
