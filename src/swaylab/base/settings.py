"""Frozen, checked settings: one class serves a table of the study file and the Python API."""

import inspect
import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Self, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails

from swaylab.base import units
from swaylab.base.errors import InputError, suggestion

if TYPE_CHECKING:
    from pydantic._internal._model_construction import ModelMetaclass
else:
    ModelMetaclass = type(BaseModel)

# The validation context of a table that comes from a file.
FROM_FILE = "from a file"

# What a constructor takes for a dimensional value: a number in SI, or a text with its unit.
Amount = float | str
# What it takes in place of a nested class.
Keys = Mapping[str, Any]


def in_si(value: object, unit: str, context: object = None) -> float:
    """A value such as "2 t" in the SI `unit`. A bare number is SI in Python, and refused in a study.

    A validator must pass on its `info.context`, which says which of the two it is reading.
    """
    if isinstance(value, str):
        number = units.to_si(value, unit)
    elif isinstance(value, bool) or not hasattr(value, "__float__"):
        raise ValueError(f'expected a value such as "{f"1 {unit}".strip()}", not {value!r}')
    else:
        number = float(value)
        if unit and number != 0 and context == FROM_FILE:
            raise ValueError(f'{value} needs its unit, as in "{value} {unit}"')
    if not math.isfinite(number):
        raise ValueError(f"{value} is not a finite number")
    return number


def with_unit(value: float, unit: str) -> str | float:
    """The inverse of `in_si`, with no digit lost."""
    return f"{float(value)!r} {unit}" if unit else float(value)


class Measured:
    """Marks a float as dimensional: `Annotated[float, Measured("m")]`."""

    def __init__(self, unit: str) -> None:
        self.unit = unit

    def _read(self, value: object, info: ValidationInfo) -> float:
        return in_si(value, self.unit, info.context)

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        read = BeforeValidator(self._read)
        write = PlainSerializer(lambda value: with_unit(value, self.unit))
        return handler.generate_schema(Annotated[source, read, write])


Seconds = Annotated[float, Measured("s")]
Duration = Annotated[float, Measured("s"), Field(gt=0)]
Hertz = Annotated[float, Measured("Hz"), Field(ge=0)]


class _Checked(ModelMetaclass):
    """Makes a constructor fail as a study file does, with one line, and `help` show the keys alone."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().__call__(*args, **kwargs)
        except ValidationError as error:
            raise InputError(_one_line(error, cls.__name__)) from None

    def __dir__(cls) -> list[str]:
        return ["from_table", "to_table"]

    @property
    def __signature__(cls: Any) -> inspect.Signature:
        empty, fields = inspect.Parameter.empty, cls.model_fields
        defaults = {key: empty if info.is_required() else info.default for key, info in fields.items()}
        keys = [
            inspect.Parameter(key.lstrip("*"), inspect.Parameter.VAR_KEYWORD)
            if key.startswith("**")
            else inspect.Parameter(key, inspect.Parameter.KEYWORD_ONLY, default=default)
            for key, default in {**cls.shorthand, **defaults, **cls.shorthand}.items()
        ]
        return inspect.Signature(sorted(keys, key=lambda key: key.kind))

    @__signature__.setter
    def __signature__(cls, generated: object) -> None:
        """pydantic's own lacks the shorthand, and exists only once the class has been used."""


class Settings(BaseModel, metaclass=_Checked):
    """Base of every table of a study.

    Type checkers take a constructor's keys from the fields. Where it accepts more than a field holds, such as
    "2 t" for a float, the class declares an `__init__` for them alone.
    """

    # The keys that `expand` adds or makes optional, with their defaults. "**name" stands for any others.
    shorthand: ClassVar[Mapping[str, object]] = {}

    model_config = ConfigDict(
        frozen=True, extra="forbid", validate_by_name=True, serialize_by_alias=True, defer_build=True
    )

    @classmethod
    def from_table(cls, table: object, place: str = "") -> Self:
        """Read a table of a file, where every dimensional value carries its unit."""
        try:
            return cls.model_validate(table, context=FROM_FILE)
        except ValidationError as error:
            raise InputError(_one_line(error, place)) from None

    def to_table(self) -> dict[str, Any]:
        """Plain data that `from_table` reads back, with every default resolved."""
        return self.model_dump(mode="json", exclude_none=True)

    @classmethod
    def key_names(cls) -> list[str]:
        return [info.alias or name for name, info in cls.model_fields.items()]

    @classmethod
    def refuse_other_keys(cls, table: Mapping[str, Any], also: tuple[str, ...] = ()) -> None:
        known = [*cls.key_names(), *also]
        for key in table:
            if key not in known and key not in cls.model_fields:
                raise ValueError(f"unrecognised key {key!r}; {suggestion(key, known)}")

    @model_validator(mode="wrap")
    @classmethod
    def _read(cls, table: Any, handler: Any) -> Any:
        if isinstance(table, Mapping):
            table = cls.expand(dict(table))
            cls.refuse_other_keys(table)
            for key, info in cls.model_fields.items():
                if isinstance(table.get(key), str):
                    table[key] = _choices(info.annotation).get(table[key].strip().lower(), table[key])
        return handler(table)

    @classmethod
    def expand(cls, table: dict[str, Any]) -> dict[str, Any]:
        """Hook: rewrite a table's shorthand as this class's fields."""
        return table


def _choices(annotation: Any) -> dict[str, str]:
    """The words that a field takes, by their lower case."""
    if isinstance(annotation, str):
        return {annotation.lower(): annotation}
    return {key: word for part in get_args(annotation) for key, word in _choices(part).items()}


def _one_line(error: ValidationError, place: str) -> str:
    first: ErrorDetails = error.errors()[0]
    # Stories and axles count from 1, and a spring's keys are written in its story's table.
    steps = [str(step + 1) if isinstance(step, int) else step for step in first["loc"]]
    steps = [step for step in steps[:-1] if step != "spring"] + steps[-1:]
    where = ".".join(filter(None, [place, *steps]))
    problem = first["msg"].removeprefix("Value error, ")
    if first["type"] == "missing":
        problem = "this key is required"
    elif first["type"] != "value_error":
        problem = f"{problem[0].lower()}{problem[1:]}, not {first['input']!r:.60}"
    return f"{where}: {problem}" if where else problem
