"""A linear structure given by its matrices: M (u'' + ag) + C u' + K u = f, one sway a floor."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import PlainSerializer, PlainValidator

from swaylab.base import units
from swaylab.base.settings import Keys, in_si
from swaylab.mechanics.assembly import Assembly
from swaylab.mechanics.damping import DampingModel
from swaylab.mechanics.maps import Dense
from swaylab.mechanics.sensors import Of, Reading, reading_of
from swaylab.mechanics.structures.base import Initial
from swaylab.mechanics.structures.floors import Floors

MAX_FLOORS = 200
# A matrix typed to four digits is symmetric to about this share of its largest entry.
ROUNDING = 1e-4

Rows = tuple[tuple[float, ...], ...]


def _read(given: Any, unit: str, definite: bool, context: object) -> Rows:
    """`{ unit, values }` in SI. One row of values is a diagonal."""
    form = f'expected {{ unit = "{unit}", values = [[...], ...] }}'
    if isinstance(given, Mapping):
        if given.keys() != {"unit", "values"} or not isinstance(given["unit"], str):
            raise ValueError(form)
        size, given = units.factor(given["unit"], unit), given["values"]
    else:
        try:
            size = in_si(1, unit, context)
        except ValueError:
            raise ValueError(f"needs its unit; {form}") from None
    try:
        matrix = np.asarray(given).astype(float, casting="same_kind") * size
    except (TypeError, ValueError):
        raise ValueError("values must be rows of numbers, all of one length") from None
    if not 1 <= matrix.ndim <= 2 or not 1 <= len(matrix) <= MAX_FLOORS or len(set(matrix.shape)) > 1:
        raise ValueError(f"values must be square, with 1 to {MAX_FLOORS} rows, not of shape {matrix.shape}")
    matrix = np.diag(matrix) if matrix.ndim == 1 else matrix
    if not np.isfinite(matrix).all():
        raise ValueError("every value must be a finite number")
    if np.abs(matrix - matrix.T).max() > ROUNDING * np.abs(matrix).max():
        row, column = np.unravel_index(np.abs(matrix - matrix.T).argmax(), matrix.shape)
        raise ValueError(f"must be symmetric; check row {row + 1}, column {column + 1}")
    matrix = (matrix + matrix.T) / 2
    lowest = np.linalg.eigvalsh(matrix)[0]
    if lowest <= 0 if definite else lowest < -ROUNDING * np.abs(matrix).max():
        raise ValueError(f"must be positive {'definite' if definite else 'semi-definite'}; check its signs")
    return tuple(map(tuple, matrix.tolist()))


def _matrix(unit: str, definite: bool) -> tuple[PlainValidator, PlainSerializer]:
    return (
        PlainValidator(lambda given, info: _read(given, unit, definite, info.context)),
        PlainSerializer(lambda rows: {"unit": unit, "values": [list(row) for row in rows]}),
    )


class Matrices(Floors):
    """A linear structure given by its matrices, with one sway a floor.

    Each is an array in SI, or a table of `unit` and `values`. One row of values is a diagonal. Rows run from
    the lowest floor up. A story's force is the sum of the elastic forces above it.

    >>> frame = swaylab.Matrices(
    ...     mass_matrix={"unit": "t", "values": [3, 2]},
    ...     stiffness_matrix=[[2e6, -1e6], [-1e6, 1e6]],
    ...     damping_model=swaylab.DampingModel(ratio=0.02),
    ... )
    """

    kind = "matrices"

    mass_matrix: Annotated[Rows, *_matrix("kg", definite=True)]
    stiffness_matrix: Annotated[Rows, *_matrix("N/m", definite=False)]
    damping_matrix: Annotated[Rows, *_matrix("N s/m", definite=False)] | None = None

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            mass_matrix: ArrayLike | Keys,
            stiffness_matrix: ArrayLike | Keys,
            damping_matrix: ArrayLike | Keys | None = ...,
            damping_model: DampingModel | Keys | None = ...,
            initial: Initial | Keys | None = ...,
            includes_specimen: bool = ...,
        ) -> None: ...

    @classmethod
    def expand(cls, table: dict[str, Any]) -> dict[str, Any]:
        if table.get("damping_matrix") is None:
            table["damping_model"] = table.get("damping_model") or {"kind": "modal"}
        return table

    def model_post_init(self, context: object) -> None:
        super().model_post_init(context)
        for key in ("stiffness_matrix", "damping_matrix"):
            if (rows := getattr(self, key)) and len(rows) != self.dofs:
                raise ValueError(f"{key} has {len(rows)} rows, but mass_matrix has {self.dofs}")
        if self.damping_model and self.damping_matrix:
            raise ValueError("give either damping_matrix or damping_model, not both")

    @property
    def dofs(self) -> int:
        return len(self.mass_matrix)

    @property
    def is_linear(self) -> bool:
        """A structure that is free to drift has no full set of modes."""
        return bool(np.linalg.cond(self.stiffness_matrix) < 1e12)

    def assemble(self, lanes: int = 1) -> Assembly:
        mass, stiffness = np.array([self.mass_matrix]), np.array([self.stiffness_matrix])
        model = self.damping_model
        damping = model.matrix(mass, stiffness) if model else np.array(self.damping_matrix)
        return Assembly(Dense.of(mass).inverse(), Dense.of(damping), Dense.of(stiffness))

    def story_shear(self, story: int) -> Reading:
        return reading_of(Of.DISPLACEMENT, dict(enumerate(np.sum(self.stiffness_matrix[story:], axis=0))))
