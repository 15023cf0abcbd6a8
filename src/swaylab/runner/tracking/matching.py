"""Which of a record's modes is which of the known ones. Shapes are NaN at channels that they lack."""

import numpy as np
from jaxtyping import Bool, Float
from scipy.optimize import linear_sum_assignment

LEAST_MAC, CLEAR_MAC = 0.7, 0.9
# Distances between frequencies are those of their logarithms. Shapes mix within the first.
CROSSING, NEAR, FAR = 0.06, 0.2, 0.9
# Past this mean of 1 - MAC, a sensor may be to blame.
POOR_MATCH = 0.05

Shapes = Float[np.ndarray, "mode channel"]
Pairs = Float[np.ndarray, "found known"]


def mac(found: Shapes, known: Shapes, used: np.ndarray | bool = True) -> np.ndarray:
    """The modal assurance criterion over the `used` channels that both have, and 1 if there are none.

    `used` may hold several choices of channels, along leading axes.
    """
    weights = np.atleast_1d(used)[..., None, :]
    has_found, has_known = weights * np.isfinite(found), np.isfinite(known).T
    a, b = weights * np.where(np.isfinite(found), found, 0), np.where(has_known, known.T, 0)
    sizes = (a**2 @ has_known) * (has_found @ b**2)
    return np.where(has_found @ has_known, (a @ b) ** 2 / np.maximum(sizes, 1e-300), 1.0)


def trusted_channels(found: Shapes, known: Shapes, distance: Pairs) -> Bool[np.ndarray, " channel"]:
    """The record's channels, less one or two if they alone keep its shapes from matching.

    A failed sensor spoils one entry of every shape, which no change in the structure does.
    """
    used = np.isfinite(found).any(axis=0)
    near = distance < NEAR
    rows = near.any(axis=1)
    if not rows.any():
        return used

    def mismatch(choices: np.ndarray) -> np.ndarray:
        return 1 - (mac(found[rows], known, choices) * near[rows]).max(axis=-1).mean(axis=-1)

    whole, fewer = mismatch(used), used
    if whole < POOR_MATCH:
        return used
    # Fewer channels match more easily, so a second must gain more, and leave two.
    for share in (1 / 3, 1 / 6)[: used.sum() // 2]:
        choices = (fewer & ~np.eye(len(used), dtype=bool))[fewer]
        left = mismatch(choices)
        fewer = choices[left.argmin()]
        if left.min() < share * whole:
            return fewer
    return used


def assign(
    macs: Pairs, distance: Pairs, reach: float, clear: Pairs, weights: np.ndarray
) -> list[tuple[int, int]]:
    """The pairs of a found and a known mode, which `weights` favours.

    Frequencies are within `reach`, unless the shapes alone are `clear`, as they may be after heavy damage.
    """
    # Where two modes cross, the record shows mixtures of their shapes.
    crossing = distance < CROSSING
    mixed = crossing & (macs > 0.3) & (np.sum(macs * crossing, axis=1, keepdims=True) > CLEAR_MAC - 0.1)
    allowed = mixed | ((macs > LEAST_MAC) & (distance < np.where(clear, FAR, reach)))
    likeness = allowed * weights * macs**2 / (1 + (2 * distance / reach) ** 2)
    pairs = zip(*linear_sum_assignment(likeness, maximize=True), strict=True)
    return [(int(found), int(known)) for found, known in pairs if allowed[found, known]]
