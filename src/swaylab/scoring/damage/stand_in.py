"""A fitted model in place of its records, which it does not hold.

Near a fit, the likelihood of another structure depends only on how far its transfer functions lie from
the fitted ones, along the directions that the fit could move them. The model's weights give that distance
its scale, and its covariance discounts the directions that it knew less well than white noise would allow.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Complex, Float

from swaylab.mechanics.state_space import StateSpace
from swaylab.models.structural import StructuralModel
from swaylab.models.structural.weights import EDGES
from swaylab.records.channels import inputs, outputs
from swaylab.solvers.exact import Diagonalised

NUDGE = 1e-6
# Frequencies are spaced by at least this share. A deviation that moves the response less than `UNSEEN`
# of the noise has no direction.
FINEST, UNSEEN = 0.018, 1e-4


class Coordinates(NamedTuple):
    """A model's parameters as a vector: the logarithm of those that are positive, and the others in SI."""

    names: Sequence[str]
    logarithmic: np.ndarray
    fitted: Float[np.ndarray, " parameter"]
    root: Float[np.ndarray, "parameter direction"]

    @classmethod
    def of(cls, model: StructuralModel) -> Self:
        own = {n: p for n, p in model.structure.parameters().items() if not p.spec.per_record}
        values, uncertainty = np.array([p.value for p in own.values()], float), model.uncertainty
        logarithmic = (values > 0) & [p.spec.positive or p.key == "stiffness" for p in own.values()]
        rows, size = (
            dict(zip(uncertainty.names, uncertainty.root, strict=True)),
            np.where(logarithmic, values, 1),
        )
        root = np.array([rows.get(name, np.zeros(uncertainty.root.shape[1])) for name in own])
        return cls(list(own), logarithmic, np.where(logarithmic, np.log(size), values), root / size[:, None])

    @property
    def deviations(self) -> Float[np.ndarray, " parameter"]:
        return np.linalg.norm(self.root, axis=1)

    def values(self, points: Float[np.ndarray, "parameter lane"]) -> Mapping[str, np.ndarray]:
        physical = np.where(self.logarithmic[:, None], np.exp(np.clip(points, -200, 200)), points)
        return dict(zip(self.names, physical, strict=True))


def can_stand_in(model: StructuralModel) -> bool:
    weights, count = model.uncertainty.weights, len(inputs(model.channels))
    used = [weights[name] for name in outputs(model.channels) if name in weights]
    return bool(model.uncertainty.root.size) and all(w.shape[1] == count for w in used) and bool(np.any(used))


class StandIn:
    """`blur` is a damping ratio that is added to every mode, so that a search finds them from afar.

    `shares` says how much of the fit's knowledge along each of the root's `axes` came from the records.
    The rest came from its priors. The structures that it judges have the `form` of this model or of another.
    """

    def __init__(self, model: StructuralModel, blur: float, form: StructuralModel) -> None:
        self.channels, self.structure, self.coordinates = (
            model.channels,
            model.structure,
            Coordinates.of(model),
        )
        given = model.uncertainty.weights
        unused = 0 * next(iter(given.values()))
        weights = np.stack([given.get(name, unused) for name in outputs(model.channels)], axis=1)
        bands, step = np.flatnonzero(weights.any(axis=(1, 2))), EDGES[1] / EDGES[0]
        parts = math.ceil(math.log(step) / max(blur / 2, FINEST))
        hertz = np.outer(EDGES[bands], step ** ((np.arange(parts) + 0.5) / parts)).ravel()
        self.s, self.weights = (
            2 * np.pi * hertz * (blur + 1j),
            np.sqrt(weights[bands] / parts).repeat(parts, 0),
        )

        self.fitted, changes, chain = self._weighted(self.coordinates.fitted, self.coordinates.root)
        changes = changes @ chain
        squares, self.axes = np.linalg.eigh(changes.T @ changes)
        seen = squares > UNSEEN**2
        self.shares = np.clip(squares, 0, 1)
        self.projection = changes @ self.axes[:, seen] / np.sqrt(squares[seen] * np.maximum(squares[seen], 1))
        self.structure, self.coordinates = form.structure, Coordinates.of(form)

    def residuals(self, point: np.ndarray, moves: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each of unit variance, at a `point` of the coordinates; and their derivatives along the `moves`."""
        response, changes, chain = self._weighted(point, moves)
        return (response - self.fitted) @ self.projection, self.projection.T @ changes @ chain

    def _weighted(self, point: np.ndarray, moves: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Real and imaginary parts as one vector, and two factors of its derivatives along the moves."""
        acting = np.flatnonzero(moves.any(axis=1))
        steps = NUDGE * np.where(self.coordinates.logarithmic, 1, np.abs(moves).max(axis=1) + np.abs(point))
        values = self.coordinates.values(point[:, None] + np.c_[0 * point, np.diag(steps)[:, acting]])
        lanes = 1 + len(acting)
        system = self.structure.with_values(values).system(self.channels, lanes)
        response, changes = transfer_functions(StateSpace.of(system, lanes), self.s)  # type: ignore[arg-type]
        changes = (changes * self.weights).reshape(len(acting), response.size).view(float)
        return (response * self.weights).ravel().view(float), changes.T, moves[acting] / steps[acting, None]


def transfer_functions(
    systems: StateSpace, s: np.ndarray
) -> tuple[Complex[np.ndarray, "s output input"], Complex[np.ndarray, "lane s output input"]]:
    """H = C (s - A)^-1 B + D of the first lane, and to first order its change in each of the others."""
    first = systems.lane(0)
    if not (modes := Diagonalised.of(first)):
        raise np.linalg.LinAlgError("the structure has no modes")
    resolvent = 1 / (s[:, None] - modes.poles)
    states = modes.vectors @ (resolvent[..., None] * (modes.inverse @ first.b))
    response = first.c @ states + first.d
    lanes, (outputs, count) = len(systems.a) - 1, first.d.shape
    if not lanes:
        return response, np.zeros((0, *response.shape), complex)

    # A change acts as a load, and only the equations for q'' have any: the lower half.
    dofs = len(first.a) // 2
    sensed = (first.c @ modes.vectors * resolvent[:, None]).reshape(-1, 2 * dofs) @ modes.inverse[:, dofs:]
    matrices = np.block([[systems.a[:, dofs:], systems.b[:, dofs:]], [systems.c, systems.d]])
    driving = np.concatenate([states, np.broadcast_to(np.eye(count), (len(s), count, count))], axis=1)
    driving = np.ascontiguousarray(driving.swapaxes(0, 1)).reshape(2 * dofs + count, -1)
    added = (matrices[1:] - matrices[0]).reshape(-1, len(driving)) @ driving.view(float)
    added = added.view(complex).reshape(lanes, dofs + outputs, len(s), count)
    loads = added[:, :dofs].transpose(2, 1, 0, 3).reshape(len(s), dofs, -1)
    moved = (sensed.reshape(len(s), outputs, dofs) @ loads).reshape(len(s), outputs, lanes, count)
    return response, np.ascontiguousarray(moved.transpose(2, 0, 1, 3) + added[:, dofs:].swapaxes(1, 2))
