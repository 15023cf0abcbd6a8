"""LabVIEW measurement files: a header, then segments that may each have their own."""

import re
from dataclasses import dataclass, field

import numpy as np

from swaylab.base.errors import InputError
from swaylab.records import limits
from swaylab.records.clock import Clock, clock_of, simplest_step
from swaylab.records.dates import moment_in
from swaylab.records.formats import cells
from swaylab.records.formats.blocks import end_to_end, pauses
from swaylab.records.formats.fields import FETCH_AGAIN, is_cut_off
from swaylab.records.formats.source import Source, by_name, quantity_named
from swaylab.records.record import Record, Signal

_DIGITISER_STEPS = [1 / (2**a * 5**b) for b in range(5) for a in range(15)] + [n / 51200 for n in range(32)]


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

    def began(self, column: int) -> float | None:
        """When the first sample was taken. Dates from 1904 stand for a time that was not set."""
        moment = moment_in(f"{self.cell('Date', column)} {self.cell('Time', column)}")
        return moment if moment is not None and moment >= 0 else None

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


def _written_step(segment: _Segment, at: int) -> float | None:
    """`Delta_X` has six decimals, so 0.000977 stands for 1/1024."""
    step = segment.number("Delta_X", at)
    # A step of 1 is what LabVIEW writes when it is told none.
    if not step or step == 1:
        return None
    decimals = re.fullmatch(r"\d*[.,](\d{6,})", segment.cell("Delta_X", at))
    rounding = 0.5001 * 10.0 ** -len(decimals[1]) if decimals else 5e-7 * step
    simplest = simplest_step(step, rounding / step)
    if abs(1 / simplest - round(1 / simplest)) < 1e-6:
        return simplest
    # Digitisers divide a binary or decimal rate.
    return next((other for other in _DIGITISER_STEPS if abs(other - step) <= rounding), simplest)


def _clock(segments: list[_Segment], at: int, counts: list[int], columns: list[np.ndarray | None]) -> Clock:
    """The times of one channel: from its time column if it has one, as the header's step may be stale."""
    filled = [(s, count, times) for s, count, times in zip(segments, counts, columns, strict=True) if count]
    runs, steps = [], []
    for segment, count, times in filled:
        step = _written_step(segment, at) or _written_step(segments[0], at)
        if times is None:
            if step is None:
                return Clock()
            times = (segment.number("X0", at) or 0) + step * np.arange(count)
        runs.append(times)
        steps.append(float(np.ptp(times)) / (count - 1) if count > 1 else step or 0)
    began = [segment.began(at) for segment, _, _ in filled]
    durations = [float(np.ptp(times)) + step for times, step in zip(runs, steps, strict=True)]
    stamps = [moment - (began[0] or 0) for moment in began if moment is not None]
    paused = pauses(stamps, durations, min(steps)) if len(stamps) == len(runs) else np.zeros(len(runs))
    # A segment's times go on from those of the one before, or count from its own start.
    groups, shift = [[runs[0]]], 0.0
    for before, times, step, earlier, pause in zip(
        runs, runs[1:], steps[1:], steps, paused[1:], strict=False
    ):
        late = times[0] - before[-1] - earlier
        if times[0] <= before[-1] or (pause and late < 0.9 * pause):
            shift, late = shift + pause - late, pause
        if late > 0.5 * earlier or abs(step - earlier) > 0.01 * earlier + 2e-6:
            groups.append([])
        groups[-1].append(times + shift)
    joined = [np.concatenate(group) for group in groups]
    clocks = [clock_of(t) if len(t) > 1 or len(joined) == 1 else Clock(start=float(t[0])) for t in joined]
    clock = end_to_end(clocks, [len(times) for times in joined])
    return clock._replace(epoch=None if began[0] is None else began[0] - clock.start)
