"""The signals of one event."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from swaylab.base.errors import InputError, Notice, suggestion
from swaylab.base.result import Columns, Result, counted
from swaylab.base.units import SI_UNITS, UNIT_REMEDY, channel_unit
from swaylab.records import dates
from swaylab.records.clock import Clock, checked_step

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, eq=False)
class Signal:
    """One channel of a record.

    `values` are in SI where `unit`, the one they came in, is known, and as stored otherwise. They are `dt`
    apart from `start`, unless the file's `times` are uneven.

    >>> roof = swaylab.read("event.csv")["roof"]
    >>> roof.quantity, roof.dt
    ('acceleration', 0.01)
    """

    values: np.ndarray
    dt: float | None = None
    start: float = 0.0
    quantity: str | None = None
    unit: str | None = None
    times: np.ndarray | None = field(default=None, repr=False)
    # When time 0 was, in seconds since 1970. A time of day with no date falls on the first day of 1970.
    epoch: float | None = field(default=None, repr=False)
    # The line of the file that holds each sample, for messages.
    lines: np.ndarray | None = field(default=None, repr=False)

    # Where the sensor was, in the file's words: "Roof, east core".
    description: str | None = field(default=None, repr=False)
    # The positive direction in degrees: clockwise from north, and down from level, so that up is -90.
    azimuth: float | None = field(default=None, repr=False)
    dip: float | None = field(default=None, repr=False)
    # The file's word for a direction that it gives no angle: "Long", "Tran".
    component: str | None = field(default=None, repr=False)
    # About when it was recorded, from a file that gives no `epoch`: enough to put events in order.
    event_epoch: float | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        # What is frozen already can be shared, which matters for long records.
        frozen = isinstance(self.values, np.ndarray) and not self.values.flags.writeable
        values = np.array(self.values, dtype=float, copy=None if frozen else True)
        values.flags.writeable = False
        object.__setattr__(self, "values", values)

    @classmethod
    def stored(
        cls, values: np.ndarray, unit: str | None, clock: Clock, quantity: str | None = None, **more: Any
    ) -> Self:
        """A signal from numbers in `unit`: the one place where reading converts to SI."""
        meaning = channel_unit(unit)
        if meaning:
            with np.errstate(over="ignore", invalid="ignore"):
                values, quantity = np.asarray(values, float) * meaning.factor, meaning.quantity
            values.flags.writeable = False
        return cls(values, clock.dt, clock.start, quantity, unit or None, clock.times, clock.epoch, **more)

    @property
    def values_unit(self) -> str | None:
        """The unit that `values` are in."""
        # A signal that was computed has a quantity and no unit of origin, and is SI.
        in_si = self.quantity in SI_UNITS and (self.unit is None or channel_unit(self.unit))
        return SI_UNITS[self.quantity or ""] if in_si else self.unit

    @property
    def clock(self) -> Clock:
        return Clock(self.dt, self.start, self.times, self.epoch)

    def on(self, clock: Clock) -> Self:
        return replace(self, dt=clock.dt, start=clock.start, times=clock.times, epoch=clock.epoch)

    @property
    def date(self) -> str | None:
        """When the first sample was taken, in ISO 8601: in UTC if the file gives a zone."""
        return None if self.epoch is None else dates.written(self.epoch + self.start)

    @property
    def vertical(self) -> bool:
        return self.dip is not None and abs(self.dip) > 45


@dataclass(frozen=True, eq=False)
class Array:
    """A variable of a file, in its own shape. A study picks events and columns from it."""

    values: np.ndarray
    clock: Clock = field(default_factory=Clock)
    # The length of the time axis, where the file tells it; else that axis is the longest.
    samples: int | None = None
    unit: str | None = None

    def columns(self) -> np.ndarray | None:
        """The values as (time, column), or None if more axes remain."""
        table = np.atleast_1d(np.squeeze(self.values))
        if table.ndim != 2:
            return table[:, None] if table.ndim == 1 else None
        samples = self.samples if self.samples in table.shape else max(table.shape)
        return table if len(table) == samples else table.T


@dataclass(frozen=True, eq=False)
class Record(Result):
    """The signals of one event, by name. Make one with `read`, `from_arrays` or `from_frame`.

    `dt`, `time` and `stack` take the signals to be on one clock, as those of a response are.

    >>> record = swaylab.Record.from_arrays({"roof": [0, 20, 5]}, dt=0.01, units={"roof": "mm"})
    >>> record.peak("roof")
    0.02
    """

    signals: Mapping[str, Signal]
    name: str = "record"
    warnings: tuple[Notice, ...] = field(default=(), repr=False)
    arrays: Mapping[str, Array] = field(default_factory=dict, repr=False)
    # Of a response with bands: the 95% interval of each signal's peak.
    peak_intervals: Mapping[str, tuple[float, float]] = field(default_factory=dict, repr=False, kw_only=True)
    # A model's response, or the table of one: no sensor's scale or baseline belongs to it.
    simulated: bool = field(default=False, repr=False)
    # The name of the whole record, if this is a window of it.
    cut_from: str | None = field(default=None, repr=False)
    # Of a prepared record: the one in whose last state it starts. Of a response: the inputs that drove it.
    follows: "Record | None" = field(default=None, repr=False, kw_only=True)
    driven_by: "Record | None" = field(default=None, repr=False, kw_only=True)
    # Of a prepared record: its signals before the study's band, in which a spike is still one sample.
    unfiltered: "Record | None" = field(default=None, repr=False, kw_only=True)

    @classmethod
    def from_arrays(
        cls,
        arrays: Mapping[str, ArrayLike],
        dt: float | str | None,
        units: Mapping[str, str] | None = None,
        name: str = "record",
    ) -> Self:
        """A record from samples `dt` apart. A channel left out of `units` takes the study's unit.

        Load steps with no time have a `dt` of None.
        """
        clock, units = Clock(None if dt is None else checked_step(dt, name)), units or {}
        if not arrays:
            raise InputError(f"{name} has no channels; give at least one array")
        for channel, unit in units.items():
            if channel not in arrays:
                raise InputError(f"{name}: units names no channel {channel!r}; {suggestion(channel, arrays)}")
            if not channel_unit(unit):
                raise InputError(f"{name}: channel {channel!r}: unknown unit {unit!r}; {UNIT_REMEDY}")
        signals = {}
        for channel, samples in arrays.items():
            try:
                values = np.squeeze(samples).astype(float, casting="same_kind")
            except (TypeError, ValueError):
                raise InputError(f"{name}: channel {channel!r} must hold real numbers") from None
            if values.ndim != 1 or len(values) < 2:
                raise InputError(
                    f"{name}: channel {channel!r} has shape {values.shape}; give one row of samples"
                )
            signals[channel] = Signal.stored(values, units.get(channel), clock)
        return cls(signals, name)

    @staticmethod
    def from_frame(
        frame: "DataFrame",
        dt: float | str | None = None,
        units: Mapping[str, str] | None = None,
        name: str | None = None,
    ) -> "Record":
        """A record from a pandas DataFrame whose columns are headed as in "roof (m/s2)", or are in `units`.

        The step is `dt`, or that of an index or column of dates, of durations, or headed as in "time (s)".
        """
        from swaylab.records.frames import record_from_frame

        return record_from_frame(
            frame, dt, units or {}, name or getattr(frame, "attrs", {}).get("name", "record")
        )

    def to_frame(self) -> "DataFrame":
        """A pandas DataFrame indexed by "time (s)", with columns headed as in "roof (m/s2)"."""
        frame = super().to_frame()
        epoch = next((signal.epoch for signal in self.signals.values()), None)
        frame.attrs.update(name=self.name, epoch=epoch, simulated=self.simulated)
        return frame

    def _summary(self) -> str:
        return (
            f"{self.name}, {counted(len(self.signals), 'channel')}"
            + f", {counted(len(self.arrays), 'array')}" * bool(self.arrays)
        )

    def _columns(self) -> Columns:
        from swaylab.records.frames import record_columns

        return record_columns(self)

    def _overview(self) -> Columns:
        signals = self.signals.values()
        return {
            "channel": list(self.signals),
            "samples": [len(signal.values) for signal in signals],
            "dt (s)": [signal.dt for signal in signals],
            "peak": [float(np.nanmax(np.abs(signal.values), initial=0)) for signal in signals],
            "unit": [signal.values_unit for signal in signals],
        }

    def __getitem__(self, channel: str) -> Signal:
        if channel not in self.signals:
            raise InputError(f"{self.name} has no channel {channel!r}; {suggestion(channel, self.signals)}")
        return self.signals[channel]

    def __contains__(self, channel: str) -> bool:
        return channel in self.signals

    @property
    def samples(self) -> int:
        return len(next(iter(self.signals.values())).values)

    @property
    def dt(self) -> float:
        dt = next(iter(self.signals.values())).dt
        if dt is None:
            raise InputError(f"{self.name} states no time step; give dt")
        return dt

    @property
    def time(self) -> np.ndarray:
        """The time of each sample, in seconds."""
        return next(iter(self.signals.values())).start + self.dt * np.arange(self.samples)

    def peak(self, channel: str) -> float:
        """The largest absolute value of a channel."""
        return float(np.abs(self[channel].values).max())

    def stack(self, channels: Iterable[str]) -> np.ndarray:
        """The named channels as a (time, channel) array."""
        columns = [self[name].values for name in channels]
        return np.stack(columns, axis=1) if columns else np.zeros((self.samples, 0))


def scaled(record: Record, factor: float) -> Record:
    signals = {name: replace(s, values=factor * s.values) for name, s in record.signals.items()}
    return replace(record, signals=signals)
