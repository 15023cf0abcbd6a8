"""Fewer points for a page, with every peak kept."""

from collections.abc import Sequence

import numpy as np

PAGE_POINTS = 600_000
CURVE_POINTS = (400, 30_000)


def points_per_curve(lengths: Sequence[int]) -> int:
    """The most that any one curve may keep, for the page to stay within its points."""
    least, most = CURVE_POINTS
    while most > least and np.minimum(lengths, most).sum() > PAGE_POINTS:
        most = int(0.9 * most)
    return most


def keep_extremes(x: np.ndarray, y: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """About `most` points: the highest and lowest of each stretch, and of a loop the furthest each way."""
    if len(x) <= most:
        return x, y
    axes = [y] if np.all(x[1:] >= x[:-1]) else [x, y]
    width = -(-len(x) * 2 * len(axes) // most)
    starts = np.arange(0, len(x), width)
    kept = [np.array([0, len(x) - 1])]
    for values in axes:
        stretches = np.pad(values, (0, -len(x) % width), mode="edge").reshape(-1, width)
        finite = np.isfinite(stretches)
        kept.append(starts + np.where(finite, stretches, np.inf).argmin(axis=1))
        kept.append(starts + np.where(finite, stretches, -np.inf).argmax(axis=1))
    index = np.unique(np.concatenate(kept))
    return x[index], y[index]
