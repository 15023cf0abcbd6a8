"""One stage of training: some of the modes' networks and physical unknowns, with the rest held."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import LinAlgError

from swaylab.base.errors import RunError
from swaylab.estimation.least_squares import Normal, levenberg_marquardt
from swaylab.estimation.unknowns import Unknowns
from swaylab.mechanics.structures.assembled import Assembled
from swaylab.methods.papers.pinn.equations import Equation, equations
from swaylab.methods.papers.pinn.loss import Goal, Loss, Solved
from swaylab.methods.papers.pinn.strand import Strand
from swaylab.records.channels import Channels

DIFFERENCE_STEP = 1e-6
# The most entries that the hidden weights may add to a Jacobian.
MAX_JACOBIAN = 8_000_000


@dataclass(frozen=True, eq=False)
class State:
    """The physical unknowns as a `point`, and for each record its goal and one strand a mode."""

    structure: Assembled
    channels: Channels
    unknowns: Unknowns
    point: np.ndarray
    goals: Sequence[Goal]
    strands: Sequence[Sequence[Strand]]
    converged: bool = False
    cost: float = np.inf

    def values(self, record: int, point: np.ndarray | None = None) -> dict[str, float]:
        return self.unknowns.named(
            (self.point if point is None else point)[self.unknowns.acting_on(record)], record
        )

    def equations(self, record: int, point: np.ndarray | None = None) -> list[Equation]:
        return equations(self.structure, self.channels, self.values(record, point))

    def readings(self, record: int) -> np.ndarray:
        return np.sum([strand.readings for strand in self.strands[record]], axis=0)

    def misfit(self, record: int) -> np.ndarray:
        """Predicted less measured, weighted, as (time, output)."""
        target = self.goals[record].target
        return target.weigh((self.readings(record) - target.measured)[..., None])[..., 0]

    def with_goals(self, **changes: Any) -> "State":
        return replace(self, goals=[replace(goal, **changes) for goal in self.goals])


class Stage:
    """Its vector holds changes: to the unknowns in `columns`, then to the hidden layers' weights.

    Those layers are trained, lowest first, as far as they have no more than `hidden` weights in all.
    """

    def __init__(self, state: State, modes: Sequence[int], columns: Sequence[int], hidden: int = 0) -> None:
        self.state, self.columns = state, np.array(columns, int)
        self.own = [[strands[mode] for mode in modes] for strands in state.strands]
        self.goals = []
        for goal, strands in zip(state.goals, state.strands, strict=True):
            rest = goal.target.measured - sum(s.readings for s in strands if s.mode not in modes)
            self.goals.append(replace(goal, target=replace(goal.target, measured=rest)))
        self.losses = [Loss(goal, own) for goal, own in zip(self.goals, self.own, strict=True)]
        self.starts = [[strand.q for strand in own] for own in self.own]

        layers = [[layer.size for layer in s.coordinate.hidden.layers] for own in self.own for s in own]
        sizes = np.array(list(itertools.zip_longest(*layers, fillvalue=0))).T
        rows = max(len(loss.data) + sum(len(s.points) for s in loss.strands) for loss in self.losses)
        allowed = min(hidden, MAX_JACOBIAN // rows)
        self.depth = int(np.count_nonzero(sizes.sum(axis=0).cumsum() <= allowed))
        self.ends = np.cumsum([len(columns), *sizes[:, : self.depth].sum(axis=1)])
        self._latest: tuple[bytes, list[tuple[Loss, Solved]]] | None = None

    def point(self, vector: np.ndarray) -> np.ndarray:
        point = self.state.point.copy()
        point[self.columns] += vector[: len(self.columns)]
        return point

    def solve(self, vector: np.ndarray) -> list[tuple[Loss, Solved]]:
        if self._latest and self._latest[0] == vector.tobytes():
            return self._latest[1]
        self._latest = None
        changes, solutions = iter(np.split(vector, self.ends)[1:]), []
        for record, loss in enumerate(self.losses):
            if vector[len(self.columns) :].any():
                loss = Loss(loss.goal, [_moved(strand, next(changes)) for strand in loss.strands])
            now = self.state.equations(record, self.point(vector))
            solutions.append((loss, loss.solve(now, self.starts[record])))
        self._latest = vector.tobytes(), solutions
        return solutions

    def linearised(self, vector: np.ndarray, record: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """One record's residual, its Jacobian, and the entries of the vector that the columns are for."""
        loss, solved = self.solve(vector)[record]
        point, modes = self.point(vector), len(loss.strands)
        entries = np.flatnonzero(np.isin(self.columns, self.state.unknowns.acting_on(record)))
        moved = point + DIFFERENCE_STEP * np.eye(len(point))[self.columns[entries]]
        cases = [self.state.equations(record, case) for case in (point, *moved)]
        jacobian = loss.changes(solved, cases) / DIFFERENCE_STEP
        if self.depth:
            jacobian = np.hstack([jacobian, loss.slopes(solved, cases[0], self.depth)])
            entries = np.r_[entries, self.ends[record * modes] : self.ends[(record + 1) * modes]]
        return solved.residual, loss.projected(solved, jacobian), entries

    def normal(self, vector: np.ndarray) -> Normal:
        parts = []
        for record, (_, solved) in enumerate(self.solve(vector)):
            residual, jacobian, entries = self.linearised(vector, record)
            parts.append((Normal.of(residual, jacobian), entries))
            self.starts[record] = [strand.q for strand in solved.strands]
        return Normal.summed(parts, len(vector))

    def cost(self, vector: np.ndarray) -> float:
        try:
            return sum(float(solved.residual @ solved.residual) for _, solved in self.solve(vector))
        except LinAlgError:  # a trial step has overflowed
            return np.inf

    @np.errstate(over="ignore", invalid="ignore")
    def train(self, steps: int, tolerance: float) -> State:
        vector, converged = np.zeros(self.ends[-1]), True
        if not np.isfinite(self.cost(vector)):
            raise RunError("the networks' loss has overflowed; check the units, and any known values")
        if len(vector):
            first = self.normal(vector)
            # Over many cycles a frequency is far more sensitive than the rest, and is scaled down to them.
            scale = np.sqrt(np.maximum(1, first.hessian.diagonal() / len(self.losses[0].time)))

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

        trained = [{strand.mode: strand for strand in solved.strands} for _, solved in self.solve(vector)]
        pairs = zip(self.state.strands, trained, strict=True)
        strands = [[new.get(strand.mode, strand) for strand in old] for old, new in pairs]
        return replace(
            self.state, point=self.point(vector), strands=strands, converged=converged, cost=self.cost(vector)
        )


def _moved(strand: Strand, changes: np.ndarray) -> Strand:
    return replace(
        strand, coordinate=replace(strand.coordinate, hidden=strand.coordinate.hidden.moved(changes))
    )
