"""The peaks of many runs. Any model gives them from its histories; one that knows a faster way subclasses."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from swaylab.errors import InputError, Notice
from swaylab.mechanics.runs import Runs, closing_time
from swaylab.records.channels import Channel, Channels, ground, outputs
from swaylab.records.record import Record, scaled
from swaylab.records.units import SI_UNITS

if TYPE_CHECKING:
    from swaylab.model.base import Model


class Demand(NamedTuple):
    """A response whose peak is kept. `height` turns a drift into a ratio."""

    name: str
    unit: str
    kind: Literal["drift", "floor acceleration", "other"] = "other"
    height: float | None = None


class Peaks(NamedTuple):
    """`residual` is each demand's mean over the `closing_time`; only that of a drift is used."""

    largest: Float[np.ndarray, "run demand"]
    residual: Float[np.ndarray, "run demand"]
    collapsed: Bool[np.ndarray, " run"]
    converged: Bool[np.ndarray, " run"]
    warnings: Sequence[Notice] = ()


class Draws(NamedTuple):
    """Parameter values by name, with one entry a draw."""

    values: dict[str, Float[np.ndarray, " draw"]]
    warnings: Sequence[Notice] = ()


class PeakFinder:
    """Runs a model one record at a time. `period` is that of its first mode, where it has one."""

    runs_at_once = 8

    def __init__(self, model: "Model") -> None:
        self.model = model
        hertz = model.modes[0].frequency_hz.value if model.modes else 0
        self.period = 1 / hertz if hertz > 0 else None
        self._stories = _stories(model.channels)
        self.demands = [_demand(name, model.channels) for name in outputs(model.channels)]
        self.demands += [Demand(f"story.{story}.drift", "m", "drift") for story in self._stories]

    def check(self, record: Record) -> None:
        """Raise `InputError` for a prepared record that the model cannot run."""

    def draws(self, count: int) -> Draws:
        raise InputError(
            f"a {self.model.kind} model has no parameter uncertainty to draw from; leave draws out"
        )

    def drawn(self, values: dict[str, float]) -> "Model":
        return self.model

    def peaks(self, runs: Runs) -> Peaks:
        largest, residual = np.empty((2, len(runs.motion), len(self.demands)))
        warnings: list[Notice] = []
        for run, (motion, scale) in enumerate(zip(runs.motion, runs.scale, strict=True)):
            record = runs.records[motion]
            model = self.drawn({name: float(values[run]) for name, values in runs.values.items()})
            response = model.predict(scaled(record, scale))
            histories = self._histories(response)
            closing = max(1, round(closing_time(record, self.period) / record.dt))
            largest[run], residual[run] = np.abs(histories).max(axis=0), histories[-closing:].mean(axis=0)
            warnings += response.warnings
        collapsed = ~np.isfinite(largest.sum(axis=1))
        return Peaks(largest, residual, collapsed, np.ones_like(collapsed), list(dict.fromkeys(warnings)))

    def _histories(self, response: Record) -> Float[np.ndarray, "time demand"]:
        drifts = [
            response[top].values - (response[bottom].values if bottom else 0)
            for top, bottom in self._stories.values()
        ]
        return np.column_stack([response.stack(outputs(self.model.channels)), *drifts])


def _on_a_floor(channel: Channel, channels: Channels) -> bool:
    return ground(channels) is not None and not isinstance(channel.at, float | str)


def _demand(name: str, channels: Channels) -> Demand:
    channel = channels[name]
    felt = _on_a_floor(channel, channels) and (channel.measures, channel.frame) == (
        "acceleration",
        "absolute",
    )
    return Demand(name, SI_UNITS[str(channel.measures)], "floor acceleration" if felt else "other")


def _stories(channels: Channels) -> dict[int, tuple[str, str | None]]:
    """The stories whose drift the outputs give: the displacement at the top, less that at the bottom."""
    floors: dict[tuple[str | None, int], str] = {}
    stories: dict[int, tuple[str, str | None]] = {}
    for name in outputs(channels):
        channel = channels[name]
        if channel.measures != "displacement" or not _on_a_floor(channel, channels):
            continue
        floor, base = int(channel.at or 1), channels.get(channel.relative_to or "")
        if base is None or base.at == "ground":
            floors[channel.frame, floor] = name
        elif base.at == floor - 1:
            stories[floor] = name, None
    for (frame, floor), name in floors.items():
        if (frame, floor - 1) in floors or (frame, floor) == ("relative", 1):
            stories.setdefault(floor, (name, floors.get((frame, floor - 1))))
    return dict(sorted(stories.items()))
