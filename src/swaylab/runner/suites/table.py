"""The rows of peaks.csv."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from swaylab.base.units import SI_UNITS
from swaylab.models.peaks import PeakFinder, Peaks
from swaylab.models.ranges import MARGIN, input_peaks, reach
from swaylab.runner.checkpoints import Result, digest
from swaylab.runner.suites import intensity
from swaylab.runner.suites.batches import RunBatch

DRIFT, DRIFT_RATIO = "peak_drift (m)", "peak_drift_ratio"
RESIDUAL, RESIDUAL_RATIO = "residual_drift (m)", "residual_drift_ratio"
ACCELERATION = "peak_floor_acceleration (m/s2)"
FLAGS = ("collapsed", "converged", "extrapolated")
DIGITS = 6


class PeakTable:
    """The columns of peaks.csv for one model.

    `run` gives the `computed` ones. `overall` are the demands that sum up a run, the main one first.
    """

    def __init__(self, finder: PeakFinder, drawn: Sequence[str]) -> None:
        self.finder = finder
        demands = list(finder.demands.values())
        self._drifts = [i for i, demand in enumerate(demands) if demand.kind == "drift"]
        self._floors = [i for i, demand in enumerate(demands) if demand.kind == "floor acceleration"]
        heights = [demands[i].height for i in self._drifts]
        self._heights = np.array(heights) if heights and None not in heights else None

        self.intensities = intensity.measures(finder.model.channels, finder.period)
        self._summaries = [DRIFT_RATIO, RESIDUAL_RATIO] * (self._heights is not None)
        self._summaries += [DRIFT, RESIDUAL] * bool(self._drifts) + [ACCELERATION] * bool(self._floors)
        each = [f"{name} ({SI_UNITS[str(d.channel.measures)]})" for name, d in finder.demands.items()]
        self.overall = self._summaries or each[:4]
        self.computed = [*self.intensities, *self._summaries, *FLAGS, *each]
        # An oscillator's one story has no name of its own.
        stories = [demands[i].story or "signed_" for i in self._drifts]
        self.computed += [f"{story}residual_drift (m)" for story in stories]
        self.computed += [f"{name} ({finder.unit(name)})".removesuffix(" ()") for name in drawn]
        self.columns = ["record", "scale", "draw", *self.computed]

    def key(self) -> str:
        """Equal for tables that must give equal rows for the same batch."""
        model = self.finder.model
        data, arrays = model.pack()
        settings = [part.to_table() for part in (model.options, *model.channels.values())]
        return digest(
            self.columns,
            self.finder.period,
            dict(model.ranges),
            settings,
            data,
            *map(np.asarray, arrays.values()),
        )

    def run(self, batch: RunBatch) -> Result:
        """The work of a batch. It needs no file, so it may be done on any machine."""
        finder, runs = self.finder, batch.runs
        peaks = finder.peaks(runs)
        strengths = [intensity.intensities(r, finder.model.channels, finder.period) for r in runs.records]
        largest = np.where(peaks.collapsed[:, None], np.inf, peaks.largest)
        residual = np.where(peaks.collapsed[:, None], np.inf, peaks.residual[:, self._drifts])
        columns = [
            np.array(strengths)[runs.motion] * np.abs(runs.scale)[:, None],
            *self._summarised(largest, np.abs(residual)),
            peaks.collapsed,
            peaks.converged,
            self._extrapolated(batch, peaks),
            largest,
            residual,
            *runs.values.values(),
        ]
        warnings = [(warning.code, warning.message) for warning in peaks.warnings]
        return {"numbers": _rounded(np.column_stack(columns)), "warnings": warnings}

    def cells(self, batch: RunBatch, numbers: np.ndarray) -> list[list[Any]]:
        labels = [batch.labels[motion] for motion in batch.runs.motion]
        cases = zip(labels, batch.runs.scale.tolist(), batch.draw.tolist(), numbers.tolist(), strict=True)
        rows = [[label, scale, draw, *row] for label, scale, draw, row in cases]
        first = self.columns.index(FLAGS[0])
        flags = slice(first, first + len(FLAGS))
        for row in rows:
            row[flags] = map(int, row[flags])
        return rows

    def _summarised(self, largest: np.ndarray, residual: np.ndarray) -> list[np.ndarray]:
        drift = largest[:, self._drifts]
        parts = {DRIFT: drift, RESIDUAL: residual, ACCELERATION: largest[:, self._floors]}
        if self._heights is not None:
            parts |= {DRIFT_RATIO: drift / self._heights, RESIDUAL_RATIO: residual / self._heights}
        return [parts[name].max(axis=1) for name in self._summaries]

    def _extrapolated(self, batch: RunBatch, peaks: Peaks) -> np.ndarray:
        model, runs = self.finder.model, batch.runs
        largest = dict(zip(self.finder.demands, peaks.largest.T, strict=True))
        given = [input_peaks(model, record) for record in runs.records]
        for name in given[0]:
            largest[name] = np.array([own[name] for own in given])[runs.motion] * np.abs(runs.scale)
        past = [ratio > MARGIN for ratio in reach(model, largest).values()]
        return np.any([np.zeros(len(runs.motion), bool), *past], axis=0)


def _rounded(values: np.ndarray) -> np.ndarray:
    """To `DIGITS` significant digits, by exact powers of ten, so that each number is written short."""
    size = np.abs(values, where=np.isfinite(values) & (values != 0), out=np.ones_like(values))
    places = np.minimum(DIGITS - 1 - np.floor(np.log10(size)), 22)
    up, down = 10 ** np.maximum(places, 0), 10 ** np.maximum(-places, 0)
    return np.round(values * up / down) * down / up
