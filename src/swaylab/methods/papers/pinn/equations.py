"""An oscillator or a beam as one equation a mode: q'' + c q' + k q + k3 q^3 = p(t)."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from swaylab.mechanics.crossing import Crossing
from swaylab.mechanics.springs import Cubic
from swaylab.mechanics.structures.assembled import Assembled
from swaylab.mechanics.structures.beam import Beam
from swaylab.mechanics.structures.shear_building import Oscillator
from swaylab.records.channels import MOTIONS, Channel, Channels, inputs


class Equation(NamedTuple):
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


def equations(structure: Assembled, channels: Channels, values: dict[str, float]) -> list[Equation]:
    """Each mode's equation, where one record's unknowns have these values."""
    known = structure.with_values(values)
    initial = np.hstack(known.initial_state(1))
    offsets = np.array([values.get(f"offset.{name}", 0.0) for name in inputs(channels)])
    if isinstance(known, Beam):
        gains, crossing = (
            known.shapes([channels[n].at for n in inputs(channels)]).T / known.modal_mass(),
            known.crossing(),
        )
        return [
            Equation(2 * known.damping_ratio * w, w**2, 0.0, initial[j], gains[j], offsets, crossing, j + 1)
            for j, w in enumerate(known.omega()[:, 0])
        ]
    assert isinstance(known, Oscillator)
    cubic = known.spring.cubic_stiffness if isinstance(known.spring, Cubic) else 0.0
    c, k, k3 = np.array([known.damping, known.spring.stiffness, cubic]) / known.mass
    return [Equation(c, k, k3, initial[0], np.ones_like(offsets) / known.mass, offsets, None, 1)]


def misplaced(channel: Channel) -> str | None:
    """Why the networks can neither read this channel nor be driven by it."""
    if channel.at == "ground":
        return "pinn takes no ground motion; use grey-box"
    if channel.role == "output" and channel.measures not in (*MOTIONS, "strain"):
        return "pinn reads displacement, velocity, acceleration or strain; give one of these as its quantity"
    return None
