"""The level of a building that a sensor's label names."""

import re
from typing import Literal, NamedTuple

from swaylab.records.labels import on_ground, words
from swaylab.records.record import Signal

_ORDINALS = ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"]
_FLOOR = r"(?:floor|flr|fl|level|lvl)"
_NUMBERED = re.compile(rf"\b(\d+) (?:(?:st|nd|rd|th) )?{_FLOOR}\b|\b{_FLOOR} (\d+)\b|\b(\d+) f\b")


class Level(NamedTuple):
    """`number` is that in the label, whose first floor may be the ground floor or the one above it."""

    kind: Literal["free field", "basement", "ground floor", "ground", "floor", "roof"]
    number: int = 0


def labelled_level(name: str, signal: Signal) -> Level | None:
    """A name alone gives only the ground or the roof, since "floor3" may count from either."""
    label = words(signal.description or "")
    for number, ordinal in enumerate(_ORDINALS, 1):
        label = re.sub(rf"\b{ordinal}\b", str(number), label)
    text = label or words(name)
    if re.search(r"\b(free ?field|downhole|borehole|reference (site|station))\b", text):
        return Level("free field")
    # These stand above or between the floors.
    if re.search(r"\b(penthouse|mezzanine|parapet|low(er)? roof|rel|relative)\b", text):
        return None
    if re.search(r"\broof\b", text):
        return Level("roof")
    if re.search(r"\b((sub)?basement|bsmt|foundation|footing)\b", text):
        return Level("basement")
    if found := _NUMBERED.search(label):
        return Level("floor", int(found[1] or found[2] or found[3]))
    if re.search(rf"\b(ground|grnd) {_FLOOR}\b", text):
        return Level("ground floor")
    return Level("ground") if on_ground(name, signal) else None
