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
from swaylab.methods.papers.pinn.equations import ModalEquation
from swaylab.methods.papers.pinn.mode_network import ModeNetwork, SplitLoad

# An error in a known initial state counts as this many times the same error in every sample.
INITIAL_WEIGHT = 10.0
# The weight decay, as a share of each unit's own curvature: just above rounding.
LEAST_DECAY = 1e-13
NEWTON_STEPS, NEWTON_TOLERANCE = 12, 1e-5


class Solved(NamedTuple):
    """`residual` holds the data's rows, each mode's physics and initial rows, and the weight decay."""

    nets: list[ModeNetwork]
    residual: np.ndarray
    motions: list[Float[np.ndarray, "3 point"]]
    blocks: list[Float[np.ndarray, "row unit"]]
    decay: Float[np.ndarray, " unit"]
    factor: tuple[np.ndarray, bool]


@dataclass(frozen=True, eq=False)
class RecordLoss:
    """The terms of one record's loss.

    `held` says which of each mode's q and q' are known at the start. `driven`: a force or an axle acts.
    `cubic`: the spring is. `decay` is the read-outs' weight decay.
    """

    target: WeightedRecord
    output_map: Float[np.ndarray, "output derivative mode"]
    held: Bool[np.ndarray, "mode 2"]
    driven: bool
    cubic: bool
    physics_weight: float
    decay: float = LEAST_DECAY


class ReadoutSolver:
    """Minimises a record's loss over the read-outs of `nets`, with their hidden layers held.

    The loss is a sum over the samples, in units of each channel's size.
    """

    def __init__(self, loss: RecordLoss, nets: Sequence[ModeNetwork]) -> None:
        self.loss, self.nets, self.time = loss, nets, loss.target.record.time
        self.read = np.concatenate([self._readings(s, s.coordinate.features(self.time)) for s in nets], 2)
        self.data = self._weighed(self.read)
        self.gram = self.data.T @ self.data
        self.features = [np.concatenate([*s.coordinate.features(s.points[: len(s.q)])], 1) for s in nets]
        ends = np.cumsum([len(net.coordinate.readout) for net in nets])
        self.units = [slice(end - len(s.coordinate.readout), end) for s, end in zip(nets, ends, strict=True)]

    def _readings(
        self, net: ModeNetwork, stretches: Iterable[Jets]
    ) -> Float[np.ndarray, "time output column"]:
        output_map = self.loss.output_map[:, :, net.mode]
        return np.concatenate([output_map @ jets.transpose(1, 0, 2) for jets in stretches])

    def _weighed(self, readings: Float[np.ndarray, "time output column"]) -> np.ndarray:
        return self.loss.target.weigh(readings).reshape(-1, readings.shape[-1])

    def _passed(self, net: ModeNetwork, load: SplitLoad) -> Float[np.ndarray, "time output"]:
        return (self.loss.output_map[:, :, net.mode] @ load.passed).T

    def _loads(self, equations: Sequence[ModalEquation]) -> list[SplitLoad]:
        return [s.load(equations[s.mode], self.loss.target.excitation, self.time) for s in self.nets]

    def _wanted(self, loads: Sequence[SplitLoad]) -> np.ndarray:
        """The data's rows that are left for the networks to match."""
        passed = sum(self._passed(net, load) for net, load in zip(self.nets, loads, strict=True))
        return self._weighed((self.loss.target.measured - passed)[..., None])[:, 0]

    def _rows(self, net: ModeNetwork, residual: np.ndarray, initial: np.ndarray) -> np.ndarray:
        """The physics and initial rows. The points, and q and q', are the first axis of each argument."""
        size = np.sqrt(self.loss.physics_weight * len(self.time)) / net.coordinate.scale
        # A residual r at resonance changes the amplitude by about r T / w over a record of length T.
        duration, during = np.ptp(self.time), np.count_nonzero(net.points <= self.time[-1])
        if self.loss.cubic:
            residual = _low_passed(residual, net, duration)
        weights = INITIAL_WEIGHT * self.loss.held[net.mode] / [1, net.omega]
        return size * np.concatenate(
            [residual * duration / net.omega / np.sqrt(during), (initial.T * weights).T]
        )

    def _physics(
        self, net: ModeNetwork, equation: ModalEquation, motion: np.ndarray, load: SplitLoad
    ) -> np.ndarray:
        residual = equation.residual(motion, load.followed[: len(net.q)])
        return self._rows(net, residual, motion[:2, 0] + load.passed[:2, 0] - equation.initial)

    def _tangent(self, net: ModeNetwork, equation: ModalEquation, q: np.ndarray, jets: Jets) -> np.ndarray:
        return self._rows(net, np.einsum("pd,dpu->pu", equation.tangent(q), jets), jets[:2, 0])

    def solve(self, equations: Sequence[ModalEquation], starts: Sequence[np.ndarray]) -> Solved:
        """A cubic spring is linearised about each mode's q in `starts`, then again by Newton's method."""
        loads = self._loads(equations)
        wanted = self._wanted(loads)
        parts = list(zip(self.nets, loads, self.features, self.units, strict=True))
        for _ in range(NEWTON_STEPS):
            hessian, rhs, blocks = self.gram.copy(), wanted @ self.data, []
            for (net, load, features, units), q in zip(parts, starts, strict=True):
                equation = equations[net.mode]
                blocks.append(self._tangent(net, equation, q, features))
                forcing = load.followed[: len(q)] + 2 * equation.cubic * q**3
                hessian[units, units] += blocks[-1].T @ blocks[-1]
                rhs[units] += self._rows(net, forcing, equation.initial - load.passed[:2, 0]) @ blocks[-1]
            sizes = hessian.diagonal()
            # The floor is for the units of a mode that no sensor sees, where no equation holds them either.
            decay = self.loss.decay * np.maximum(sizes, 1e-6 * self.gram.diagonal().max())
            np.fill_diagonal(hessian, sizes + decay)
            factor = cho_factor(hessian.T, overwrite_a=True, check_finite=False)
            readout = cho_solve(factor, rhs, check_finite=False)
            motions = [features @ readout[units] for _, _, features, units in parts]
            change = np.abs(motions[0][0] - starts[0]).max() / self.nets[0].coordinate.scale
            starts = [motion[0] for motion in motions]
            if not self.loss.cubic or change < NEWTON_TOLERANCE:
                break

        rows, nets = [self.data @ readout - wanted], []
        for (net, load, _, units), motion in zip(parts, motions, strict=True):
            rows.append(self._physics(net, equations[net.mode], motion, load))
            readings = self.read[..., units] @ readout[units] + self._passed(net, load)
            coordinate = replace(net.coordinate, readout=readout[units])
            nets.append(replace(net, coordinate=coordinate, q=motion[0], readings=readings))
        return Solved(nets, np.concatenate([*rows, np.sqrt(decay) * readout]), motions, blocks, decay, factor)

    def changes(self, solved: Solved, cases: Sequence[Sequence[ModalEquation]]) -> np.ndarray:
        """With the networks as they are, how the residual changes from the first case to each other."""
        columns = []
        for equations in cases:
            loads = self._loads(equations)
            parts = zip(self.nets, solved.motions, loads, strict=True)
            physics = [self._physics(s, equations[s.mode], motion, load) for s, motion, load in parts]
            columns.append(np.concatenate([-self._wanted(loads), *physics, np.zeros(len(solved.decay))]))
        residuals = np.column_stack(columns)
        return residuals[:, 1:] - residuals[:, :1]

    def slopes(self, solved: Solved, equations: Sequence[ModalEquation], depth: int) -> np.ndarray:
        """The residual's derivatives by the weights of each mode's lowest hidden layers."""
        columns, row = [], len(self.data)
        for net in solved.nets:
            data = self._weighed(self._readings(net, net.coordinate.slopes(self.time, depth)))
            jets = np.concatenate([*net.coordinate.slopes(net.points[: len(net.q)], depth)], 1)
            physics = self._tangent(net, equations[net.mode], net.q, jets)
            columns.append(np.zeros((len(solved.residual), data.shape[1])))
            columns[-1][: len(data)], columns[-1][row : row + len(physics)] = data, physics
            row += len(physics)
        return np.hstack(columns)

    def projected(self, solved: Solved, jacobian: np.ndarray) -> np.ndarray:
        """The Jacobian less the part of each column that a change of the read-outs would cancel."""
        data, *physics, _ = np.split(jacobian, np.cumsum([len(self.data), *map(len, solved.blocks)]))
        rhs = self.data.T @ data + np.vstack(
            [b.T @ rows for b, rows in zip(solved.blocks, physics, strict=True)]
        )
        follow = cho_solve(solved.factor, rhs, check_finite=False)
        followed = [block @ follow[units] for block, units in zip(solved.blocks, self.units, strict=True)]
        return jacobian - np.vstack([self.data @ follow, *followed, np.sqrt(solved.decay)[:, None] * follow])


def _low_passed(residual: np.ndarray, net: ModeNetwork, duration: float) -> np.ndarray:
    """The residual's cosine spectrum, weighted down far above resonance, where it moves the mass little.

    q^3 has harmonics that no network of q can cancel, and at full weight they would bias the spring.
    """
    omega = np.pi * np.arange(len(residual)) / (len(residual) * (net.points[1] - net.points[0]))
    weights = np.maximum(1 / (1 + (omega / (2 * net.omega)) ** 4), min(1, 3 / (net.omega * duration)))
    return (fft.dct(residual, axis=0, norm="ortho").T * weights).T
