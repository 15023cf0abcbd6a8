"""PEER AT2, VT2 and DT2: a few lines of header, then values in rows."""

import re

from swaylab.base.errors import InputError
from swaylab.base.units import channel_unit, seconds_in
from swaylab.records.clock import Clock, simplest_step
from swaylab.records.formats.fields import free_fields, numbers
from swaylab.records.formats.source import Source, quantity_named
from swaylab.records.record import Record, Signal

_QUANTITIES = {".at2": "acceleration", ".vt2": "velocity", ".dt2": "displacement"}
_STEP = r"((?:\d+[.,](?=\d)|\d*\.(?=\d))?\d+\.?(?:[ed][-+]?\d+)?)"
_COUNT_AND_STEP = re.compile(
    rf"npts\s*=\s*(\d+)[\s,;]*dt\s*=\s*{_STEP}|^\s*(\d+)[\s,]+{_STEP}\s+npts[\s,]*dt", re.IGNORECASE
)
_UNIT = re.compile(r"\bunits?\s*(?:of|are|is|[:=])\s*[(\[]?([^,;)\]\n]+)", re.IGNORECASE)
_ROW_OF_NUMBERS = re.compile(r"\s*[-+.]*\d[-+.\deEdD\s]*")


def matches(source: Source) -> bool:
    return source.suffix in _QUANTITIES or bool(re.search(rb"npts\s*(=\s*\d+)?[\s,]+dt\b", source.head))


def _unit(header: list[str]) -> str | None:
    """The unit after "UNITS OF". It may hold spaces, and notes may follow it."""
    line, stated = next(((line, match) for line in header if (match := _UNIT.search(line))), ("", None))
    words = re.sub(r"\s*(/|\^|\*\*)\s*", r"\1", stated[1]).split()[:6] if stated else []
    if not stated or not words:
        return None
    labels = [" ".join(words[:count]).rstrip(".") for count in range(len(words), 0, -1)]
    unit = next(filter(channel_unit, labels), labels[-1])
    meaning, named = channel_unit(unit), quantity_named(line[: stated.start()])
    if meaning and named not in (None, meaning.quantity):
        raise InputError(f"its header gives {named} in {unit}, a unit of {meaning.quantity}; correct one")
    return unit


def _without_closing_words(lines: list[str]) -> list[str]:
    """The count still shows any values that were lost with them."""
    end = len(lines)
    while end and not _ROW_OF_NUMBERS.fullmatch(lines[end - 1].rstrip("\x1a")):
        end -= 1
    return lines if end in (0, len(lines)) else [*lines[:end], ""]


def read(source: Source) -> Record:
    lines = source.lines()
    found = [(at, match) for at, line in enumerate(lines[:20]) if (match := _COUNT_AND_STEP.search(line))]
    if not found:
        raise InputError('has no header line such as "NPTS= 4000, DT= .01 SEC"; restore it')
    at, match = found[0]
    count, step = (group for group in match.groups() if group)
    values = numbers(free_fields(_without_closing_words(lines[at + 1 :])), int(count), f"line {at + 1}")
    after = re.match(r"\s*([a-zA-Z]+)\b(?!\s*=)", lines[at][match.end() :])
    dt = float(step.lower().replace("d", "e").replace(",", ".")) * ((after and seconds_in(after[1])) or 1)
    unit = _unit(lines[: at + 1])
    meaning = channel_unit(unit)
    quantity = meaning.quantity if meaning else _QUANTITIES.get(source.suffix)
    signal = Signal.stored(values, unit, Clock(simplest_step(dt, 1e-15)), quantity)
    return Record({quantity or "motion": signal})
