"""An oscillator or a beam as one equation a mode: q'' + c q' + k q + k3 q^3 = p(t)."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from swaylab.mechanics.crossing import Crossing
from swaylab.mechanics.springs import Cubic
from swaylab.mechanics.structures.assembled import Assembled
from swaylab.records.channels import MOTIONS, Channel, Channels


class ModalEquation(NamedTuple):
    """Per unit of modal mass. `gains` give p from the measured forces, once `offsets` are added to them."""

    damping: float
    stiffness: float
    cubic: float
    initial: Float[np.ndarray, " 2"]
    gains: Float[np.ndarray, " input"]
    offsets: Float[np.ndarray, " input"]
    crossing: Crossing | None
    order: int

    @property
    def driven(self) -> bool:
        return self.crossing is not None or len(self.gains) > 0

    def residual(self, motion: Float[np.ndarray, "3 point"], load: np.ndarray | float) -> np.ndarray:
        q, dq, ddq = motion
        return ddq + self.damping * dq + self.stiffness * q + self.cubic * q**3 - load

    def tangent(self, q: np.ndarray) -> Float[np.ndarray, "point 3"]:
        """The residual's derivatives by q, q' and q''."""
        return np.stack(
            np.broadcast_arrays(self.stiffness + 3 * self.cubic * q**2, self.damping, 1.0), axis=1
        )

    def load(self, t: np.ndarray, forces: Float[np.ndarray, "time input"]) -> np.ndarray:
        measured = (forces + self.offsets) @ self.gains
        if self.crossing is None:
            return measured
        return measured + self.crossing.modal_load(t, np.array([self.order]))[0]


def modal_equations(known: Assembled, channels: Channels, offsets: np.ndarray) -> list[ModalEquation]:
    """The rows of a structure's assembly, whose matrices must be diagonal, each divided by its mass."""
    assembly = known.driven(channels)
    mass, damping, stiffness = (matrix.diagonal() for matrix in assembly.linearised())
    c, k, k3 = damping / mass, stiffness / mass, sum(s.cubic_stiffness for s in cubic_springs(known)) / mass
    initial, gains = np.hstack(known.initial_state()), assembly.loads.matrix()[0, :, : len(offsets)]
    return [
        ModalEquation(c[j], k[j], k3[j], initial[j], gains[j], offsets, assembly.axles, j + 1)
        for j in range(known.dofs)
    ]


def cubic_springs(structure: Assembled) -> list[Cubic]:
    return [spring for spring in structure.springs().values() if isinstance(spring, Cubic)]


def misplaced(channel: Channel) -> str | None:
    """Why the networks can neither read this channel nor be driven by it."""
    if channel.at == "ground":
        return "pinn takes no ground motion; use grey-box"
    if channel.role == "output" and channel.measures not in (*MOTIONS, "strain"):
        return "pinn reads displacement, velocity, acceleration or strain; give one of these as its quantity"
    return None
