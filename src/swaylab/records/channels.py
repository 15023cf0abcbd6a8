"""What a study says of its signals: the `[channels]` and `[records]` tables."""

import math
import re
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import Field, PlainSerializer, PlainValidator, ValidationInfo, model_validator

from swaylab.base.settings import Amount, Duration, Hertz, Measured, Seconds, Settings, in_si, with_unit

Quantity = Literal["displacement", "velocity", "acceleration", "force", "strain"]
Interpolation = Literal["linear", "band-limited", "hold"]
MOTIONS = ("displacement", "velocity", "acceleration")


class Position(float):
    """A place along a structure, in metres."""


def _read_place(at: Any, info: ValidationInfo) -> str | int | Position:
    """A whole number with no unit counts floors, however it is typed."""
    if isinstance(at, str) and at.strip().lower() == "ground":
        return "ground"
    if isinstance(at, Real) and not isinstance(at, bool | Position) and float(at).is_integer():
        return int(float(at))
    try:
        return Position(in_si(at, "m", info.context))
    except ValueError:
        raise ValueError(
            f'expected "ground", a floor number or a position such as "12 m", not {at!r}'
        ) from None


Place = Annotated[
    str | int | float,
    PlainValidator(_read_place),
    PlainSerializer(lambda at: with_unit(at, "m") if isinstance(at, Position) else at),
]


Metres = Annotated[float, Measured("m")]
_AXES = {
    sign + name: (factor * (name == "x"), factor * (name == "y"), factor * (name == "z"))
    for name in "xyz"
    for sign, factor in (("", 1.0), ("+", 1.0), ("-", -1.0))
}


def _read_direction(direction: Any) -> str:
    text = direction.strip().lower() if isinstance(direction, str) else ""
    if text not in _AXES and not re.fullmatch(r"[-+]?[\d.]+ *(deg|rad)", text):
        raise ValueError(
            f'expected "x", "-y", "z" or an angle from x towards y such as "30 deg", not {direction!r}'
        )
    return text


class Channel(Settings):
    """One sensor: where to find it in a file, and what it measures.

    `source` is its name in the file, if that differs (a study's `from`). `at` is "ground", a floor number, or
    a position such as "12 m". `frame` is "absolute" for what an accelerometer reads, or "relative" to the
    ground. `unit` is needed where the file states none, and `scale` multiplies the samples. On a building,
    `direction` is "x", "-y", "z" or an angle such as "30 deg", and `plan` its place from the plan's centre.

    >>> channels = {
    ...     "ground": swaylab.Channel(at="ground"),
    ...     "roof": swaylab.Channel(source="CH3", unit="g", at=3, frame="absolute"),
    ... }
    """

    source: str | None = Field(None, alias="from")
    quantity: Quantity | None = None
    unit: str | None = None
    at: Place | None = None
    frame: Literal["absolute", "relative"] | None = None
    role: Literal["input", "output", "reference"] | None = None
    column: int | None = Field(None, ge=0)
    scale: float = Field(1.0, allow_inf_nan=False)
    baseline: tuple[Seconds, Seconds] | None = None
    offset: bool | None = None
    relative_to: str | None = None
    moving_mass: Annotated[float, Measured("kg"), Field(gt=0)] | None = None
    # In place of a floor's motion: the drift of the story below it, or what that story's spring alone sees.
    of: Literal["story", "spring"] | None = None
    direction: Annotated[str, PlainValidator(_read_direction)] | None = None
    plan: tuple[Metres, Metres] | None = None
    # On matrices, in place of `at`: a sum of degrees of freedom, counted from 1.
    dofs: tuple[int, ...] | None = Field(None, min_length=1)
    weights: tuple[Annotated[float, Field(allow_inf_nan=False)], ...] | None = None

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            source: str | None = ...,
            quantity: str | None = ...,
            unit: str | None = ...,
            at: Amount | None = ...,
            frame: str | None = ...,
            role: str | None = ...,
            column: int | None = ...,
            scale: float = ...,
            baseline: Sequence[Amount] | None = ...,
            offset: bool | None = ...,
            relative_to: str | None = ...,
            moving_mass: Amount | None = ...,
            of: str | None = ...,
            direction: str | None = ...,
            plan: Sequence[Amount] | None = ...,
            dofs: Sequence[int] | None = ...,
            weights: Sequence[float] | None = ...,
        ) -> None: ...

    @property
    def floor(self) -> int | None:
        """The number of its floor, if it is on one."""
        return None if self.at is None or isinstance(self.at, str | Position) else int(self.at)

    @property
    def axis(self) -> tuple[float, float, float]:
        """The unit vector along which it reads."""
        direction = self.direction or "x"
        if direction in _AXES:
            return _AXES[direction]
        angle = in_si(direction, "rad")
        return round(math.cos(angle), 12), round(math.sin(angle), 12), 0.0

    @property
    def measures(self) -> Quantity | None:
        """The quantity once prepared: a shaker's acceleration has become a force."""
        return "force" if self.moving_mass else self.quantity


Channels = Mapping[str, Channel]


def inputs(channels: Channels) -> list[str]:
    return [name for name, channel in channels.items() if channel.role == "input"]


def outputs(channels: Channels) -> list[str]:
    return [name for name, channel in channels.items() if channel.role == "output"]


def ground(channels: Channels) -> str | None:
    """The name of the (first) input that is a motion of the ground."""
    return next((name for name in inputs(channels) if channels[name].at == "ground"), None)


class RecordOptions(Settings):
    """How every record of a study is read and run."""

    dt: Duration | None = None
    window: tuple[Seconds, Seconds] | None = None
    band: tuple[Hertz, Hertz] | None = None
    interpolation: Interpolation | None = None
    initial: Literal["rest", "fitted", "carried"] | None = None
    warm_up: Annotated[Seconds, Field(ge=0)] = 0.0
    # On, unless it is false.
    check_sensors: bool | None = None

    @property
    def rule(self) -> Interpolation:
        """How the inputs are interpolated: linearly, unless it is stated or a fit has chosen."""
        return self.interpolation or "linear"

    @model_validator(mode="after")
    def _spans_rise(self) -> Self:
        for key in ("window", "band"):
            span = getattr(self, key)
            if span and span[0] >= span[1]:
                raise ValueError(f"{key} must rise: give its lower end first")
        return self
