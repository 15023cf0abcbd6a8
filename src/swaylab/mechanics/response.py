"""A known structure's response to one record, to an accuracy that the simulator checks itself."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from swaylab.errors import Notice
from swaylab.mechanics import simulator
from swaylab.mechanics.drive import Drive
from swaylab.mechanics.structures.base import Structure
from swaylab.records.channels import Channels, Interpolation, outputs
from swaylab.records.record import Record, Signal
from swaylab.records.units import SI_UNITS


def respond(
    structure: Structure,
    channels: Channels,
    record: Record,
    interpolation: Interpolation,
    tolerance: float = 1e-3,
) -> Record:
    """One signal for each output channel, on the clock of the prepared `record`."""
    samples = structure.excitation(record, channels)
    drive = Drive.of(samples, record.dt, interpolation, float(record.time[0])).of_full_degree()
    system = structure.system(channels, 1)
    fewest = simulator.fewest_substeps(structure.rates(channels), record.dt)
    response = simulator.refine(lambda substeps: simulator.run(system, drive, 1, substeps), fewest, tolerance)

    signals = as_signals(response.outputs[..., 0] + structure.carried(record, channels), channels, record)
    if response.sound.all():
        return Record(signals, record.name)
    when = record.time[response.sound_samples[0] - 1]
    message = (
        f"{record.name}: the model collapses or runs away at {when:.4g} s; its state is held from then on"
    )
    return Record(signals, record.name, (Notice("extrapolation", message),))


def as_signals(values: np.ndarray, channels: Channels, clock: Record) -> dict[str, Signal]:
    """The columns of `values` as the output channels."""
    quantities = {name: str(channels[name].measures) for name in outputs(channels)}
    return {
        name: Signal(column, clock.dt, float(clock.time[0]), quantity, SI_UNITS[quantity])
        for column, (name, quantity) in zip(values.T, quantities.items(), strict=True)
    }


def shifted(record: Record, offsets: Mapping[str, float]) -> Record:
    """The record with a constant added to each signal that `offsets` names."""
    signals = {
        name: replace(s, values=s.values + offsets.get(name, 0.0)) for name, s in record.signals.items()
    }
    return replace(record, signals=signals)
