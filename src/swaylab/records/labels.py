"""What a file's own words say of where a sensor stood."""

import re

from swaylab.records.record import Signal

_GROUND = re.compile(
    r"\b(ground|grnd|gnd|(sub)?basement|bsmt|base|foundation|footing|free ?field|(shak(e|ing) ?)?table|"
    r"downhole|borehole|bedrock)\b"
)
# "Roof, above the base isolators", "floor 2 relative to ground".
_NOT_THERE = re.compile(r"\b(roof|deck|above|rel|relative|minus)\b|(?<!ground )\b(floor|store?y) [1-9]")
# The textbooks' symbols: ag, ug, xg.
_SYMBOL = re.compile(r"[aux]g( ?[xyz]| \d)?")


def words(text: str) -> str:
    """In lower case, and parted wherever a name such as `baseAcc_X2` joins them."""
    return " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", text)).lower()


def on_ground(name: str, signal: Signal) -> bool:
    """Whether a channel's name or location label marks it as the ground's, or a shake table's."""
    own, label = words(name.rpartition("/")[2]), words(signal.description or "")
    both = f"{words(name)} {label}"
    return bool(_SYMBOL.fullmatch(own) or _GROUND.search(both)) and not _NOT_THERE.search(both)
