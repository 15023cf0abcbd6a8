"""Physical parameters: how a description declares them, and how each is known or marked unknown."""

import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, Self

from pydantic import model_serializer
from pydantic_core import core_schema

from swaylab.base.errors import suggestion
from swaylab.base.settings import Settings, in_si, with_unit


@dataclass(frozen=True)
class Unknown:
    """A value to fit, as any parameter that is left out is.

    `start`, `min` and `max` are optional hints. `tied` shares one value among the stories, or within each
    group of them, as in `[[2, 3], [4, 5, 6]]`. A `value` with a `tolerance`, such as "10%", is a prior with
    that 95% range.

    >>> stiffness = swaylab.Unknown(min="100 kN/m", tied=True)
    >>> building = swaylab.ShearBuilding(stories=3, mass="3 t", stiffness=stiffness)
    """

    start: float | str | None = None
    min: float | str | None = None
    max: float | str | None = None
    tied: bool | Sequence[Sequence[int]] = False
    value: float | str | None = None
    tolerance: float | str | None = None

    def __repr__(self) -> str:
        hints = {key: hint for key, hint in vars(self).items() if hint is not None and hint is not False}
        return f"Unknown({', '.join(f'{key}={hint!r}' for key, hint in hints.items())})"


UNKNOWN = Unknown()
HINTS = ("start", "min", "max")

# A float or `Unknown` in a study, and an array with one entry a lane inside a solver.
Value = Any
# What a constructor takes for one: a number in SI, a text with its unit, or an `Unknown` or its table.
Given = float | str | Unknown | Mapping[str, Any]

# What a parameter does. A `weight` is a network's or a spline's: it means nothing alone, and many sets of
# weights give one law. `initial` is the state at the first sample. `offset`, `gain` and `clock` are a
# sensor's.
Role = Literal[
    "mass",
    "stiffness",
    "strength",
    "damping",
    "flexure",
    "factor",
    "geometry",
    "shape",
    "weight",
    "load",
    "initial",
    "offset",
    "gain",
    "clock",
]


@dataclass(frozen=True)
class Spec:
    """Declares a field as a parameter: `Annotated[Value, Spec("N/m", "stiffness", positive=True)]`.

    A `positive` one is fitted as a logarithm, and any other within `low` and `high`. `many` makes the field
    a tuple. `per_record` ones belong to an event, not to the structure. Only those `shown` are listed in
    results. An `exponent` that is known is compiled in. A value grows with the `mass_power` of a factor
    that scales the whole structure and leaves its motion as it is.
    `unit` and `mass_power` may be functions of the owner's other fields.
    """

    unit: str | Callable[[Mapping[str, Any]], str] = ""
    role: Role = "shape"
    mass_power: float | Callable[[Mapping[str, Any]], float] = 0
    positive: bool = False
    low: float = -math.inf
    high: float = math.inf
    many: bool = False
    per_record: bool = False
    shown: bool = True
    exponent: bool = False

    def unit_in(self, fields: Mapping[str, Any]) -> str:
        return self.unit(fields) if callable(self.unit) else self.unit

    def mass_power_in(self, fields: Mapping[str, Any]) -> float:
        return self.mass_power(fields) if callable(self.mass_power) else self.mass_power

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return core_schema.with_info_plain_validator_function(self._read_field)

    def _read_field(self, given: Any, info: Any) -> Any:
        unit = self.unit_in(info.data)
        if not self.many:
            return self._read(given, unit, info.context)
        listed = isinstance(given, list | tuple) or getattr(given, "ndim", 0) > 0
        return tuple(self._read(entry, unit, info.context) for entry in (given if listed else [given]))

    def _read(self, given: Any, unit: str, context: object) -> float | Unknown:
        if isinstance(given, str) and given.strip().lower() == "unknown":
            return UNKNOWN
        if isinstance(given, Unknown):
            given = {key: value for key, value in vars(given).items() if value is not None}
        if not isinstance(given, Mapping):
            return self._allowed(in_si(given, unit, context), given)
        for key in given.keys() - set(vars(UNKNOWN)):
            raise ValueError(f"unrecognised key {key!r}; {suggestion(key, vars(UNKNOWN))}")
        hints = {key: in_si(given[key], unit, context) for key in HINTS if key in given}
        for key in hints.keys() - ({"min"} if hints.get("min") == 0 else set()):
            self._allowed(hints[key], given[key])
        low, high = hints.get("min", -math.inf), hints.get("max", math.inf)
        if low >= high or not low <= hints.get("start", low) <= high:
            raise ValueError("min must be below max, and start between them")
        if ("value" in given) != ("tolerance" in given):
            raise ValueError('value and tolerance go together, as in { value = "120 t", tolerance = "10%" }')
        if "value" in given:
            value, tolerance = (
                self._allowed(in_si(given["value"], unit, context), given["value"]),
                given["tolerance"],
            )
            relative = isinstance(tolerance, str) and tolerance.strip().endswith("%")
            tolerance = abs(value) * in_si(tolerance, "") if relative else in_si(tolerance, unit, context)
            if tolerance < 0 or not low <= value <= high:
                raise ValueError("tolerance may not be negative, and value must lie between min and max")
            if not tolerance:
                return value
            hints = {"start": value, **hints, "value": value, "tolerance": tolerance}
        return Unknown(**hints, tied=_groups(given.get("tied", False)))

    def _allowed(self, value: float, given: Any) -> float:
        if self.positive and value <= 0:
            raise ValueError(f"must be greater than zero, not {given}")
        if value < self.low:
            raise ValueError(f"must be at least {self.low:g}, not {given}")
        if value > self.high:
            raise ValueError(f"must be at most {self.high:g}, not {given}")
        return value


MASS = Spec("kg", "mass", 1, positive=True)
STIFFNESS = Spec("N/m", "stiffness", 1, positive=True)
DASHPOT = Spec("N s/m", "damping", 1, low=0)
DAMPING_RATIO = Spec("", "damping", low=0, high=1)


@dataclass(frozen=True)
class Parameter:
    """One scalar parameter, with its value or `Unknown`.

    It is entry `index` of the field `key`, in the part whose names begin with `owner`. Its `family` is
    shared by the same parameter of the other stories or axles, which is what `tied` joins.
    """

    value: Value
    spec: Spec
    unit: str = ""
    mass_power: float = 0
    key: str = ""
    index: int = 0
    owner: str = ""
    family: tuple[str | int, ...] = ()
    # Its story's or axle's number.
    number: int = 0

    @property
    def unknown(self) -> bool:
        return isinstance(self.value, Unknown)

    @property
    def tie(self) -> object:
        """Equal for unknowns that share one value, and None for one that is alone."""
        if isinstance(tied := self.value.tied, bool):
            return self.family if tied else None
        return next(((self.family, group) for group in tied if self.number in group), None)

    @property
    def role(self) -> Role:
        return self.spec.role

    @property
    def unit_per_mass(self) -> str:
        """Its unit in a structure that is scaled to a unit mass."""
        return self.unit + {0: "", 1: "/kg"}.get(self.mass_power, f" kg^{-self.mass_power:g}")  # type: ignore[call-overload]


class Parameterised(Settings):
    """Settings with parameters, which are named by their path: `story.1.stiffness`."""

    # A part whose keys are written, and named, as if they were its owner's.
    inline: ClassVar[bool] = False

    @classmethod
    def declared(cls) -> dict[str, Spec]:
        return _declared(cls)

    def parameters(self, *roles: Role) -> dict[str, Parameter]:
        """By name: all of them, or those with the given roles."""
        return {name: found for name, found in self._parameters("", ()) if not roles or found.role in roles}

    def unknowns(self) -> list[str]:
        return [name for name, parameter in self.parameters().items() if parameter.unknown]

    def nominal(self) -> Self:
        """With its stated value in place of each parameter that has a tolerance."""
        stated = ((name, p.value.value) for name, p in self.parameters().items() if p.unknown)
        return self.with_values({name: value for name, value in stated if value is not None})

    def with_values(self, values: Mapping[str, Value], prefix: str = "") -> Self:
        """A copy with the named parameters replaced. The values are not checked, and may be arrays."""
        declared, changed = self.declared(), {}
        for key in vars(self):
            entries = [
                entry.with_values(values, name)
                if isinstance(entry, Parameterised)
                else (values.get(name, entry) if key in declared else entry)
                for name, entry in self._entries(key, prefix)
            ]
            if entries:
                changed[key] = tuple(entries) if isinstance(getattr(self, key), tuple) else entries[0]
        return self.model_copy(update=changed)

    def _entries(self, key: str, prefix: str) -> Iterator[tuple[str, Any]]:
        """A field's entries, each with its name or, for a part, the prefix of its names."""
        field = getattr(self, key)
        entries = field if isinstance(field, tuple) else () if field is None else (field,)
        for number, entry in enumerate(entries, 1):
            numbered = isinstance(field, tuple) and (len(field) > 1 or isinstance(entry, Parameterised))
            name = f"{prefix}{key}.{number}" if numbered else f"{prefix}{key}"
            if isinstance(entry, Parameterised):
                name = prefix if entry.inline else f"{name}."
            yield name, entry

    def _parameters(
        self, prefix: str, path: tuple[str, ...], number: int = 0
    ) -> Iterator[tuple[str, Parameter]]:
        declared, fields = self.declared(), vars(self)
        for key in fields:
            for index, (name, entry) in enumerate(self._entries(key, prefix)):
                if isinstance(entry, Parameterised):
                    yield from entry._parameters(
                        name, (*path, key), number or (index + 1) * isinstance(fields[key], tuple)
                    )
                elif spec := declared.get(key):
                    unit, power = spec.unit_in(fields), spec.mass_power_in(fields)
                    yield (
                        name,
                        Parameter(entry, spec, unit, power, key, index, prefix, (*path, key, index), number),
                    )

    def tags(self) -> dict[str, str]:
        """The key that says, in a table, which class this is."""
        return {}

    @model_serializer(mode="wrap")
    def _write(self, handler: Any) -> dict[str, Any]:
        declared = self.declared()
        table = {**self.tags(), **handler(self.model_copy(update=dict.fromkeys(declared)))}
        for key, field in vars(self).items():
            if key in declared and field is not None:
                table[key] = _written(field, declared[key].unit_in(vars(self)))
            elif isinstance(field, Parameterised) and field.inline:
                table.update(table.pop(key))
        return table


def _groups(tied: Any) -> bool | tuple[tuple[int, ...], ...]:
    if isinstance(tied, bool):
        return tied
    listed = isinstance(tied, list | tuple) and all(isinstance(group, list | tuple) for group in tied)
    members = [member for group in tied for member in group] if listed else [None]
    if not all(type(member) is int and member > 0 for member in members) or len(set(members)) < len(members):
        raise ValueError(
            "tied must be true, false, or groups of different stories, as in [[2, 3], [4, 5, 6]]"
        )
    return tuple(map(tuple, tied))


@functools.cache
def _declared(owner: type[Parameterised]) -> dict[str, Spec]:
    fields = owner.model_fields.items()
    return {key: mark for key, info in fields for mark in info.metadata if isinstance(mark, Spec)}


def _written(value: Any, unit: str) -> Any:
    if isinstance(value, tuple):
        return [_written(entry, unit) for entry in value]
    if not isinstance(value, Unknown):
        return with_unit(value, unit)
    hints = {
        key: with_unit(getattr(value, key), unit)
        for key in (*HINTS, "value", "tolerance")
        if getattr(value, key) is not None
    }
    return {**hints, "tied": value.tied} if hints or value.tied else "unknown"
