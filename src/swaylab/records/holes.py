"""Samples that a logger lost or marked as missing, and the bridging of the few that can be bridged."""

import numpy as np

# Holes are bridged up to this many samples in a row, and this share of a channel.
MAX_RUN = 5
_MAX_SHARE = 0.02
# A shorter channel shows neither its range nor its motion.
_MIN_SAMPLES = 30
_ORDER = 16

_NINES = [10.0**whole - 10.0**-part for whole in range(2, 10) for part in range(5)]
_OTHERS = [999.25, 6999, 7999, 7777, 8888, 77777, 88888, 32767, 32768, 65535, 2**31 - 1, 2**31, 2**32 - 1]
_CODES = np.round([*_NINES, *_OTHERS], 4)
# Instruments write 9.9e37 or the largest float on overload.
_HUGE = 1e30


def coded(values: np.ndarray) -> np.ndarray:
    """Where a code such as -9999 stands for a missing sample, and is not a value that the signal reached."""
    none = np.zeros(len(values), bool)
    extremes = np.abs([np.fmin.reduce(values), np.fmax.reduce(values)])
    if not (np.isin(extremes, _CODES) | (extremes >= _HUGE)).any():
        return none
    suspect = np.isin(np.abs(values), _CODES) | (np.abs(values) >= _HUGE)
    known = ~suspect & np.isfinite(values)
    rest = values[known]
    if len(rest) < _MIN_SAMPLES or not np.ptp(rest):
        return suspect & (values < 0) if suspect.sum() >= _MIN_SAMPLES > len(rest) else none
    # A hammer's blow or a clipped peak also stands apart, but less far, and a code is mostly negative.
    outside = ((values < rest.min() - 0.5 * np.ptp(rest)) & (values < 0)) | (
        values > rest.max() + 3 * np.ptp(rest)
    )
    around = np.interp(np.arange(len(values)), np.flatnonzero(known), rest)
    leaps = np.abs(values - around) > 3 * np.abs(np.diff(rest)).max()
    return suspect & (outside | leaps)


def few(holes: int, samples: int) -> bool:
    return samples >= _MIN_SAMPLES and holes <= max(1, _MAX_SHARE * samples)


def bridgeable(holes: np.ndarray) -> np.ndarray:
    """The positions of the holes in short runs, unless they are many."""
    edges = np.flatnonzero(np.diff(holes, prepend=False, append=False))
    runs = edges[1::2] - edges[::2]
    short = np.flatnonzero(holes)[np.repeat(runs <= MAX_RUN, runs)]
    return short if few(len(short), len(holes)) else short[:0]


def bridged(values: np.ndarray, holes: np.ndarray) -> np.ndarray:
    """The values with the NaN at these positions filled in. Any other NaN stays.

    The holes take the values that best continue an autoregression of the channel, forwards and backwards
    (Janssen's method). Unlike a spline, that holds down to a few samples a period.
    """
    from scipy import sparse
    from scipy.sparse.linalg import spsolve

    known = np.flatnonzero(np.abs(values) < 1e100)
    if len(known) < _MIN_SAMPLES:
        return values
    mean = values[known].mean()
    series = np.interp(np.arange(len(values)), known, values[known] - mean)
    lags = np.arange(min(_ORDER, len(known) // 8) + 1)
    starts = known[: 1 - len(lags)][known[len(lags) - 1 :] - known[: 1 - len(lags)] == lags[-1]]
    if len(starts) > 2 * len(lags):
        windows = series[starts[:: 1 + len(starts) // 5000, None] + lags]
        weights = np.append(-np.linalg.lstsq(windows[:, :-1], windows[:, -1], rcond=1e-6)[0], 1)
        starts = np.unique(np.clip(holes[:, None] - lags, 0, len(series) - len(lags)))
        places = (starts[:, None] + lags).ravel(), len(lags) * np.arange(len(starts) + 1)
        shape = len(starts), len(series)
        errors = sparse.vstack(
            [
                sparse.csr_array((np.tile(way, len(starts)), *places), shape)
                for way in (weights, weights[::-1])
            ]
        ).tocsc()
        free = errors[:, holes]
        series[holes] -= spsolve((free.T @ free).tocsc(), free.T @ (errors @ series))
    filled = values.copy()
    filled[holes] = series[holes] + mean
    return filled
