"""A history in a few numbers: each mode's usual values and dependence, and each spell of alarm."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import special

from swaylab.runner.tracking.chart import Chart
from swaylab.runner.tracking.dependence import independent_records
from swaylab.runner.tracking.history import SHAKING, History


@dataclass(frozen=True)
class Effect:
    """A frequency's relative change, with its interval, as a condition goes from `least` to `greatest`."""

    value: float
    low: float
    high: float
    least: float
    greatest: float


@dataclass(frozen=True)
class TrackedMode:
    """The baseline's median frequency and damping. The mode was `found` in so many of all the records.

    `shape` follows the result's `channels`, and `dependence` is by condition.
    """

    mode: int
    frequency_hz: float
    damping_ratio: float | None
    found: int
    shape: tuple[float | None, ...]
    dependence: Mapping[str, Effect]


@dataclass(frozen=True)
class Spell:
    """So many `records` in alarm in a row. `changes` holds each mode's median change, as a share."""

    first: str
    last: str
    records: int
    changes: tuple[float | None, ...]


def tracked_modes(
    history: History, chart: Chart | None, baseline: int, shapes: np.ndarray
) -> list[TrackedMode]:
    modes = []
    for index, (hertz, shape) in enumerate(zip(history.hertz.T, shapes, strict=True)):
        rows = slice(baseline if np.isfinite(hertz[:baseline]).any() else None)
        scaled = shape / shape[np.nanargmax(np.abs(shape))] if len(shape) else shape
        modes.append(
            TrackedMode(
                mode=index + 1,
                frequency_hz=_median(hertz[rows]) or 0.0,
                damping_ratio=_median(history.damping[rows, index]),
                found=int(np.isfinite(hertz).sum()),
                shape=tuple(float(entry) if np.isfinite(entry) else None for entry in scaled),
                dependence=_effects(chart, index) if chart and index in chart.watched else {},
            )
        )
    return modes


def along(chart: Chart, condition: str, values: np.ndarray) -> np.ndarray:
    """The dependence's terms at these values of one condition, with the others at their usual ones."""
    usual = {name: np.full(len(values), np.median(x[chart.learnt])) for name, x in chart.conditions.items()}
    return chart.dependence.terms(usual | {condition: values}, len(values))


def _effects(chart: Chart, mode: int) -> dict[str, Effect]:
    column, dependence = chart.watched.tolist().index(mode), chart.dependence
    residuals = chart.residuals[chart.learnt, column]
    residuals = residuals[np.isfinite(residuals)]
    worth = independent_records(residuals)
    freedom = max(worth - len(dependence.spread), 1)
    variance = np.mean(residuals**2) * len(chart.learnt) / freedom
    effects = {}
    for name, ends in dependence.ranges.items():
        step = np.diff(along(chart, name, np.array(ends)), axis=0)[0]
        reach = special.stdtrit(freedom, 0.975) * np.sqrt(variance * max(step @ dependence.spread @ step, 0))
        changes = np.expm1(step @ dependence.coefficients[:, column] + reach * np.array([0, -1, 1]))
        effects[name] = Effect(*changes.tolist(), *(np.exp(ends).tolist() if name == SHAKING else ends))
    return effects


def runs_of(flags: np.ndarray) -> np.ndarray:
    """The first row of each unbroken run of flags, and the row after its last."""
    return np.flatnonzero(np.diff(np.r_[False, flags, False])).reshape(-1, 2)


def spells_of(history: History, chart: Chart) -> list[Spell]:
    changes = np.full(history.hertz.shape, np.nan)
    changes[:, chart.watched] = np.expm1(chart.residuals)
    return [
        Spell(history.records[a], history.records[b - 1], int(b - a), tuple(map(_median, changes[a:b].T)))
        for a, b in runs_of(chart.alarms)
    ]


def _median(values: np.ndarray) -> float | None:
    known = values[np.isfinite(values)]
    return float(np.median(known)) if len(known) else None
