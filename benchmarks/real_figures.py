"""Estimates beside their truth, and the figures that judge them."""

from typing import NamedTuple

import numpy as np


class Judged(NamedTuple):
    """Arrays of one draw, as shares of a scale. Where no interval is given, none covers."""

    error: np.ndarray
    half_width: np.ndarray
    covered: np.ndarray

    @classmethod
    def of(cls, intervals, truth, scale):
        """`intervals` has a (value, low, high) for each true value."""
        value, low, high = np.array(intervals, float).T
        return cls((value - truth) / scale, (high - low) / (2 * scale), (low <= truth) & (truth <= high))

    def __str__(self):
        worst = np.abs(self.error).argmax()
        covered = f"covers {self.covered.sum()}/{len(self.error)}"
        return f"worst {self.error[worst]:+.1%} ±{self.half_width[worst]:.1%} (no. {worst + 1}), {covered}"


def summary(draws, limit):
    """Pooled errors against `limit`, coverage, and whether the intervals are narrow enough to count."""
    if not draws:
        return "none"
    error, width, covered = map(np.concatenate, zip(*draws, strict=True))
    rms, mean = np.sqrt(np.mean(error**2)), np.nanmean(width)
    whole = sum(np.abs(draw.error).max() <= limit for draw in draws)
    return (
        f"{np.mean(np.abs(error) <= limit):.1%} of {len(error)} within {100 * limit:g}% "
        f"(all, in {whole} of {len(draws)} draws); RMS {rms:.2%}, worst {np.abs(error).max():.1%}; "
        f"cover {covered.mean():.1%}; mean half-width {mean:.3%} against {3 * rms:.3%} or 5%"
        f" ({'met' if mean < max(3 * rms, 0.05) else 'too wide'}); {np.isnan(width).sum()} with no interval"
    )


def drift_names(response, stories, direction="x"):
    """A shear building's names have no direction."""
    infix = f".{direction}" if f"story.1.{direction}.drift" in response.signals else ""
    return [f"story.{story}{infix}.drift" for story in range(1, stories + 1)]


def predicted_drifts(response, stories, direction="x"):
    """The truth's first story is measured from the ground sensor, and so it is here on a flexible base."""
    names = drift_names(response, stories, direction)
    names[0] = (
        f"floor.1.{direction}.displacement"
        if f"floor.0.{direction}.displacement" in response.signals
        else names[0]
    )
    return [(response.peak(name), *response.peak_intervals[name]) for name in names]


def fitted_drifts(fit, direction="x"):
    """Of a fit to one record."""
    entries = sorted(fit.details["drifts"], key=lambda entry: entry["story"])
    return [(e["value"], e["low"], e["high"]) for e in entries if e["direction"] == direction]


def listed_faults(fit):
    return sorted({(entry["channel"], entry["fault"]) for entry in fit.details.get("sensors", [])})
