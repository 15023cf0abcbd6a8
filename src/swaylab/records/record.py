"""The signals of one event."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from swaylab.errors import InputError, Notice, suggestion


@dataclass(frozen=True, eq=False)
class Signal:
    """Evenly spaced samples: SI where `unit`, the one they came in, is known, and as stored otherwise."""

    values: np.ndarray
    dt: float | None = None
    start: float = 0.0
    quantity: str | None = None
    unit: str | None = None

    def __post_init__(self) -> None:
        values = np.array(self.values, dtype=float)
        values.flags.writeable = False
        object.__setattr__(self, "values", values)


@dataclass(frozen=True, eq=False)
class Record:
    """Named signals. `dt`, `time` and `stack` need them on one clock, which `prepare` ensures."""

    signals: Mapping[str, Signal]
    name: str = "record"
    warnings: tuple[Notice, ...] = field(default=(), repr=False)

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
        return next(iter(self.signals.values())).start + self.dt * np.arange(self.samples)

    def stack(self, channels: Iterable[str]) -> np.ndarray:
        """The named channels as a (time, channel) array."""
        columns = [self[name].values for name in channels]
        return np.stack(columns, axis=1) if columns else np.zeros((self.samples, 0))
