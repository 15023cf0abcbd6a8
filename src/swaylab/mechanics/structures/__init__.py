"""Structures. A new one is one file and one entry in `STRUCTURES`."""

import pkgutil
from typing import Any

from swaylab.errors import InputError, suggestion
from swaylab.mechanics.structures.base import Structure

STRUCTURES = {
    "oscillator": "shear_building:Oscillator",
    "shear-building": "shear_building:ShearBuilding",
    "component": "component:Component",
    "matrices": "matrices:Matrices",
    "beam": "beam:Beam",
    "modal": "modal:Modal",
}


def structure_from_table(table: Any) -> Structure:
    kind = table.get("kind") if isinstance(table, dict) else None
    if not isinstance(kind, str) or kind.lower() not in STRUCTURES:
        problem = "this key is required" if kind is None else f"there is no {kind!r}"
        raise InputError(f"structure.kind: {problem}; {suggestion(str(kind or ''), STRUCTURES)}")
    keys = {key: value for key, value in table.items() if key != "kind"}
    return pkgutil.resolve_name(f"{__name__}.{STRUCTURES[kind.lower()]}").from_table(keys, "structure")
