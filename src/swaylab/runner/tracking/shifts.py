"""The control chart's statistic: the shift that the last few records share, and its limit."""

import numpy as np
from jaxtyping import Float
from numpy.lib.stride_tricks import sliding_window_view

# A change lasts if all but one of so many records show it, the latest among them.
WINDOW = 5
# The limit is set from so many simulated false alarms, in runs of records of this length.
SIMULATED_SPELLS, RUN = 10, 20_000


def lasting_shifts(
    residuals: Float[np.ndarray, "record mode"], precisions: Float[np.ndarray, "record mode mode"]
) -> tuple[Float[np.ndarray, " record"], Float[np.ndarray, "record mode"]]:
    """For each record, the shift's size in standard deviations of one record, and the shift itself."""
    values = np.nan_to_num(residuals)
    pulls = np.einsum("rmn,rn->rm", precisions, values)
    # Each record has the same say in the direction, however wild it is.
    weights = 1 / np.sqrt(np.maximum(np.sum(pulls * values, axis=1), values.shape[1]))
    information = _windows(weights[:, None, None] * precisions).sum(axis=-1) + 1e-6 * np.eye(values.shape[1])
    shifts = np.linalg.solve(information, _windows(weights[:, None] * pulls).sum(axis=-1)[..., None])[..., 0]
    lengths = np.einsum("rmw,rm->rw", np.einsum("rmnw,rn->rmw", _windows(precisions), shifts), shifts)
    along = np.einsum("rmw,rm->rw", _windows(pulls), shifts) / np.sqrt(np.maximum(lengths, 1e-300))
    return _shared(along), shifts


def control_limit(memory: Float[np.ndarray, "direction lag"], records: int) -> float:
    """The size that begins one spell in so many normal `records`, whose likeness `memory` describes."""
    from scipy.signal import lfilter

    random, peaks = np.random.default_rng(0), []
    runs = -(-SIMULATED_SPELLS * records // RUN)
    for _ in range(runs):
        values = np.array([lfilter([1], np.r_[1, -row], random.normal(size=RUN)) for row in memory]).T
        values /= values.std(axis=0)
        weighted = values / np.sqrt(np.maximum(np.sum(values**2, axis=1, keepdims=True), len(memory)))
        shifts = _windows(weighted).sum(axis=-1)
        shifts /= np.linalg.norm(shifts, axis=1, keepdims=True)
        sizes = _shared(np.einsum("rmw,rm->rw", _windows(values), shifts))
        # One peak for each stretch that could hold a spell of its own.
        peaks.append(sizes.reshape(-1, 4 * WINDOW).max(axis=1))
    return float(np.sort(np.concatenate(peaks))[-round(runs * RUN / records)])


def _windows(values: np.ndarray) -> np.ndarray:
    """Each row with those before it, along a new last axis."""
    padded = np.concatenate([np.zeros((WINDOW - 1, *values.shape[1:])), values])
    return sliding_window_view(padded, WINDOW, axis=0)


def _shared(along: np.ndarray) -> np.ndarray:
    return np.maximum(np.minimum(np.sort(along, axis=1)[:, 1], along[:, -1]), 0)
