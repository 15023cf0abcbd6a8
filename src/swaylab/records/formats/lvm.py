"""LabVIEW measurement files: a header, then segments that may each have their own."""

import re
from dataclasses import dataclass, field

import numpy as np

from swaylab.errors import InputError
from swaylab.records import limits
from swaylab.records.clock import Clock, clock_of, simplest_step
from swaylab.records.formats import cells
from swaylab.records.formats.fields import FETCH_AGAIN, is_cut_off
from swaylab.records.formats.source import Source, by_name, quantity_named
from swaylab.records.record import Record, Signal


def matches(source: Source) -> bool:
    return source.head.startswith(b"labview measurement")


@dataclass
class _Segment:
    """Header rows by their first cell, and the numbered lines of data. Cells stay in their columns."""

    separator: str
    decimal: str
    header: dict[str, list[str]] = field(default_factory=dict)
    lines: list[tuple[int, str]] = field(default_factory=list)

    def cell(self, key: str, column: int) -> str:
        row = self.header.get(key, [])
        return row[column].strip() if column < len(row) else ""

    def number(self, key: str, column: int) -> float | None:
        return cells.number(self.cell(key, column), self.decimal) if self.cell(key, column) else None

    def columns(self, wanted: list[int]) -> dict[int, np.ndarray]:
        limits.check_samples(len(self.lines) * len(wanted))
        try:
            texts = (line.replace(self.decimal, ".") for _, line in self.lines)
            table = np.loadtxt(texts, delimiter=self.separator, usecols=wanted, ndmin=2, comments=None)
        except ValueError:
            table = np.array([self._row(number, line, wanted) for number, line in self.lines])
        return dict(zip(wanted, table.T, strict=True))

    def _row(self, number: int, line: str, wanted: list[int]) -> list[float | None]:
        row = line.split(self.separator) + [""] * wanted[-1]
        values = [cells.number(row[at], self.decimal) for at in wanted]
        if None in values:
            culprit = row[wanted[values.index(None)]]
            raise InputError(f"line {number}: {culprit!r:.40} is not a number; correct it or delete the row")
        return values


def _segments(lines: list[str]) -> list[_Segment]:
    opening = "\n".join(lines[:40])
    separator = "," if re.search(r"^Separator\W+Comma", opening, re.MULTILINE) else "\t"
    decimal = "," if re.search(r"^Decimal_Separator\t,", opening, re.MULTILINE) else "."
    segments, special = [_Segment(separator, decimal)], False
    for number, line in enumerate(lines, 1):
        key, segment = line.partition(separator)[0].strip(), segments[-1]
        if key in ("***Start_Special***", "***End_Special***"):
            special = "Start" in key
        elif special or not line.strip(f" {separator}"):
            continue
        elif "X_Value" in segment.header and not re.fullmatch(r"[A-Z*][\w*]+(?<!NaN)", key):
            segment.lines.append((number, line))
        else:
            if "X_Value" in segment.header:
                segments.append(_Segment(separator, decimal))
            segments[-1].header[key] = line.split(separator)
    if not segments[-1].lines:
        raise InputError(f"ends before its data; {FETCH_AGAIN}")
    last = segments[-1]
    if last.lines[-1][0] == len(lines) and len(last.lines) > 1:
        rows = [line.rstrip(separator).split(separator) for _, line in last.lines[-20:]]
        if len(rows[-1]) < min(map(len, rows[:-1])) or is_cut_off([row[-1] for row in rows]):
            raise InputError(f"line {len(lines)} is incomplete; {FETCH_AGAIN}")
    return [segment for segment in segments if segment.lines]


def read(source: Source) -> Record:
    segments = _segments(source.lines())
    first = segments[0]
    names = [name.strip() for name in first.header["X_Value"]]
    timed = first.cell("X_Columns", 1) != "No"
    channels = [at for at, name in enumerate(names) if name not in ("X_Value", "Comment", "")]
    limits.check_channels(len(channels))
    if any([name.strip() for name in segment.header["X_Value"]] != names for segment in segments):
        raise InputError("its segments hold different channels; save each to a file of its own")
    time_of = {at: max(before for before in range(at) if names[before] == "X_Value") for at in channels}
    tables = [
        segment.columns(sorted({*channels, *(time_of.values() if timed else ())})) for segment in segments
    ]
    pairs = []
    for at in channels:
        # A channel may be shorter than the others, or empty.
        counts = [np.flatnonzero(np.isfinite(table[at])).max(initial=-1) + 1 for table in tables]
        if not sum(counts) or first.cell("X_Dimension", at) == "Frequency":
            continue
        values = np.concatenate([table[at][:count] for table, count in zip(tables, counts, strict=True)])
        times = [table[time_of[at]][:n] if timed else None for table, n in zip(tables, counts, strict=True)]
        clock = _clock(segments, at, counts, times)
        step, announced = segments[-1].number("Delta_X", at), segments[-1].number("Samples", at)
        # A header whose step is stale was left by a tool that thinned the rows, and its count is stale too.
        if step and clock.dt and abs(step / clock.dt - 1) < 0.01 and counts[-1] < (announced or 0):
            raise InputError(
                f"{names[at]!r} announces {announced:.0f} samples and holds {counts[-1]}; {FETCH_AGAIN}"
            )
        unit = first.cell("Y_Unit_Label", at)
        pairs.append((names[at], Signal.stored(values, unit, clock, quantity_named(names[at]))))
    return Record(by_name(pairs))


def _clock(segments: list[_Segment], at: int, counts: list[int], columns: list[np.ndarray | None]) -> Clock:
    """The times of one channel: from its time column if it has one, as the header's step may be stale."""
    runs: list[np.ndarray] = []
    for segment, count, times in zip(segments, counts, columns, strict=True):
        step = segment.number("Delta_X", at) or segments[0].number("Delta_X", at)
        if times is None:
            # A step of 1 is what LabVIEW writes when it is told none.
            if not step or step == 1:
                return Clock()
            times = (segment.number("X0", at) or 0) + simplest_step(step, 1e-7) * np.arange(count)
        if runs and count and times[0] < runs[-1][-1]:
            # Each segment counts from its own start. It follows on, unless its time of day shows a pause.
            began, origin = (cells.time_of_day(part.cell("Time", at)) or 0 for part in (segment, segments[0]))
            follows = runs[-1][-1] + (
                np.ptp(runs[-1]) / (len(runs[-1]) - 1) if len(runs[-1]) > 1 else step or 0
            )
            paused = began - origin + runs[0][0] > follows + 0.5 * np.ptp(runs[-1]) + (step or 0)
            times = times - times[0] + (began - origin + runs[0][0] if paused else follows)
        runs += [times] if count else []
    return clock_of(np.concatenate(runs))
