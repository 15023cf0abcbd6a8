"""A structure taken from an earlier fit, with some of its parameters freed again."""

from pathlib import Path
from typing import Any, NamedTuple

from pydantic import Field

from swaylab.errors import InputError, suggestion
from swaylab.mechanics.parameters import Unknown
from swaylab.mechanics.structures.base import Structure
from swaylab.methods.structural import StructuralModel
from swaylab.records.settings import Settings
from swaylab.study.saving import load


class Refitted(NamedTuple):
    """`structure` comes from the model at `path`, and is `relative` if that fit knew no mass."""

    structure: Structure
    path: Path
    relative: bool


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

    slots = {name: slot for name, slot in model.structure.parameters().items() if not slot.kind.hidden}
    if settings.refit and not slots:
        raise InputError(f"structure.refit: a {model.structure.kind} model has no keys to free; fit it anew")
    freed = {name: Unknown() for event in model.events.values() for name in event}
    for key in settings.refit:
        names = [name for name in slots if _names(key, name)]
        if not names:
            keys = dict.fromkeys(name.rpartition(".")[2] for name in slots)
            raise InputError(f"structure.refit: the model has no {key!r}; {suggestion(key, keys)}")
        freed |= {name: Unknown(start=slots[name].value) for name in names}
    return Refitted(model.structure.with_values(freed), path, model.relative)


def _names(key: str, name: str) -> bool:
    # `damping` frees the ratio of a damping model, as it does the dashpots that the model replaces.
    return f".{name}".endswith(f".{key}") or (key, name) == ("damping", "damping_model.ratio")
