"""The peaks of many runs. Any model gives them from its histories; one that knows a faster way subclasses."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from swaylab.base.errors import InputError, Notice
from swaylab.mechanics.structures.base import Demand, output
from swaylab.records.channels import Channel, Channels, ground, outputs
from swaylab.records.record import Record, scaled
from swaylab.solvers.runs import Runs

if TYPE_CHECKING:
    from swaylab.models.base import Model


# A model with no equations of motion comes to rest by running on for so many first periods.
QUIET_PERIODS = 40


class Peaks(NamedTuple):
    """`residual` is where each demand comes to rest. Only that of a drift is used."""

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
        self.demands = {name: _demand(name, model.channels) for name in outputs(model.channels)}
        for at in self._stories:
            self.demands[f"story.{at}.drift"] = Demand(
                output("displacement", at), "drift", story=f"story.{at}."
            )

    def check(self, record: Record) -> None:
        """Raise `InputError` for a prepared record that the model cannot run."""

    def draws(self, count: int) -> Draws:
        raise InputError(
            f"a {self.model.kind} model has no parameter uncertainty to draw from; leave draws out"
        )

    def unit(self, name: str) -> str:
        """That of a parameter that is drawn."""
        return self.model.estimates[name].unit

    def drawn(self, values: dict[str, float]) -> "Model":
        return self.model

    def peaks(self, runs: Runs) -> Peaks:
        largest, residual = np.zeros((2, len(runs.motion), len(self.demands)))
        warnings: list[Notice] = []
        names = outputs(self.model.channels)
        for run, (motion, scale) in enumerate(zip(runs.motion, runs.scale, strict=True)):
            record = scaled(runs.records[motion], scale)
            model = self.drawn({name: float(values[run]) for name, values in runs.values.items()})
            response = model.predict(record)
            largest[run] = [*map(response.peak, names), *np.abs(self._drifts(response)).max(axis=0)]
            if self._stories:
                residual[run, len(names) :] = self._at_rest(model, record)
            warnings += response.warnings
        collapsed = ~np.isfinite(largest.sum(axis=1))
        return Peaks(largest, residual, collapsed, np.ones_like(collapsed), list(dict.fromkeys(warnings)))

    def _at_rest(self, model: "Model", record: Record) -> Float[np.ndarray, " story"]:
        """The drifts long after the ground has stopped. The taper cancels what is left of the ringing."""
        quiet = round(QUIET_PERIODS * self.period / record.dt) if self.period else record.samples
        signals = {
            name: replace(
                s, values=np.pad(s.values, (0, quiet), "edge" if s.quantity == "displacement" else "constant")
            )
            for name, s in record.signals.items()
        }
        late = self._drifts(model.predict(Record(signals, record.name)))[-max(1, quiet // 2) :]
        return np.average(late, axis=0, weights=np.hanning(len(late) + 2)[1:-1])

    def _drifts(self, response: Record) -> Float[np.ndarray, "time story"]:
        drifts = [
            response[top].values - (response[bottom].values if bottom else 0)
            for top, bottom in self._stories.values()
        ]
        return np.reshape(drifts, (-1, response.samples)).T


def _on_a_floor(channel: Channel, channels: Channels) -> bool:
    return ground(channels) is not None and (channel.at is None or channel.floor is not None)


def _demand(name: str, channels: Channels) -> Demand:
    channel = channels[name]
    felt = _on_a_floor(channel, channels) and (channel.measures, channel.frame) == (
        "acceleration",
        "absolute",
    )
    return Demand(channel, "floor acceleration" if felt else "other")


def _stories(channels: Channels) -> dict[int, tuple[str, str | None]]:
    """The stories whose drift the outputs give: the displacement at the top, less that at the bottom."""
    floors: dict[tuple[str | None, int], str] = {}
    stories: dict[int, tuple[str, str | None]] = {}
    for name in outputs(channels):
        channel = channels[name]
        if channel.measures != "displacement" or not _on_a_floor(channel, channels):
            continue
        floor, base = channel.floor or 1, channels.get(channel.relative_to or "")
        if base is None or base.at == "ground":
            floors[channel.frame, floor] = name
        elif base.at == floor - 1:
            stories[floor] = name, None
    for (frame, floor), name in floors.items():
        if (frame, floor - 1) in floors or (frame, floor) == ("relative", 1):
            stories.setdefault(floor, (name, floors.get((frame, floor - 1))))
    return dict(sorted(stories.items()))
