"""A sensor's positive direction, from the words and angles that headers give it."""

import re
from typing import TypedDict


class Direction(TypedDict, total=False):
    """The fields of a `Signal` that say which way it points."""

    azimuth: float
    dip: float
    component: str


_COMPASS = {"n": 0, "north": 0, "ns": 0, "e": 90, "east": 90, "ew": 90}
_COMPASS |= {"s": 180, "south": 180, "w": 270, "west": 270}
_VERTICAL = {"up": -90.0, "ud": -90.0, "z": -90.0, "down": 90.0, "dwn": 90.0, "dn": 90.0}


def from_angles(azimuth: float | None, dip: float | None) -> Direction:
    """A vertical sensor has no azimuth, whatever its header holds."""
    direction: Direction = {} if dip is None or not abs(dip) <= 90 else {"dip": float(dip)}
    if azimuth is not None and abs(azimuth) <= 360 and dip not in (-90, 90):
        direction["azimuth"] = float(azimuth % 360)
    return direction


def from_words(text: str) -> Direction:
    """From "90 Deg", "Up", "N-S" or "S45W". Other words, such as "Long", are kept as they are."""
    word = re.sub(r"[\s-]|deg\w*\.?", "", text.lower())
    if word in _VERTICAL:
        return from_angles(None, _VERTICAL[word])
    if word in _COMPASS or re.fullmatch(r"\d+(\.\d*)?", word):
        return from_angles(float(_COMPASS.get(word, word)), 0)
    if bearing := re.fullmatch(r"([ns])(\d\d?)([ew])", word):
        clockwise = bearing[1] + bearing[3] in ("ne", "sw")
        return from_angles(_COMPASS[bearing[1]] + int(bearing[2]) * (1 if clockwise else -1), 0)
    return {"component": text.strip()} if word else {}


def from_code(code: str) -> Direction:
    """The nominal direction of a SEED channel code such as HNE. Those that end in a digit have none."""
    return from_words(code[-1]) if len(code) == 3 and code[-1].upper() in "NEZ" else {}


def from_channel_line(text: str) -> tuple[str | None, Direction]:
    """The location and direction in what follows "Chan 4:" in a CSMIP or COSMOS header."""
    pointing, *place = re.split(r"(?i)location:", re.sub(r"(?i)\((sta chn|rcrdr).*?\)", " ", text))
    return " ".join(" ".join(place).split()) or None, from_words(" ".join(pointing.split()))
