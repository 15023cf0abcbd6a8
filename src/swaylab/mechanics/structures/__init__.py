"""Structures. A new one is one file and one entry in `STRUCTURES`."""

from typing import Any

from swaylab.base.errors import InputError, suggestion
from swaylab.mechanics.structures.base import Structure
from swaylab.mechanics.structures.beam import Beam
from swaylab.mechanics.structures.building import Building
from swaylab.mechanics.structures.component import Component
from swaylab.mechanics.structures.matrices import Matrices
from swaylab.mechanics.structures.modal import Modal
from swaylab.mechanics.structures.shear_building import Oscillator, ShearBuilding

STRUCTURES: dict[str, type[Structure]] = {
    "oscillator": Oscillator,
    "shear-building": ShearBuilding,
    "building": Building,
    "component": Component,
    "matrices": Matrices,
    "beam": Beam,
    "modal": Modal,
}


def structure_from_table(table: Any) -> Structure:
    kind = table.get("kind") if isinstance(table, dict) else None
    if not isinstance(kind, str) or kind.lower() not in STRUCTURES:
        problem = "this key is required" if kind is None else f"there is no {kind!r}"
        raise InputError(f"structure.kind: {problem}; {suggestion(str(kind or ''), STRUCTURES)}")
    keys = {key: value for key, value in table.items() if key != "kind"}
    return STRUCTURES[kind.lower()].from_table(keys, "structure")
