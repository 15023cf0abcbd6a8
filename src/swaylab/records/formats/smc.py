"""USGS SMC: 11 lines of text, 48 integers, 50 reals, comments, then the samples."""

import re

import numpy as np

from swaylab.base.errors import InputError
from swaylab.records.clock import Clock, simplest_step
from swaylab.records.dates import on_day, on_day_of_year
from swaylab.records.formats.directions import Direction, from_angles, from_words
from swaylab.records.formats.fields import FETCH_AGAIN, fixed_fields, flag_notice, numbers, peak_notices
from swaylab.records.formats.source import NotARecord, Source, motion_name
from swaylab.records.record import Record, Signal

_KINDS = {
    "1": ("acceleration", "cm/s/s"),
    "2": ("acceleration", "cm/s/s"),
    "3": ("velocity", "cm/s"),
    "4": ("displacement", "cm"),
}
_OPENING = re.compile(rb"[12] (un)?corrected accelerogram|3 velocity\s|4 displacement\s|5 response spectra")
_UNKNOWN = 1e38


def matches(source: Source) -> bool:
    return source.suffix == ".smc" or bool(_OPENING.match(source.head))


def read(source: Source) -> Record:
    lines = source.lines()
    if lines[0][:1] in ("5", "6"):
        raise NotARecord("holds spectra; give the accelerogram of the same record")
    quantity, unit = _KINDS.get(lines[0][:1], (None, None))
    integers = numbers(fixed_fields(lines[11:17], 10), 48, "the integer header").astype(int)
    reals = numbers(fixed_fields(lines[17:27], 15), 50, "the real header")
    comments, count, rate = max(integers[15], 0), integers[16], float(reals[1])
    body = lines[27 + comments :]
    if count < 2 or not all(line.startswith("|") for line in lines[27 : 27 + comments] if line.strip()):
        raise InputError(f"its header miscounts its comments or values; {FETCH_AGAIN}")
    # Some files have a stray line after the values that they announce.
    fields = fixed_fields(body, 10)
    values = numbers(fields[:count] if len(fields) <= count + 8 else fields, count, "the header")
    if rate < _UNKNOWN:
        clock = Clock(simplest_step(1 / rate, 1e-7))
    else:
        times, values = values.reshape(-1, 2).T
        ordered = np.maximum.accumulate(times)
        # Digitised film steps back by a hair now and then.
        if not np.max(ordered - times) < 0.05:
            raise InputError(
                f"its times run backwards near {ordered[np.argmax(ordered - times)]:g} s; {FETCH_AGAIN}"
            )
        clock = Clock(None, float(times[0]), ordered)
    name = motion_name(f"chan{integers[8]}" if integers[8] > 0 else None, quantity)
    extremes = np.abs(reals[[29, 31]])
    notices = peak_notices(values, extremes.max(), 1e-3, name) if extremes.max() < _UNKNOWN else []
    if integers[17] == 1:
        notices.append(flag_notice(name, lines[27 : 27 + comments]))
    clock = clock._replace(epoch=_start(lines[3], integers))
    place, direction = _place(lines[: 27 + comments], integers), _direction(lines[5], integers)
    signal = Signal.stored(values, unit, clock, quantity, description=place, **direction)
    return Record({name: signal}, warnings=tuple(notices))


def _start(event_line: str, integers: np.ndarray) -> float | None:
    """The header should hold a day of the year, but some converters write a month and a day there.

    The reading that is nearer to the earthquake's time is the right one.
    """
    year, *rest = integers[1:7].tolist()
    readings = []
    day, hour, minute, second, millisecond = rest
    if (date := on_day_of_year(year, day)) is not None and min(hour, minute, second) >= 0:
        readings.append(date + 3600 * hour + 60 * minute + second + max(millisecond, 0) / 1000)
    event = re.match(r" *(\d{4}) +(\d\d?) +(\d\d?) +(\d\d?)(\d\d)", event_line)
    if not event or (midnight := on_day(*map(int, event.groups()[:3]))) is None:
        return next(iter(readings), None)
    shaken = midnight + 3600 * int(event[4]) + 60 * int(event[5])
    month, day, hour, minute, second = rest
    if (date := on_day(year, month, day)) is not None and min(hour, minute) >= 0:
        calendar = date + 3600 * hour + 60 * minute + max(second, 0)
        if abs(calendar - shaken) < min([3600, *(abs(reading - shaken) for reading in readings)]):
            return calendar if second >= 0 else None
    return next(iter(readings), None)


def _place(header: list[str], integers: np.ndarray) -> str | None:
    """The location label of a comment, or else the station's line, which older files end with the place."""
    label = re.search(r"<loclbl=?>(.*?)(?:<end>|$)", "\n".join(header[27:]), re.MULTILINE)
    if label and label[1].strip():
        return " ".join(label[1].split())
    station = " ".join(header[5].partition("=")[2].partition("component")[0].split())
    return ", ".join(filter(None, (station, f"floor {integers[24]}" if integers[24] > -100 else ""))) or None


def _direction(station_line: str, integers: np.ndarray) -> Direction:
    from_up, azimuth = integers[12:14].tolist()
    if from_up in (0, 180) or (0 < from_up < 180 and 0 <= azimuth <= 360):
        return from_angles(azimuth, from_up - 90)
    return from_words(station_line.partition("component")[2].strip(" ="))
