"""ESM and ITACA ASCII: `KEY: value` lines, then one sample a line."""

import itertools
import re

from swaylab.base.errors import InputError
from swaylab.base.units import channel_unit
from swaylab.records.clock import Clock, simplest_step
from swaylab.records.dates import moment_in
from swaylab.records.formats.directions import from_code
from swaylab.records.formats.fields import FETCH_AGAIN, free_fields, numbers, peak_notices
from swaylab.records.formats.source import NotARecord, Source, motion_name, quantity_named
from swaylab.records.record import Record, Signal


def matches(source: Source) -> bool:
    return source.head.startswith(b"event_name:") or b"\nsampling_interval_s:" in source.head


def _epoch(stamp: str) -> float | None:
    parts = re.fullmatch(r"(\d{4})(\d\d)(\d\d)_(\d\d)(\d\d)(\d\d(?:\.\d*)?)", stamp)
    return moment_in(parts.expand(r"\1-\2-\3 \4:\5:\6")) if parts else None


def read(source: Source) -> Record:
    lines = source.lines()
    opening = list(itertools.takewhile(lambda line: not re.match(r" *[-+]?\.?\d", line), lines))
    header = {
        key.strip().upper(): value.strip() for key, _, value in (line.partition(":") for line in opening)
    }
    kind = header.get("DATA_TYPE", "")
    if "SPECTR" in kind.upper():
        raise NotARecord("holds a response spectrum; give the time series (ACC) of the same record")
    for key in ("NDATA", "SAMPLING_INTERVAL_S", "DATA_TYPE"):
        if not header.get(key):
            raise InputError(f"its header has no {key}; {FETCH_AGAIN}")
    quantity, unit = quantity_named(kind), header.get("UNITS")
    meaning = channel_unit(unit)
    if meaning and meaning.quantity != quantity:
        raise InputError(f"its DATA_TYPE is {kind!r:.40} but its UNITS are {unit}; correct the header")
    values = numbers(free_fields(lines[len(opening) :]), int(header["NDATA"]), "NDATA")
    epoch = _epoch(header.get("DATE_TIME_FIRST_SAMPLE_YYYYMMDD_HHMMSS", ""))
    clock = Clock(simplest_step(float(header["SAMPLING_INTERVAL_S"]), 0), epoch=epoch)
    name = motion_name(header.get("STREAM"), quantity)
    peak = header.get(f"PG{(quantity or '?')[0]}_{unit}".upper())
    notices = peak_notices(values, float(peak), 1e-6, name) if peak else []
    place, direction = header.get("STATION_NAME"), from_code(header.get("STREAM", ""))
    signal = Signal.stored(values, unit, clock, quantity, description=place, **direction)
    return Record({name: signal}, warnings=tuple(notices))
