"""Universal files: the time records among their datasets 58 and 58b."""

import re

import numpy as np

from swaylab.base.errors import InputError
from swaylab.base.units import seconds_in
from swaylab.records import limits
from swaylab.records.clock import Clock, clock_of, simplest_step
from swaylab.records.formats.fields import FETCH_AGAIN, free_fields, numbers
from swaylab.records.formats.source import NotARecord, Source, by_name
from swaylab.records.formats.uff_units import UnitSystem
from swaylab.records.record import Record, Signal

_OPENING = re.compile(rb"\s*-1 *\r?\n *(\d+)(b?)([^\n]*)\n", re.IGNORECASE)
_HEADER = re.compile(rb"(?:[^\n]*\n){11}")
_CLOSING = re.compile(rb" {4}-1 *(?:\r?\n|\Z)|^ *-1 *(?:\r?\n|\r?\Z)", re.MULTILINE)
_CLOSING_BINARY = re.compile(rb"\s*-1 *(?:\r?\n|\r?\Z)")
_END = re.compile(rb"[\s\x1a\0]*\Z")
_QUANTITIES = {3: "strain", 8: "displacement", 9: "force", 11: "velocity", 12: "acceleration", 13: "force"}
_TIME_RESPONSE, _TIME = 1, 17


def matches(source: Source) -> bool:
    return source.suffix in (".uff", ".unv", ".uf", ".buff") or bool(
        re.match(rb" {4}-1 *(?:\r\n?|\n) +\d+b?\s", source.head)
    )


def read(source: Source) -> Record:
    stored, at, pairs = source.data.removeprefix(b"\xef\xbb\xbf"), 0, []
    # Lines may end in CR alone. Binary samples are taken from the bytes as stored.
    data = stored.replace(b"\r", b"\n") if re.match(rb"\s*-1 *\r(?![\r\n])", stored) else stored
    system: UnitSystem | None = None
    while not _END.match(data, at):
        opening = _OPENING.match(data, at)
        if not opening:
            raise InputError(f"byte {at}: no dataset starts here; {FETCH_AGAIN}")
        header = _HEADER.match(data, opening.end()) if opening[1] == b"58" else None
        start = header.end() if header else opening.end()
        lines = header[0].decode("utf-8", "replace").split("\n") if header else []
        if opening[2]:
            # Binary samples may hold any bytes, so the block is measured and not searched.
            stop = start + (_byte_count(lines, opening[3]) if header else int(opening[3].split()[3]))
            closing = _CLOSING_BINARY.match(data, stop) if stop <= len(data) else None
        else:
            closing = _CLOSING.search(data, start)
            stop = closing.start() if closing else start
        if not closing or (opening[1] == b"58" and not header):
            raise InputError(f"the dataset at byte {at} does not end as announced; {FETCH_AGAIN}")
        if opening[1] == b"164":
            system = UnitSystem.of(data[start:stop])
        elif header and _is_time_record(lines):
            body, binary = (stored[start:stop], opening[3]) if opening[2] else (data[start:stop], None)
            pairs.append(_channel(lines, body, binary, system))
        at = closing.end()
    if not pairs:
        raise NotARecord("holds no time record (dataset 58, function type 1); export the time histories")
    return Record(by_name(pairs))


def _shape(lines: list[str]) -> tuple[int, int, bool]:
    kind, count, even = map(int, lines[6].split()[:3])
    return kind, count, bool(even)


def _byte_count(lines: list[str], binary: bytes) -> int:
    """Exporters misstate the size, so it comes from the count wherever that fixes it."""
    kind, count, even = _shape(lines)
    return count * {2: 4, 4: 8, 5: 8, 6: 16}[kind] if even else int(binary.split()[3])


def _is_time_record(lines: list[str]) -> bool:
    function, abscissa = int(lines[5].split()[0]), int(lines[7].split()[0])
    return _shape(lines)[0] in (2, 4) and (function == _TIME_RESPONSE or (function, abscissa) == (0, _TIME))


def _axis(line: str) -> tuple[int, str, str | None]:
    """An axis's type, label and unit."""
    kind, *_, words = [*line.split(maxsplit=4), ""][:5]
    label, unit = line[26:46].strip(), line[46:].strip()
    if len(apart := re.split(r" {2,}", words.strip())) == 2:
        label, unit = apart
    return int(kind), label, None if unit.upper() in ("", "NONE") else unit


def _channel(
    lines: list[str], body: bytes, binary: bytes | None, system: UnitSystem | None
) -> tuple[str, Signal]:
    kind, count, even = _shape(lines)
    limits.check_samples(count)
    quantity, label, unit = _axis(lines[8])
    name = _name(lines, label)
    if binary is None:
        fields = free_fields([body.decode("ascii", "replace"), ""])
        table = numbers(fields, count * (1 if even else 2), f"the record {name!r}").reshape(count, -1)
        times, values = table[:, 0], table[:, -1]
    else:
        order, number_format = binary.split()[:2]
        if number_format != b"2":
            raise InputError("its numbers are not IEEE floating point; export it as ASCII")
        order_mark, size = {b"1": "<", b"2": ">"}[order], 4 if kind == 2 else 8
        time = [] if even else [("time", f"{order_mark}f{len(body) // count - size}")]
        rows = np.frombuffer(body, [*time, ("value", f"{order_mark}f{size}")], count)
        times, values = rows["value" if even else "time"], rows["value"]
    second = seconds_in(_axis(lines[7])[2]) or 1.0
    start, step = (
        second * value for value in numbers(free_fields([lines[6]])[3:5], 2, "the header").tolist()
    )
    # The step has six digits: 1.52588E-05 stands for 1/65536.
    rounding = 5e-6 / float(f"{abs(step) or 1:e}"[:5])
    clock = Clock(simplest_step(step, rounding), start) if even else clock_of(second * times)
    measured, title = _QUANTITIES.get(quantity), lines[0].strip()
    if system:
        values, unit = system.applied(values, unit, measured)
    place = None if title.upper() == "NONE" else title
    return name, Signal.stored(values, unit, clock, measured, description=place)


def _name(lines: list[str], label: str) -> str:
    """The node and signed direction, as in 12+X; else the first thing that the header calls it."""
    entity, place = lines[5][31:41].strip(), re.fullmatch(r" *(\d+) +(-?[1-6])", lines[5][41:55])
    if place and int(place[1]):
        axis = ("X", "Y", "Z", "RX", "RY", "RZ")[abs(int(place[2])) - 1]
        return f"{place[1]}{'-' if int(place[2]) < 0 else '+'}{axis}"
    return next(
        (text for text in (entity, label, lines[0].strip()) if text.upper() not in ("", "NONE")), "record"
    )
