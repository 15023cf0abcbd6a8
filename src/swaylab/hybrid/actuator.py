"""The `[actuator]` table: the limits of a real actuator, and the behaviour of a virtual one."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, FiniteFloat, PositiveInt, field_validator, model_validator

from swaylab.base.settings import Amount, Keys, Measured, Settings

MIN_ATS_RATE = 200.0

Delay = Annotated[float, Measured("s"), Field(ge=0, le=0.08)]


class Transfer(Settings):
    """An actuator's displacement over its command, as polynomials in s (rad/s), highest power first.

    >>> actuator = swaylab.Actuator(transfer=swaylab.Transfer(numerator=[200], denominator=[1, 200]))
    """

    numerator: tuple[FiniteFloat, ...] = Field(min_length=1, max_length=13)
    denominator: tuple[FiniteFloat, ...] = Field(min_length=1, max_length=13)

    if TYPE_CHECKING:

        def __init__(self, *, numerator: ArrayLike, denominator: ArrayLike) -> None: ...

    @model_validator(mode="after")
    def _is_an_actuator(self) -> Self:
        if not (self.numerator[0] and self.denominator[0]) or len(self.numerator) > len(self.denominator):
            raise ValueError("start each polynomial at its highest power; the numerator's may not be higher")
        if (np.roots(self.denominator).real >= 0).any():
            raise ValueError("this transfer function is unstable; check the denominator")
        return self

    @property
    def lag(self) -> float:
        """At low frequency, in seconds."""
        polynomials = (self.numerator, self.denominator)
        lead, lag = (p[-2] / p[-1] if len(p) > 1 and p[-1] else 0.0 for p in polynomials)
        return lag - lead


class CrossTransfer(Transfer):
    """An actuator's displacement over the command of another, whose number is `source` (a study's `from`)."""

    source: PositiveInt = Field(alias="from")


class Actuator(Settings):
    """What moves the specimen of a hybrid test, at laboratory scale.

    `stroke`, `max_velocity` and `max_force` guard every test. The other keys describe the virtual laboratory,
    where `cross` adds the motion that other actuators' commands cause in this one.

    >>> actuator = swaylab.Actuator(stroke="75 mm", max_force="50 kN", delay="12 ms", compensator="ats")
    """

    stroke: Annotated[float, Measured("m"), Field(gt=0)] | None = None
    max_velocity: Annotated[float, Measured("m/s"), Field(gt=0)] | None = None
    max_force: Annotated[float, Measured("N"), Field(gt=0)] | None = None
    delay: Delay = 0.0
    rate: Annotated[float, Measured("Hz"), Field(gt=0, le=1e5)] = 2048.0
    transfer: Transfer | None = None
    cross: tuple[CrossTransfer, ...] | None = None
    force_noise: Annotated[float, Measured("N"), Field(ge=0)] = 0.0
    displacement_noise: Annotated[float, Measured("m"), Field(ge=0)] = 0.0
    compensator: Literal["none", "ats", "coupled-ats"] = "none"
    expected_delay: Delay = 0.0
    seed: int = Field(0, ge=0)

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            stroke: Amount | None = ...,
            max_velocity: Amount | None = ...,
            max_force: Amount | None = ...,
            delay: Amount = ...,
            rate: Amount = ...,
            transfer: Transfer | Keys | None = ...,
            cross: Sequence[Keys] | None = ...,
            force_noise: Amount = ...,
            displacement_noise: Amount = ...,
            compensator: str = ...,
            expected_delay: Amount = ...,
            seed: int = ...,
        ) -> None: ...

    @field_validator("compensator", mode="before")
    @classmethod
    def _any_case(cls, name: Any) -> Any:
        return name.lower() if isinstance(name, str) else name

    @model_validator(mode="after")
    def _compensator_suits(self) -> Self:
        if self.compensator != "none" and self.rate < MIN_ATS_RATE:
            raise ValueError(f"ATS needs a controller rate of at least {MIN_ATS_RATE:g} Hz")
        return self

    @property
    def lag(self) -> float:
        """Its delay, and what its own transfer function adds at low frequency, in seconds."""
        return self.delay + (self.transfer.lag if self.transfer else 0.0)

    def ticks(self, dt: float) -> int:
        """Controller ticks to a step. An actuator with no dynamics goes straight to each target."""
        dynamic = self.delay or self.transfer or self.cross or self.compensator != "none"
        return max(1, round(self.rate * dt)) if dynamic else 1
