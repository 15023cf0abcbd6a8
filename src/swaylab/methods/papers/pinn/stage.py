"""One stage of training: some of the modes' networks and physical unknowns, with the rest held."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.linalg import LinAlgError

from swaylab.base.errors import RunError
from swaylab.estimation.least_squares import Normal, levenberg_marquardt
from swaylab.estimation.unknowns import Unknowns
from swaylab.mechanics.parameters import Parameter
from swaylab.mechanics.structures.assembled import Assembled
from swaylab.methods.papers.pinn.equations import ModalEquation, modal_equations
from swaylab.methods.papers.pinn.loss import ReadoutSolver, RecordLoss, Solved
from swaylab.methods.papers.pinn.mode_network import ModeNetwork
from swaylab.records.channels import Channels, inputs

DIFFERENCE_STEP = 1e-6
# The most entries that the hidden weights may add to a Jacobian.
MAX_JACOBIAN = 8_000_000


@dataclass(frozen=True, eq=False)
class TrainingState:
    """The physical unknowns as a `point`, and for each record its loss and one network a mode.

    `offsets` are the unknown zeros of the input sensors.
    """

    structure: Assembled
    channels: Channels
    offsets: Mapping[str, Parameter]
    unknowns: Unknowns
    point: np.ndarray
    losses: Sequence[RecordLoss]
    nets: Sequence[Sequence[ModeNetwork]]
    converged: bool = False
    cost: float = np.inf

    def values(self, record: int, point: np.ndarray | None = None) -> dict[str, float]:
        return self.unknowns.named(
            (self.point if point is None else point)[self.unknowns.acting_on(record)], record
        )

    def equations(self, record: int, point: np.ndarray | None = None) -> list[ModalEquation]:
        values, offsets = self.values(record, point), np.zeros(len(inputs(self.channels)))
        for name, offset in self.offsets.items():
            offsets[offset.index] = values[name]
        return modal_equations(self.structure.with_values(values), self.channels, offsets)

    def readings(self, record: int) -> np.ndarray:
        return np.sum([net.readings for net in self.nets[record]], axis=0)

    def misfit(self, record: int) -> np.ndarray:
        """Predicted less measured, weighted, as (time, output)."""
        target = self.losses[record].target
        return target.weigh((self.readings(record) - target.measured)[..., None])[..., 0]

    def with_losses(self, **changes: Any) -> Self:
        return replace(self, losses=[replace(loss, **changes) for loss in self.losses])


class TrainingStage:
    """Trains the networks of `modes` and the physical unknowns in `columns`, by Levenberg-Marquardt.

    The optimiser's vector holds changes: to those unknowns, then to the hidden layers' weights.
    Layers are trained, lowest first, as far as they have no more than `hidden` weights in all.
    """

    def __init__(
        self, state: TrainingState, modes: Sequence[int], columns: Sequence[int], hidden: int = 0
    ) -> None:
        self.state, self.columns = state, np.array(columns, int)
        self.own = [[nets[mode] for mode in modes] for nets in state.nets]
        self.losses = []
        for loss, nets in zip(state.losses, state.nets, strict=True):
            rest = loss.target.measured - sum(s.readings for s in nets if s.mode not in modes)
            self.losses.append(replace(loss, target=replace(loss.target, measured=rest)))
        self.solvers = [ReadoutSolver(loss, own) for loss, own in zip(self.losses, self.own, strict=True)]
        self.starts = [[net.q for net in own] for own in self.own]

        layers = [[layer.size for layer in s.coordinate.hidden.layers] for own in self.own for s in own]
        sizes = np.array(list(itertools.zip_longest(*layers, fillvalue=0))).T
        rows = max(len(solver.data) + sum(len(s.points) for s in solver.nets) for solver in self.solvers)
        allowed = min(hidden, MAX_JACOBIAN // rows)
        self.depth = int(np.count_nonzero(sizes.sum(axis=0).cumsum() <= allowed))
        self.ends = np.cumsum([len(columns), *sizes[:, : self.depth].sum(axis=1)])
        self._latest: tuple[bytes, list[tuple[ReadoutSolver, Solved]]] | None = None

    def point(self, vector: np.ndarray) -> np.ndarray:
        point = self.state.point.copy()
        point[self.columns] += vector[: len(self.columns)]
        return point

    def solve(self, vector: np.ndarray) -> list[tuple[ReadoutSolver, Solved]]:
        if self._latest and self._latest[0] == vector.tobytes():
            return self._latest[1]
        self._latest = None
        changes, solutions = iter(np.split(vector, self.ends)[1:]), []
        for record, solver in enumerate(self.solvers):
            if vector[len(self.columns) :].any():
                solver = ReadoutSolver(solver.loss, [_moved(net, next(changes)) for net in solver.nets])
            now = self.state.equations(record, self.point(vector))
            solutions.append((solver, solver.solve(now, self.starts[record])))
        self._latest = vector.tobytes(), solutions
        return solutions

    def linearised(self, vector: np.ndarray, record: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """One record's residual, its Jacobian, and the entries of the vector that the columns are for."""
        solver, solved = self.solve(vector)[record]
        point, modes = self.point(vector), len(solver.nets)
        entries = np.flatnonzero(np.isin(self.columns, self.state.unknowns.acting_on(record)))
        moved = point + DIFFERENCE_STEP * np.eye(len(point))[self.columns[entries]]
        cases = [self.state.equations(record, case) for case in (point, *moved)]
        jacobian = solver.changes(solved, cases) / DIFFERENCE_STEP
        if self.depth:
            jacobian = np.hstack([jacobian, solver.slopes(solved, cases[0], self.depth)])
            entries = np.r_[entries, self.ends[record * modes] : self.ends[(record + 1) * modes]]
        return solved.residual, solver.projected(solved, jacobian), entries

    def normal(self, vector: np.ndarray) -> Normal:
        parts = []
        for record, (_, solved) in enumerate(self.solve(vector)):
            residual, jacobian, entries = self.linearised(vector, record)
            parts.append((Normal.of(residual, jacobian), entries))
            self.starts[record] = [net.q for net in solved.nets]
        return Normal.summed(parts, len(vector))

    def cost(self, vector: np.ndarray) -> float:
        try:
            return sum(float(solved.residual @ solved.residual) for _, solved in self.solve(vector))
        except LinAlgError:  # a trial step has overflowed
            return np.inf

    @np.errstate(over="ignore", invalid="ignore")
    def train(self, steps: int, tolerance: float) -> TrainingState:
        vector, converged = np.zeros(self.ends[-1]), True
        if not np.isfinite(self.cost(vector)):
            raise RunError("the networks' loss has overflowed; check the units, and any known values")
        if len(vector):
            first = self.normal(vector)
            # Over many cycles a frequency is far more sensitive than the rest, and is scaled down to them.
            scale = np.sqrt(np.maximum(1, first.hessian.diagonal() / len(self.solvers[0].time)))

            def linearise(scaled: np.ndarray) -> Normal:
                cost, gradient, hessian = self.normal(scaled / scale) if scaled.any() else first
                return Normal(cost, gradient / scale, hessian / np.outer(scale, scale))

            low, high = np.full((2, len(vector)), np.inf) * [[-1], [1]]
            for end, bound in zip((low, high), self.state.unknowns.bounds, strict=True):
                end[: len(self.columns)] = (bound - self.state.point)[self.columns]
            solution = levenberg_marquardt(
                linearise,
                lambda trials: np.array([self.cost(trial / scale) for trial in trials]),
                vector,
                steps=steps,
                tolerance=tolerance,
                bounds=(low * scale, high * scale),
                longest_step=1.0,
            )
            vector, converged = solution.point / scale, solution.converged

        trained = [{net.mode: net for net in solved.nets} for _, solved in self.solve(vector)]
        pairs = zip(self.state.nets, trained, strict=True)
        nets = [[new.get(net.mode, net) for net in old] for old, new in pairs]
        return replace(
            self.state, point=self.point(vector), nets=nets, converged=converged, cost=self.cost(vector)
        )


def _moved(net: ModeNetwork, changes: np.ndarray) -> ModeNetwork:
    return replace(net, coordinate=replace(net.coordinate, hidden=net.coordinate.hidden.moved(changes)))
