"""A known structure's response to one record, to an accuracy that the simulator checks itself."""

from swaylab.errors import Notice
from swaylab.mechanics import simulator
from swaylab.mechanics.drive import Drive
from swaylab.mechanics.structures.base import Structure
from swaylab.records.channels import Channels, Interpolation, outputs
from swaylab.records.record import Record, Signal
from swaylab.records.units import SI_UNITS


def respond(structure: Structure, channels: Channels, record: Record, interpolation: Interpolation) -> Record:
    """One signal for each output channel, on the clock of the prepared `record`."""
    start = float(record.time[0])
    drive = Drive.of(structure.excitation(record, channels), record.dt, interpolation, start)
    system = structure.system(channels, 1)
    fewest = simulator.fewest_substeps(structure.rates(channels), record.dt)
    response, _ = simulator.refine(lambda substeps: simulator.run(system, drive, 1, substeps), fewest)

    values = response.outputs[..., 0] + structure.carried(record, channels)
    signals = {}
    for column, name in enumerate(outputs(channels)):
        quantity = str(channels[name].measures)
        signals[name] = Signal(values[:, column], record.dt, start, quantity, SI_UNITS[quantity])
    if response.sound.all():
        return Record(signals, record.name)
    when = record.time[response.sound_samples[0] - 1]
    message = (
        f"{record.name}: the model collapses or runs away at {when:.4g} s; its state is held from then on"
    )
    return Record(signals, record.name, (Notice("extrapolation", message),))
