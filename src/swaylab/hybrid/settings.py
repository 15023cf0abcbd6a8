"""A hybrid study, and its tables for the loop and the link."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, PositiveInt, field_validator, model_validator

from swaylab.base import units
from swaylab.base.errors import InputError
from swaylab.base.settings import Amount, Duration, Measured, Settings
from swaylab.hybrid.actuator import Actuator
from swaylab.hybrid.openfresco.messages import SITE, Sizes
from swaylab.hybrid.specimen import Coupling, Specimen, check_couplings
from swaylab.hybrid.twins import Updating
from swaylab.mechanics.structures.assembled import Assembled

MAX_TICKS_A_STEP = 4096
MAX_ACTUATORS = 12
LIMITS = ("stroke", "max_velocity", "max_force")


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
    """How to talk to a laboratory. `dof` is the one that each actuator drives, from 1; by default the last.

    The `peer` "openfresco" is either of its servers, "site" or "element", which the wire cannot tell apart.

    >>> link = swaylab.Link(length_unit="in", force_unit="kip", timeout="2 s")
    """

    length_unit: str | None = None
    force_unit: str | None = None
    sizes: tuple[int, ...] = Field(tuple(SITE), min_length=11, max_length=11)
    dof: PositiveInt | tuple[PositiveInt, ...] | None = None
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
            dof: int | Sequence[int] | None = ...,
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
        return self

    def layout(self, actuators: int) -> tuple[Sizes, list[int]]:
        """The sizes for so many actuators, and the degree of freedom that each drives, from 0."""
        sizes, n = Sizes(*self.sizes), actuators
        if sizes == SITE:
            sizes = Sizes(n, 0, 0, 0, 0, n, 0, 0, n, 0, max(SITE.data_size, n * n))
        if sizes.dofs < n:
            raise InputError(f"link.sizes has {sizes.dofs} degrees of freedom for {n} actuators; give more")
        dofs = np.ravel(range(sizes.dofs - n + 1, sizes.dofs + 1) if self.dof is None else self.dof).tolist()
        if len(dofs) != n or len(set(dofs)) != n:
            raise InputError(
                f"link.dof needs one degree of freedom for each actuator, and none twice: {n} in all"
            )
        if max(dofs) > sizes.dofs:
            raise InputError(f"link: dof is {max(dofs)}, but sizes gives only {sizes.dofs}")
        return sizes, [dof - 1 for dof in dofs]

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

    `specimen` may be a list. `actuator` is then a list as long, or one that describes them all.

    >>> setup = swaylab.Setup(
    ...     structure=swaylab.Oscillator(mass="2 t", stiffness="300 kN/m", damping="1 kN s/m"),
    ...     specimen=swaylab.Specimen(stiffness="100 kN/m"),
    ...     loop=swaylab.Loop(dt="0.01 s"),
    ... )
    """

    specimen: Specimen | Sequence[Specimen]
    loop: Loop
    structure: Assembled | None = None
    actuator: Actuator | Sequence[Actuator] = field(default_factory=Actuator)
    link: Link = field(default_factory=Link)
    coupling: Sequence[Coupling] = ()
    updating: Updating | None = None

    def __post_init__(self) -> None:
        count, actuators = len(self.specimens), self.actuators
        if not 1 <= count <= MAX_ACTUATORS:
            raise InputError(f"a test has 1 to {MAX_ACTUATORS} specimens, not {count}")
        if len(actuators) != count:
            raise InputError(
                f"there are {count} specimens and {len(actuators)} actuators; give an [[actuator]] for each "
                "specimen, or one [actuator] for all"
            )
        if len({actuator.rate for actuator in actuators}) > 1:
            raise InputError("the actuators share one controller; give each the same rate")
        if len({actuator.compensator == "coupled-ats" for actuator in actuators}) > 1:
            raise InputError(
                'compensator = "coupled-ats" serves the actuators together; give it to every one'
            )
        for number, actuator in enumerate(actuators, 1):
            if any(path.source == number or path.source > count for path in actuator.cross or ()):
                raise InputError(f"{self.named('actuator', number - 1)}.cross: from must be another actuator")
        if self.ticks > MAX_TICKS_A_STEP:
            raise InputError(
                f"actuator.rate gives over {MAX_TICKS_A_STEP} ticks to a step; lower it or loop.dt"
            )
        self.link.layout(count)
        check_couplings(self.coupling, self.specimens)
        if self.updating:
            self.updating.check(self.specimens, self.coupling)

    @property
    def specimens(self) -> list[Specimen]:
        return [self.specimen] if isinstance(self.specimen, Specimen) else list(self.specimen)

    @property
    def actuators(self) -> list[Actuator]:
        """One for each specimen."""
        given = self.actuator
        return [given] * len(self.specimens) if isinstance(given, Actuator) else list(given)

    @property
    def length_scales(self) -> np.ndarray:
        return np.array([specimen.length_scale for specimen in self.specimens])

    @property
    def ticks(self) -> int:
        """The virtual controller's ticks to a step."""
        return max(actuator.ticks(self.loop.dt) for actuator in self.actuators)

    def named(self, table: str, index: int) -> str:
        """What messages and columns call a specimen or an actuator. It has a number if there are several."""
        return table if len(self.specimens) == 1 else f"{table}.{index + 1}"

    def idealised(self) -> Self:
        """The same test with perfect actuators that have no limits."""
        return replace(self, actuator=Actuator())

    def require_ready_to_connect(self) -> None:
        shared = isinstance(self.actuator, Actuator)
        missing = [
            f"{'actuator' if shared else self.named('actuator', index)}.{key}"
            for index, actuator in enumerate(self.actuators[: 1 if shared else None])
            for key in LIMITS
            if not getattr(actuator, key)
        ]
        missing += [f"link.{key}" for key in ("length_unit", "force_unit") if not getattr(self.link, key)]
        if missing:
            raise InputError(f"a test in a laboratory needs its limits and units; give {', '.join(missing)}")
