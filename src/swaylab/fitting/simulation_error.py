"""The misfit between a structure's free-running simulation and its records."""

import functools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Bool, Float

from swaylab.errors import InputError
from swaylab.fitting.covariance import PRIOR_WIDTH, Linearised
from swaylab.fitting.least_squares import Normal, levenberg_marquardt
from swaylab.fitting.unknowns import Unknowns, Values, for_record
from swaylab.mechanics import simulator
from swaylab.mechanics.drive import Drive
from swaylab.mechanics.parameters import UNKNOWN, Parameter, Slot
from swaylab.mechanics.structures.base import Structure
from swaylab.model.base import Problem
from swaylab.records.channels import Channel, Channels, RecordOptions, inputs, outputs
from swaylab.records.record import Record

# Lanes come in multiples of the processor's vector width, and each count is compiled anew.
NARROW, WIDEST = 8, 48
DIFFERENCE_STEP = 1e-7
# A search gives up on a structure that needs more steps than this to a sample.
MOST_SUBSTEPS = 64
OFFSET = Slot(UNKNOWN, "", Parameter(per_record=True, hidden=True))


def has_offset(channel: Channel, options: RecordOptions) -> bool:
    """Whether a sensor's zero is to be fitted. By default not once a baseline or a high-pass has set it."""
    removed = channel.baseline or (options.band and options.band[0] > 0)
    zeroed = removed if channel.offset is None else not channel.offset
    return not zeroed and (channel.role == "output" or channel.measures in ("acceleration", "force"))


@dataclass(frozen=True, eq=False)
class Target:
    """Record number `index` as the simulator should match it. The first `skip` samples do not count."""

    index: int
    record: Record
    drive: Drive
    measured: Float[np.ndarray, "time output"]
    weights: Float[np.ndarray, " output"]
    centred: Bool[np.ndarray, " output"]
    skip: int = 0

    def first(self, samples: int) -> "Target":
        samples = max(samples, self.skip + 16)
        return replace(self, drive=self.drive.first(samples), measured=self.measured[:samples])

    def weigh(self, differences: Float[np.ndarray, "time output lane"]) -> np.ndarray:
        """The samples that count, less each sensor's offset, and weighted."""
        counted = differences[self.skip :]
        return (counted - counted.mean(axis=0) * self.centred[:, None]) * self.weights[:, None]


class Result(NamedTuple):
    values: dict[str, float]
    cost: float
    converged: bool


@dataclass(frozen=True, eq=False)
class SimulationError:
    """A sum of squares over `targets`. `sizes` scales the unknowns that are not fitted as logarithms.

    An input's unknown offset is named `offset.<channel>`, and is added to it.
    """

    structure: Structure
    channels: Channels
    targets: Sequence[Target]
    records: int
    sizes: Values = field(default_factory=dict)
    offsets: Sequence[str] = ()
    substeps: int = 1

    @classmethod
    def of(cls, structure: Structure, problem: Problem, sizes: Values | None = None) -> Self:
        """Over all the training records, with each channel of each record counting equally."""
        channels, options = problem.channels, problem.options
        centred = np.array([has_offset(channels[name], options) for name in outputs(channels)])
        targets = []
        for index, record in enumerate(problem.train):
            samples, start = structure.excitation(record, channels), float(record.time[0])
            drive = Drive.of(samples, record.dt, options.interpolation or "linear", start)
            measured = record.stack(outputs(channels))
            spread = measured.std(axis=0)
            alive = spread > 1e-12 * np.abs(measured).max(axis=0)
            weights = alive / np.where(alive, spread, 1)
            skip = 0 if options.initial == "fitted" else round(options.warm_up / record.dt)
            if skip > record.samples - 16:
                raise InputError(f"{record.name} is too short to fit: 16 samples must follow any warm_up")
            measured = measured - structure.carried(record, channels)
            targets.append(Target(index, record, drive.of_full_degree(), measured, weights, centred, skip))
        offsets = [name for name in inputs(channels) if has_offset(channels[name], options)]
        typical = {
            f"offset.{n}": 0.05 * np.median([r[n].values.std() for r in problem.train]) for n in offsets
        }
        return cls(structure, channels, targets, len(targets), {**typical, **(sizes or {})}, offsets)

    @functools.cached_property
    def unknowns(self) -> Unknowns:
        slots = {**self.structure.parameters(), **{f"offset.{name}": OFFSET for name in self.offsets}}
        return Unknowns(slots, self.sizes, self.records)

    @property
    def size(self) -> int:
        """The number of samples that count."""
        return sum((len(t.measured) - t.skip) * int(np.count_nonzero(t.weights)) for t in self.targets)

    def structure_at(self, values: Values, record: int = 0) -> Structure:
        fitted = self.unknowns.values(self.unknowns.point(values))
        return self.structure.with_values(for_record(fitted, record))

    def stepped_for(self, *candidates: Values) -> Self:
        """With enough substeps to follow every mode of these candidates roughly."""
        dt = max(target.record.dt for target in self.targets)
        rates = [self.structure_at(values).rates(self.channels) for values in candidates]
        # A mode above the sampling rate needs only to be stable.
        needed = max(max(dt * slow / 0.4, min(dt * fast / 0.7, 4), dt * fast / 1.5) for slow, fast in rates)
        return replace(self, substeps=max(self.substeps, int(np.ceil(min(needed, MOST_SUBSTEPS)))))

    def differences(self, points: np.ndarray, target: Target) -> Float[np.ndarray, "time output point"]:
        """Simulated less measured, for each of the `points`; NaN where the motion ran away."""
        lanes = NARROW if len(points) <= NARROW else self._wide
        parts = []
        for first in range(0, len(points), lanes):
            rows = points[first : first + lanes]
            values = self.unknowns.lanes(np.resize(rows, (lanes, rows.shape[1])), target.index)
            system = self.structure.with_values(values).system(self.channels, lanes)
            offset = np.zeros((target.drive.terms.shape[2], lanes))
            for column, name in enumerate(inputs(self.channels)):
                offset[column] = values.get(f"offset.{name}", 0.0)
            response = simulator.run(system, target.drive, lanes, self.substeps, offset)
            response.outputs[..., ~response.sound] = np.nan
            parts.append(response.outputs[..., : len(rows)])
        return np.concatenate(parts, axis=-1) - target.measured[..., None]

    @functools.cached_property
    def _wide(self) -> int:
        needed = len(self.unknowns.acting_on(0)) + 1
        return NARROW * int(np.ceil(needed / np.ceil(needed / WIDEST) / NARROW))

    def residuals(self, points: np.ndarray, target: Target) -> np.ndarray:
        return target.weigh(self.differences(points, target))

    def costs(self, points: np.ndarray) -> np.ndarray:
        def squares(target: Target) -> np.ndarray:
            residuals = self.residuals(points, target)
            return np.einsum("top,top->p", residuals, residuals)

        return np.nan_to_num(sum(self._each(squares)), nan=np.inf, posinf=np.inf)

    def linearised(self, point: np.ndarray, target: Target) -> Linearised:
        """By finite differences across lanes, which here runs three times faster than forward-mode AD."""
        columns = self.unknowns.acting_on(target.index)
        steps = np.where(point + DIFFERENCE_STEP > self.unknowns.bounds[1], -1, 1) * DIFFERENCE_STEP
        residuals = self.residuals(np.vstack([point, point + np.diag(steps)[columns]]), target)
        return Linearised(
            residuals[..., 0], (residuals[..., 1:] - residuals[..., :1]) / steps[columns], columns
        )

    def normal(self, point: np.ndarray) -> Normal:
        def part(target: Target) -> tuple[Normal, np.ndarray]:
            residual, jacobian, columns = self.linearised(point, target)
            return Normal.of(residual.ravel(), jacobian.reshape(residual.size, -1)), columns

        return Normal.summed(self._each(part), len(point))

    def minimise(self, start: Values, steps: int, tolerance: float = 1e-4) -> Result:
        """A weak pull towards `start` keeps what the records do not fix from wandering."""
        anchor, stepped = self.unknowns.point(start), self.stepped_for(start)
        pull: list[float] = []

        def linearise(point: np.ndarray) -> Normal:
            cost, gradient, hessian = stepped.normal(point)
            pull[:] = [min([*pull, cost / self.size / PRIOR_WIDTH**2])]
            away = point - anchor
            stiffened = hessian + pull[0] * np.eye(len(point))
            return Normal(cost + pull[0] * away @ away, gradient + pull[0] * away, stiffened)

        solution = levenberg_marquardt(
            linearise,
            lambda points: stepped.costs(points) + pull[0] * ((points - anchor) ** 2).sum(axis=1),
            anchor,
            steps=steps,
            tolerance=tolerance,
            bounds=self.unknowns.bounds,
            trials=NARROW,
            longest_step=1.0,
        )
        return Result({**start, **self.unknowns.values(solution.point)}, solution.cost, solution.converged)

    def cost_after_one_step(self, values: Values) -> float:
        """The least cost that a linearisation about `values` foresees."""
        cost, gradient, hessian = self.normal(self.unknowns.point(values))
        if not np.isfinite(hessian).all():
            return np.inf
        pull = cost / self.size / PRIOR_WIDTH**2 + 1e-14 * hessian.trace() + 1e-300
        return cost - gradient @ np.linalg.solve(hessian + pull * np.eye(len(gradient)), gradient)

    def with_structure(self, structure: Structure, sizes: Mapping[str, float] | None = None) -> Self:
        return replace(self, structure=structure, sizes={**self.sizes, **(sizes or {})})

    def _each(self, work: Callable[[Target], object]) -> Iterator:
        return _threads().map(work, self.targets) if len(self.targets) > 1 else map(work, self.targets)


@functools.cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(min(os.cpu_count() or 1, 8))
