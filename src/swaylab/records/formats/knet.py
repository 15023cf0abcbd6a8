"""K-NET and KiK-net ASCII: 17 lines of header, then counts."""

import re
from datetime import datetime

from swaylab.base.errors import InputError
from swaylab.records.clock import Clock, simplest_step
from swaylab.records.formats.directions import from_words
from swaylab.records.formats.fields import FETCH_AGAIN, numbers, peak_notices
from swaylab.records.formats.source import Source
from swaylab.records.record import Record, Signal

# KiK-net numbers its sensors: 1 is the borehole and 2 the surface.
_DIRECTIONS = {"1": "NS1", "2": "EW1", "3": "UD1", "4": "NS2", "5": "EW2", "6": "UD2"}
_LEVELS = {"1": "borehole", "2": "surface"}
_PRE_TRIGGER = 15


def matches(source: Source) -> bool:
    return bool(
        re.fullmatch(r"\.(ns|ew|ud)[12]?", source.suffix) or re.match(rb"origin time.*\s+lat\.", source.head)
    )


def read(source: Source) -> Record:
    lines = source.lines()
    header = {line[:18].strip().lower(): line[18:].strip() for line in lines[:17]}

    def field(key: str, pattern: str) -> re.Match[str]:
        found = re.fullmatch(pattern, header.get(key.lower(), ""))
        if not found:
            raise InputError(f"its header has no readable {key!r}; {FETCH_AGAIN}")
        return found

    rate = float(field("Sampling Freq(Hz)", r"([\d.]+) *(?:Hz)?")[1])
    scale = field("Scale Factor", r"([\d.]+) *\((.+)\) */ *([\d.]+)")
    count = round(rate * float(field("Duration Time(s)", r"[\d.]+")[0]))
    body = "\n".join(lines[17:])
    fields = body.split()
    # Counts are right-aligned in 8 places and a space, so a last one that is cut off ends early.
    if fields and not body[-1].isspace() and len(lines[-1]) % 9 != 8 and len(lines[17].rstrip()) % 9 == 8:
        fields.pop()
    counts = numbers(fields, count, "the header")
    # The offset can be many times the signal, and the header's peak is without it.
    values = (counts - counts.mean()) * float(scale[1]) / float(scale[3])
    triggered = datetime.strptime(field("Record Time", r"[\d/]+ [\d:]+")[0] + "+0900", "%Y/%m/%d %H:%M:%S%z")
    clock = Clock(simplest_step(1 / rate, 1e-12), epoch=triggered.timestamp() - _PRE_TRIGGER)
    direction = field("Dir.", r".+")[0]
    name = _DIRECTIONS.get(direction, direction.replace("-", ""))
    notices = peak_notices(values, float(field("Max. Acc. (gal)", r"[\d.]+")[0]), 1e-3, name)
    place = ", ".join(filter(None, (header.get("station code"), _LEVELS.get(name[2:])))) or None
    signal = Signal.stored(values, scale[2], clock, "acceleration", description=place, **from_words(name[:2]))
    return Record({name: signal}, warnings=tuple(notices))
