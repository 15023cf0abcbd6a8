"""The entries of an assessment, in SI. Ranges are 95%, and `measured` tells a reading from an inference."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Drift:
    """A story's peak at the plan's centre, and that over its height.

    `edge` is the larger at its two edges.
    """

    story: int
    direction: str
    value: float
    low: float
    high: float
    ratio: float
    edge: float | None
    measured: bool
    # The side of the plan on which that edge lies, such as "+x".
    edge_side: str | None = None


@dataclass(frozen=True)
class FloorPeak:
    floor: int
    direction: str
    value: float
    low: float
    high: float
    measured: bool


@dataclass(frozen=True)
class Twist:
    """A floor's peak rotation relative to the ground, in radians."""

    floor: int
    value: float
    measured: bool


@dataclass(frozen=True)
class Exceedance:
    """The chance that a story's drift passed a `limit`, at its worse edge where twist was measured."""

    limit: str
    story: int
    direction: str
    chance: float


@dataclass(frozen=True)
class Frequency:
    """The first mode's, in Hz, over `span_s` seconds about `time_s`."""

    direction: str
    time_s: float
    span_s: float
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Softening:
    """The first frequency about the strong shaking. One that the record does not show is None."""

    direction: str
    before: Frequency | None
    during: Frequency | None
    after: Frequency | None


@dataclass(frozen=True)
class Check:
    """R2 of the displacement of a channel's level, predicted without it, and by interpolation."""

    channel: str
    floor: int
    direction: str
    r2: float
    interpolation_r2: float


@dataclass(frozen=True)
class NextSensor:
    """The floor whose sensor would most narrow the model's part of the drifts' bands, and by what share."""

    direction: str
    floor: int
    narrowing: float


@dataclass(frozen=True)
class Spectrum:
    """A floor's pseudo-acceleration at 5% damping. Floor 0 is the ground."""

    floor: int
    direction: str
    periods_s: list[float]
    values: list[float]
    measured: bool
