"""From a start to the most probable values, with the scatter learned and the reduction checked."""

import functools
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np

from swaylab.base.errors import InputError
from swaylab.estimation.estimate import Belief
from swaylab.estimation.modes import starts
from swaylab.estimation.modes.misfit import Comparison, ModeMisfit
from swaylab.estimation.modes.scatter import Scatter
from swaylab.estimation.unknowns import Values
from swaylab.mechanics.structures.matrices import Matrices
from swaylab.records.mode_tables import TargetMode

ROUNDS = 6
# An updated model is there to match the frequencies. One that is missed by more than this share gains
# weight against the shapes, until it counts as known to the second share. That may cost so much mean MAC.
MATCHED, TIGHTEST, SPARED = 0.01, 0.002, 0.05
# With this share of a known shift's square in the variance, an interval about the shifted value is near 95%.
SHIFTED = 0.6
# A reduction holds the modes up to this many times the highest measured frequency, and so many corrections.
REACH, CORRECTIONS = 1.5, 100
# Past this error in a frequency, or in the angle of a shape, a reduction is made again at the answer.
EXACT_FREQUENCY, EXACT_SHAPE = 2e-5, 1e-3
# Below this MAC a measured mode is none of the model's.
UNPAIRED = 0.4


@dataclass(frozen=True, eq=False)
class Settled:
    """`reduction_error` is the largest share by which the reduced frequencies missed the whole model's."""

    misfit: ModeMisfit
    best: Belief
    scatter: Scatter
    reduction_error: float = 0.0
    # The most probable answer, if this one has left it to match the frequencies.
    likeliest: "Settled | None" = None
    unpaired: tuple[TargetMode, ...] = ()

    @functools.cached_property
    def slopes(self) -> tuple[Comparison, np.ndarray]:
        return self.misfit.slopes(self.best.point)

    @functools.cached_property
    def error(self) -> np.ndarray:
        return self.scatter.error(self.misfit, self.slopes[0])

    @functools.cached_property
    def gain(self) -> np.ndarray:
        """How far a unit of each residual moves the answer."""
        weighted = np.linalg.solve(self.misfit.noise, jacobian := self.slopes[1]).T
        return np.linalg.solve(weighted @ jacobian + self.best.prior.precision.shared, weighted)

    @functools.cached_property
    def covariance(self) -> np.ndarray:
        """What the residuals' errors add, and what is left of the prior. It is nowhere wider than that."""
        if self.likeliest:
            shift = self.best.point - self.likeliest.best.point
            return self.likeliest.covariance + SHIFTED * np.outer(shift, shift)
        precision, left = (
            self.best.prior.precision.shared,
            np.eye(len(self.gain)) - self.gain @ self.slopes[1],
        )
        root = np.linalg.cholesky(precision)
        covariance = self.gain @ self.error @ self.gain.T + left @ np.linalg.solve(precision, left.T)
        shares, axes = np.linalg.eigh(root.T @ covariance @ root)
        axes = np.linalg.solve(root.T, axes)
        return axes * np.minimum(shares, 1) @ axes.T


def reduced_at(misfit: ModeMisfit, values: Values) -> ModeMisfit:
    """If its structure is reduced, with the reduction made at these values."""
    structure = misfit.structure
    if isinstance(structure, Matrices) and structure.is_reduced:
        count = max(Counter(mode.table for mode in misfit.measured).values())
        settings = {
            "at": structure.with_values(values).factors,
            "up_to": REACH * max(mode.hertz for mode in misfit.measured),
            "corrections": CORRECTIONS,
            "corrected": 2 * count + 4,
            "fewest": count + 6,
        }
        misfit = replace(misfit, structure=structure.reduced_with(**settings))
    for count in Counter(mode.table for mode in misfit.measured).values():
        if count > misfit.candidates:
            raise InputError(f"a table has {count} modes, and the structure {misfit.candidates}; give fewer")
    return misfit


def search(misfit: ModeMisfit, start: Values, seed: int) -> Values:
    """The best of a few starts, under weights that allow for a model that is far off."""
    noise = Scatter(Scatter().likely._replace(model=0.0))
    misfit = replace(misfit, noise=noise.noise(misfit, misfit.compared(misfit.unknowns.point(start))))
    prior, options = misfit.prior(start), starts.candidates(misfit, start, np.random.default_rng(seed))
    stable = np.isfinite(misfit.costs(np.array([misfit.unknowns.point(values) for values in options])))
    found = [misfit.minimise(prior, v, 15, 0.3) for v, stands in zip(options, stable, strict=True) if stands]
    return min(found, key=lambda belief: belief.cost).values


def settle(misfit: ModeMisfit, start: Values, values: Values) -> Settled:
    """A mode that the model does not have is left out, so that it pulls nothing."""
    scatter = Scatter()
    for number in range(ROUNDS):
        prior, point, before = misfit.prior(start, values), misfit.unknowns.point(values), scatter
        found, jacobian = misfit.slopes(point)
        spread = jacobian @ np.linalg.solve(prior.precision.shared, jacobian.T)
        for _ in range(1 if number else 2):
            scatter = scatter.learned(misfit, found, found.residual + jacobian @ (prior.mean - point), spread)
        misfit = replace(misfit, noise=scatter.noise(misfit, found))
        best = misfit.minimise(prior, values)
        values = best.values
        if best.gain < 0.1 and np.allclose(scatter.likely, before.likely, 0.2, 1e-4):
            break
    mac = np.nan_to_num(misfit.compared(best.point).mac, nan=1.0)
    if mac.min() < UNPAIRED:
        if np.sum(mac < UNPAIRED) > len(mac) / 2:
            raise InputError(
                f"most measured shapes are like none of the model's (MAC down to {mac.min():.2f}); check "
                "each channel's place and sign"
            )
        rest = misfit.without(int(mac.argmin()))
        again = settle(rest, start, search(rest, start, 0))
        return replace(again, unpaired=(misfit.measured[mac.argmin()], *again.unpaired))
    likeliest = Settled(misfit, best, scatter)
    misfit, best = _matched(misfit, best)
    moved = best is not likeliest.best
    for _ in range(ROUNDS):
        exact = reduced_at(misfit, best.values)
        missed = np.abs(exact.compared(best.point).residual - misfit.compared(best.point).residual)
        misfit, error = exact, float(missed[: len(mac)].max())
        if error <= EXACT_FREQUENCY and missed.max() <= EXACT_SHAPE:
            break
        best = misfit.minimise(best.prior, best.values)
    return Settled(misfit, best, scatter, error, likeliest if moved else None)


def _matched(misfit: ModeMisfit, best: Belief) -> tuple[ModeMisfit, Belief]:
    """With more weight on each frequency that is missed, if that matches them and spares the shapes."""
    count, given, macs = len(misfit.measured), (misfit, best), misfit.compared(best.point).mac
    for _ in range(2 * ROUNDS):
        found, deviations = misfit.compared(best.point), misfit.noise.diagonal()[:count] ** 0.5
        missed = np.abs(found.residual[:count])
        if np.nansum(macs - found.mac) > SPARED * count:
            return given
        if not np.any((missed > MATCHED) & (deviations > 1.01 * TIGHTEST)):
            break
        wanted = deviations * np.sqrt(0.6 * MATCHED / np.maximum(missed, 0.6 * MATCHED))
        shares = np.ones(len(misfit.noise))
        shares[:count] = np.minimum(np.maximum(wanted, TIGHTEST) / deviations, 1)
        misfit = replace(misfit, noise=misfit.noise * np.outer(shares, shares))
        best = misfit.minimise(best.prior, best.values, 15, 0.02)
    return (misfit, best) if missed.max() < 2 * MATCHED else given
