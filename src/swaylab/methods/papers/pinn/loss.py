"""One record's loss, data + weight * (physics + initial), and the read-outs that minimise it.

For given hidden layers and physical values the loss is quadratic in the read-outs, or nearly so with a
cubic spring. So they are solved for, and the optimiser sees only what is left (variable projection).
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float
from scipy import fft
from scipy.linalg import cho_factor, cho_solve

from swaylab.estimation.weighted import WeightedRecord
from swaylab.methods.papers.networks.sine import Jets
from swaylab.methods.papers.pinn.equations import Equation
from swaylab.methods.papers.pinn.strand import Load, Strand

# An error in a known initial state counts as this many times the same error in every sample.
INITIAL_FIRMNESS = 10.0
# The weight decay, as a share of each unit's own curvature: just above rounding.
LEAST_DECAY = 1e-13
NEWTON_STEPS, NEWTON_TOLERANCE = 12, 1e-5


class Solved(NamedTuple):
    """`residual` holds the data's rows, each strand's physics and initial rows, and the weight decay."""

    strands: list[Strand]
    residual: np.ndarray
    motions: list[Float[np.ndarray, "3 point"]]
    blocks: list[Float[np.ndarray, "row unit"]]
    decay: Float[np.ndarray, " unit"]
    factor: tuple[np.ndarray, bool]


@dataclass(frozen=True, eq=False)
class Goal:
    """What networks should match. `held` says which of each mode's q and q' are given at the start."""

    target: WeightedRecord
    output_map: Float[np.ndarray, "output derivative mode"]
    held: Bool[np.ndarray, "mode 2"]
    driven: bool
    cubic: bool
    physics_weight: float
    decay: float = LEAST_DECAY


class Loss:
    """A sum over the samples, in units of each channel's size. Of `strands`, only the hidden layers count."""

    def __init__(self, goal: Goal, strands: Sequence[Strand]) -> None:
        self.goal, self.strands, self.time = goal, strands, goal.target.record.time
        self.read = np.concatenate([self._readings(s, s.coordinate.features(self.time)) for s in strands], 2)
        self.data = self._weighed(self.read)
        self.gram = self.data.T @ self.data
        self.features = [np.concatenate([*s.coordinate.features(s.points[: len(s.q)])], 1) for s in strands]
        ends = np.cumsum([len(strand.coordinate.readout) for strand in strands])
        self.units = [
            slice(end - len(s.coordinate.readout), end) for s, end in zip(strands, ends, strict=True)
        ]

    def _readings(self, strand: Strand, stretches: Iterable[Jets]) -> Float[np.ndarray, "time output column"]:
        output_map = self.goal.output_map[:, :, strand.mode]
        return np.concatenate([output_map @ jets.transpose(1, 0, 2) for jets in stretches])

    def _weighed(self, readings: Float[np.ndarray, "time output column"]) -> np.ndarray:
        return self.goal.target.weigh(readings).reshape(-1, readings.shape[-1])

    def _passed(self, strand: Strand, load: Load) -> Float[np.ndarray, "time output"]:
        return (self.goal.output_map[:, :, strand.mode] @ load.passed).T

    def _loads(self, equations: Sequence[Equation]) -> list[Load]:
        return [s.load(equations[s.mode], self.goal.target.excitation, self.time) for s in self.strands]

    def _wanted(self, loads: Sequence[Load]) -> np.ndarray:
        """The data's rows that are left for the networks to match."""
        passed = sum(self._passed(strand, load) for strand, load in zip(self.strands, loads, strict=True))
        return self._weighed((self.goal.target.measured - passed)[..., None])[:, 0]

    def _rows(self, strand: Strand, residual: np.ndarray, initial: np.ndarray) -> np.ndarray:
        """The physics and initial rows. The points, and q and q', are the first axis of each argument."""
        size = np.sqrt(self.goal.physics_weight * len(self.time)) / strand.coordinate.scale
        # A residual r at resonance changes the amplitude by about r T / w over a record of length T.
        duration, during = np.ptp(self.time), np.count_nonzero(strand.points <= self.time[-1])
        if self.goal.cubic:
            residual = _muffled(residual, strand, duration)
        firmness = INITIAL_FIRMNESS * self.goal.held[strand.mode] / [1, strand.omega]
        return size * np.concatenate(
            [residual * duration / strand.omega / np.sqrt(during), (initial.T * firmness).T]
        )

    def _physics(self, strand: Strand, equation: Equation, motion: np.ndarray, load: Load) -> np.ndarray:
        residual = equation.residual(motion, load.followed[: len(strand.q)])
        return self._rows(strand, residual, motion[:2, 0] + load.passed[:2, 0] - equation.initial)

    def _tangent(self, strand: Strand, equation: Equation, q: np.ndarray, jets: Jets) -> np.ndarray:
        return self._rows(strand, np.einsum("pd,dpu->pu", equation.tangent(q), jets), jets[:2, 0])

    def solve(self, equations: Sequence[Equation], starts: Sequence[np.ndarray]) -> Solved:
        """A cubic spring is linearised about each strand's q in `starts`, then again by Newton's method."""
        loads = self._loads(equations)
        wanted = self._wanted(loads)
        parts = list(zip(self.strands, loads, self.features, self.units, strict=True))
        for _ in range(NEWTON_STEPS):
            hessian, pull, blocks = self.gram.copy(), wanted @ self.data, []
            for (strand, load, features, units), q in zip(parts, starts, strict=True):
                equation = equations[strand.mode]
                blocks.append(self._tangent(strand, equation, q, features))
                drive = load.followed[: len(q)] + 2 * equation.cubic * q**3
                hessian[units, units] += blocks[-1].T @ blocks[-1]
                pull[units] += self._rows(strand, drive, equation.initial - load.passed[:2, 0]) @ blocks[-1]
            sizes = hessian.diagonal()
            # The floor is for the units of a mode that no sensor sees, where no equation holds them either.
            decay = self.goal.decay * np.maximum(sizes, 1e-6 * self.gram.diagonal().max())
            np.fill_diagonal(hessian, sizes + decay)
            factor = cho_factor(hessian.T, overwrite_a=True, check_finite=False)
            readout = cho_solve(factor, pull, check_finite=False)
            motions = [features @ readout[units] for _, _, features, units in parts]
            change = np.abs(motions[0][0] - starts[0]).max() / self.strands[0].coordinate.scale
            starts = [motion[0] for motion in motions]
            if not self.goal.cubic or change < NEWTON_TOLERANCE:
                break

        rows, strands = [self.data @ readout - wanted], []
        for (strand, load, _, units), motion in zip(parts, motions, strict=True):
            rows.append(self._physics(strand, equations[strand.mode], motion, load))
            readings = self.read[..., units] @ readout[units] + self._passed(strand, load)
            coordinate = replace(strand.coordinate, readout=readout[units])
            strands.append(replace(strand, coordinate=coordinate, q=motion[0], readings=readings))
        return Solved(
            strands, np.concatenate([*rows, np.sqrt(decay) * readout]), motions, blocks, decay, factor
        )

    def changes(self, solved: Solved, cases: Sequence[Sequence[Equation]]) -> np.ndarray:
        """With the networks as they are, how the residual changes from the first case to each other."""
        columns = []
        for equations in cases:
            loads = self._loads(equations)
            parts = zip(self.strands, solved.motions, loads, strict=True)
            physics = [self._physics(s, equations[s.mode], motion, load) for s, motion, load in parts]
            columns.append(np.concatenate([-self._wanted(loads), *physics, np.zeros(len(solved.decay))]))
        residuals = np.column_stack(columns)
        return residuals[:, 1:] - residuals[:, :1]

    def slopes(self, solved: Solved, equations: Sequence[Equation], depth: int) -> np.ndarray:
        """The residual's derivatives by the weights of each strand's lowest hidden layers."""
        columns, row = [], len(self.data)
        for strand in solved.strands:
            data = self._weighed(self._readings(strand, strand.coordinate.slopes(self.time, depth)))
            jets = np.concatenate([*strand.coordinate.slopes(strand.points[: len(strand.q)], depth)], 1)
            physics = self._tangent(strand, equations[strand.mode], strand.q, jets)
            columns.append(np.zeros((len(solved.residual), data.shape[1])))
            columns[-1][: len(data)], columns[-1][row : row + len(physics)] = data, physics
            row += len(physics)
        return np.hstack(columns)

    def projected(self, solved: Solved, jacobian: np.ndarray) -> np.ndarray:
        """What is left of each column once the read-outs have followed it."""
        data, *physics, _ = np.split(jacobian, np.cumsum([len(self.data), *map(len, solved.blocks)]))
        pull = self.data.T @ data + np.vstack(
            [b.T @ rows for b, rows in zip(solved.blocks, physics, strict=True)]
        )
        follow = cho_solve(solved.factor, pull, check_finite=False)
        followed = [block @ follow[units] for block, units in zip(solved.blocks, self.units, strict=True)]
        return jacobian - np.vstack([self.data @ follow, *followed, np.sqrt(solved.decay)[:, None] * follow])


def _muffled(residual: np.ndarray, strand: Strand, duration: float) -> np.ndarray:
    """The residual's cosine spectrum, weighted down far above resonance, where it moves the mass little.

    q^3 has harmonics that no network of q can cancel, and at full weight they would bias the spring.
    """
    omega = np.pi * np.arange(len(residual)) / (len(residual) * (strand.points[1] - strand.points[0]))
    weights = np.maximum(1 / (1 + (omega / (2 * strand.omega)) ** 4), min(1, 3 / (strand.omega * duration)))
    return (fft.dct(residual, axis=0, norm="ortho").T * weights).T
