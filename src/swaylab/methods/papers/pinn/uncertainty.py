"""The covariance of the physical unknowns, and the modes that the records do not show."""

import numpy as np
from scipy import fft

from swaylab.estimation.covariance import Covariance, covariance
from swaylab.estimation.likelihood import Linearised
from swaylab.estimation.prior import PRIOR_WIDTH, Prior
from swaylab.methods.papers.pinn.loss import RecordLoss
from swaylab.methods.papers.pinn.mode_network import ModeNetwork
from swaylab.methods.papers.pinn.stage import TrainingStage, TrainingState
from swaylab.methods.papers.pinn.training import Groups, columns_of, noise

# The chi-squared that a mode must explain. The best of a thousand frequencies explains about 16 of noise.
FAINT = 40.0


def parameter_covariance(state: TrainingState, groups: Groups) -> Covariance:
    """Each stage zeroes the gradient Z'r for its own unknowns, so the covariance is A^-1 cov(Z'r) A^-T.

    A = Z'J, where J is the whole residual's Jacobian. Only the data's rows of r are noisy.
    """
    count, sigma = len(state.point), noise(state)
    if not count:
        return Covariance.dense(np.zeros((0, 0)))
    pinned = state.with_losses(held=np.ones_like(state.losses[0].held))
    stages = [TrainingStage(pinned, modes, range(count)) for modes in groups]
    masks = [np.isin(range(count), columns) for columns in columns_of(state.unknowns, groups)]
    records, response, information = [], *np.array([np.eye(count) / PRIOR_WIDTH**2] * 2)
    for record in range(len(state.losses)):
        misfit, columns = state.misfit(record) / sigma, state.unknowns.acting_on(record)
        block = np.ix_(columns, columns)
        own, whole = np.zeros((2, misfit.size, len(columns)))
        for stage, mask in zip(stages, masks, strict=True):
            jacobian = stage.linearised(np.zeros(count), record)[1] / sigma
            data, physics = jacobian[: misfit.size], jacobian[misfit.size :]
            own += data * mask[columns]
            whole += data
            response[block] += (physics * mask[columns]).T @ physics
        response[block] += own.T @ whole
        information[block] += own.T @ own
        records.append(Linearised(misfit, own.reshape(*misfit.shape, -1), record))
    # `covariance` gives H^-1 cov(Z'r) H^-1, with H = Z'Z.
    carry = np.linalg.solve(response, information)
    found = covariance(lambda: records, Prior.vague(state.unknowns, {}).precision)
    return Covariance.dense(carry @ found.between(range(count)) @ carry.T)


def faint_modes(state: TrainingState) -> list[int]:
    """The modes whose free vibration is no larger than noise alone could give."""
    pairs = zip(state.losses, state.nets, strict=True)
    explained = np.sum([[_ringing(loss, net) for net in nets] for loss, nets in pairs], axis=0)
    return np.flatnonzero(explained < FAINT * noise(state) ** 2).tolist()


def _ringing(loss: RecordLoss, net: ModeNetwork) -> float:
    """The sum of squares of a mode's readings, without its slow bending under a load."""
    lines = fft.dct(loss.target.weigh(net.readings[..., None]), axis=0, norm="ortho")
    slow = net.omega / 2 * len(lines) * loss.target.record.dt / np.pi if loss.driven else 0
    return float(np.sum(lines[int(slow) :] ** 2))
