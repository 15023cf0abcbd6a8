"""The `[specimen]` and `[[coupling]]` tables, at laboratory scale."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np
from pydantic import Field, PositiveInt

from swaylab.base.errors import InputError
from swaylab.base.settings import Amount, Measured, Settings
from swaylab.hybrid.mounting import Mounting
from swaylab.mechanics.modes import Linearised
from swaylab.mechanics.parameters import DASHPOT, Given, Spec, Value
from swaylab.mechanics.springs import HasSpring
from swaylab.mechanics.springs.base import Spring


class Specimen(HasSpring, Mounting):
    """What one actuator moves in the laboratory: F = m d'' + c d' + spring(d), positive in tension.

    It braces `story`, at `angle` from the horizontal, and is `length_scale` times smaller than the real one.
    On a building it has a `direction` and a place in `plan`. In place of a story, `dofs` are one degree of
    freedom, the two at its ends, or any number with `weights`.
    `spring` is a name such as "bouc-wen", with that law's keys given here, or an object such as `BoucWen`.

    >>> brace = swaylab.Specimen(stiffness="46.76 kN/mm", angle="21.8 deg", length_scale=25)
    """

    shorthand: ClassVar[dict[str, Any]] = {**HasSpring.shorthand, "story": 1}

    damping: Annotated[Value, DASHPOT] = 0.0
    mass: Annotated[Value, Spec("kg", "mass", 1, low=0)] = 0.0
    angle: Annotated[float, Measured("rad")] = 0.0
    length_scale: float = Field(1.0, gt=0, allow_inf_nan=False)

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            spring: str | Spring = ...,
            stiffness: Given = ...,
            damping: Given = ...,
            mass: Given = ...,
            story: int = ...,
            direction: str | None = ...,
            plan: Sequence[Amount] | None = ...,
            dofs: int | Sequence[int] | None = ...,
            weights: Sequence[Amount] | None = ...,
            angle: Amount = ...,
            length_scale: float = ...,
            **spring_keys: Any,
        ) -> None: ...

    @classmethod
    def expand(cls, table: dict[str, Any]) -> dict[str, Any]:
        first_story = {"story": 1} if table.get("dofs") is None else {}
        return super().expand(first_story | Mounting.expand(table))

    def model_post_init(self, context: object) -> None:
        if unknowns := self.unknowns():
            raise ValueError(f"give {', '.join(unknowns)}, or model: a test needs a nominal specimen")
        if abs(self.angle) > math.radians(89):
            raise ValueError("angle is from the horizontal, and must be below 89 deg")

    @property
    def force_scale(self) -> float:
        return self.length_scale**2


class Coupling(Settings):
    """Makes two specimens one: each one's force gains m d'' + c d' + k d of the other's displacement d.

    `between` numbers the two from 1. The values are the off-diagonal terms of their matrices, of any sign.

    >>> frame = swaylab.Coupling(between=[1, 2], stiffness="-40 kN/m")
    """

    between: tuple[PositiveInt, PositiveInt]
    mass: Annotated[float, Measured("kg")] = 0.0
    damping: Annotated[float, Measured("N s/m")] = 0.0
    stiffness: Annotated[float, Measured("N/m")] = 0.0

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            between: Sequence[int],
            mass: Amount = ...,
            damping: Amount = ...,
            stiffness: Amount = ...,
        ) -> None: ...


def own_matrices(specimens: Sequence[Specimen]) -> np.ndarray:
    """M, C and K at small amplitude, with a row for each specimen and no coupling."""
    values = [(one.mass, one.damping, one.spring.initial_stiffness) for one in specimens]
    return np.array(values, float).reshape(-1, 3).T[:, :, None] * np.eye(len(specimens))


def coupling_matrices(couplings: Sequence[Coupling], specimens: int) -> np.ndarray:
    """What the couplings add to those."""
    matrices = np.zeros((3, specimens, specimens))
    for coupling in couplings:
        first, second = coupling.between
        matrices[:, first - 1, second - 1] += coupling.mass, coupling.damping, coupling.stiffness
    return matrices + matrices.mT


def check_couplings(couplings: Sequence[Coupling], specimens: Sequence[Specimen]) -> None:
    for first, second in (coupling.between for coupling in couplings):
        if first == second or max(first, second) > len(specimens):
            raise InputError(f"coupling.between must be two of the {len(specimens)} specimens, from 1")
        if specimens[first - 1].length_scale != specimens[second - 1].length_scale:
            raise InputError(f"specimens {first} and {second} are coupled; give them one length_scale")
    matrices = own_matrices(specimens) + coupling_matrices(couplings, len(specimens))
    for key, matrix in zip(Linearised._fields, matrices, strict=True):
        if couplings and np.linalg.eigvalsh(matrix)[0] < -1e-4 * np.abs(matrix).max():
            raise InputError(
                f"coupling.{key} outweighs the specimens' own {key}, so they would give out energy; check it"
            )
