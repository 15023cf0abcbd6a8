"""PEER AT2, VT2 and DT2: a few lines of header, then values in rows."""

import re

from swaylab.errors import InputError
from swaylab.records.clock import Clock, simplest_step
from swaylab.records.formats.fields import free_fields, numbers
from swaylab.records.formats.source import Source
from swaylab.records.record import Record, Signal
from swaylab.records.units import channel_unit

_QUANTITIES = {".at2": "acceleration", ".vt2": "velocity", ".dt2": "displacement"}
_STEP = r"(\d*\.?\d+(?:e[-+]?\d+)?)"
_COUNT_AND_STEP = re.compile(
    rf"npts\s*=\s*(\d+)[\s,]*dt\s*=\s*{_STEP}|^\s*(\d+)[\s,]+{_STEP}\s+npts[\s,]*dt", re.IGNORECASE
)
_UNIT = re.compile(r"\bunits?\s*(?:of|are|is|[:=])\s*\(?([^\s,;)]+)", re.IGNORECASE)


def matches(source: Source) -> bool:
    return source.suffix in _QUANTITIES or bool(re.search(rb"npts\s*(=\s*\d+)?[\s,]+dt\b", source.head))


def read(source: Source) -> Record:
    lines = source.lines()
    found = [(at, match) for at, line in enumerate(lines[:20]) if (match := _COUNT_AND_STEP.search(line))]
    if not found:
        raise InputError('has no header line such as "NPTS= 4000, DT= .01 SEC"; restore it')
    at, match = found[0]
    count, step = (group for group in match.groups() if group)
    values = numbers(free_fields(lines[at + 1 :]), int(count), f"line {at + 1}")
    stated = _UNIT.search("\n".join(lines[:at]))
    unit = stated[1].rstrip(".") if stated else None
    meaning = channel_unit(unit)
    quantity = meaning.quantity if meaning else _QUANTITIES.get(source.suffix)
    signal = Signal.stored(values, unit, Clock(simplest_step(float(step), 0)), quantity)
    return Record({quantity or "motion": signal})
