"""The description of a structure by its matrices, and the places of its sensors."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from swaylab.base.errors import InputError
from swaylab.base.settings import Keys
from swaylab.mechanics.assembly import Assembly
from swaylab.mechanics.damping import DampingModel
from swaylab.mechanics.lanes import by_lane, namespace
from swaylab.mechanics.maps import Dense
from swaylab.mechanics.modes import Modes, Square
from swaylab.mechanics.parameters import Unknown
from swaylab.mechanics.sensors import Of, Reading, Row, reading_of
from swaylab.mechanics.structures.base import Demand, Initial, output
from swaylab.mechanics.structures.floors import Floors
from swaylab.mechanics.structures.matrices.influence import AXES, Influence, Vectors
from swaylab.mechanics.structures.matrices.matrix import (
    MAX_DENSE,
    DampingMatrix,
    MassMatrix,
    Matrix,
    StiffnessMatrix,
    factorised,
    is_semi_definite,
)
from swaylab.mechanics.structures.matrices.parts import Part, check_shares
from swaylab.mechanics.structures.matrices.reduction import Projected, Reduction, in_full, reduced, updated
from swaylab.mechanics.structures.matrices.sensors import misplaced, weights_of
from swaylab.records.channels import Channel, Channels, inputs, outputs
from swaylab.records.lookup import study_unit


class Matrices(Floors):
    """A linear structure given by its matrices, such as a finite-element model.

    Each is a dense or sparse array in SI, or a table of `unit` with `values` or a `file`. One row is a
    diagonal. A channel is `at` a degree of freedom, from 1. Each `part` has a factor to update. `influence`
    is how far the ground's motion carries each degree of freedom; with none, each is a floor, lowest first.

    >>> frame = swaylab.Matrices(
    ...     mass_matrix={"unit": "t", "values": [3, 2]},
    ...     stiffness_matrix=[[2e6, -1e6], [-1e6, 1e6]],
    ...     damping_model=swaylab.DampingModel(ratio=0.02),
    ... )
    """

    kind = "matrices"
    shorthand: ClassVar = {"influence": None}

    mass_matrix: MassMatrix
    stiffness_matrix: StiffnessMatrix
    damping_matrix: DampingMatrix | None = None
    influence_vectors: Influence | None = Field(None, alias="influence")
    part: tuple[Part, ...] = Field((), max_length=200)
    reduction: Reduction = Reduction()

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            mass_matrix: ArrayLike | Keys,
            stiffness_matrix: ArrayLike | Keys,
            damping_matrix: ArrayLike | Keys | None = ...,
            damping_model: DampingModel | Keys | None = ...,
            influence: ArrayLike | Keys | None = ...,
            influence_vectors: ArrayLike | Keys | None = ...,
            part: Sequence[Part | Keys] = ...,
            reduction: Keys = ...,
            initial: Initial | Keys | None = ...,
            includes_specimen: bool = ...,
        ) -> None: ...

    @classmethod
    def expand(cls, table: dict[str, Any]) -> dict[str, Any]:
        if table.get("damping_matrix") is None:
            table["damping_model"] = table.get("damping_model") or {"kind": "modal"}
        return table

    def model_post_init(self, context: object) -> None:
        size, masses = self.freedoms, self.mass_matrix.named("mass_matrix")
        for key in ("mass_matrix", "stiffness_matrix", "damping_matrix"):
            if (matrix := getattr(self, key)) and len(matrix) != size:
                raise ValueError(f"{matrix.named(key)} has {len(matrix)} rows, but {masses} has {size}")
            if matrix and not is_semi_definite(matrix.sparse, matrix.sparse):
                raise ValueError(f"{matrix.named(key)} must be positive semi-definite; check its signs")
        if not self.mass_matrix.sparse.nnz:
            raise ValueError(f"{masses} holds no mass")
        if self.damping_model and self.damping_matrix:
            raise ValueError("give either damping_matrix or damping_model, not both")
        for _, vector in self.influence_vectors or ():
            if len(vector) != size:
                raise ValueError(f"influence has {len(vector)} values, but {masses} has {size} rows")
        if len({part.name for part in self.part}) < len(self.part):
            raise ValueError("two parts have one name; give each its own")
        for key in ("mass_matrix", "stiffness_matrix"):
            check_shares(getattr(self, key), self.part, key)
        at, loaded = self.reduction.at, self.reduction.loaded
        if max(loaded, default=1) > size or (at is not None and len(at) != len(self.part)):
            raise ValueError(f"reduction: loaded counts from 1 to {size}, and at has one factor a part")
        if self.is_reduced and self.initial and at is None:
            raise ValueError("a reduced model starts from rest; remove initial")
        if self.initial or not self.is_reduced or (self.damping_model and self.damping_model.modes):
            super().model_post_init(context)

    def _entries(self, key: str, prefix: str) -> Iterator[tuple[str, Any]]:
        if key != "part":
            return super()._entries(key, prefix)
        return ((f"{prefix}part.{part.name}.", part) for part in self.part)

    @property
    def freedoms(self) -> int:
        """The rows of its matrices."""
        return len(self.mass_matrix)

    @property
    def dofs(self) -> int:
        """The coordinates of its assembly, which are fewer if it is reduced."""
        return len(self.projected.mass) if self.is_reduced else self.freedoms

    @property
    def is_reduced(self) -> bool:
        return self.freedoms > MAX_DENSE or bool(self.reduction.modes) or not _is_definite(self.mass_matrix)

    @property
    def has_floors(self) -> bool:
        return self.influence_vectors is None and not self.is_reduced

    @property
    def is_linear(self) -> bool:
        """A structure that is free to drift has no full set of modes."""
        return self.is_reduced or _is_regular(self.stiffness_matrix)

    @property
    def factors(self) -> tuple[float, ...]:
        """Each part's: the start of one that is unknown, and the mean of one that has a value a lane."""
        given = (part.factor for part in self.part)
        return tuple(float(f.start or 1) if isinstance(f, Unknown) else float(np.mean(f)) for f in given)

    def reduced_with(self, **settings: Any) -> Self:
        """With these keys of its `Reduction` changed."""
        return self.model_copy(update={"reduction": self.reduction.model_copy(update=settings)})

    def whole(self, key: str) -> Any:
        """The sparse "mass_matrix" or "stiffness_matrix", with the parts' factors in it."""
        return updated(getattr(self, key), [getattr(p, key) for p in self.part], self._changes(self.factors))

    @property
    def projected(self) -> Projected:
        shares = tuple((part.mass_matrix, part.stiffness_matrix) for part in self.part)
        given = self.mass_matrix, self.damping_matrix, self.stiffness_matrix, shares
        if not self.is_reduced:
            return in_full(*given)
        changes, vectors = self._changes(self.reduction.at or self.factors), dict(self._vectors)
        return reduced(*given, changes, tuple(vectors.values()), self.reduction)

    def mass_and_stiffness(self, lanes: int = 1) -> tuple[Square, Square]:
        own = self.projected
        return self._sum(own.mass, own.part_mass, lanes), self._sum(own.stiffness, own.part_stiffness, lanes)

    def assemble(self, lanes: int = 1) -> Assembly:
        (mass, stiffness), model = self.mass_and_stiffness(lanes), self.damping_model
        damping = model.matrix(mass, stiffness) if model else self.projected.damping
        return Assembly(Dense.of(mass).inverse(), Dense.of(damping), Dense.of(stiffness))

    def _changes(self, factors: Sequence[Any]) -> tuple[Any, ...]:
        return tuple(factor - part.modelled for factor, part in zip(factors, self.part, strict=True))

    def _sum(self, whole: np.ndarray, shares: np.ndarray, lanes: int) -> Any:
        """One matrix a lane, or one for all."""
        if not shares.any():
            return whole[None]
        changes = by_lane(self._changes([part.factor for part in self.part]), lanes)
        return whole + namespace(changes).tensordot(changes, shares, (0, 0))

    @property
    def _vectors(self) -> Vectors:
        return self.influence_vectors or (("x", (1.0,) * self.freedoms),)

    def _ground_axes(self, channels: Channels) -> np.ndarray:
        """The share of each influence vector in each input."""
        driving = [channels[name] for name in inputs(channels)]
        axes = np.array([np.multiply(c.axis, c.at == "ground") for c in driving] or [np.zeros(3)])
        return axes.T[[AXES.index(axis) for axis, _ in self._vectors]]

    def influence(self, channels: Channels) -> np.ndarray:
        if not self.is_reduced:
            return np.array([vector for _, vector in self._vectors]).T @ self._ground_axes(channels)
        own, lanes = self.projected, max((np.size(part.factor) for part in self.part), default=1)
        mass, inertia = (
            self._sum(own.mass, own.part_mass, lanes),
            self._sum(own.inertia, own.part_inertia, lanes),
        )
        carried = np.linalg.solve(mass, inertia) @ self._ground_axes(channels)
        return carried[0] if len(carried) == 1 else carried

    def carried_by(self, channel: Channel, channels: Channels) -> dict[int, Any]:
        row, axes = weights_of(channel), self._ground_axes(channels)
        along = np.array([sum(w * vector[dof] for dof, w in row.items()) for _, vector in self._vectors])
        return {column: float(along @ own) for column, own in enumerate(axes.T) if own.any()}

    def follows_ground(self, channel: Channel) -> bool:
        """Whether a sensor reads just what the ground does along x, when the structure is rigid."""
        dofs = list(weights_of(channel))
        return not channel.dofs and all(v[dofs[0]] == (axis == "x") for axis, v in self._vectors)

    def probe(self, channel: Channel) -> Row:
        row, shapes = weights_of(channel), self.projected.shapes
        return row if shapes is None else dict(enumerate(np.array([*row.values()]) @ shapes[list(row)]))

    def reading(self, channel: Channel) -> Reading:
        if channel.measures == "strain":
            return reading_of(Of.DISPLACEMENT, self.probe(channel))
        return super().reading(channel)

    def story_shear(self, story: int) -> Reading:
        """The sum of the elastic forces above it."""
        lanes = max((np.size(part.factor) for part in self.part), default=1)
        forces = self.mass_and_stiffness(lanes)[1][:, story:].sum(axis=1)
        return reading_of(Of.DISPLACEMENT, dict(enumerate(forces[0] if len(forces) == 1 else forces.T)))

    def seen_by(self, channels: Channels) -> Self:
        """If it is reduced, with the static deflection under each force among the channels."""
        units = {name: study_unit(name, channel) for name, channel in channels.items()}
        forces = [
            c for n, c in channels.items() if (c.measures or getattr(units[n], "quantity", None)) == "force"
        ]
        loaded = {dof + 1 for force in forces for dof in weights_of(force) if 0 <= dof < self.freedoms}
        if not self.is_reduced or self.initial:
            return self
        return self.reduced_with(loaded=tuple(sorted({*self.reduction.loaded, *loaded})))

    def check(self, channels: Channels) -> None:
        grounds = {name: channels[name] for name in inputs(channels) if channels[name].at == "ground"}
        if np.linalg.matrix_rank([ground.axis for ground in grounds.values()] or 0) < len(grounds):
            raise InputError(f"channels {' and '.join(grounds)} are both the ground; keep one")
        for name in [*inputs(channels), *outputs(channels)]:
            axes = [axis for axis, _ in self._vectors]
            if problem := misplaced(channels[name], self.mass_matrix, axes, self.has_floors, bool(grounds)):
                raise InputError(f"channels.{name}: {problem}")

    @property
    def places(self) -> Sequence[str]:
        return super().places if self.has_floors else [f"dof {n}" for n in range(1, self.freedoms + 1)]

    def natural_modes(self, channels: Channels) -> Modes:
        """A reduced model gives those that it keeps, with their shapes at the sensors."""
        if not self.is_reduced:
            return super().natural_modes(channels)
        omega, ratios, shapes, _ = (part[: self.projected.modes] for part in self.matrices().modes())
        names = outputs(channels)
        rows = np.reshape([[*self.probe(channels[name]).values()] for name in names], (-1, self.dofs))
        return Modes(omega, ratios, shapes @ rows.T, names)  # type: ignore[arg-type]

    def default_inputs(self) -> dict[str, Channel]:
        axis = self._vectors[0][0]
        direction = None if axis == "x" else axis
        return {"ground": Channel(quantity="acceleration", at="ground", role="input", direction=direction)}

    def default_outputs(self) -> dict[str, Channel]:
        if not self.is_reduced:
            return super().default_outputs()
        return {
            f"dof.{at}.displacement": output("displacement", at, "relative") for at in self.reduction.loaded
        }

    def demands(self) -> dict[str, Demand]:
        return super().demands() if self.has_floors else {}


@lru_cache(8)
def _is_definite(matrix: Matrix) -> bool:
    return factorised(matrix.sparse) is not None


@lru_cache(8)
def _is_regular(matrix: Matrix) -> bool:
    return bool(np.linalg.cond(np.array(matrix)) < 1e12)
