"""The parts of a building, as a study names them."""

from typing import Annotated, Any, Literal

from pydantic import Field, model_serializer

from swaylab.base.settings import Measured
from swaylab.mechanics.parameters import MASS, UNKNOWN, Parameterised, Spec, Value
from swaylab.mechanics.rigid_floor import TWIST, X, Y
from swaylab.mechanics.springs import HasSpring, Linear
from swaylab.mechanics.springs.base import Spring

Direction = Literal["x", "y", "twist"]
DIRECTIONS: tuple[Direction, ...] = ("x", "y", "twist")
MOTION = {"x": X, "y": Y, "twist": TWIST}

Rigidity = Annotated[Value, Spec("N m^2", "flexure", 1, positive=True, shown=False)]
ModalRatios = Annotated[Value, Spec("", "damping", positive=True, high=3, many=True, shown=False)]


class Sway(HasSpring):
    """One story in one direction: a shear spring, and the EI of its bending column and of its whole section.

    `eccentricity` is the distance of its line of action from the plan's centre, across its direction.
    """

    bending_stiffness: Rigidity = None
    overturning_stiffness: Rigidity = None
    eccentricity: Annotated[Value, Spec("m", "geometry")] = None


class Twist(Parameterised):
    """One story in torsion, which stays elastic. `bending_stiffness` is the warping rigidity of its walls."""

    stiffness: Annotated[Value, Spec("N m/rad", "stiffness", 1, positive=True)] = UNKNOWN
    damping: Annotated[Value, Spec("N m s/rad", "damping", 1, low=0)] = None
    bending_stiffness: Annotated[Value, Spec("N m^4", "flexure", 1, positive=True, shown=False)] = None

    @property
    def spring(self) -> Spring:
        return Linear.model_construct(stiffness=self.stiffness)


class Slab(Parameterised):
    mass: Annotated[Value, MASS] = UNKNOWN

    @model_serializer(mode="wrap")
    def _write(self, handler: Any) -> dict[str, Any]:
        """A plain mass would be read back with a tolerance."""
        table = Parameterised._write(self, handler)
        known = isinstance(self.mass, float)
        return table | {"mass": {"value": table["mass"], "tolerance": "0%"}} if known else table


class Level(Slab):
    """A floor's mass, and the story below it."""

    height: Annotated[float, Measured("m"), Field(gt=0)]
    x: Sway | None = None
    y: Sway | None = None
    twist: Twist | None = None


class Support(Slab, HasSpring):
    """A base slab of this `mass` on isolators or on soil: a spring and a dashpot, alike in x and y."""


class Soil(Support):
    """`rocking_stiffness` resists the foundation's tilt: one value for each direction of sway."""

    rocking_stiffness: Annotated[Value, Spec("N m/rad", "flexure", 1, positive=True, many=True)] = None


class DirectionalDamping(Parameterised):
    """The damping ratio of each mode, lowest first, in each direction. The last serves all higher modes."""

    x: ModalRatios = None
    y: ModalRatios = None
    twist: ModalRatios = None
