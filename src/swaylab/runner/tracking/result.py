"""What tracking found."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from swaylab.base.errors import Notice
from swaylab.base.result import Columns, Result, columns_of, counted
from swaylab.estimation.results import Z95
from swaylab.records import dates
from swaylab.runner.tracking.chart import Chart
from swaylab.runner.tracking.history import SHAKING, History
from swaylab.runner.tracking.sensor_faults import SensorFault
from swaylab.runner.tracking.summaries import Spell, TrackedMode, spells_of


@dataclass(frozen=True, eq=False)
class Tracking(Result):
    """The followed `modes` of a series of records, its `alarms`, and the faults of its `sensors`.

    The first `baseline` records are taken as normal. `resumed` were identified by an earlier run, and
    `unreadable` gives the reason for each that was left out. `chart` is None until the baseline is enough.

    >>> table = swaylab.track("ambient.csv").to_frame()
    """

    history: History = field(repr=False)
    chart: Chart | None = field(repr=False)
    modes: Sequence[TrackedMode]
    channels: Sequence[str]
    baseline: int
    false_alarm_every: int
    sensors: Sequence[SensorFault]
    unreadable: Mapping[str, str]
    resumed: int
    warnings: Sequence[Notice]

    @property
    def records(self) -> Sequence[str]:
        """Their names, in order."""
        return self.history.records

    @property
    def alarms(self) -> list[str]:
        """Every record in alarm, in order."""
        return [self.records[row] for row in np.flatnonzero(self._flags).tolist()]

    @property
    def in_alarm(self) -> bool:
        """Whether the latest record is."""
        return bool(self._flags[-1])

    @cached_property
    def spells(self) -> list[Spell]:
        """The unbroken runs of records in alarm."""
        return spells_of(self.history, self.chart) if self.chart else []

    @cached_property
    def times(self) -> list[str | None]:
        """Of each record, in ISO 8601, or None if it has no date."""
        return [dates.written(time) for time in self.history.times]

    @property
    def _flags(self) -> np.ndarray:
        return self.chart.alarms if self.chart else np.zeros(len(self.records), bool)

    def mode_columns(self) -> Columns:
        """modes.csv: a row for each record and each mode found in it."""
        history = self.history
        rows, modes = found = np.nonzero(np.isfinite(history.hertz))
        hertz, reach = history.hertz[found], Z95 * history.deviation[found]
        return {
            "record": [self.records[row] for row in rows.tolist()],
            "time": [self.times[row] for row in rows],
            "mode": modes + 1,
            "frequency (Hz)": hertz,
            "low (Hz)": hertz * (1 - reach),
            "high (Hz)": hertz * (1 + reach),
            "damping_ratio": history.damping[found],
        }

    def chart_columns(self) -> Columns:
        """chart.csv: a row for each record, with its conditions and its place on the control chart."""
        blank = np.full(len(self.records), np.nan)
        return {
            "record": self.records,
            "time": self.times,
            **{
                self.title_of(n): np.exp(x) if n == SHAKING else x for n, x in self.history.conditions.items()
            },
            "shift": self.chart.sizes if self.chart else blank,
            "outside": self._outside.astype(int),
            "alarm": self._flags.astype(int),
        }

    def title_of(self, condition: str) -> str:
        unit = self.history.shaking_unit
        return f"{SHAKING} ({unit})" if condition == SHAKING and unit else condition

    @property
    def _outside(self) -> np.ndarray:
        return np.any([self._flags & False, *(self.chart.outside.values() if self.chart else ())], axis=0)

    def to_json(self) -> dict[str, Any]:
        outside = self.chart.outside if self.chart else {}
        return {
            "records": len(self.records),
            "resumed": self.resumed,
            "latest": {"record": self.records[-1], "time": self.times[-1]},
            "baseline": {"records": self.baseline, "until": self.records[self.baseline - 1]},
            "in_alarm": self.in_alarm,
            "limit": self.chart and self.chart.limit,
            "false_alarm_every": self.false_alarm_every,
            "lags": dict(self.chart.lags) if self.chart else {},
            "channels": list(self.channels),
            "modes": [asdict(mode) for mode in self.modes],
            "spells": [asdict(spell) for spell in self.spells],
            "alarms": [
                {"record": self.records[r], "time": self.times[r]}
                for r in np.flatnonzero(self._flags).tolist()
            ],
            "outside": [
                {"record": self.records[row], "conditions": [name for name in outside if outside[name][row]]}
                for row in np.flatnonzero(self._outside).tolist()
            ],
            "sensors": [asdict(fault) for fault in self.sensors],
            "unreadable": dict(self.unreadable),
            "warnings": [asdict(warning) for warning in self.warnings],
        }

    def _summary(self) -> str:
        found = f"{counted(len(self.modes), 'mode')} in {counted(len(self.records), 'record')}"
        return f"{found}, {len(self.alarms):,} in alarm"

    def _columns(self) -> Columns:
        return self.mode_columns()

    def _overview(self) -> Columns:
        return columns_of(self.modes, ["mode", "frequency_hz", "damping_ratio", "found"])
