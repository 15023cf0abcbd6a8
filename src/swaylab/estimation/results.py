"""Numbers with their uncertainty. Intervals are 95%."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from swaylab.base.result import Columns, Result, columns_of, counted

Z95 = 1.959964


@dataclass(frozen=True)
class Estimate:
    """A `value` with its 95% interval, in SI.

    `low` and `high` are None where the records fix no interval. A `relative` one is per unit of the lowest
    mass.

    >>> model = swaylab.load("results/model.sway")
    >>> stiffness = model.parameters["stiffness"]
    >>> f"{stiffness.value:.2g} {stiffness.unit}"
    '3e+05 N/m'
    """

    value: float
    low: float | None = None
    high: float | None = None
    unit: str = ""
    relative: bool = False

    def to_json(self) -> dict[str, Any]:
        entry = {"value": self.value, "low": self.low, "high": self.high, "unit": self.unit}
        return {**entry, "relative": True} if self.relative else entry


@dataclass(frozen=True, eq=False)
class Estimates(Result, Mapping[str, Estimate]):
    """Estimates by name, and their covariance in the same order and units.

    >>> model = swaylab.load("results/model.sway")
    >>> table = model.parameters.to_frame()
    >>> list(table.columns)
    ['value', 'low', 'high', 'unit']
    """

    entries: Mapping[str, Estimate] = field(default_factory=dict)
    covariance: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)), repr=False)

    def __getitem__(self, name: str) -> Estimate:
        return self.entries[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.entries)

    def __len__(self) -> int:
        return len(self.entries)

    def _summary(self) -> str:
        return f"{counted(len(self), 'parameter')}, with 95% intervals"

    def _columns(self) -> Columns:
        return {"parameter": list(self), **columns_of(self.values(), ["value", "low", "high", "unit"])}


@dataclass(frozen=True)
class Mode:
    """A mode at small amplitude. `shape` has its largest entry equal to 1; `places` names its entries.

    One that the records do not show is a prediction of the model: it is not `observed`, and has no intervals.

    >>> model = swaylab.load("results/model.sway")
    >>> round(model.modes[0].frequency_hz.value, 2)
    1.95
    """

    frequency_hz: Estimate
    damping_ratio: Estimate
    shape: tuple[float, ...] = ()
    places: tuple[str, ...] = ()
    observed: bool = field(default=True, kw_only=True)

    def to_json(self) -> dict[str, Any]:
        return {
            "frequency_hz": self.frequency_hz.to_json(),
            "damping_ratio": self.damping_ratio.to_json(),
            "shape": list(self.shape),
            "places": list(self.places),
            "observed": self.observed,
        }


def mode_columns(modes: Sequence[Mode]) -> Columns:
    frequencies = columns_of([mode.frequency_hz for mode in modes], ["value", "low", "high"])
    dampings = columns_of([mode.damping_ratio for mode in modes], ["value", "low", "high"])
    return {
        "mode": range(1, len(modes) + 1),
        **dict(zip(["frequency (Hz)", "low (Hz)", "high (Hz)"], frequencies.values(), strict=True)),
        **dict(zip(["damping_ratio", "damping_low", "damping_high"], dampings.values(), strict=True)),
    }


@dataclass(frozen=True)
class Score:
    """How well one channel of one record is predicted. `baselines` holds the R2 of each simple rival.

    `r2` is None for a channel that never moves. `peak_error` is a signed fraction of the measured peak.

    >>> fit = swaylab.fit("study.toml")
    >>> [(score.channel, score.split) for score in fit.scores]
    [('roof', 'train')]
    """

    record: str
    split: str
    channel: str
    r2: float | None
    rmse: float
    peak_error: float | None = None
    baselines: Mapping[str, float | None] = field(default_factory=dict)
