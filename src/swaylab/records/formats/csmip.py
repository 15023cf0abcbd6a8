"""CSMIP Volume 2: for each channel a header, then blocks of acceleration, velocity and displacement."""

import re

import numpy as np

from swaylab.base.errors import InputError, Notice
from swaylab.base.units import channel_unit
from swaylab.records.clock import Clock, simplest_step
from swaylab.records.dates import moment_in
from swaylab.records.formats.directions import Direction, from_channel_line
from swaylab.records.formats.fields import FETCH_AGAIN, fixed_fields, numbers, peak_notices
from swaylab.records.formats.source import NotARecord, Source, by_name, quantity_named
from swaylab.records.record import Array, Record, Signal

_OPENING = re.compile(r"^(?=[ \x1a]*corrected accelerogram)", re.IGNORECASE | re.MULTILINE)
_BLOCK = re.compile(
    r"^ *(\d+) +points of (accel|veloc|displ)\w* data equally spaced at *([\d.]+) *sec(.*)$",
    re.IGNORECASE | re.MULTILINE,
)
_OTHER_VOLUMES = (b"uncorrected accelerogram", b"response and fourier")


def matches(source: Source) -> bool:
    return source.suffix == ".v2" or source.head.startswith((b"corrected accelerogram", *_OTHER_VOLUMES))


def read(source: Source) -> Record:
    if source.head.startswith(_OTHER_VOLUMES):
        raise NotARecord(
            "is a CSMIP Volume 1 or 3 file; give the corrected Volume 2 (.V2) of the same record"
        )
    signals = []
    arrays: dict[str, Array] = {}
    notices: list[Notice] = []
    for text in _OPENING.split("\n".join(source.lines())):
        if not text.strip(" \n\x1a"):
            continue
        header, *parts = _BLOCK.split(text)
        name, place, direction = _identity(header)
        epoch = _start(header)
        blocks = dict(_block(name, epoch, *parts[at : at + 5]) for at in range(0, len(parts), 5))
        promised = 3 if "veloc and displ" in header.lower() else 1
        if "acceleration" not in blocks or len(blocks) < max(promised, len(parts) // 5):
            raise InputError(f"{name} lacks a block of data or a header; {FETCH_AGAIN}")
        values, unit, clock = blocks.pop("acceleration")
        signal = Signal.stored(
            values, unit, clock, "acceleration", description=place, event_epoch=_event(header), **direction
        )
        signals.append((name, signal))
        if peak := re.search(r"peak +acceleration *= *(-?\d*\.\d+) *cm", header, re.IGNORECASE):
            notices += peak_notices(100 * signals[-1][1].values, float(peak[1]), 0.001, name)
        arrays |= {
            f"{name}.{key}": Array(data, time, unit=label) for key, (data, label, time) in blocks.items()
        }
    named = by_name(signals)
    own = {key: array for key, array in arrays.items() if key.partition(".")[0] in named}
    return Record(named, warnings=tuple(notices), arrays=own)


def _identity(header: str) -> tuple[str, str | None, Direction]:
    """The name by station number, which may differ from the recorder's, and the sensor's place."""
    number = re.search(r"sta chn: *(\d+)", header, re.IGNORECASE) or re.search(r"(?i)chan *(\d+) *:", header)
    line = re.search(r"^chan *\d* *:(.*)$", header, re.IGNORECASE | re.MULTILINE)
    return f"chan{int(number[1])}" if number else "acceleration", *from_channel_line(line[1] if line else "")


def _start(header: str) -> float | None:
    """Film recorders start at their trigger. The other times in a header are the earthquake's."""
    line = re.search(r"(?:start|trigger) time:(.*)", header, re.IGNORECASE)
    return moment_in(line[1], month_first=True) if line else None


def _event(header: str) -> float | None:
    """The first of the header's times in GMT or UTC, to the minute: the earthquake's, or the recorder's."""
    found = re.search(r"(\d\d?/\d\d/\d\d), *(\d\d:\d\d)\S* +(?:gmt|utc)", header, re.IGNORECASE)
    return moment_in(f"{found[1]} {found[2]}:00", month_first=True) if found else None


def _block(
    name: str, epoch: float | None, count: str, kind: str, step: str, rest: str, body: str
) -> tuple[str, tuple[np.ndarray, str | None, Clock]]:
    quantity = quantity_named(kind) or ""
    stated = re.search(r"(?:units:|\bin) *([^\s()]+)", rest, re.IGNORECASE)
    unit = stated[1].rstrip(".") if stated else None
    if (meaning := channel_unit(unit)) and meaning.quantity != quantity:
        raise InputError(f"the {quantity} of {name} is in {unit}; {FETCH_AGAIN}")
    form = re.search(r"\(\d+[fe](\d+)\.\d+\)", rest, re.IGNORECASE)
    fields = fixed_fields(body.partition("\n/&")[0].split("\n"), int(form[1]) if form else 10)
    values = numbers(fields, int(count), f"the {quantity} of {name}")
    return quantity, (values, unit, Clock(simplest_step(float(step), 0), epoch=epoch))
