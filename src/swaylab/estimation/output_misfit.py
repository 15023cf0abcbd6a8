"""The output-error likelihood: a structure's free-running simulation, less what was measured."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from jaxtyping import Float

from swaylab.estimation.estimate import TRIALS, Belief, Prior, estimate, posterior
from swaylab.estimation.least_squares import Points
from swaylab.estimation.likelihood import Likelihood
from swaylab.estimation.problem import Problem
from swaylab.estimation.unknowns import Unknowns, Values
from swaylab.estimation.weighted import WeightedRecord, input_offsets, weighted_records
from swaylab.mechanics.parameters import Parameter
from swaylab.mechanics.structures.base import Structure
from swaylab.records.channels import Channels
from swaylab.solvers.excitation import Batch
from swaylab.solvers.solve import solve

# Lanes come in multiples of the processor's vector width, and each count is compiled anew.
MAX_LANES = 48
# A search gives up on a structure that needs more steps than this to a sample.
MAX_SUBSTEPS = 64


@dataclass(frozen=True, eq=False)
class OutputMisfit(Likelihood):
    """`targets` are some or all of so many `records`, whole or cut short.

    `scales` are the typical sizes of the unknowns that are not fitted as logarithms.
    """

    structure: Structure
    channels: Channels
    targets: Sequence[WeightedRecord]
    records: int
    scales: Values = field(default_factory=dict)
    offsets: Mapping[str, Parameter] = field(default_factory=dict)
    substeps: int = 1

    @classmethod
    def of(cls, structure: Structure, problem: Problem, scales: Values | None = None) -> Self:
        """Over all the training records."""
        targets, (offsets, typical) = weighted_records(structure, problem), input_offsets(problem)
        return cls(structure, problem.channels, targets, len(targets), {**typical, **(scales or {})}, offsets)

    @functools.cached_property
    def unknowns(self) -> Unknowns:
        return Unknowns({**self.structure.parameters(), **self.offsets}, self.scales, self.records)

    def structure_at(self, values: Values, record: int = 0) -> Structure:
        return self.structure.with_values(self.unknowns.in_record(values, record))

    def offsets_at(self, values: Values, record: int) -> dict[str, float]:
        """What is added to each input of a record, by the input's name."""
        own = self.unknowns.in_record(values, record)
        return {offset.key: own[name] for name, offset in self.offsets.items()}

    def with_structure(self, structure: Structure, scales: Values | None = None) -> Self:
        return replace(self, structure=structure, scales={**self.scales, **(scales or {})})

    def stepped_for(self, *candidates: Values) -> Self:
        """With enough substeps to follow every mode of these candidates roughly."""
        dt = max(target.record.dt for target in self.targets)
        rates = [self.structure_at(values).rates() for values in candidates]
        # A mode above the sampling rate needs only to be stable.
        needed = max(max(each.steps(dt, 0.4, 1.5), min(each.steps(dt, 0.7, 0.7), 4)) for each in rates)
        return replace(self, substeps=max(self.substeps, math.ceil(min(needed, MAX_SUBSTEPS))))

    def differences(self, entries: Points, target: WeightedRecord) -> Float[np.ndarray, "time output trial"]:
        """Simulated less measured, for each row of `entries`; NaN where the motion ran away."""
        needed = entries.shape[1] + 1 if len(entries) > TRIALS else TRIALS
        lanes, parts = TRIALS * math.ceil(needed / math.ceil(needed / MAX_LANES) / TRIALS), []
        for first in range(0, len(entries), lanes):
            rows = entries[first : first + lanes]
            values = self.unknowns.named(np.resize(rows, (lanes, rows.shape[1])), target.index)
            offset = np.zeros((target.excitation.samples.shape[1], lanes))
            for name, parameter in self.offsets.items():
                offset[parameter.index] = values[name]
            system = self.structure.with_values(values).system(self.channels, lanes)
            solution = solve(system, Batch.of([target.excitation], offset=offset), substeps=self.substeps)
            solution.outputs[..., ~solution.stable] = np.nan
            parts.append(solution.outputs[..., : len(rows)])
        return np.concatenate(parts, axis=-1) - target.measured[..., None]

    def residuals(self, entries: Points, target: WeightedRecord) -> np.ndarray:
        return target.weigh(self.differences(entries, target))

    def minimise(self, start: Values, steps: int, tolerance: float = 1e-4) -> Belief:
        prior = Prior.vague(self.unknowns, start)
        return estimate(self.stepped_for(start), prior, start, steps=steps, tolerance=tolerance)

    def cost_after_one_step(self, values: Values) -> float:
        """The least cost that a linearisation about `values` foresees."""
        point, prior = self.unknowns.point(values), Prior.vague(self.unknowns, values)
        cost, gradient, hessian = posterior(self.normal(point), prior, point, self.size)
        if not np.isfinite(hessian.diagonal()).all():
            return np.inf
        return cost - gradient @ hessian.plus_diagonal(1e-14 * hessian.diagonal().sum() + 1e-300).solve(
            gradient
        )
