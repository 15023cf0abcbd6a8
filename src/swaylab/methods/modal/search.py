"""Poles and participations by variable projection. Modes are added one by one, where each explains most."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from swaylab.estimation.least_squares import Normal, levenberg_marquardt
from swaylab.mechanics.structures.modal import LEAST_DAMPING, MAX_DAMPING, MAX_MODES
from swaylab.methods.modal.regression import ModalRegression, Poles, regress

CANDIDATE_DAMPING = (0.04, 0.3)
# A mode is kept if it removes this share of the held-out error, and this share of the motion.
LEAST_GAIN, LEAST_SHARE = 0.02, 1e-6
NEGLIGIBLE_LOSS = 0.005
PATIENCE = 2
# A term with this much damping has no peak to speak of. Polishing never sharpens it again.
RESIDUAL_DAMPING = 0.5
# An undamped term with so few cycles in a record follows the slow drift of integrated signals.
DRIFT_DAMPING, DRIFT_CYCLES = 1e-3, 10
STEP = 1e-6


class ModalTerms(NamedTuple):
    """A `residual` term corrects the response, but the records do not show it to be a resonance."""

    regression: ModalRegression
    poles: Poles
    residual: np.ndarray


def search(
    candidates: Sequence[ModalRegression], modes: int | None, advance: Callable[[int], None]
) -> ModalTerms:
    """So many `modes`, or those that lower the error on held-out samples.

    `candidates` differ in the inputs' interpolation. The best is kept, or false modes would make up for it.
    """
    regression = candidates[0]
    poles = chosen = Poles(np.zeros(0), np.zeros(0), np.zeros((0, regression.sources), complex))
    least = np.inf
    while len(poles.omega) < (modes or min(len(chosen.omega) + PATIENCE, MAX_MODES)):
        poles = refine(regression, with_another(regression, poles))
        best = candidates[int(np.argmin([candidate.held_out_error(poles) for candidate in candidates]))]
        if best is not regression:
            regression, poles = best, refine(best, poles)
        error, added = regression.held_out_error(poles), len(poles.omega) - len(chosen.omega)
        if (
            modes
            or error
            < (1 - least_gain(regression, poles, 2 * regression.sources * added)) * least - LEAST_SHARE
        ):
            chosen, least = poles, error
        advance(1)
    if modes:
        return ModalTerms(regression, refine(regression, chosen, tolerance=1e-6), np.zeros(modes, bool))

    poles, doubtful = false_peaks(regression, chosen)
    poles = refine(regression, poles, tolerance=1e-6)
    drifting = (poles.ratio < DRIFT_DAMPING) & (poles.omega < DRIFT_CYCLES * regression.band[0])
    residual = doubtful | drifting | (poles.ratio >= RESIDUAL_DAMPING)
    return ModalTerms(regression, poles, residual & ~residual.all())


def least_gain(regression: ModalRegression, poles: Poles, unknowns: int) -> float:
    """The share of the error that so many more unknowns must remove, when no fold holds them out.

    It is Schwarz's criterion, which bites when a short burst of shaking leaves few independent samples.
    """
    samples = regression.independent_samples(poles)
    return max(LEAST_GAIN, min(1 - samples ** (-unknowns / samples), 0.9))


def false_peaks(regression: ModalRegression, poles: Poles) -> tuple[Poles, np.ndarray]:
    """Which terms do nearly as well when heavily damped. Those that lose next to nothing are left so.

    Such a term stands in for modes beyond the excited band, or for a lag between sensors. Left sharp, it
    would ring under a broader input.
    """
    error, doubtful = regression.held_out_error(poles) + LEAST_SHARE, np.zeros(len(poles.omega), bool)
    for index in np.argsort(-poles.omega):
        if poles.ratio[index] >= RESIDUAL_DAMPING:
            continue
        ratio = poles.ratio.copy()
        ratio[index] = RESIDUAL_DAMPING
        trial = refine(regression, poles._replace(ratio=ratio), 1e-2)
        loss = 1 - error / max(regression.held_out_error(trial), error)
        doubtful[index] = loss < LEAST_GAIN
        poles = trial if loss < NEGLIGIBLE_LOSS else poles
    return poles, doubtful


def with_another(regression: ModalRegression, poles: Poles) -> Poles:
    """Add the pole of a grid that removes most error, when each source is free to excite it."""
    basis = regression.basis(poles)
    gram, residual, each = (
        basis.T @ basis,
        regression.residual(basis),
        np.eye(regression.sources, dtype=complex),
    )

    def explained(omega: float, ratio: float) -> tuple[float, np.ndarray]:
        new = regression.coordinates(omega, ratio, each).view(float)
        overlap, cross = basis.T @ new, new.T @ residual
        own = new.T @ new
        weights = regress(own * (1 + 1e-8 * np.eye(len(own))) - overlap.T @ regress(gram, overlap), cross)
        return float(np.sum(weights * cross)), weights

    low, high = np.log(regression.band)
    grid = [(w, ratio) for ratio in CANDIDATE_DAMPING for w in np.exp(np.arange(low, high, 1.5 * ratio))]
    omega, ratio = max(grid, key=lambda candidate: explained(*candidate)[0])

    # One mode has one shape: keep the mix of sources that carries most of what they explain together.
    weights = explained(omega, ratio)[1]
    residues = weights[::2] - 1j * weights[1::2]
    motion = regression.coordinates(omega, ratio, each) @ residues
    mix = residues @ np.linalg.eigh(motion.conj().T @ motion)[1][:, -1]
    mix = mix / np.linalg.norm(mix) if mix.any() else each[0]
    return Poles(
        np.append(poles.omega, omega), np.append(poles.ratio, ratio), np.vstack([poles.participation, mix])
    )


def refine(regression: ModalRegression, start: Poles, tolerance: float = 1e-3) -> Poles:
    """Refine the poles and participations. A frequency is scaled by the half-width of its peak."""
    count, each = len(start.omega), np.eye(regression.sources, dtype=complex)
    mixed = regression.sources > 1

    def poles_at(point: np.ndarray) -> Poles:
        table = point.reshape(count, -1)
        mix = start.participation + (table[:, 2::2] + 1j * table[:, 3::2] if mixed else 0)
        return Poles(start.omega * np.exp(start.ratio * table[:, 0]), np.exp(table[:, 1]), mix)

    def slopes(omega: float, ratio: float, mix: np.ndarray, width: float) -> np.ndarray:
        """A mode's z, differentiated by each of its unknowns."""
        by_source = regression.coordinates(omega, ratio, each)
        moved = [(omega * np.exp(width * STEP), ratio), (omega, ratio * np.exp(STEP))]
        columns = [
            (regression.coordinates(*pole, mix[:, None]) - by_source @ mix[:, None]) / STEP for pole in moved
        ]
        return np.hstack(columns + [np.kron(by_source, [1, 1j])] * mixed)

    def linearise(point: np.ndarray) -> Normal:
        poles = poles_at(point)
        changes = np.hstack([slopes(*mode) for mode in zip(*poles, start.ratio, strict=True)])
        return _projected(regression, regression.basis(poles), changes.view(float), count)

    def costs(points: np.ndarray) -> np.ndarray:
        return np.array(
            [np.sum(regression.residual(regression.basis(poles_at(point))) ** 2) for point in points]
        )

    point = np.zeros((count, 2 + 2 * regression.sources * mixed))
    low, high = point - np.inf, point + np.inf
    least = np.where(start.ratio < RESIDUAL_DAMPING, LEAST_DAMPING, RESIDUAL_DAMPING + STEP)
    point[:, 1], low[:, 1], high[:, 1] = np.log(start.ratio), np.log(least), np.log(MAX_DAMPING)
    low[:, 0], high[:, 0] = (np.log(edge / start.omega) / start.ratio for edge in regression.band)
    bounds = low.ravel(), high.ravel()
    solution = levenberg_marquardt(
        linearise, costs, point.ravel(), steps=40, tolerance=tolerance, bounds=bounds, longest_step=2
    )
    omega, ratio, mix = poles_at(solution.point)
    return Poles(omega, ratio, mix / np.linalg.norm(mix, axis=1, keepdims=True))


def _projected(regression: ModalRegression, basis: np.ndarray, changes: np.ndarray, modes: int) -> Normal:
    """Kaufman's normal equations: what the linear gains can absorb is taken out of each of the `changes`."""
    gram, overlap, own = basis.T @ basis, basis.T @ changes, changes.T @ changes
    weights = regression.solve(gram, basis.T @ regression.target)
    residual = basis @ weights - regression.target
    # For each unknown, the gains of the real and the imaginary part of its mode's z.
    unknowns = changes.shape[1] // 2
    gains = np.repeat(weights[: 2 * modes].reshape(modes, 2, -1), unknowns // modes, axis=0)
    hessian = np.zeros((unknowns, unknowns))
    for outputs, columns in regression.groups(modes):
        left = own - overlap[columns].T @ regress(gram[np.ix_(columns, columns)], overlap[columns])
        seen = gains[..., outputs].reshape(2 * unknowns, -1)
        hessian += (left * (seen @ seen.T)).reshape(unknowns, 2, unknowns, 2).sum(axis=(1, 3))
    gradient = np.sum(gains * (changes.T @ residual).reshape(gains.shape), axis=(1, 2))
    return Normal(float(np.sum(residual**2)), gradient, hessian)
