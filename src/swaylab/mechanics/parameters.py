"""Parts of a structure: settings whose physical values are known, or marked unknown."""

import math
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

from pydantic import model_serializer
from pydantic_core import core_schema

from swaylab.errors import suggestion
from swaylab.records.settings import Settings, in_si, with_unit


@dataclass(frozen=True)
class Unknown:
    """A value to fit. All hints are optional; `tied` shares one value among the stories."""

    start: float | str | None = None
    min: float | str | None = None
    max: float | str | None = None
    tied: bool = False


UNKNOWN = Unknown()
HINTS = ("start", "min", "max")

# A float or `Unknown` in a study, and an array with one entry a lane inside the simulator.
Value = Any


@dataclass(frozen=True)
class Parameter:
    """Marks a field as a physical parameter: `Annotated[Value, Parameter("N/m", positive=True)]`.

    A `positive` one is fitted as a logarithm, and any other within `low` and `high`. `many` makes
    the field a tuple. `per_record` ones belong to an event, not to the structure. `hidden` ones, such
    as a network's weights, are left out of the results. An `exponent` that is known is compiled in.
    """

    unit: str | Callable[[Mapping[str, Any]], str] = ""
    positive: bool = False
    low: float = -math.inf
    high: float = math.inf
    many: bool = False
    per_record: bool = False
    hidden: bool = False
    exponent: bool = False

    def unit_in(self, fields: Mapping[str, Any]) -> str:
        return self.unit if isinstance(self.unit, str) else self.unit(fields)

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        return core_schema.with_info_plain_validator_function(self._read_field)

    def _read_field(self, given: Any, info: Any) -> Any:
        unit = self.unit_in(info.data)
        if not self.many:
            return self._read(given, unit)
        listed = isinstance(given, list | tuple) or getattr(given, "ndim", 0) > 0
        return tuple(self._read(entry, unit) for entry in (given if listed else [given]))

    def _read(self, given: Any, unit: str) -> float | Unknown:
        if isinstance(given, str) and given.strip().lower() == "unknown":
            return UNKNOWN
        if isinstance(given, Unknown):
            given = {key: value for key, value in vars(given).items() if value is not None}
        if not isinstance(given, Mapping):
            return self._allowed(in_si(given, unit), given)
        for key in given.keys() - {*HINTS, "tied"}:
            raise ValueError(f"unrecognised key {key!r}; {suggestion(key, [*HINTS, 'tied'])}")
        if not isinstance(given.get("tied", False), bool):
            raise ValueError("tied must be true or false")
        hints = {key: in_si(given[key], unit) for key in HINTS if key in given}
        for key in hints.keys() - ({"min"} if hints.get("min") == 0 else set()):
            self._allowed(hints[key], given[key])
        low, high = hints.get("min", -math.inf), hints.get("max", math.inf)
        if low >= high or not low <= hints.get("start", low) <= high:
            raise ValueError("min must be below max, and start between them")
        return Unknown(**hints, tied=given.get("tied", False))

    def _allowed(self, value: float, given: Any) -> float:
        if self.positive and value <= 0:
            raise ValueError(f"must be greater than zero, not {given}")
        if value < self.low:
            raise ValueError(f"must be at least {self.low:g}, not {given}")
        if value > self.high:
            raise ValueError(f"must be at most {self.high:g}, not {given}")
        return value


@dataclass(frozen=True)
class Slot:
    """One scalar parameter of a structure, as it stands."""

    value: Value
    unit: str
    kind: Parameter

    @property
    def unknown(self) -> bool:
        return isinstance(self.value, Unknown)

    @property
    def carries_mass(self) -> bool:
        """Whether it grows with the mass when the whole structure is scaled and its motion is not."""
        return self.unit.split("/")[0].split(" ")[0] in ("kg", "N")


class Part(Settings):
    """Settings with parameters, which are named by their path: `story.1.stiffness`."""

    # A part whose keys are written, and named, as if they were its owner's.
    inline: ClassVar[bool] = False

    @classmethod
    def declared(cls) -> dict[str, Parameter]:
        fields = cls.model_fields.items()
        return {key: mark for key, info in fields for mark in info.metadata if isinstance(mark, Parameter)}

    def parameters(self) -> dict[str, Slot]:
        return dict(self._slots(""))

    def unknowns(self) -> list[str]:
        return [name for name, slot in self.parameters().items() if slot.unknown]

    def with_values(self, values: Mapping[str, Value], prefix: str = "") -> Self:
        """A copy with the named parameters replaced. The values are not checked, and may be arrays."""
        declared, changed = self.declared(), {}
        for key in vars(self):
            entries = [
                entry.with_values(values, name)
                if isinstance(entry, Part)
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
            numbered = isinstance(field, tuple) and (len(field) > 1 or isinstance(entry, Part))
            name = f"{prefix}{key}.{number}" if numbered else f"{prefix}{key}"
            if isinstance(entry, Part):
                name = prefix if entry.inline else f"{name}."
            yield name, entry

    def _slots(self, prefix: str) -> Iterator[tuple[str, Slot]]:
        declared = self.declared()
        for key in vars(self):
            for name, entry in self._entries(key, prefix):
                if isinstance(entry, Part):
                    yield from entry._slots(name)
                elif key in declared:
                    yield name, Slot(entry, declared[key].unit_in(vars(self)), declared[key])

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
            elif isinstance(field, Part) and field.inline:
                table.update(table.pop(key))
        return table


def _written(value: Any, unit: str) -> Any:
    if isinstance(value, tuple):
        return [_written(entry, unit) for entry in value]
    if not isinstance(value, Unknown):
        return with_unit(value, unit)
    hints = {key: with_unit(getattr(value, key), unit) for key in HINTS if getattr(value, key) is not None}
    return {**hints, "tied": value.tied} if hints or value.tied else "unknown"
