"""The structure less its specimen, and the two together as the all-numerical reference. At full scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import equinox as eqx
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from swaylab.errors import InputError, RunError
from swaylab.hybrid.settings import Setup, Specimen
from swaylab.hybrid.shaking import Shaking
from swaylab.mechanics import simulator
from swaylab.mechanics.drive import Drive
from swaylab.mechanics.springs.base import Spring, stacked
from swaylab.mechanics.structures.damping import undamped_modes
from swaylab.mechanics.structures.floors import Floors
from swaylab.mechanics.systems import Inputs, Lanes, Motion, SecondOrder

Matrix = Float[np.ndarray, "floor floor"]
LANES = 8


def times(matrix: Any, vectors: Array) -> Array:
    """A matrix times each lane's vector, written so that it can be part of one kernel."""
    return (matrix[..., None] * vectors).sum(axis=1)


class Remainder(eqx.Module):
    """The computed part. Its equation is M u'' = p(u, u', ag) - e F, with F the specimen's force."""

    system: SecondOrder
    own_mass: Matrix
    added_mass: Matrix
    added_damping: Matrix
    added_stiffness: Matrix

    def load(self, memory: Any, u: Array, v: Array, ground: Inputs, dt: Lanes) -> tuple[Array, Any]:
        """p, and the trial memory of the springs."""
        a, memory = self.system.accelerate(memory, u, v, ground, jnp.zeros_like(dt), dt)
        added = times(self.added_damping, v) + times(self.added_stiffness, u)
        return times(self.own_mass, a) - added - self.added_mass.sum(axis=1)[:, None] * ground, memory


class Whole(SecondOrder):
    """`factor` multiplies the force of the specimen's spring and dashpot in each lane."""

    remainder: Remainder
    inverse_mass: Matrix
    direction: Float[np.ndarray, "1 floor"]
    spring: Spring
    # The specimen's mass and damping, and the length scale.
    specimen: Float[np.ndarray, " 3"]
    factor: Float[np.ndarray, " lane"]

    def rest(self) -> Any:
        zero = jnp.zeros_like(self.u0[:1])
        return self.remainder.system.rest(), self.spring.rest(zero), zero

    def accelerate(
        self, memory: Any, u: Array, v: Array, inputs: Inputs, t: Lanes, dt: Lanes
    ) -> tuple[Array, Any]:
        mass, damping, scale = self.specimen
        load, floors = self.remainder.load(memory[0], u, v, inputs, dt)
        d, rate = times(self.direction, u) / scale, times(self.direction, v) / scale
        spring_force, spring = self.spring.respond(memory[1], d, rate, dt)
        force = scale**2 * self.factor * (spring_force + damping * rate)
        a = times(self.inverse_mass, load - self.direction.T * force)
        return a, (floors, spring, force + scale * mass * times(self.direction, a))

    def observe(self, state: Motion, inputs: Inputs) -> Array:
        return jnp.concatenate([state.u, state.memory[2]])

    def sound(self, state: Motion) -> Array:
        return self.remainder.system.sound(state)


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
    whole: tuple[Matrix, Matrix, Matrix]
    share: tuple[Matrix, Matrix, Matrix]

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
        share = (specimen.mass * unit, specimen.damping * unit, specimen.spring.initial_stiffness * unit)
        mass, damping, stiffness = structure.matrices()
        if not structure.includes_specimen:
            mass, stiffness = mass + share[0], stiffness + share[2]
            if model := getattr(structure, "damping_model", None):
                damping = model.matrix(mass, stiffness)
            damping = damping + share[1]
        elif np.linalg.eigvalsh(mass - share[0])[0] <= 0:
            raise InputError("specimen.mass leaves no mass in a structure that includes it; check its scale")
        return cls(structure, specimen, (mass, damping, stiffness), share)

    @property
    def direction(self) -> np.ndarray:
        return self.specimen.direction(self.structure.dofs)

    @property
    def omega(self) -> np.ndarray:
        """The whole structure's frequencies, in rad/s."""
        return undamped_modes(self.whole[0], self.whole[2])[0]

    @property
    def places(self) -> list[str]:
        return [f"floor.{floor}.displacement" for floor in range(1, self.structure.dofs + 1)]

    def remainder(self, lanes: int) -> Remainder:
        mass, damping, stiffness = self.structure.matrices()
        system = self.structure.system(self.structure.default_inputs(), lanes)
        assert isinstance(system, SecondOrder)
        added_damping = self.whole[1] - self.share[1] - damping
        added_stiffness = self.whole[2] - self.share[2] - stiffness
        return Remainder(system, mass, self.whole[0] - mass, added_damping, added_stiffness)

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
        lanes, per_step, specimen = len(motions), motions[0].per_step, self.specimen
        h = motions[0].dt / per_step
        rest: Any = np.zeros((self.structure.dofs, lanes))
        inverse_mass = np.linalg.inv(self.whole[0])
        system = Whole(
            rest,
            rest,
            self.remainder(lanes),
            inverse_mass,
            self.direction[None],
            stacked([specimen.spring], lanes),
            np.array([specimen.mass, specimen.damping, specimen.length_scale], float),
            np.array(factors, float),
        )
        fastest = max(self.omega[-1], np.abs(np.linalg.eigvals(inverse_mass @ self.whole[1])).max())
        substeps = simulator.fewest_substeps((self.omega[0], fastest * math.sqrt(max(1, *factors))), h)
        drive = Drive.batch([Drive.of(motion.fine[:, None], h, "linear") for motion in motions])
        response = simulator.run(system, drive, lanes, substeps)

        references = []
        for lane, motion in enumerate(motions):
            if response.sound_samples[lane] < len(motion.fine):
                when = response.sound_samples[lane] * h
                raise RunError(f"the whole structure collapses at {when:.3g} s; scale the motion down")
            outputs = response.outputs[: len(motion.fine) : per_step, :, lane].copy()
            references.append(Reference(outputs[:, :-1], outputs[:, :-1] @ self.direction, outputs[:, -1]))
        return references

    def reference(self, motion: Shaking) -> Reference:
        return self.references([motion], [1.0])[0]
