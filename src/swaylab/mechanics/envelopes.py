"""Peak drifts and accelerations of many runs, each at a step that is halved until its peaks settle.

A run's steps depend on that run alone, so its result is the same in whatever company it is made.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import jax
import numpy as np
from jaxtyping import Bool, Int

from swaylab.mechanics import leapfrog
from swaylab.mechanics.drive import Drive
from swaylab.mechanics.leapfrog import Envelope, Schedule
from swaylab.mechanics.runs import Runs, closing_time
from swaylab.mechanics.simulator import MAX_REFINED_STEPS
from swaylab.mechanics.structures.floors import Floors
from swaylab.mechanics.systems import SecondOrder
from swaylab.precision import float64
from swaylab.records.channels import Channels, Interpolation, inputs
from swaylab.records.record import Record

Indices = Int[np.ndarray, " run"]

# Fewer lanes are too short a loop for the compiler to vectorise, and more spill out of the cache.
LANES = 64
# A step of all the lanes costs about this many steps of a single run.
LANES_COST = 10
# The change in a peak that passes when the step is halved. The error that is left is about a third of it.
DRIFT_TOLERANCE = 0.015
ACCELERATION_TOLERANCE = 0.05
# A true collapse looks alike at both steps. A step that is too long to be stable does not.
COLLAPSE_TOLERANCE = 0.1
MAX_HALVINGS = 8
# The first step, in radians of the first mode.
FIRST_STEP = 0.15


@float64
def envelopes(
    structure: Floors, channels: Channels, interpolation: Interpolation, runs: Runs, period: float | None
) -> tuple[Envelope, Bool[np.ndarray, " run"]]:
    """Each run's envelope, and whether its peaks settled. Residuals are means over the last `period`."""
    batch = _Batch(structure, channels, interpolation, runs, period)
    every = np.arange(len(runs.motion))
    both = batch.run(np.tile(every, 2), np.repeat([0, 1], len(every)))
    best = _lanes(both, every + len(every))
    settled = _agree(_lanes(both, every), best)
    for halvings in range(2, MAX_HALVINGS + 1):
        again = np.flatnonzero(~settled & (batch.first_steps * 2**halvings <= MAX_REFINED_STEPS))
        if not len(again):
            break
        fine = batch.run(again, np.full(len(again), halvings))
        settled[again] = _agree(_lanes(best, again), fine)
        _store(best, again, fine)
    return best, settled | ~best.sound


def _agree(coarse: Envelope, fine: Envelope) -> Bool[np.ndarray, " run"]:
    def within(old: np.ndarray, new: np.ndarray, tolerance: float) -> np.ndarray:
        with np.errstate(invalid="ignore"):
            return np.all(np.abs(new - old) <= np.where(fine.sound, tolerance, COLLAPSE_TOLERANCE) * new, 0)

    return (
        (coarse.sound == fine.sound)
        & within(coarse.drift, fine.drift, DRIFT_TOLERANCE)
        & within(coarse.acceleration, fine.acceleration, ACCELERATION_TOLERANCE)
    )


def _lanes(envelope: Envelope, lanes: Indices) -> Envelope:
    return Envelope(*(array[..., lanes] for array in envelope))


def _store(envelope: Envelope, lanes: Indices, part: Envelope) -> None:
    for array, values in zip(envelope, part, strict=True):
        array[..., lanes] = values


class _Batch:
    def __init__(
        self, structure: Floors, channels: Channels, rule: Interpolation, runs: Runs, period: float | None
    ) -> None:
        driving = {name: channels[name] for name in inputs(channels)}
        self.runs, self.floors = runs, structure.dofs
        self.system = structure.with_values(runs.values).system(
            driving, len(runs.motion) if runs.values else 1
        )
        self.ground = structure.wiring(driving).ground
        self.drives = [Drive.of(structure.excitation(r, driving), r.dt, rule) for r in runs.records]
        self.closing = np.array([closing_time(record, period) for record in runs.records])
        self.first_level = _first_levels(structure, driving, runs.records)
        self.first_steps = ([record.samples for record in runs.records] * 2.0**self.first_level)[runs.motion]

    def run(self, chosen: Indices, halvings: Indices) -> Envelope:
        """The `chosen` runs, each with its first step halved so many times."""
        motion = self.runs.motion[chosen]
        level = self.first_level[motion] + halvings
        pairs, source = np.unique(np.column_stack([motion, level]), axis=0, return_inverse=True)
        drives = [(self.drives[m].thinned(2 ** max(-n, 0)), 2 ** max(n, 0)) for m, n in pairs.tolist()]
        h = np.array([drive.dt[0] / substeps for drive, substeps in drives])[source]
        steps = np.array([(drive.samples - 1) * substeps for drive, substeps in drives])[source]
        closing = np.clip(np.round(self.closing[motion] / h).astype(int), 1, steps + 1)
        schedule = Schedule(self.runs.scale[chosen], h, steps, closing)

        drift, acceleration, residual = np.empty((3, self.floors, len(chosen)))
        result = Envelope(drift, acceleration, residual, np.empty(len(chosen), bool))
        for lanes in _groups(steps, source):
            used, slots = np.unique(source[lanes], return_inverse=True)
            system, part = self._system(chosen[lanes]), Schedule(*(row[lanes] for row in schedule))
            _store(result, lanes, leapfrog.march(system, self.ground, [drives[i] for i in used], slots, part))
        return result

    def _system(self, chosen: Indices) -> SecondOrder:
        def select(leaf: Any) -> Any:
            return leaf[..., chosen] if np.ndim(leaf) and leaf.shape[-1] > 1 else leaf

        return jax.tree.map(select, self.system)


def _first_levels(structure: Floors, channels: Channels, records: Sequence[Record]) -> Indices:
    """For each record, the least n for which a step of dt / 2^n is stable and follows the first mode."""
    omega, ratio, _, _ = structure.natural_modes(channels)
    dt, samples = np.array([(record.dt, record.samples) for record in records]).T
    if not len(omega):
        return np.zeros(len(records), int)
    longest = min(FIRST_STEP / omega[0], 0.9 * leapfrog.stable_step(omega[-1], (2 * ratio * omega).max()))
    # Two long steps can miss the same slight reversal, and agree on a wrong peak.
    if any(spring.restarts for spring in structure.springs().values()):
        longest /= 2
    return np.ceil(np.log2(dt / np.minimum(longest, dt * (samples - 1) / 64))).astype(int)


def _groups(steps: Indices, source: Indices) -> Iterator[Indices]:
    """Runs of like length, `LANES` at a time; or one at a time, where most lanes would stand idle."""
    waiting = np.lexsort((source, -steps))
    while len(waiting):
        group = waiting[:LANES]
        alone = steps[group].sum() < LANES_COST * steps[group[0]]
        yield group[:1] if alone else np.resize(group, LANES)
        waiting = waiting[1 if alone else LANES :]
