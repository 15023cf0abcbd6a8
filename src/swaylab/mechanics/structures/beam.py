"""A simply supported beam, as a sum of modes, with axles crossing it. Up is positive."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self

import numpy as np
from jaxtyping import Float
from pydantic import Field

from swaylab.base.errors import InputError, Notice
from swaylab.base.settings import Amount, Keys, Measured
from swaylab.base.units import GRAVITY
from swaylab.mechanics.assembly import Assembly
from swaylab.mechanics.crossing import Crossing
from swaylab.mechanics.lanes import by_lane
from swaylab.mechanics.maps import Diagonal
from swaylab.mechanics.modes import Modes, Rates
from swaylab.mechanics.parameters import DAMPING_RATIO, UNKNOWN, Given, Parameterised, Spec, Value
from swaylab.mechanics.sensors import Of, Reading, Row, reading_of
from swaylab.mechanics.structures.assembled import Assembled
from swaylab.mechanics.structures.base import Initial, output
from swaylab.records.channels import Channel, Channels, Position, inputs, outputs
from swaylab.records.record import Record

MAX_MODES = 30
MAX_AXLES = 100
# A sensor where a mode's shape is below this share of its peak stands at a node.
NODE = 0.02


class Axle(Parameterised):
    """A constant downward force, the weight of `mass`, that enters `offset` behind the load's front.

    >>> rear = swaylab.Axle(offset="4 m", mass="12 t")
    """

    offset: Annotated[Value, Spec("m", "load", low=0, per_record=True)] = UNKNOWN
    mass: Annotated[Value, Spec("kg", "load", 1, positive=True, per_record=True)] = UNKNOWN


class Load(Parameterised):
    """Axles at one speed, from x = 0 towards x = length. The front is at x = 0 at `entry_time`.

    >>> truck = swaylab.Load(speed="25 m/s", axle=[swaylab.Axle(), swaylab.Axle(offset="4 m")])
    """

    shorthand: ClassVar[Keys] = {"axle": ({},)}

    speed: Annotated[Value, Spec("m/s", "load", positive=True, per_record=True)] = UNKNOWN
    entry_time: Annotated[Value, Spec("s", "load", per_record=True)] = UNKNOWN
    axle: tuple[Axle, ...] = Field(min_length=1, max_length=MAX_AXLES)

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            speed: Given = ...,
            entry_time: Given = ...,
            axle: Axle | Keys | Sequence[Axle | Keys] = ...,
        ) -> None: ...

    @classmethod
    def expand(cls, table: dict[str, Any]) -> dict[str, Any]:
        axles = table.get("axle", [{}])
        axles = list(axles) if isinstance(axles, list | tuple) else [axles]
        # The first axle is the front, unless it says otherwise.
        if axles and isinstance(axles[0], dict):
            axles[0] = {"offset": 0, **axles[0]}
        elif axles and isinstance(axles[0], Axle) and "offset" not in axles[0].model_fields_set:
            axles[0] = axles[0].model_copy(update={"offset": 0.0})
        return {**table, "axle": axles}


class Beam(Assembled):
    """A simply supported beam, as a sum of `modes`. A `load` may cross it.

    u(x, t) = sum_j sin(j pi x / L) q_j(t). Its `initial` state is that of the q_j.

    `gauge_depth` is how far the strain gauges are below the neutral axis. `frequency_factors` multiply each
    mode's frequency, for a span whose frequencies do not rise as j^2.

    >>> span = swaylab.Beam(length="30 m", mass_per_length="12 t/m", load=swaylab.Load())
    """

    kind = "beam"

    length: Annotated[float, Measured("m"), Field(gt=0)]
    mass_per_length: Annotated[Value, Spec("kg/m", "mass", 1, positive=True)] = UNKNOWN
    bending_stiffness: Annotated[Value, Spec("N m^2", "stiffness", 1, positive=True)] = UNKNOWN
    damping_ratio: Annotated[Value, DAMPING_RATIO] = UNKNOWN
    modes: int = Field(3, ge=1, le=MAX_MODES, strict=True)
    frequency_factors: Annotated[Value, Spec(positive=True, many=True, shown=False)] = None
    gauge_depth: Annotated[float, Measured("m")] | None = None
    load: Load | None = None

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            length: Amount,
            mass_per_length: Given = ...,
            bending_stiffness: Given = ...,
            damping_ratio: Given = ...,
            modes: int = ...,
            frequency_factors: Sequence[Given] | None = ...,
            gauge_depth: Amount | None = ...,
            load: Load | Keys | None = ...,
            initial: Initial | Keys | None = ...,
        ) -> None: ...

    def model_post_init(self, context: object) -> None:
        super().model_post_init(context)
        if self.frequency_factors is not None and len(self.frequency_factors) != self.modes:
            raise ValueError(f"frequency_factors needs {self.modes} values, one for each mode")

    @property
    def dofs(self) -> int:
        return self.modes

    @property
    def loaded(self) -> bool:
        return self.load is not None

    def resolved(self, channel: Channel) -> Channel:
        """A beam has no floors, so a bare number is a position in SI."""
        at = channel.at if channel.floor is None else Position(channel.floor)
        return super().resolved(channel).model_copy(update={"at": at})

    def check(self, channels: Channels) -> None:
        for name in [*inputs(channels), *outputs(channels)]:
            if problem := self._misplaced(channels[name]):
                raise InputError(f"channels.{name}: {problem}")
        masses = [parameter for parameter in self.parameters().values() if parameter.mass_power]
        if self.load and not inputs(channels) and all(parameter.unknown for parameter in masses):
            raise InputError(
                "structure: weighing a load needs the beam's scale; give mass_per_length or bending_stiffness"
            )

    def _misplaced(self, channel: Channel) -> str | None:
        place = f'a position from "0 m" to "{self.length:g} m"'
        if channel.at is None or isinstance(channel.at, str):
            return f"on a beam, at must be {place}"
        if not 0 <= channel.at <= self.length * (1 + 1e-9):
            return f"{channel.at:g} m is off the beam; at must be {place}"
        if (channel.role == "input") != (channel.measures == "force"):
            return "a beam's inputs are forces, and its outputs are motions or strains"
        if channel.measures == "strain" and not self.gauge_depth:
            return "strain needs structure.gauge_depth, the gauge's distance below the neutral axis"
        return None

    def wavenumbers(self) -> Float[np.ndarray, " mode"]:
        return np.arange(1, self.modes + 1) * np.pi / self.length

    def shapes(self, positions: Any) -> Float[np.ndarray, "place mode"]:
        return np.sin(np.outer(np.asarray(positions, float), self.wavenumbers()))

    def omega(self, lanes: int = 1) -> Float[np.ndarray, "mode lane"]:
        stiffness, mass = by_lane([self.bending_stiffness, self.mass_per_length], lanes)
        factors = by_lane(self.frequency_factors or (1.0,) * self.modes, lanes)
        return factors * self.wavenumbers()[:, None] ** 2 * (stiffness / mass) ** 0.5

    def modal_mass(self, lanes: int = 1) -> Float[np.ndarray, " lane"]:
        return by_lane([self.mass_per_length], lanes)[0] * self.length / 2

    def crossing(self, lanes: int = 1) -> Crossing | None:
        if self.load is None:
            return None
        speed, entry_time = by_lane([self.load.speed, self.load.entry_time], lanes)
        weight = GRAVITY * by_lane([axle.mass for axle in self.load.axle], lanes)
        offset = by_lane([axle.offset for axle in self.load.axle], lanes)
        return Crossing(weight / self.modal_mass(lanes), entry_time + offset / speed, self.length / speed)

    def assemble(self, lanes: int = 1) -> Assembly:
        mass, omega = self.modal_mass(lanes) * np.ones((self.modes, 1)), self.omega(lanes)
        damping, stiffness = 2 * self.damping_ratio * omega * mass, omega**2 * mass
        return Assembly(
            Diagonal(1 / mass), Diagonal(damping), Diagonal(stiffness), axles=self.crossing(lanes)
        )

    def probe(self, channel: Channel) -> Row:
        return dict(enumerate(self.shapes([channel.at])[0]))

    def reading(self, channel: Channel) -> Reading:
        """Strain is depth times curvature, positive in tension."""
        if channel.measures != "strain":
            return super().reading(channel)
        curvature = -(self.wavenumbers() ** 2) * self.shapes([channel.at])[0]
        return reading_of(Of.DISPLACEMENT, dict(enumerate(curvature)), self.gauge_depth)

    def unseen_modes(self, channels: Channels) -> list[int]:
        """The modes, counted from 0, that have a node at every sensor."""
        shapes = self.shapes([channels[name].at for name in outputs(channels)])
        return np.flatnonzero((np.abs(shapes) < NODE).all(axis=0)).tolist()

    @property
    def frequencies_unknown(self) -> bool:
        return bool({"bending_stiffness", "mass_per_length"} & set(self.unknowns()))

    def doubts(self, channels: Channels, fitted: Sequence[tuple[Self, Record]]) -> list[Notice]:
        unseen = " and ".join(f"mode {mode + 1}" for mode in self.unseen_modes(channels))
        message = (
            f"every sensor stands at a node of {unseen}: such a mode's frequency is not measured, but "
            "follows from the stiffness; move a sensor, or fit fewer modes"
        )
        doubts = [Notice("not-identifiable", message)] if unseen and self.frequencies_unknown else []
        for beam, record in fitted if not self.initial else ():
            if beam.load and (record.time[0] - beam.load.entry_time) * beam.load.speed > 0.02 * self.length:
                message = (
                    f"{record.name}: the load is on the span before the record begins, so the beam does not "
                    'start at rest; give initial = "fitted" under [records]'
                )
                doubts.append(Notice("poor-fit", message))
        return doubts

    @property
    def places(self) -> Sequence[str]:
        return [f"{x:.4g} m" for x in self._stations()]

    def _stations(self) -> np.ndarray:
        return np.linspace(0, self.length, 4 * max(self.modes, 3) + 1)

    def natural_modes(self, channels: Channels) -> Modes:
        ratio = np.full(self.modes, float(self.damping_ratio))
        return Modes(self.omega()[:, 0], ratio, self.shapes(self._stations()).T, self.places)

    def rates(self) -> Rates:
        (slowest, fastest), crossing = super().rates(), self.crossing()
        passage = 0.0 if crossing is None else np.pi / crossing.duration[0]
        return Rates(max(slowest, passage), max(fastest, self.modes * passage))

    def totals(self) -> dict[str, list[str]]:
        axles = [f"load.axle.{n}.mass" for n, _ in enumerate(self.load.axle if self.load else (), 1)]
        return {"load.total_mass": axles} if axles else {}

    def default_outputs(self) -> dict[str, Channel]:
        return {
            f"midspan.{quantity}": output(quantity, Position(self.length / 2))
            for quantity in ("displacement", "acceleration")
        }
