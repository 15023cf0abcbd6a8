"""The structure less its specimen, and the two together as the all-numerical reference. At full scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float

from swaylab.base.errors import InputError, RunError
from swaylab.hybrid.settings import Setup, Specimen
from swaylab.hybrid.shaking import Shaking, on_clock
from swaylab.mechanics.assembly import Assembly
from swaylab.mechanics.lanes import by_lane
from swaylab.mechanics.links import Links, grouped
from swaylab.mechanics.maps import Dense, LinearMap
from swaylab.mechanics.modes import Linearised, undamped_modes
from swaylab.mechanics.sensors import Of, reading_of
from swaylab.mechanics.structures.base import output
from swaylab.mechanics.structures.floors import Floors
from swaylab.records.channels import Channel, Interpolation
from swaylab.records.record import Record
from swaylab.solvers.excitation import Batch, Excitation
from swaylab.solvers.response import as_signals
from swaylab.solvers.solve import fewest_substeps, solve

LANES = 8


class Reference(NamedTuple):
    """At each step of a test: displacements, the specimen's elongation and its force."""

    motion: Float[np.ndarray, "time place"]
    elongation: Float[np.ndarray, " time"]
    force: Float[np.ndarray, " time"]


@dataclass(frozen=True, eq=False)
class Partition:
    """`whole` holds M, C and K with the nominal specimen, and `share` the specimen's part of each."""

    structure: Floors
    specimen: Specimen
    whole: Linearised
    share: Linearised

    @classmethod
    def of(cls, setup: Setup) -> Self:
        structure, specimen = setup.structure, setup.specimen
        if structure is None:
            raise InputError("this needs a [structure], the computed part of the test")
        structure.require_known("a hybrid test")
        if np.any(structure.initial_state(1)):
            raise InputError("a hybrid test starts from rest; remove [structure.initial]")
        e = specimen.direction(structure.dofs)
        unit = specimen.length_scale * np.outer(e, e)
        share = Linearised(
            specimen.mass * unit, specimen.damping * unit, specimen.spring.initial_stiffness * unit
        )
        mass, damping, stiffness = structure.matrices()
        if not structure.includes_specimen:
            mass, stiffness = mass + share.mass, stiffness + share.stiffness
            if structure.damping_model:
                damping = structure.damping_model.matrix(mass, stiffness)
            damping = damping + share.damping
        elif np.linalg.eigvalsh(mass - share.mass)[0] <= 0:
            raise InputError("specimen.mass leaves no mass in a structure that includes it; check its scale")
        return cls(structure, specimen, Linearised(mass, damping, stiffness), share)

    @property
    def direction(self) -> np.ndarray:
        return self.specimen.direction(self.structure.dofs)

    @property
    def omega(self) -> np.ndarray:
        """The whole structure's frequencies, in rad/s."""
        return undamped_modes(self.whole.mass, self.whole.stiffness)[0]

    @property
    def places(self) -> list[str]:
        return [f"floor.{floor}.displacement" for floor in range(1, self.structure.dofs + 1)]

    @property
    def floor_channels(self) -> dict[str, Channel]:
        return {place: output("displacement", at, "relative") for at, place in enumerate(self.places, 1)}

    def numerical_system(self) -> Assembly:
        """The structure less its specimen, under the specimen's force and the ground's acceleration."""
        forces = -np.column_stack([self.direction, self.whole.mass.sum(axis=1)])
        return self._without_specimen(self.whole.mass - self.share.mass, 1).loaded(forces, 0 * forces)

    def reference_system(self, factors: Sequence[float]) -> Assembly:
        """The whole, with a factor a lane on the specimen's force. It reads the floors and that force."""
        lanes, specimen, dofs = len(factors), self.specimen, self.structure.dofs
        scale, factor, row = specimen.length_scale, np.array(factors, float), dict(enumerate(self.direction))
        springs, dashpot = grouped([specimen.spring], lanes), by_lane([specimen.damping], lanes)
        link = Links(Dense.of(self.direction[None] / scale), springs, dashpot, count=scale**3 * factor)
        rest = self._without_specimen(self.whole.mass, lanes)
        force = {
            (Of.FORCE, sum(map(len, rest.links))): scale**2 * factor,
            **reading_of(Of.VELOCITY, row, scale * factor * specimen.damping),
            **reading_of(Of.ACCELERATION, row, scale * specimen.mass),
        }
        whole = replace(rest, links=(*rest.links, link)).loaded(np.zeros((dofs, 1)), np.ones((dofs, 1)))
        return whole.observed([*({(Of.DISPLACEMENT, dof): 1.0} for dof in range(dofs)), force], lanes)

    def _without_specimen(self, mass: np.ndarray, lanes: int) -> Assembly:
        def plus(matrix: LinearMap | None, added: np.ndarray) -> LinearMap | None:
            return Dense.of(added + (matrix.matrix() if matrix else 0)) if added.any() else matrix

        assembly = self.structure.assemble(lanes)
        _, damping, stiffness = np.array(self.whole) - self.share - assembly.linearised()
        return Assembly(
            Dense.of(mass).inverse(),
            plus(assembly.damping, damping),
            plus(assembly.stiffness, stiffness),
            assembly.links,
        )

    def references(self, motions: Sequence[Shaking], factors: Sequence[float]) -> list[Reference]:
        """The whole structure under each motion, with the specimen's force times each factor."""
        order = sorted(range(len(motions)), key=lambda run: motions[run].steps)
        found: dict[int, Reference] = {}
        # Any number of runs is made up of batches of one size, which is compiled once.
        lanes = 1 if len(motions) == 1 else LANES
        for first in range(0, len(order), lanes):
            runs = np.resize(order[first : first + lanes], lanes)
            batch = self._batch([motions[run] for run in runs], [factors[run] for run in runs])
            found.update(zip(runs, batch, strict=True))
        return [found[run] for run in range(len(motions))]

    def _batch(self, motions: Sequence[Shaking], factors: Sequence[float]) -> list[Reference]:
        per_step, rates = motions[0].per_step, self.whole.rates()
        h = motions[0].dt / per_step
        # A stiffer specimen raises the highest frequency.
        rates = rates._replace(fastest=rates.fastest * math.sqrt(max(1, *factors)))
        batch = Batch.of([Excitation.of(motion.fine[:, None], h, "linear") for motion in motions])
        response = solve(self.reference_system(factors), batch, substeps=fewest_substeps(rates, h))

        references = []
        for lane, motion in enumerate(motions):
            if response.stable_samples[lane] < len(motion.fine):
                when = response.stable_samples[lane] * h
                raise RunError(f"the whole structure collapses at {when:.3g} s; scale the motion down")
            outputs = response.outputs[: len(motion.fine) : per_step, :, lane].copy()
            references.append(Reference(outputs[:, :-1], outputs[:, :-1] @ self.direction, outputs[:, -1]))
        return references

    def with_responses(
        self, motions: Sequence[Record], dt: float, interpolation: Interpolation | None
    ) -> list[Record]:
        """Each record of the ground alone, with the floors' motion in a perfect test at a step of `dt`."""
        shaking = [Shaking.of(next(iter(x.signals.values())), dt, interpolation) for x in motions]
        records = []
        for motion, reference in zip(motions, self.references(shaking, [1.0] * len(motions)), strict=True):
            floors = as_signals(on_clock(reference.motion, dt, motion), self.floor_channels, motion)
            records.append(replace(motion, signals={**motion.signals, **floors}))
        return records

    def reference(self, motion: Shaking) -> Reference:
        return self.references([motion], [1.0])[0]
