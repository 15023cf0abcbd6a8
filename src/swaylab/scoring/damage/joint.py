"""One building fitted to two models at once, so that the errors which they share cancel."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy.linalg import block_diag

from swaylab.estimation.least_squares import Normal, levenberg_marquardt
from swaylab.models.structural import StructuralModel
from swaylab.scoring.damage.pairing import Pairing, is_form
from swaylab.scoring.damage.stand_in import Coordinates, StandIn

# The search begins with so much more damping in every mode, and ends with next to none.
FAR, NEAR = 0.15, 0.005
# A story's column and section may each differ from its spring by this share of the story's change.
APART = 0.7
# A search ends when its steps gain under a hundredth of the chi-squared, counted from this much.
LEAST_COST = 50.0


class Joint(NamedTuple):
    """The changes in `names` are in the logarithm of a positive parameter, and else in SI.

    `misfit` is the ratio of what one building leaves of the two fits to what their errors would leave.
    """

    names: Sequence[str]
    changes: Float[np.ndarray, " name"]
    covariance: Float[np.ndarray, "name name"]
    common: Sequence[str]
    misfit: float


def joint_change(before: StructuralModel, after: StructuralModel) -> Joint:
    """Both must be able to stand in for their records. Raises `LinAlgError` if either has no modes."""

    def rank(model: StructuralModel) -> tuple[int, float]:
        own, uncertainty = model.structure.parameters(), model.uncertainty
        return sum(is_form(own[name]) for name in uncertainty.names), -uncertainty.form_error

    # The search starts from the form of the fuller fit, or else of the better one.
    if rank(after) > rank(before):
        backwards = _Search(after, before).run()
        return backwards._replace(changes=-backwards.changes)
    return _Search(before, after).run()


def _alike(one: StructuralModel, other: StructuralModel) -> bool:
    return one.structure.kind == other.structure.kind


class _Search:
    """The unknowns are those of a `Pairing`, in its order."""

    def __init__(self, first: StructuralModel, second: StructuralModel) -> None:
        # A shear building's records are judged in the other fit's form, if that one bends.
        self.models, self.forms = (first, second), (first, second if _alike(first, second) else first)
        self.pairing, one = Pairing.of(*self.forms), Coordinates.of(first)
        blocks = self.pairing[1:5]
        ends = np.cumsum([0, *(block.shape[1] for block in blocks)])
        self.errors, self.changes, self.apart, self.own = map(slice, ends[:-1], ends[1:])
        self.bases = one.fitted, self.pairing.base
        self.moves = np.pad(one.root, ((0, 0), (0, ends[-1] - ends[1]))), np.hstack(blocks)

    def run(self) -> Joint:
        point, pairing = self._start(), self.pairing
        far, near = (
            [StandIn(model, blur, form) for model, form in zip(self.models, self.forms, strict=True)]
            for blur in (FAR, NEAR)
        )
        # Each round lets a story's parts differ by a share of the change that the last one found there.
        for stand_ins in (far, near, near):
            prior = self._prior(stand_ins[0], point)
            point = self._minimum(stand_ins, prior, point)
        residuals, jacobian = self._residuals(near, prior, point)
        hessian, records = jacobian.T @ jacobian, jacobian[: -len(prior)]
        information = records.T @ records

        # The second fit overdetermines the unknowns by what its records fixed, less what it alone may move.
        alone = slice(self.errors.stop, None)
        taken = np.trace(np.linalg.solve(hessian[alone, alone], information[alone, alone]))
        misfit = (np.sum(residuals[: len(records)] ** 2) + 1) / (max(near[1].shares.sum() - taken, 0) + 1)

        # What a column's own change does that a change of its whole story would do too counts as the story's.
        readout = np.eye(len(point))[self.changes]
        like = information[self.changes, self.apart] / (information.diagonal()[self.changes, None] + 1)
        readout[:, self.apart] = like * (pairing.changes.T @ pairing.apart)
        readout = readout[list(pairing.changed.values())]
        covariance = readout @ np.linalg.solve(hessian, readout.T)
        return Joint(list(pairing.changed), readout @ point, covariance, pairing.common, float(misfit))

    def _start(self) -> np.ndarray:
        """Every stiffness changed alike, so that the first frequency is the second fit's."""
        first, second = (model.structure.rates().slowest for model in self.models)
        springs = [column for name, column in self.pairing.changed.items() if name.endswith("stiffness")]
        point = np.zeros(self.own.stop)
        point[self.changes][springs] = 2 * np.log(second / first)
        return point

    def _prior(self, first: StandIn, point: np.ndarray) -> np.ndarray:
        """As rows of residuals. The first fit's priors hold what its records did not."""
        pairing = self.pairing
        apart = APART * np.abs(pairing.apart.T @ pairing.changes @ point[self.changes]) + 1e-3
        return block_diag(
            np.sqrt(1 - first.shares)[:, None] * first.axes.T,
            np.linalg.inv(np.linalg.cholesky(pairing.expected)),
            np.diag(1 / apart),
            np.eye(pairing.own.shape[1]),
        )

    def _residuals(
        self, stand_ins: Sequence[StandIn], prior: np.ndarray, point: np.ndarray, slopes: bool = True
    ) -> tuple[np.ndarray, np.ndarray]:
        parts = [
            stand_in.residuals(base + moves @ point, moves * slopes)
            for stand_in, base, moves in zip(stand_ins, self.bases, self.moves, strict=True)
        ]
        residuals, jacobians = zip(*parts, (prior @ point, prior), strict=True)
        return np.concatenate(residuals), np.vstack(jacobians)

    def _minimum(self, stand_ins: Sequence[StandIn], prior: np.ndarray, start: np.ndarray) -> np.ndarray:
        """The steps are taken in units of the unknowns' errors, in which one damping suits them all."""
        first = self._residuals(stand_ins, prior, start)
        units = np.linalg.inv(np.linalg.cholesky(first[1].T @ first[1])).T

        def at(step: np.ndarray, slopes: bool) -> tuple[np.ndarray, np.ndarray]:
            return self._residuals(stand_ins, prior, start + units @ step, slopes) if step.any() else first

        def linearise(step: np.ndarray) -> Normal:
            residuals, jacobian = at(step, True)
            cost, gradient, hessian = Normal.of(residuals, jacobian @ units)
            return Normal(LEAST_COST + cost, gradient, hessian)

        def costs(steps: np.ndarray) -> np.ndarray:
            try:
                return np.array([LEAST_COST + np.sum(at(steps[0], False)[0] ** 2)])
            except np.linalg.LinAlgError:
                return np.array([np.inf])

        with np.errstate(all="ignore"):
            found = levenberg_marquardt(linearise, costs, 0 * start, steps=20, tolerance=0.01)
        return start + units @ found.point
