"""Force laws. A new one is one file and one entry in `SPRINGS`."""

from typing import Annotated, Any, ClassVar

from pydantic import PlainSerializer, PlainValidator, ValidationInfo

from swaylab.base.errors import suggestion
from swaylab.mechanics.parameters import DASHPOT, UNKNOWN, Parameterised, Value
from swaylab.mechanics.springs.base import Spring
from swaylab.mechanics.springs.bouc_wen import BoucWen, BoucWenClassic
from swaylab.mechanics.springs.curve import Curve
from swaylab.mechanics.springs.degrading import Degrading
from swaylab.mechanics.springs.elastic import Cubic, Linear
from swaylab.mechanics.springs.friction_pendulum import FrictionPendulum
from swaylab.mechanics.springs.menegotto_pinto import MenegottoPinto
from swaylab.mechanics.springs.neural import Neural, NeuralHysteretic
from swaylab.mechanics.springs.yielding import Bilinear

_LAWS: list[type[Spring]] = [
    Linear,
    Cubic,
    Bilinear,
    BoucWen,
    BoucWenClassic,
    MenegottoPinto,
    Degrading,
    Neural,
    NeuralHysteretic,
    Curve,
    FrictionPendulum,
]
SPRINGS = {law.name: law for law in _LAWS}


def _law(name: Any) -> type[Spring]:
    if not isinstance(name, str) or name.lower() not in SPRINGS:
        raise ValueError(f"there is no spring {name!r}; {suggestion(str(name), SPRINGS)}")
    return SPRINGS[name.lower()]


def _read(spring: Any, info: ValidationInfo) -> Spring:
    if isinstance(spring, Spring):
        return spring
    return _law(spring.pop("spring")).model_validate(spring, context=info.context)


class HasSpring(Parameterised):
    """A spring beside a dashpot. The spring's keys are written in this part's own table."""

    shorthand: ClassVar = {"spring": "linear", "stiffness": UNKNOWN, "**spring_keys": None}

    spring: Annotated[Spring, PlainValidator(_read), PlainSerializer(lambda spring: spring.to_table())]
    # None is unknown, unless a damping model replaces the dashpot.
    damping: Annotated[Value, DASHPOT] = None

    @classmethod
    def expand(cls, table: dict[str, Any]) -> dict[str, Any]:
        if isinstance(table.get("spring"), Spring):
            return table
        law = _law(table.setdefault("spring", "linear"))
        for key in table.keys() - {*cls.model_fields, *law.model_fields}:
            if owners := [name for name, other in SPRINGS.items() if key in other.model_fields]:
                raise ValueError(f'a {law.name} spring has no {key}; set spring = "{owners[0]}" or remove it')
        cls.refuse_other_keys(table, also=tuple(law.model_fields))
        spring = {key: table.pop(key) for key in ["spring", *law.model_fields] if key in table}
        return {**table, "spring": spring}
