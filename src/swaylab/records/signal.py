"""Derivatives, integrals, resampling and filtering of sampled signals. Time is the first axis."""

import math
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from swaylab.base.errors import InputError
from swaylab.records.channels import MOTIONS

# A spline of this degree differentiates twice to about 0.1% at 0.3 of the sampling rate.
_DEGREE = 9
_MARGIN = 24


def _continuation(values: np.ndarray) -> np.ndarray:
    """The next samples by linear prediction, which is exact for a few sines and polynomials."""
    recent = values[-128:]
    order = min(12, len(recent) // 3)
    if order < 2 or not np.isfinite(recent).all():
        return values[-1] + (values[-1] - values[-2]) * np.arange(1, _MARGIN + 1)
    # Fitting forwards and backwards at once keeps the prediction from growing.
    windows = np.vstack([sliding_window_view(run, order + 1) for run in (recent, recent[::-1])])
    weights = np.linalg.lstsq(windows[:, :-1], windows[:, -1], rcond=1e-12)[0]
    extended = list(recent[-order:])
    for _ in range(_MARGIN):
        extended.append(weights @ extended[-order:])
    return np.array(extended[order:])


def _curve(values: np.ndarray) -> Any:
    """A smooth curve through the samples, over their index. It is continued so that its ends do not ring."""
    from scipy.interpolate import make_interp_spline

    before = np.apply_along_axis(_continuation, 0, values[::-1])[::-1]
    after = np.apply_along_axis(_continuation, 0, values)
    index = np.arange(-_MARGIN, len(values) + _MARGIN)
    return make_interp_spline(index, np.concatenate([before, values, after]), _DEGREE, check_finite=False)


def _accumulated(increments: np.ndarray) -> np.ndarray:
    return np.concatenate([np.zeros((1, *increments.shape[1:])), np.cumsum(increments, axis=0)])


def convert_motion(values: np.ndarray, dt: float, source: str, target: str) -> np.ndarray:
    """A displacement, velocity or acceleration as another of the three.

    Integrals start from rest, and are exact for a signal that is linear between samples.
    """
    values = np.asarray(values, float)
    if source == target:
        return values
    if source not in MOTIONS or target not in MOTIONS:
        raise InputError(f"a {source} cannot be made into a {target}; give a {target}")
    order = MOTIONS.index(target) - MOTIONS.index(source)
    if order > 0:
        return _curve(values - values[0])(np.arange(len(values)), order) / dt**order
    once = _accumulated(dt * (values[:-1] + values[1:]) / 2)
    return once if order == -1 else _accumulated(dt * once[:-1] + dt**2 * (values[:-1] / 3 + values[1:] / 6))


def _without_aliases(values: np.ndarray, ratio: float) -> np.ndarray:
    """Low-pass for a step `ratio` times as long: flat to 0.4 of the new rate, and 80 dB down from 0.5."""
    from scipy.signal import firwin, oaconvolve

    half = math.ceil(26 * ratio)
    taps = firwin(2 * half + 1, 0.45 / ratio, window=("kaiser", 8.0), fs=1)
    others = values.ndim - 1
    padded = np.pad(values, [(half, half)] + [(0, 0)] * others, mode="reflect", reflect_type="odd")
    return oaconvolve(padded, taps.reshape(-1, *[1] * others), mode="valid", axes=0)


def sample_at(values: np.ndarray, dt: float, offset: float, new_dt: float, count: int) -> np.ndarray:
    """`count` samples `new_dt` apart, from `offset` seconds after the first of `values`."""
    values = np.asarray(values, float)
    if new_dt > 1.01 * dt:
        values = _without_aliases(values, new_dt / dt)
    return _curve(values)((offset + new_dt * np.arange(count)) / dt)


def band_pass(values: np.ndarray, dt: float, low: float, high: float) -> np.ndarray:
    """Fourth-order Butterworth filters, forwards and backwards. An edge at 0 or past Nyquist is left open."""
    from scipy.signal import butter, sosfiltfilt

    # At the ends, mirroring keeps the mean for the high-pass; turning over keeps the slope for the low-pass.
    for edge, kind, padding in ((low, "highpass", "even"), (high, "lowpass", "odd")):
        if 0 < edge < 0.4999 / dt:
            length = min(len(values) - 1, math.ceil(6 / (edge * dt)))
            sections = butter(4, edge, kind, fs=1 / dt, output="sos")
            values = sosfiltfilt(sections, values, axis=0, padtype=padding, padlen=length)
    return values
