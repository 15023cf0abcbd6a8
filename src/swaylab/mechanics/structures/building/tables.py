"""From a building as a study writes it to one table for each story and direction."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from swaylab.base.settings import Settings
from swaylab.mechanics.parameters import UNKNOWN, Unknown
from swaylab.mechanics.springs import SPRINGS
from swaylab.mechanics.structures.building.parts import DIRECTIONS, Sway
from swaylab.mechanics.structures.shear_building import by_story

MASS_TOLERANCE = "10%"
SPRING_KEYS = tuple({key: None for law in SPRINGS.values() for key in law.model_fields})


def spelt_out(table: dict[str, Any], own_keys: Mapping[str, Any]) -> dict[str, Any]:
    """Keys of a story that stand outside its `x` and `y` tables serve both."""
    Sway.refuse_other_keys(table, also=(*own_keys, *SPRING_KEYS, *DIRECTIONS, "stories", "mass", "height"))
    if table.get("plan") is not None and np.shape(table["plan"]) != (2,):
        raise ValueError('plan needs two lengths, along x and y, as in ["40 m", "20 m"]')
    if "stories" in table:
        tables = {
            key: by_story(_table(table.pop(key), key), table["stories"]) for key in DIRECTIONS if key in table
        }
        shared = {key: table.pop(key) for key in list(table) if key not in (*own_keys, "stories")}
        if "story" in table:
            raise ValueError("give either stories = N or [[structure.story]] tables, not both")
        stories = by_story(shared, table.pop("stories"))
        directions: dict[str, Any] = {"x": {}, "y": {}} | ({} if table.get("plan") is None else {"twist": {}})
        table["story"] = [
            story | directions | {key: own[n] for key, own in tables.items()}
            for n, story in enumerate(stories)
        ]
    elif "story" in table and (stray := [key for key in table if key not in own_keys]):
        raise ValueError(f"with [[structure.story]] tables, give {stray[0]} in each of them")
    if not isinstance(table.get("story"), list | tuple):
        raise ValueError("give stories = N, or a [[structure.story]] table for each story")
    table["story"] = [_level(dict(s), table) if isinstance(s, Mapping) else s for s in table["story"]]

    base = str(table.get("base", "fixed")).strip().lower()
    if base not in ("fixed", "flexible", "isolated"):
        raise ValueError(f'base must be "fixed", "flexible" or "isolated", not {table["base"]!r}')
    for key, owner in (("isolator", "isolated"), ("soil", "flexible")):
        if base == owner and not isinstance(table.get(key), Settings):
            table[key] = {"damping": UNKNOWN, **_with_tolerance(_table(table.get(key) or {}, key))}
        elif base != owner and table.get(key) is not None:
            raise ValueError(f'{key} needs base = "{owner}"')
    if table.get("modal_damping") is not None and not isinstance(table["modal_damping"], Mapping | Settings):
        table["modal_damping"] = dict.fromkeys(DIRECTIONS, table["modal_damping"])
    return table


def _table(given: Any, key: str) -> dict[str, Any]:
    if not isinstance(given, Mapping):
        raise ValueError(f"{key} must be a table of keys, as under [structure.{key}], not {given!r}")
    return dict(given)


def _with_tolerance(part: dict[str, Any]) -> dict[str, Any]:
    """Nobody knows a floor's mass exactly."""
    mass = part.get("mass", "unknown")
    plain = not isinstance(mass, Mapping | Unknown) and str(mass).strip().lower() != "unknown"
    return part | {"mass": {"value": mass, "tolerance": MASS_TOLERANCE}} if plain else part


def _level(story: dict[str, Any], building: Mapping[str, Any]) -> dict[str, Any]:
    story = _with_tolerance(story)
    if not story.keys() & set(DIRECTIONS):
        story |= {"x": {}, "y": {}} | ({"twist": {}} if building.get("plan") else {})
    shared = {key: story.pop(key) for key in list(story) if key not in ("mass", "height", *DIRECTIONS)}
    if "height" not in story:
        raise ValueError(
            'give the height of each story, as in height = "3.5 m"; only ratios matter to drifts'
        )
    column = {"bending_stiffness": UNKNOWN} if building.get("bending", True) else {}
    section = {"overturning_stiffness": UNKNOWN} if building.get("overturning", True) else {}
    for key in story.keys() & set(DIRECTIONS):
        if isinstance(story[key], Mapping):
            story[key] = column | ({} if key == "twist" else section | shared) | dict(story[key])
    return story
