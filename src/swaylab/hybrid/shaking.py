"""A ground motion on the clock of a hybrid test."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from swaylab.base.errors import InputError
from swaylab.records.channels import Interpolation
from swaylab.records.record import Record, Signal
from swaylab.records.signal import convert_motion
from swaylab.solvers.excitation import Excitation

REFERENCE_STEP = 0.001
MAX_FINE_STEPS = 4_000_000


@dataclass(frozen=True, eq=False)
class Shaking:
    """`fine` is the acceleration at `per_step` points to each step of `dt`, from time 0 to the last step.

    Where the ground moves in several directions, it has a column for each.
    """

    fine: np.ndarray
    per_step: int
    dt: float
    # Whether the record holds frequencies that the test's step cannot.
    undersampled: bool = False

    @classmethod
    def of(cls, ground: Signal, dt: float, interpolation: Interpolation | None = None) -> Self:
        assert ground.dt
        values = convert_motion(ground.values, ground.dt, ground.quantity or "acceleration", "acceleration")
        steps = math.floor((len(values) - 1) * ground.dt / dt + 1e-6)
        per_step = math.ceil(dt / REFERENCE_STEP - 1e-6)
        if steps < 4:
            raise InputError(f"the motion lasts under four steps of {dt:g} s; check loop.dt and its own step")
        if steps * per_step > MAX_FINE_STEPS:
            longest = MAX_FINE_STEPS * dt / per_step
            raise InputError(f"a test at a step of {dt:g} s may last {longest:.0f} s; cut the motion shorter")
        position = np.arange(steps * per_step + 1) * (dt / per_step / ground.dt)
        sample = np.minimum((position + 1e-9).astype(int), len(values) - 1)
        excitation = Excitation.of(values[:, None], ground.dt, interpolation or "linear")
        terms = excitation.coefficients[sample, :, 0]
        fine = np.polynomial.polynomial.polyval(position - sample, terms.T, tensor=False)
        return cls(fine, per_step, dt, ground.dt < dt * (1 - 1e-6))

    @classmethod
    def together(cls, parts: Sequence[Self]) -> Self:
        """The components of one record."""
        return (
            parts[0] if len(parts) == 1 else replace(parts[0], fine=np.column_stack([x.fine for x in parts]))
        )

    @property
    def steps(self) -> int:
        return (len(self.fine) - 1) // self.per_step

    def scaled(self, factor: float) -> Self:
        return replace(self, fine=self.fine * factor)

    def first(self, steps: int) -> Self:
        return replace(self, fine=self.fine[: steps * self.per_step + 1])

    def sampled(self) -> np.ndarray:
        """The acceleration at each step, smoothed if it would otherwise alias."""
        return self.averaged() if self.undersampled else self.fine[:: self.per_step]

    def averaged(self) -> np.ndarray:
        """Its mean about each step with triangular weights: u[n+1] - 2 u[n] + u[n-1] over dt^2."""
        weights = 1 - np.abs(np.arange(1 - self.per_step, self.per_step)) / self.per_step
        return np.apply_along_axis(np.convolve, 0, self.fine, weights / self.per_step, "same")[
            :: self.per_step
        ]


def on_clock(values: np.ndarray, dt: float, record: Record) -> np.ndarray:
    """Values at each step of a test, interpolated to the samples of the record that drove it."""
    return _at(values, np.arange(record.samples) * (record.dt / dt))


def at_steps(values: np.ndarray, dt: float, shaking: Shaking) -> np.ndarray:
    """Samples `dt` apart as a test would read them at its steps: at an instant, with no smoothing."""
    return _at(values, np.arange(shaking.steps + 1) * (shaking.dt / dt))


def _at(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    from scipy.interpolate import CubicSpline

    return CubicSpline(np.arange(len(values)), values)(positions)
