"""Why a model's modes differ from the measured ones at its best: noise, and the error of the model.

That error is a random symmetric change of the stiffness in modal coordinates, psi_i' dK psi_k = E_ik. It
moves mode i's frequency by E_ii / 2, and mixes mode k into its shape, the more the closer the two are. Its
size, and that of any noise beyond the stated, are found from the marginal likelihood of the residuals.
"""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float
from scipy import linalg

from swaylab.estimation.modes.misfit import Comparison, ModeMisfit

Covariance = Float[np.ndarray, "residual residual"]

SIZES = np.geomspace(5e-5, 0.5, 81)
# Where none is stated: the usual noise, and how far the logarithm of its size may be from that.
USUAL_FREQUENCY, USUAL_SHAPE = (0.003, 1.0), (0.03, 1.2)
# Any other size is as likely to be tiny as small, and ever less likely past this one.
LARGE = (0.02, 0.8)
# A mode's own noise counts beside that of all the modes as if this had so many residuals.
POOLED = 10
# Two modes nearer than this share of their squares mix freely in a measurement, and no further below that.
COINCIDENT, CLOSE = 0.002, 0.02


class Sizes(NamedTuple):
    """Standard deviations: shares of a frequency, of a shape's RMS entry, and of the modal stiffness."""

    frequency: float
    shape: float
    model: float


class Scatter(NamedTuple):
    """`likely` are the sizes' medians, which weigh a fit, and `cautious` their root mean squares.

    `shares` are each mode's variance of shape, over the common one.
    """

    likely: Sizes = Sizes(0.02, 0.05, 0.02)
    cautious: Sizes = Sizes(0.02, 0.05, 0.02)
    shares: np.ndarray | float = 1.0

    def noise(self, misfit: ModeMisfit, found: Comparison) -> Covariance:
        pairs = zip(self.likely, self._forms(misfit, found), strict=True)
        return _stated(misfit, found) + sum(size**2 * form for size, form in pairs)

    def error(self, misfit: ModeMisfit, found: Comparison) -> Covariance:
        """What intervals count."""
        return self._replace(likely=self.cautious).noise(misfit, found)

    def learned(
        self, misfit: ModeMisfit, found: Comparison, residual: np.ndarray, spread: Covariance
    ) -> Self:
        """`residual` is that at the prior's mean, and `spread` the covariance that the prior gives it."""
        forms, fixed = self._forms(misfit, found), _stated(misfit, found) + spread
        likely, cautious, measured = list(self.likely), list(self.cautious), misfit.measured
        usual = [
            None if all(mode.deviation is not None for mode in measured) else USUAL_FREQUENCY,
            None if all(mode.shape_deviation.any() for mode in measured if mode.sensors) else USUAL_SHAPE,
            None,
        ]
        for index in (2, 1, 0, 2):
            rest = fixed + sum(likely[i] ** 2 * forms[i] for i in range(3) if i != index)
            chances = _chances(residual, rest, forms[index], usual[index])
            likely[index] = float(np.exp(np.interp(0.5, np.cumsum(chances) - chances / 2, np.log(SIZES))))
            cautious[index] = float(np.sqrt(chances @ SIZES**2))

        inverse = np.linalg.inv(fixed + sum(size**2 * form for size, form in zip(likely, forms, strict=True)))
        own = likely[1] ** 2 * forms[1].diagonal()
        squares = np.bincount(misfit.owners, own * (inverse @ residual) ** 2)
        shares = (POOLED + self.shares * squares) / (
            POOLED + np.bincount(misfit.owners, own * inverse.diagonal())
        )
        return type(self)(Sizes(*likely), Sizes(*cautious), shares)

    def _forms(self, misfit: ModeMisfit, found: Comparison) -> list[Covariance]:
        """The covariance for a unit of each size."""
        frequencies = np.arange(len(misfit.owners)) < len(found.pairs)
        shapes = self.shares / np.array([len(mode.sensors) or 1 for mode in misfit.measured])
        mixed = _mixed(found, found.spectrum.mixing(found.pairs, CLOSE))
        mixed[np.ix_(frequencies, frequencies)] = np.equal.outer(found.pairs, found.pairs) / 2
        return [np.diag(1.0 * frequencies), np.diag(shapes[misfit.owners] * ~frequencies), mixed]


def _stated(misfit: ModeMisfit, found: Comparison) -> Covariance:
    measured, gaps = misfit.measured, found.spectrum.gaps(found.pairs)
    frequencies = np.diag([(mode.deviation or 0.0) ** 2 for mode in measured])
    shapes = [q * mode.shape_deviation**2 @ q.T for mode, q in zip(measured, misfit.across, strict=True)]
    free = np.where(gaps < 0, -0.5, 0.5) / (1 + (gaps / COINCIDENT) ** 4)
    return linalg.block_diag(frequencies, *shapes) + _mixed(found, free) + 1e-11 * np.eye(len(misfit.owners))


def _mixed(found: Comparison, gains: Float[np.ndarray, "other measured"]) -> Covariance:
    """If mode k enters mode i by its gain times E_ik, which is E_ki and has unit variance."""
    count, sensed = len(found.pairs), found.spectrum.sensed
    gains = gains * (np.arange(len(gains))[:, None] != found.pairs)
    effects = np.vstack([turn @ sensed * own for turn, own in zip(found.turns, gains.T, strict=True)])
    modes = np.repeat(found.pairs, [len(turn) for turn in found.turns])
    mutual = effects[:, modes]
    return np.pad(effects @ effects.T * np.equal.outer(modes, modes) + mutual * mutual.T, (count, 0))


def _chances(
    residual: np.ndarray, rest: Covariance, form: Covariance, usual: tuple[float, float] | None
) -> np.ndarray:
    """The posterior over `SIZES`, with a prior that is even in the logarithm unless a size is `usual`."""
    # Both are diagonal in these axes. With some of the form in it, the second is definite.
    base = 0.01**2
    ratios, axes = linalg.eigh(form, rest + base * form)
    variances = np.maximum(1 - base * ratios, 1e-12) + SIZES[:, None] ** 2 * np.maximum(ratios, 0)
    deviance = np.sum(np.log(variances) + (residual @ axes) ** 2 / variances, axis=1)
    deviance += (
        (np.log(SIZES / usual[0]) / usual[1]) ** 2
        if usual
        else (np.log(np.maximum(SIZES / LARGE[0], 1)) / LARGE[1]) ** 2
    )
    chances = np.exp((deviance.min() - deviance) / 2)
    return chances / chances.sum()
