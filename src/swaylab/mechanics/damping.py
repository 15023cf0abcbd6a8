"""Damping given as a ratio of critical, in place of dashpots."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from jaxtyping import Float
from pydantic import PositiveInt, model_validator

from swaylab.mechanics.lanes import namespace
from swaylab.mechanics.modes import Square, undamped_modes
from swaylab.mechanics.parameters import DAMPING_RATIO, UNKNOWN, Given, Parameterised, Value

# A fit gives so many modes of a direction a ratio of their own.
MAX_RATIOS = 10


class DampingModel(Parameterised):
    """Damping as a `ratio` of critical: in two `modes` (rayleigh), in one (mass), or in all (modal).

    >>> damping = swaylab.DampingModel(kind="rayleigh", ratio=0.05, modes=[1, 3])
    >>> building = swaylab.ShearBuilding(stories=3, mass="3 t", damping_model=damping)
    """

    kind: Literal["rayleigh", "mass", "modal"] = "rayleigh"
    ratio: Annotated[Value, DAMPING_RATIO] = UNKNOWN
    modes: tuple[PositiveInt, ...] | None = None

    if TYPE_CHECKING:

        def __init__(
            self, *, kind: str = ..., ratio: Given = ..., modes: int | Sequence[int] | None = ...
        ) -> None: ...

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

    def coefficients(self, omega: Float[Any, "*lane mode"]) -> tuple[Any, Any]:
        """a0 and a1 in C = a0 M + a1 K, for the two proportional kinds."""
        modes = self.modes or (1, min(2, omega.shape[-1]))
        first, second = omega[..., modes[0] - 1], omega[..., modes[-1] - 1]
        if self.kind == "mass":
            return 2 * self.ratio * first, 0 * first
        a1 = 2 * self.ratio / (first + second + 1e-300)
        return a1 * first * second, a1

    def matrix(self, mass: Square, stiffness: Square) -> Square:
        omega, shapes = undamped_modes(mass, stiffness)
        if self.kind == "modal":
            return classical(mass, omega, shapes, namespace(self.ratio).asarray(self.ratio)[..., None])
        a0, a1 = self.coefficients(omega)
        return a0[..., None, None] * mass + a1[..., None, None] * stiffness


def classical(mass: Square, omega: Any, shapes: Square, ratios: Float[Any, "*lane mode"]) -> Square:
    """The C that gives each of these modes its ratio."""
    inertia = mass @ shapes
    return inertia * (2 * ratios * omega)[..., None, :] @ inertia.mT


def padded(values: Sequence[Value], count: int) -> list[Value]:
    """So many values, with the last repeated."""
    return [values[min(index, len(values) - 1)] for index in range(count)]
