"""Training records as a fit sees them: inputs to drive with, and outputs with their weights."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from jaxtyping import Bool, Float

from swaylab.estimation.problem import FEWEST_SAMPLES, Problem
from swaylab.mechanics.structures.base import Structure
from swaylab.records.channels import Channel, Interpolation, RecordOptions, outputs
from swaylab.records.record import Record
from swaylab.records.series import in_series, is_rezeroed
from swaylab.solvers.excitation import Excitation
from swaylab.solvers.response import excitation_of

# No channel is trusted beyond this share of its own size, nor this many times more than the median one.
NOISE_FLOOR = 3e-4
MAX_TRUSTED = 3.0


@dataclass(frozen=True, eq=False)
class WeightedRecord:
    """Training record number `index`. Its first `skip` samples and `centred` means do not count."""

    index: int
    record: Record
    excitation: Excitation
    measured: Float[np.ndarray, "time output"]
    weights: Float[np.ndarray, " output"]
    centred: Bool[np.ndarray, " output"]
    skip: int = 0
    # The ground's share of absolute displacements and velocities, which `measured` leaves out.
    ground: Float[np.ndarray, "time output"] | float = 0.0
    # Above this frequency in rad/s, a difference counts less and less.
    corner: float = np.inf

    @property
    def size(self) -> int:
        """The number of values that count."""
        return (len(self.measured) - self.skip) * int(np.count_nonzero(self.weights))

    def first(self, samples: int) -> Self:
        samples = max(samples, self.skip + FEWEST_SAMPLES)
        ground = self.ground[:samples] if np.ndim(self.ground) else self.ground  # type: ignore[index]
        return replace(
            self, excitation=self.excitation.first(samples), measured=self.measured[:samples], ground=ground
        )

    def low_passed(self, omega: float) -> Self:
        """Inputs and outputs through one causal filter, which commutes with a linear structure."""
        from scipy.signal import butter, sosfilt

        given = self.excitation
        stride = int(0.25 * np.pi / omega / given.dt)
        if omega * given.dt > 0.5 * np.pi or len(given) < 4 * FEWEST_SAMPLES * stride:
            return self
        sections, stride = butter(4, omega * given.dt / np.pi, output="sos"), max(stride, 1)
        # An offset would enter the filter as a step.
        inputs, measured = (
            sosfilt(sections, x - x.mean(axis=0), axis=0)[::stride] for x in (given.samples, self.measured)
        )
        excitation = Excitation.of(inputs, given.dt * stride, "band-limited", given.start)
        weights = (self.weights > 0) / np.maximum(measured.std(axis=0), 1e-300)
        centred = np.ones_like(self.centred)
        return replace(
            self,
            excitation=excitation,
            measured=measured,
            weights=weights,
            centred=centred,
            skip=self.skip // stride,
            ground=0.0,
        )

    def interpolated(self, rule: Interpolation) -> Self:
        return replace(self, excitation=self.excitation.interpolated(rule))

    def weigh(self, differences: Float[np.ndarray, "time output lane"]) -> np.ndarray:
        """The samples that count, less each sensor's offset, and weighted."""
        counted = differences[self.skip :]
        return self.rolled_off(counted - counted.mean(axis=0) * self.centred[:, None]) * self.weights[:, None]

    def rolled_off(self, signals: Float[np.ndarray, "time ..."]) -> np.ndarray:
        """Through a first-order lag at the `corner`."""
        if self.corner == np.inf:
            return signals
        from scipy.signal import lfilter

        pole = np.exp(-self.corner * self.excitation.dt)
        return lfilter([1 - pole], [1, -pole], signals, axis=0)

    def rms(self, difference: Float[np.ndarray, "time output"]) -> Float[np.ndarray, " output"]:
        return np.sqrt(np.mean(self.weigh(difference[..., None])[..., 0] ** 2, axis=0))


def weighted_records(structure: Structure, problem: Problem) -> list[WeightedRecord]:
    """Each channel of each record counts equally."""
    channels, options, found = problem.channels, problem.options, []
    sensors = [channels[name] for name in outputs(channels)]
    centred = np.array([has_offset(sensor, options) or is_rezeroed(sensor, options) for sensor in sensors])
    for index, record in enumerate(in_series(problem.train, options)):
        excitation = excitation_of(structure, channels, record, options.rule).of_full_degree()
        measured = record.stack(outputs(channels))
        spread = measured.std(axis=0)
        alive = spread > 1e-12 * np.abs(measured).max(axis=0)
        ground, weights = structure.ground_contribution(record, channels), alive / (spread + ~alive)
        own = measured - ground, weights, centred, problem.skipped(record), ground if np.any(ground) else 0.0
        found.append(WeightedRecord(index, record, excitation, *own))
    return found


def noise_levels(misfits: Float[Any, "record output"]) -> Float[np.ndarray, "record output"]:
    """What to divide the weights by, given each channel's `rms` misfit, so that the noise has unit size."""
    levels = np.array(misfits)
    typical = np.median(levels[levels > 0]) if levels.any() else 0.0
    return np.maximum(levels, max(NOISE_FLOOR, typical / MAX_TRUSTED))


def has_offset(channel: Channel, options: RecordOptions) -> bool:
    """Whether a sensor's zero is to be fitted. By default not once a baseline or a high-pass has set it."""
    removed = channel.baseline or (options.band and options.band[0] > 0)
    zeroed = removed if channel.offset is None else not channel.offset
    return not zeroed and (channel.role == "output" or channel.measures in ("acceleration", "force"))
