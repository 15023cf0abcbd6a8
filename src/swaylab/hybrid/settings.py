"""The tables of a hybrid study. Specimen, actuator and link are at laboratory scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, FiniteFloat, PositiveInt, field_validator, model_validator

from swaylab.base import units
from swaylab.base.errors import InputError
from swaylab.base.settings import Amount, Duration, Keys, Measured, Settings
from swaylab.hybrid.openfresco.messages import SITE, Sizes
from swaylab.mechanics.maps import Chain
from swaylab.mechanics.parameters import DASHPOT, Given, Spec, Value
from swaylab.mechanics.springs import HasSpring
from swaylab.mechanics.springs.base import Spring
from swaylab.mechanics.structures.floors import Floors

MAX_TICKS_A_STEP = 4096
MIN_ATS_RATE = 200.0
LIMITS = ("stroke", "max_velocity", "max_force")

Delay = Annotated[float, Measured("s"), Field(ge=0, le=0.08)]


class Specimen(HasSpring):
    """What sits in the laboratory: F = m d'' + c d' + spring(d), positive in tension.

    It braces `story`, at `angle` from the horizontal, and is `length_scale` times smaller than the real one.
    `spring` is a name such as "bouc-wen", with that law's keys given here, or an object such as `BoucWen`.

    >>> brace = swaylab.Specimen(stiffness="46.76 kN/mm", angle="21.8 deg", length_scale=25)
    """

    damping: Annotated[Value, DASHPOT] = 0.0
    mass: Annotated[Value, Spec("kg", "mass", 1, low=0)] = 0.0
    story: PositiveInt = 1
    angle: Annotated[float, Measured("rad")] = 0.0
    length_scale: float = Field(1.0, gt=0, allow_inf_nan=False)

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            spring: str | Spring = ...,
            stiffness: Given = ...,
            damping: Given = ...,
            mass: Given = ...,
            story: int = ...,
            angle: Amount = ...,
            length_scale: float = ...,
            **spring_keys: Any,
        ) -> None: ...

    def model_post_init(self, context: object) -> None:
        if unknowns := self.unknowns():
            raise ValueError(f"give {', '.join(unknowns)}, or model: a test needs a nominal specimen")
        if abs(self.angle) > math.radians(89):
            raise ValueError("angle is from the horizontal, and must be below 89 deg")

    @property
    def force_scale(self) -> float:
        return self.length_scale**2

    def direction(self, floors: int) -> np.ndarray:
        """Its elongation at full scale for a unit displacement of each floor."""
        if self.story > floors:
            raise InputError(f"specimen.story is {self.story}, but the structure has only {floors}")
        return math.cos(self.angle) * Chain(floors)(np.eye(floors))[self.story - 1]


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


class Actuator(Settings):
    """What moves the specimen of a hybrid test, at laboratory scale.

    `stroke`, `max_velocity` and `max_force` guard every test. The other keys describe the virtual laboratory.

    >>> actuator = swaylab.Actuator(stroke="75 mm", max_force="50 kN", delay="12 ms", compensator="ats")
    """

    stroke: Annotated[float, Measured("m"), Field(gt=0)] | None = None
    max_velocity: Annotated[float, Measured("m/s"), Field(gt=0)] | None = None
    max_force: Annotated[float, Measured("N"), Field(gt=0)] | None = None
    delay: Delay = 0.0
    rate: Annotated[float, Measured("Hz"), Field(gt=0, le=1e5)] = 2048.0
    transfer: Transfer | None = None
    force_noise: Annotated[float, Measured("N"), Field(ge=0)] = 0.0
    displacement_noise: Annotated[float, Measured("m"), Field(ge=0)] = 0.0
    compensator: Literal["none", "ats"] = "none"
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
        if self.compensator == "ats" and self.rate < MIN_ATS_RATE:
            raise ValueError(f"ATS needs a controller rate of at least {MIN_ATS_RATE:g} Hz")
        return self

    def ticks(self, dt: float) -> int:
        """Controller ticks to a step. An actuator with no dynamics goes straight to each target."""
        dynamic = self.delay or self.transfer or self.compensator == "ats"
        return max(1, round(self.rate * dt)) if dynamic else 1


class Loop(Settings):
    """How a hybrid test steps: once every `dt`.

    A `spectral_radius` below 1 damps the highest modes. The test trips when its response outgrows
    `growth_limit`, or when too many steps are late (`max_late_steps`).

    >>> loop = swaylab.Loop(dt="0.02 s")
    """

    dt: Annotated[float, Measured("s"), Field(ge=1e-5, le=1)]
    spectral_radius: float = Field(1.0, ge=0, le=1)
    growth_limit: float = Field(3.0, gt=1, allow_inf_nan=False)
    max_late_steps: PositiveInt | None = None

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            dt: Amount,
            spectral_radius: float = ...,
            growth_limit: float = ...,
            max_late_steps: int | None = ...,
        ) -> None: ...


class Link(Settings):
    """How to talk to a laboratory. `dof` counts from 1; the default is the last.

    The `peer` "openfresco" is either of its servers, "site" or "element", which the wire cannot tell apart.

    >>> link = swaylab.Link(length_unit="in", force_unit="kip", timeout="2 s")
    """

    length_unit: str | None = None
    force_unit: str | None = None
    sizes: tuple[int, ...] = Field(tuple(SITE), min_length=11, max_length=11)
    dof: PositiveInt | None = None
    peer: Literal["openfresco", "site", "element", "adapter"] = "openfresco"
    handshake: bool | None = None
    timeout: Annotated[Duration, Field(le=3600)] = 5.0

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            length_unit: str | None = ...,
            force_unit: str | None = ...,
            sizes: str | Sequence[int] = ...,
            dof: int | None = ...,
            peer: str = ...,
            handshake: bool | None = ...,
            timeout: Amount = ...,
        ) -> None: ...

    @field_validator("length_unit", "force_unit")
    @classmethod
    def _measures(cls, label: str | None, info: Any) -> str | None:
        if label is not None:
            units.factor(label, "m" if info.field_name == "length_unit" else "N")
        return label

    @field_validator("sizes", mode="before")
    @classmethod
    def _from_text(cls, sizes: Any) -> Any:
        return sizes.replace(",", " ").split() if isinstance(sizes, str) else sizes

    @model_validator(mode="after")
    def _sizes_suit(self) -> Self:
        sizes = Sizes(*self.sizes)
        if self.peer == "adapter" and sizes != sizes.for_adapter():
            raise ValueError(
                f'sizes: an adapter exchanges only displacement and force; write "{sizes.for_adapter()}"'
            )
        # An element server zeroes a matrix in its buffer, and never checks that it fits.
        if problem := sizes.problem(matrix=self.peer in ("openfresco", "element")):
            raise ValueError(f"sizes: {problem}")
        if self.dof and self.dof > sizes.dofs:
            raise ValueError(f"dof is {self.dof}, but sizes gives only {sizes.dofs}")
        return self

    @property
    def metres(self) -> float:
        """The size of the link's unit of length."""
        return units.factor(self.length_unit or "m", "m")

    @property
    def newtons(self) -> float:
        return units.factor(self.force_unit or "N", "N")


@dataclass(frozen=True, eq=False, kw_only=True)
class Setup:
    """A hybrid study. With no `structure`, the numerical substructure must be a surrogate.

    >>> setup = swaylab.Setup(
    ...     structure=swaylab.Oscillator(mass="2 t", stiffness="300 kN/m", damping="1 kN s/m"),
    ...     specimen=swaylab.Specimen(stiffness="100 kN/m"),
    ...     loop=swaylab.Loop(dt="0.01 s"),
    ... )
    """

    specimen: Specimen
    loop: Loop
    structure: Floors | None = None
    actuator: Actuator = field(default_factory=Actuator)
    link: Link = field(default_factory=Link)

    def __post_init__(self) -> None:
        if self.actuator.ticks(self.loop.dt) > MAX_TICKS_A_STEP:
            raise InputError(
                f"actuator.rate gives over {MAX_TICKS_A_STEP} ticks to a step; lower it or loop.dt"
            )

    def idealised(self) -> Self:
        """The same test with a perfect actuator that has no limits."""
        return replace(self, actuator=Actuator())

    def require_ready_to_connect(self) -> None:
        missing = [f"actuator.{key}" for key in LIMITS if not getattr(self.actuator, key)]
        missing += [f"link.{key}" for key in ("length_unit", "force_unit") if not getattr(self.link, key)]
        if missing:
            raise InputError(f"a test in a laboratory needs its limits and units; give {', '.join(missing)}")
