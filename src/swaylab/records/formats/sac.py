"""SAC binary: a header of 70 floats, 40 integers and text, then single-precision samples."""

import numpy as np

from swaylab.base.errors import InputError
from swaylab.records import limits
from swaylab.records.clock import Clock, clock_of, simplest_step
from swaylab.records.dates import on_day_of_year
from swaylab.records.formats.directions import from_angles, from_code
from swaylab.records.formats.fields import FETCH_AGAIN, peak_notices
from swaylab.records.formats.source import NotARecord, Source
from swaylab.records.record import Record, Signal

_HEADER, _FOOTER = 632, 176
_UNSET = -12345
_QUANTITIES = {6: "displacement", 7: "velocity", 8: "acceleration"}


def _byte_order(data: bytes) -> str | None:
    """The order in which the header's version reads as 6 or 7."""
    return {b"\6\0\0\0": "<", b"\7\0\0\0": "<", b"\0\0\0\6": ">", b"\0\0\0\7": ">"}.get(data[304:308])


def matches(source: Source) -> bool:
    return source.suffix == ".sac" or bool(_byte_order(source.data) and b"-12345" in source.data[440:_HEADER])


def read(source: Source) -> Record:
    data, order = source.data, _byte_order(source.data)
    if not order or len(data) < _HEADER:
        raise InputError(f"has no binary SAC header; {FETCH_AGAIN}")
    delta, least, most, _, _, begin = np.frombuffer(data, f"{order}f4", 6).tolist()
    integers = np.frombuffer(data, f"{order}i4", 40, 280).tolist()
    version, count, kind, dependent, even = (integers[at] for at in (6, 9, 15, 16, 35))
    if kind in (2, 3):
        raise NotARecord("holds a spectrum; give the time series")
    limits.check_samples(count)
    blocks = 1 if even else 2
    if len(data) - _HEADER - (_FOOTER if version == 7 else 0) != 4 * count * blocks:
        raise InputError(f"announces {count} samples and holds {(len(data) - _HEADER) // 4}; {FETCH_AGAIN}")
    values, *times = np.frombuffer(data, f"{order}f4", count * blocks, _HEADER).reshape(blocks, count)
    if not abs(begin) < 1e10:
        raise InputError(f"its begin time is {begin:g} s; {FETCH_AGAIN}")
    # The shortest decimals that single precision would store as these.
    start = 0.0 if begin == _UNSET else float(str(np.float32(begin)))
    clock = Clock(simplest_step(delta, 1.2e-7), start) if even else clock_of(times[0].astype(np.float32))

    def word(at: int) -> str:
        return data[at : at + 8].partition(b"\0")[0].decode("ascii", "replace").replace("-12345", "").strip()

    name = ".".join(filter(None, map(word, (608, 440, 464, 600)))) or "trace"
    notices = peak_notices(values, max(abs(least), abs(most)), 0, name) if _UNSET not in (least, most) else []
    azimuth, from_up = (float(str(angle)) for angle in np.frombuffer(data, f"{order}f4", 2, 228))
    direction = from_angles(azimuth, from_up - 90) or from_code(word(600))
    # The format says nanometres, but files in g or in counts are as common, so the unit is left to the study.
    clock = clock._replace(epoch=_reference(integers))
    signal = Signal.stored(values, None, clock, _QUANTITIES.get(dependent), **direction)
    return Record({name: signal}, warnings=tuple(notices))


def _reference(integers: list[int]) -> float | None:
    year, day, hour, minute, second, millisecond = integers[:6]
    if _UNSET in integers[:6] or (date := on_day_of_year(year, day)) is None:
        return None
    return date + 3600 * hour + 60 * minute + second + millisecond / 1000
