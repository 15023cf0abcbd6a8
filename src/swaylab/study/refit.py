"""A structure taken from an earlier fit, with some of its parameters freed again."""

from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from swaylab.base.errors import InputError, suggestion
from swaylab.base.settings import Settings
from swaylab.mechanics.parameters import Parameter, Unknown
from swaylab.mechanics.structures.base import Structure
from swaylab.mechanics.structures.building import Building
from swaylab.models.structural import StructuralModel
from swaylab.study.saving import load

# The 95% range of a freed value, as a share of its earlier one. The stories may all soften far, and
# a `building` expects them to do so about alike.
TOLERANCES = {"stiffness": 20.0, "flexure": 20.0, "mass": 0.1}


class Refitted(NamedTuple):
    """`structure` comes from the model at `path`, and is `per_unit_mass` if that fit knew no mass."""

    structure: Structure
    path: Path
    per_unit_mass: bool


class _Refit(Settings):
    source: str = Field(alias="from")
    refit: tuple[str, ...] = ()

    @classmethod
    def expand(cls, table: dict[str, Any]) -> dict[str, Any]:
        return {**table, "refit": [table["refit"]]} if isinstance(table.get("refit"), str) else table


def refitted(table: dict[str, Any], folder: Path) -> Refitted:
    """`refit` lists keys, such as `stiffness`, or whole names, such as `story.2.stiffness`."""
    settings = _Refit.from_table({key: value for key, value in table.items() if key != "kind"}, "structure")
    path = folder / settings.source
    model = load(path)
    if not isinstance(model, StructuralModel):
        raise InputError(f"structure.from: {path} holds no structure; give a model with physical parameters")
    if table.get("kind", model.structure.kind) != model.structure.kind:
        raise InputError(f"structure.kind: {path} holds a {model.structure.kind}; remove kind")

    parameters = model.structure.parameters()
    shown = {name: parameter for name, parameter in parameters.items() if parameter.spec.shown}
    if settings.refit and not shown:
        raise InputError(f"structure.refit: a {model.structure.kind} model has no keys to free; fit it anew")
    freed = {name: Unknown() for event in model.events.values() for name in event}
    for key in settings.refit:
        names = [name for name, parameter in parameters.items() if _named_by(key, name, parameter)]
        if not names:
            keys = dict.fromkeys([*(parameter.key for parameter in shown.values()), "damping"])
            raise InputError(f"structure.refit: the model has no {key!r}; {suggestion(key, keys)}")
        # A story softens as a whole, so its column and section go with its spring, unless they were given.
        stories = {parameters[name].owner for name in names if parameters[name].key == "stiffness"}
        fitted = {name: parameters[name] for name in model.uncertainty.names}
        names += [name for name, p in fitted.items() if p.role == "flexure" and p.owner in stories]
        freed |= {name: _freed(parameters[name], model.structure) for name in names}
    return Refitted(model.structure.with_values(freed), path, model.per_unit_mass)


def _named_by(key: str, name: str, parameter: Parameter) -> bool:
    # `damping` frees ratios of damping, as it does dashpots.
    return f".{name}".endswith(f".{key}") or key == parameter.role == "damping"


def _freed(parameter: Parameter, structure: Structure) -> Unknown:
    """What the new records do not fix in a `building` stays near its earlier value."""
    value = parameter.value
    if isinstance(structure, Building) and parameter.spec.positive and parameter.role in TOLERANCES:
        return Unknown(start=value, value=value, tolerance=TOLERANCES[parameter.role] * value)
    return Unknown(start=value)
