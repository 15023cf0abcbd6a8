"""COSMOS V0 to V2: every block declares its count and its Fortran format."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from swaylab.base.errors import InputError, Notice
from swaylab.base.units import channel_unit
from swaylab.records.clock import Clock, simplest_step
from swaylab.records.dates import moment_in, on_day, on_day_of_year
from swaylab.records.formats import directions
from swaylab.records.formats.directions import Direction, from_angles, from_words
from swaylab.records.formats.fields import FETCH_AGAIN, fixed_fields, flag_notice, numbers, peak_notices
from swaylab.records.formats.source import NotARecord, Source, by_name, motion_name, quantity_named
from swaylab.records.record import Record, Signal

_OPENING = r"\(format v[\d.]+ with +(\d+) text lines\)"
_UNKNOWN = -999
# 402 is vertical with no stated sense.
_DIRECTIONS = {400: "Up", 401: "Down", 402: "Up", 500: "Radial", 501: "Tran", 600: "Long", 601: "Tang"}
_UNCORRECTED_PROBLEM = 2


def matches(source: Source) -> bool:
    opens = re.search(_OPENING.encode(), source.head[:100])
    return source.suffix in (".v0c", ".v1c", ".v2c") or bool(opens)


def read(source: Source) -> Record:
    if b"spectr" in source.head[:40]:
        raise NotARecord("holds spectra; give the time series (.V2c) of the same record")
    lines = iter(source.lines())
    channels = [_channel(line, lines) for line in lines if not _is_closing(line)]
    notices = tuple(notice for _, _, found in channels for notice in found)
    return Record(by_name([(name, signal) for name, signal, _ in channels]), warnings=notices)


def _is_closing(line: str) -> bool:
    """Whether a line is blank, or closes a channel in COSMOS's words or in CSMIP's."""
    words = line.strip(" \x1a").lower().replace("-", " ")
    return words.startswith("/") or "end of data".startswith(words[:11])


def _start(text: str, integers: np.ndarray, reals: np.ndarray) -> float | None:
    year, day_of_year, month, day, hour, minute = integers[39:45].tolist()
    date = on_day(year, month, day) or on_day_of_year(year, day_of_year)
    if date is not None and min(hour, minute, reals[29]) >= 0:
        return date + 3600 * hour + 60 * minute + float(reals[29])
    line = re.search(r"start time:(.*)", text, re.IGNORECASE)
    return moment_in(line[1], month_first=True) if line else None


def _direction(integers: np.ndarray) -> Direction:
    """From true north, or else from the structure's own north, if the header places that."""
    north, true, relative = integers[[20, 53, 54]].tolist()
    if 1 <= true <= 360:
        return from_angles(true, 0)
    if 1 <= relative <= 360 and 0 <= north <= 360:
        return from_angles((north + relative) % 360, 0)
    return from_words(_DIRECTIONS.get(true) or _DIRECTIONS.get(relative, ""))


def _block(lines: Iterator[str], block: str) -> tuple[str, np.ndarray]:
    line = next(lines, "")
    declared = re.match(r" *(\d+).*format *= *\((\d*)[efgi](\d+)", line, re.IGNORECASE)
    if not declared:
        raise InputError(f"the {block} has no line that gives its count and format; {FETCH_AGAIN}")
    count, across, width = int(declared[1]), int(declared[2] or 1), int(declared[3])
    return line, numbers(fixed_fields(islice(lines, -(-count // across)), width), count, f"the {block}")


def _channel(title: str, lines: Iterator[str]) -> tuple[str, Signal, list[Notice]]:
    opening = re.search(_OPENING, title, re.IGNORECASE)
    if not opening:
        raise InputError(f"has {title.strip()!r:.40} where a COSMOS header should start; {FETCH_AGAIN}")
    text = "\n".join(islice(lines, int(opening[1]) - 1))
    _, integers = _block(lines, "integer header")
    _, reals = _block(lines, "real header")
    comments = "\n".join(islice(lines, int(next(lines, "")[:4])))
    line, values = _block(lines, "data block")
    if not _is_closing(next(lines, "")):
        raise InputError(f"the data block holds more than the {len(values)} values announced; {FETCH_AGAIN}")

    stated = re.search(r"units *= *([^(,]+)", line, re.IGNORECASE)
    unit = stated[1].strip() if stated else None
    meaning = channel_unit(unit)
    quantity = meaning.quantity if meaning else quantity_named(title)
    # The step of the series is in milliseconds. Raw counts may have only the recorder's, in seconds.
    step = reals[61] / 1000 if reals[61] != _UNKNOWN else reals[33] if integers[0] == 0 else _UNKNOWN
    clock = Clock(None if step == _UNKNOWN else simplest_step(float(step), 1e-7))
    clock = clock._replace(epoch=_start(text, integers, reals))
    code = re.search(r"<SCNL>[^.]*\.(\w+)", comments)
    station = f"chan{integers[49]:.0f}" if integers[49] > 0 else code[1] if code else None
    name = motion_name(station, quantity)
    place = re.search(r"^sta chan.*?:(.*)", text, re.IGNORECASE | re.MULTILINE)
    description, worded = directions.from_channel_line(place[1] if place else "")
    candidates = (_direction(integers), worded, directions.from_code(code[1] if code else ""))
    direction = next((known for known in candidates if "dip" in known), candidates[0] or worded)
    checked = integers[0] == 2 and reals[63] != _UNKNOWN
    notices = peak_notices(values, reals[63], 1e-3, name) if checked else []
    if integers[75] == _UNCORRECTED_PROBLEM:
        notices.append(flag_notice(name, comments.splitlines()))
    return name, Signal.stored(values, unit, clock, quantity, description=description, **direction), notices
