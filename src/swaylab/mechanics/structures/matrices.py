"""A linear structure given by its matrices: M (u'' + ag) + C u' + K u = f, one sway a floor."""

from collections.abc import Mapping
from typing import Annotated, Any

import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float
from pydantic import PlainSerializer, PlainValidator

from swaylab.mechanics.structures.damping import DampingModel
from swaylab.mechanics.structures.floors import Floors, Wiring
from swaylab.mechanics.structures.shear_system import drifts
from swaylab.mechanics.systems import Inputs, Lanes, Motion, SecondOrder
from swaylab.records import units
from swaylab.records.channels import Channels
from swaylab.records.settings import in_si

MAX_FLOORS = 200
# A matrix typed to four digits is symmetric to about this share of its largest entry.
ROUNDING = 1e-4

Rows = tuple[tuple[float, ...], ...]


def _read(given: Any, unit: str, definite: bool) -> Rows:
    """`{ unit, values }` in SI. One row of values is a diagonal."""
    form = f'expected {{ unit = "{unit}", values = [[...], ...] }}'
    if isinstance(given, Mapping):
        if given.keys() != {"unit", "values"} or not isinstance(given["unit"], str):
            raise ValueError(form)
        size, given = units.factor(given["unit"], unit), given["values"]
    else:
        try:
            size = in_si(1, unit)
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
        PlainValidator(lambda given: _read(given, unit, definite)),
        PlainSerializer(lambda rows: {"unit": unit, "values": [list(row) for row in rows]}),
    )


class MatrixSystem(SecondOrder):
    inverse_mass: Float[Array, "dof dof 1"]
    damping: Float[Array, "dof dof lane"]
    stiffness: Float[Array, "dof dof 1"]
    wiring: Wiring

    def accelerate(
        self, memory: Any, u: Array, v: Array, inputs: Inputs, t: Lanes, dt: Lanes
    ) -> tuple[Array, Any]:
        force = -(self.stiffness * u + self.damping * v).sum(axis=1)
        for column, floor in self.wiring.forces:
            force += np.eye(len(u))[floor, :, None] * inputs[column]
        return (self.inverse_mass * force).sum(axis=1) - self._ground(inputs), memory

    def observe(self, state: Motion, inputs: Inputs) -> Float[Array, "output lane"]:
        u, v, a, _ = state
        floors_above = np.triu(np.ones((len(u), len(u))))[..., None]
        shear = (floors_above * (self.stiffness * u).sum(axis=1)).sum(axis=1)
        fields = jnp.concatenate([u, v, a, a + self._ground(inputs), drifts(u), shear])
        return fields.at[self.wiring.taps].get(mode="promise_in_bounds")

    def _ground(self, inputs: Inputs) -> Array | float:
        return 0.0 if self.wiring.ground is None else inputs[self.wiring.ground]


class Matrices(Floors):
    """Rows run from the lowest floor up. A story's force is the sum of the elastic forces above it."""

    kind = "matrices"

    mass_matrix: Annotated[Rows, *_matrix("kg", definite=True)]
    stiffness_matrix: Annotated[Rows, *_matrix("N/m", definite=False)]
    damping_matrix: Annotated[Rows, *_matrix("N s/m", definite=False)] | None = None
    damping_model: DampingModel | None = None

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
        if self.damping_model:
            self.damping_model.check(self.dofs)
            if self.damping_matrix:
                raise ValueError("give either damping_matrix or damping_model, not both")

    @property
    def dofs(self) -> int:
        return len(self.mass_matrix)

    def matrices(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return np.array(self.mass_matrix), self._damping(1)[0], np.array(self.stiffness_matrix)

    def system(self, channels: Channels, lanes: int) -> MatrixSystem:
        arrays: list[Any] = [
            *self.initial_state(lanes),
            np.linalg.inv(self.mass_matrix)[..., None],
            np.moveaxis(self._damping(lanes), 0, -1),
            np.array(self.stiffness_matrix)[..., None],
            self.wiring(channels),
        ]
        return MatrixSystem(*arrays)

    def _damping(self, lanes: int) -> Float[np.ndarray, "lane dof dof"]:
        def each_lane(rows: Any) -> np.ndarray:
            return np.broadcast_to(rows, (lanes, self.dofs, self.dofs))

        if self.damping_model is None:
            return each_lane(self.damping_matrix)
        return self.damping_model.matrix(each_lane(self.mass_matrix), each_lane(self.stiffness_matrix))
