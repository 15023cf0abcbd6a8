"""From a study's channels to what each story's equation needs: x'', d', d and the applied forces."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float
from scipy.signal import periodogram, welch

from swaylab.base.errors import InputError
from swaylab.mechanics.maps import Chain
from swaylab.mechanics.structures.floors import Floors
from swaylab.records.channels import MOTIONS, Channels, ground, inputs, outputs
from swaylab.records.record import Record
from swaylab.records.signal import band_pass, convert_motion

ByFloor = Float[np.ndarray, "sample floor"]

# Noise below this share of a signal's rms is left in it.
QUIET = 1e-3
MAX_SAMPLES = 20_000
# Where a floor lacks a quantity, it comes from the first of these that the floor has.
SOURCES = {
    "displacement": ("displacement", "velocity", "acceleration"),
    "velocity": ("velocity", "displacement", "acceleration"),
    "acceleration": ("acceleration", "velocity", "displacement"),
}


@dataclass(frozen=True, eq=False)
class Signals:
    """The samples of every record, end to end. `acceleration` is absolute, so it includes ground shaking.

    `origins` says how each floor's motions were obtained, and `bands` how each record was filtered, in Hz.
    `independent` is the share of the samples that still count as independent after filtering.
    They are `exact` if nothing was derived or filtered. `starts` holds each record's first state.
    """

    acceleration: ByFloor
    rate: ByFloor
    drift: ByFloor
    force: ByFloor
    origins: Sequence[dict[str, str]]
    bands: Sequence[tuple[float, float]]
    starts: Sequence[dict[str, np.ndarray]]
    independent: float
    exact: bool


def sensors(structure: Floors, channels: Channels) -> list[dict[str, str]]:
    """For each floor, the channel that gives its displacement, its velocity and its acceleration."""
    found: list[dict[str, str]] = [{} for _ in range(structure.dofs)]
    for name in outputs(channels):
        if channels[name].measures in MOTIONS:
            found[(channels[name].floor or 1) - 1].setdefault(str(channels[name].measures), name)
    if bare := [str(number) for number, floor in enumerate(found, 1) if not floor]:
        raise InputError(
            f"channels: story-network needs a motion of every floor, and floor {', '.join(bare)} has none; "
            'add a channel there, or use the method "grey-box"'
        )
    return [
        {wanted: next(floor[q] for q in SOURCES[wanted] if q in floor) for wanted in MOTIONS}
        for floor in found
    ]


def gather(structure: Floors, channels: Channels, records: Sequence[Record]) -> Signals:
    floors, base = sensors(structure, channels), ground(channels)
    steps = [MOTIONS.index(q) - _order(channels, name) for floor in floors for q, name in floor.items()]
    # The ground is subtracted from an absolute motion, and is integrated first if need be.
    absolute = [name for floor in floors for name in floor.values() if channels[name].frame == "absolute"]
    steps += [_order(channels, name) - _order(channels, base) for name in absolute if base]

    blocks, bands = [], []
    for record in records:
        block = _unfiltered(structure, channels, floors, record)
        smoothest = record.stack([floor["displacement"] for floor in floors])
        low = _below_the_motion(block[:, 0, -1], record.dt) if min(steps) < 0 else 0.0
        bands.append((low, _above_the_motion(smoothest, record.dt)))
        # One linear filter acts on every signal, so the linear terms of the equation still balance.
        blocks.append(band_pass(_without_drift(block) if low else block, record.dt, *bands[-1]))

    origins = [{q: _origin(q, name, channels) for q, name in floor.items()} for floor in floors]
    independent = float(np.mean([2 * high * r.dt for (_, high), r in zip(bands, records, strict=True)]))
    exact = not any(steps) and independent > 0.999
    samples = np.concatenate(blocks)
    if len(samples) > MAX_SAMPLES:
        kept = np.sort(np.random.default_rng(0).choice(len(samples), MAX_SAMPLES, replace=False))
        samples, independent = samples[kept], min(1.0, independent * len(samples) / MAX_SAMPLES)
    acceleration, rate, drift, force = samples.swapaxes(0, 1)
    starts = [{"velocity": block[0, 1].cumsum(), "displacement": block[0, 2].cumsum()} for block in blocks]
    return Signals(acceleration, rate, drift, force, origins, bands, starts, independent, exact)


def _unfiltered(
    structure: Floors, channels: Channels, floors: Sequence[dict[str, str]], record: Record
) -> Float[np.ndarray, "sample 4 floor"]:
    base = ground(channels)

    def shaking(quantity: str) -> np.ndarray | float:
        if base is None:
            return 0.0
        return convert_motion(record[base].values, record.dt, str(record[base].quantity), quantity)

    def relative(name: str, quantity: str) -> np.ndarray:
        own = str(channels[name].measures)
        values = record[name].values - (shaking(own) if channels[name].frame == "absolute" else 0.0)
        return convert_motion(values, record.dt, own, quantity)

    x, v, a = (np.array([relative(floor[quantity], quantity) for floor in floors]) for quantity in MOTIONS)
    force = np.zeros_like(x)
    for name in inputs(channels):
        if name != base:
            force[(channels[name].floor or 1) - 1] += record[name].values
    rate, drift = map(Chain(structure.dofs), (v, x))
    return np.stack([a + shaking("acceleration"), rate, drift, force]).transpose(2, 0, 1)


def _order(channels: Channels, name: str) -> int:
    return MOTIONS.index(str(channels[name].measures))


def _origin(quantity: str, name: str, channels: Channels) -> str:
    step = MOTIONS.index(quantity) - _order(channels, name)
    return f"{'measured' if step == 0 else 'integrated' if step < 0 else 'differentiated'}: {name}"


def _without_drift(block: np.ndarray) -> np.ndarray:
    """Less a parabola, which is what an offset and an unknown start leave in a double integral."""
    parabolas = np.linalg.qr(np.vander(np.linspace(-1, 1, len(block)), 3))[0]
    return block - np.tensordot(parabolas, np.tensordot(parabolas.T, block, 1), 1)


def _below_the_motion(roof_acceleration: np.ndarray, dt: float) -> float:
    frequencies, power = periodogram(roof_acceleration, 1 / dt)
    return float(max(frequencies[np.searchsorted(np.cumsum(power), 0.02 * power.sum())], frequencies[1]) / 3)


def _above_the_motion(motions: ByFloor, dt: float) -> float:
    """Where the motion has sunk into white noise: the Nyquist frequency, if there is next to none."""
    frequencies, power = welch(motions, 1 / dt, nperseg=min(len(motions) // 4, 1024), axis=0)
    noise = np.quantile(power[len(power) // 2 :], 0.25, axis=0)
    if np.all(noise <= QUIET**2 * power.mean(axis=0)):
        return 0.5 / dt
    clear = frequencies[(power > 30 * noise).any(axis=1)]
    return float(min(1.5 * clear[-1], 0.5 / dt)) if clear.any() else 0.5 / dt
