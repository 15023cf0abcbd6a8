"""One record's motion over its span and its forecast: by the networks, and by integrating their equation."""

from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Float

from swaylab.methods.papers.pinn.model import Networks
from swaylab.methods.papers.pinn.stage import TrainingState
from swaylab.records.channels import Interpolation, inputs, outputs
from swaylab.records.record import Record, Signal
from swaylab.solvers.response import respond

Readings = Float[np.ndarray, "time output"]


@dataclass(frozen=True, eq=False)
class NetworkHistory:
    """`zero` is each sensor's offset. `defects` are the worst channel's RMS difference between `network`
    and `integrated`, over the record and over the forecast, as shares of its size.

    `residuals` are each mode's, at its own points, over the largest q''. `plain` had no physics.
    """

    record: Record
    time: np.ndarray
    coordinates: Float[np.ndarray, "time mode"]
    network: Readings
    zero: Float[np.ndarray, " output"]
    unexplained: Float[np.ndarray, " output"]
    integrated: Readings | None = None
    plain: Readings | None = None
    residuals: tuple[tuple[np.ndarray, np.ndarray], ...] = ()
    defects: tuple[float, float] = (0.0, 0.0)


def history(
    state: TrainingState,
    index: int,
    interpolation: Interpolation | None = None,
    plain: TrainingState | None = None,
) -> NetworkHistory:
    """Of training record `index`. Plain networks have no equation to integrate, and so no `interpolation`."""
    target, nets, names = state.losses[index].target, state.nets[index], outputs(state.channels)
    record = target.record
    networks = Networks([net.coordinate for net in nets], record.dt)
    clock = networks.clock
    network = networks.read(state.structure, state.channels, clock).stack(names)
    network[: record.samples] = state.readings(index)
    error = (target.measured - state.readings(index))[target.skip :]
    zero = error.mean(axis=0) * target.centred
    per_size = np.divide(1, target.measured.std(axis=0), out=np.zeros(len(names)), where=target.weights > 0)
    coordinates = np.column_stack([net.coordinate(clock.time)[0] for net in nets])
    own = NetworkHistory(record, clock.time, coordinates, network, zero, _rms(error - zero) * per_size)
    if interpolation is None:
        return own

    equations, known = state.equations(index), state.structure.with_values(state.values(index))
    # After the record, the true forces are taken as zero.
    after_record = (0, clock.samples - record.samples)
    forces = {
        name: Signal(np.pad(record[name].values + offset, after_record), record.dt, record.time[0])
        for name, offset in zip(inputs(state.channels), equations[0].offsets, strict=True)
    }
    driven = Record(forces, record.name) if forces else clock
    integrated = respond(known, state.channels, driven, interpolation).stack(names)
    during, after = np.split((network - integrated) * per_size, [record.samples])

    residuals = []
    for net, equation in zip(nets, equations, strict=True):
        motion = net.coordinate(net.points)
        residual = equation.residual(motion, net.load(equation, target.excitation, record.time).followed)
        residuals.append((net.points, residual / (np.abs(motion[2]).max() or 1.0)))
    baseline = plain and history(plain, index)
    return replace(
        own,
        integrated=integrated,
        plain=baseline.network + baseline.zero - zero if baseline else None,
        residuals=tuple(residuals),
        defects=(float(_rms(during).max()), float(_rms(after).max())),
    )


def _rms(values: np.ndarray) -> np.ndarray:
    return np.sqrt((values**2).sum(axis=0) / max(len(values), 1))
