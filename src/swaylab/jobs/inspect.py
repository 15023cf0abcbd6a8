"""List the channels of a record."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np

from swaylab.base.errors import Notice
from swaylab.base.result import Columns, Result, columns_of, counted
from swaylab.base.units import raw_factor
from swaylab.records.health import check_health
from swaylab.records.reading import read
from swaylab.records.record import Signal


@dataclass(frozen=True)
class ChannelSummary:
    """None stands for what the file does not state. `peak` is SI, or as stored if the unit is unknown."""

    name: str
    samples: int
    dt: float | None
    quantity: str | None
    unit: str | None
    peak: float | None
    start: float
    even: bool
    missing: int
    description: str | None
    date: str | None
    azimuth: float | None
    dip: float | None
    component: str | None


@dataclass(frozen=True)
class Inspection(Result):
    """What `inspect` found: its `channels`, and the shapes of other `arrays` that a study can name.

    >>> table = swaylab.inspect("event.csv").to_frame()
    """

    channels: list[ChannelSummary]
    arrays: dict[str, tuple[int, ...]]
    warnings: list[Notice]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def _summary(self) -> str:
        return f"{counted(len(self.channels), 'channel')}, {counted(len(self.arrays), 'other array')}"

    def _columns(self) -> Columns:
        return columns_of(self.channels, [field.name for field in fields(ChannelSummary)])

    def _overview(self) -> Columns:
        return columns_of(self.channels, ["name", "samples", "dt", "quantity", "unit", "missing"])

    def _plots(self) -> Sequence[Any]:
        # Here, so that listing a file does not load the report.
        from swaylab.report.result_plots import Interval, interval_plot

        spans: dict[str, Interval] = {
            c.name: (c.start, c.start, c.start + c.dt * (c.samples - 1)) if c.dt else (c.start, None, None)
            for c in self.channels
        }
        return [interval_plot("When each channel was recorded, at its usual step", "Time (s)", spans)]


def _summary(name: str, signal: Signal) -> ChannelSummary:
    present = signal.values[np.isfinite(signal.values)]
    peak = float(np.abs(present).max()) * raw_factor(signal.unit) if len(present) else None
    return ChannelSummary(
        name=name,
        samples=len(signal.values),
        dt=signal.dt,
        quantity=signal.quantity,
        unit=signal.unit,
        peak=peak,
        start=signal.start,
        even=signal.times is None,
        missing=len(signal.values) - len(present),
        description=signal.description or None,
        date=signal.date,
        azimuth=signal.azimuth,
        dip=signal.dip,
        component=signal.component,
    )


def inspect(path: str | os.PathLike[str]) -> Inspection:
    """What a file, zip or folder holds, under the names that a study's `from` uses.

    >>> [channel.unit for channel in swaylab.inspect("event.csv").channels]
    ['m/s2', 'm/s2']
    """
    record = read(path)
    channels = [_summary(name, signal) for name, signal in record.signals.items()]
    warnings = list(record.warnings)
    for name, signal in record.signals.items():
        if np.abs(signal.values).max() < 1e100:
            warnings += check_health(signal.values, signal.quantity, f"{record.name}: channel {name!r}")
    arrays = {name: array.values.shape for name, array in record.arrays.items() if name not in record}
    return Inspection(channels, arrays, warnings)
