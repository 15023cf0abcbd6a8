"""A linear structure's modes at its sensors, and how they move with its matrices."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float
from scipy import linalg

from swaylab.mechanics.sensors import Of
from swaylab.mechanics.structures.assembled import Assembled
from swaylab.mechanics.structures.matrices import Matrices
from swaylab.records.channels import Channels


class Pencil(NamedTuple):
    """M, K, and the `rows` that give each output from the displacements."""

    mass: Float[np.ndarray, "dof dof"]
    stiffness: Float[np.ndarray, "dof dof"]
    rows: Float[np.ndarray, "output dof"]


class Pencils:
    """Those of a structure, for values that each have one entry a lane."""

    def __init__(self, structure: Assembled, channels: Channels) -> None:
        self.structure, self.channels = structure, channels
        # Matrices keep their sensors' rows, which are dear to write out.
        self.rows = _rows(structure, channels, 1) if isinstance(structure, Matrices) else None

    def __call__(self, values: Mapping[str, np.ndarray], lanes: int) -> Iterator[Pencil]:
        structure = self.structure.with_values(values)
        if isinstance(structure, Matrices):
            (mass, stiffness), rows = structure.mass_and_stiffness(lanes), self.rows
        else:
            mass, _, stiffness = structure.assemble(lanes).linearised(slice(None))
            rows = _rows(structure, self.channels, lanes)
        for lane in range(lanes):
            yield Pencil(*(each[lane % len(each)] for each in (mass, stiffness, rows)))  # type: ignore[arg-type, index]


def _rows(structure: Assembled, channels: Channels, lanes: int) -> Float[np.ndarray, "lane output dof"]:
    readings = structure.readings(channels)
    rows = np.zeros((lanes, len(readings), structure.dofs))
    for output, reading in enumerate(readings):
        for (vector, dof), weight in reading.items():
            if vector <= Of.ACCELERATION:
                rows[:, output, dof] += weight
    return rows


class Spectrum(NamedTuple):
    """M psi = mu K psi, lowest frequency first. `mu` is 1 / omega^2, and psi' K psi = 1.

    In this form the lowest modes are the most precise, however stiff the highest are.
    """

    pencil: Pencil
    mu: Float[np.ndarray, " mode"]
    psi: Float[np.ndarray, "dof mode"]
    sensed: Float[np.ndarray, "output mode"]

    @classmethod
    def of(cls, pencil: Pencil) -> Self | None:
        """None unless the structure is stable."""
        try:
            mu, psi = linalg.eigh(pencil.mass, pencil.stiffness)
        except (linalg.LinAlgError, ValueError):
            return None
        mu, psi = np.maximum(mu[::-1], 1e-20 * mu[-1]), psi[:, ::-1]
        return cls(pencil, mu, psi, pencil.rows @ psi) if mu[0] > 0 else None

    @property
    def hertz(self) -> np.ndarray:
        return 1 / (2 * np.pi * np.sqrt(self.mu))

    def gaps(self, modes: np.ndarray) -> Float[np.ndarray, "other mode"]:
        """From each of these modes to every other, as a share of its own mu."""
        return 1 - self.mu[:, None] / self.mu[modes]

    def mixing(self, modes: np.ndarray, closest: float) -> Float[np.ndarray, "other mode"]:
        """One over the gaps, held finite where they are below `closest`."""
        gaps = self.gaps(modes)
        return gaps / (gaps**2 + closest**2)

    def changes(self, near: Pencil, modes: np.ndarray) -> tuple[np.ndarray, Float[np.ndarray, "output mode"]]:
        """Of these modes' log frequencies and sensed shapes, to first order, up to a pencil near by."""
        (mass, stiffness, rows), psi = map(np.subtract, near, self.pencil), self.psi[:, modes]
        coupling = self.psi.T @ (mass @ psi / self.mu[modes] - stiffness @ psi)
        shapes = self.sensed @ (coupling * self.mixing(modes, 1e-5)) + rows @ psi
        return -coupling[modes, np.arange(len(modes))] / 2, shapes
