"""Damping given as a ratio of critical, in place of dashpots."""

from typing import Annotated, Literal, Self

import numpy as np
from jaxtyping import Float
from pydantic import PositiveInt, model_validator

from swaylab.mechanics.parameters import UNKNOWN, Parameter, Part, Value

Matrices = Float[np.ndarray, "*lane dof dof"]


def undamped_modes(mass: Matrices, stiffness: Matrices) -> tuple[np.ndarray, Matrices]:
    """Rising frequencies in rad/s, and shapes as columns of unit modal mass."""
    whiten = np.linalg.inv(np.linalg.cholesky(mass))
    squares, shapes = np.linalg.eigh(whiten @ stiffness @ whiten.mT)
    return np.sqrt(np.maximum(squares, 0)), whiten.mT @ shapes


class DampingModel(Part):
    """`ratio` holds in the two `modes` (rayleigh), in the one (mass), or in every mode (modal)."""

    kind: Literal["rayleigh", "mass", "modal"] = "rayleigh"
    ratio: Annotated[Value, Parameter(low=0, high=1)] = UNKNOWN
    modes: tuple[PositiveInt, ...] | None = None

    @classmethod
    def expand(cls, table: dict) -> dict:
        return {**table, "modes": [table["modes"]]} if isinstance(table.get("modes"), int) else table

    @model_validator(mode="after")
    def _modes_suit(self) -> Self:
        most = {"rayleigh": 2, "mass": 1}.get(self.kind)
        if self.modes is not None and most and not 1 <= len(self.modes) <= most:
            raise ValueError(f"{self.kind} damping takes {'two modes' if most == 2 else 'one mode'}")
        return self

    def check(self, dofs: int) -> None:
        if self.modes and max(self.modes) > dofs:
            raise ValueError(f"damping_model.modes names mode {max(self.modes)}, but there are only {dofs}")

    def coefficients(self, omega: Float[np.ndarray, "*lane mode"]) -> tuple[np.ndarray, np.ndarray]:
        """a0 and a1 in C = a0 M + a1 K, for the two proportional kinds."""
        modes = self.modes or (1, min(2, omega.shape[-1]))
        first, second = omega[..., modes[0] - 1], omega[..., modes[-1] - 1]
        if self.kind == "mass":
            return 2 * self.ratio * first, np.zeros_like(first)
        a1 = 2 * self.ratio / np.maximum(first + second, 1e-300)
        return a1 * first * second, a1

    def matrix(self, mass: Matrices, stiffness: Matrices) -> Matrices:
        omega, shapes = undamped_modes(mass, stiffness)
        if self.kind == "modal":
            inertia = mass @ shapes
            return inertia * (2 * np.asarray(self.ratio)[..., None] * omega)[..., None, :] @ inertia.mT
        a0, a1 = self.coefficients(omega)
        return a0[..., None, None] * mass + a1[..., None, None] * stiffness
