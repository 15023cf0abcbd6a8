"""From the rows of a table to its time column and channels. Text tables, LVM and XLSX share this."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from swaylab.errors import InputError
from swaylab.records.clock import Clock, clock_of, clock_of_stamps
from swaylab.records.formats import cells, layout
from swaylab.records.formats.layout import TIME_NAME, Heading, Row
from swaylab.records.formats.source import by_name, quantity_named
from swaylab.records.record import Array, Record, Signal
from swaylab.records.units import seconds_in

_COUNTER = re.compile(r"|#|n|no\.?|nr\.?|id|idx|index|row|record|scan|step|samples?(\W?no\.?)?|\w*counter")
_REMARK = re.compile(r"(comment|note|remark|event|marker|label)s?")
# Time columns whose makers fix the unit.
_TICKS = {"sampletimefine": 1e-6, "millis": 1e-3, "micros": 1e-6, "seconds": 1.0, "sec": 1.0, "secs": 1.0}
_DAY = 86400


@dataclass(frozen=True)
class Columns:
    """What the opening rows say of a table."""

    first: int
    kinds: list[cells.Kind]
    headings: list[Heading] | None
    used: list[int]
    decimal: str
    dt: float | None

    @classmethod
    def of(
        cls, rows: Sequence[Row], above: Sequence[Row] | None = None, separator: str | None = None
    ) -> "Columns":
        first, kinds = layout.find_data(rows)
        above = (rows if above is None else above)[:first]
        width = max(at for at, kind in enumerate(kinds) if kind in ("number", "stamp")) + 1
        headings = layout.find_headings(above, width)
        kinds += ["empty"] * (len(headings or ()) - len(kinds))

        def is_used(at: int) -> bool:
            if kinds[at] != "empty":
                return kinds[at] != "text"
            name = headings[at].name.lower() if headings and at < len(headings) else ""
            return at < width if not headings else bool(name) and not _REMARK.fullmatch(name)

        used = [at for at in range(len(kinds)) if is_used(at)]
        sample = rows[first :: max(1, len(rows) * len(used) // 20_000)]
        numeric = (row[at] for row in sample for at in used if at < len(row) and kinds[at] == "number")
        return cls(
            first, kinds, headings, used, cells.decimal_mark(numeric, separator), layout.stated_step(above)
        )

    def values(self, rows: Iterable[tuple[int, Row]], unit: str = "line") -> np.ndarray:
        """The used columns of these numbered rows, cell by cell, naming any that is at fault."""
        table = []
        needed = max(at for at in self.used if self.kinds[at] != "empty") + 1
        for line, row in rows:
            spilt = any(cells.kind(cell) == "number" for cell in row[len(self.kinds) :])
            if len(row) < needed or spilt:
                raise InputError(
                    f"{unit} {line} has {len(row)} cells where the table has {len(self.kinds)}; "
                    "mend or delete it"
                )
            table.append(
                [self._value(row[at] if at < len(row) else "", at, f"{unit} {line}") for at in self.used]
            )
        return np.array(table, dtype=float).reshape(-1, len(self.used))

    def _value(self, cell: str, at: int, place: str) -> float:
        stamp = self.kinds[at] == "stamp"
        value = cells.time_of_day(cell) if stamp else cells.number(cell, self.decimal)
        if value is None and self.kinds[at] != "empty":
            if cells.kind(cell) == "number" and not stamp:
                raise InputError(
                    f"{place}: {cell.strip()!r:.40} does not use the table's decimal mark, {self.decimal!r}; "
                    "use one mark throughout, and no thousands separators"
                )
            column = repr(self.headings[at].name) if self.headings else at
            raise InputError(
                f"{place}, column {column}: {cell.strip()!r:.40} is not a {'time' if stamp else 'number'}; "
                "correct it or delete the row"
            )
        return np.nan if value is None else value

    def record(self, table: np.ndarray, lines: np.ndarray, recorder: bool = False) -> Record:
        """The record in a (row, used column) table. A `recorder` is OpenSees's."""
        if len(table) < 2:
            raise InputError("holds fewer than two rows of numbers; a record needs more")
        table.flags.writeable = False
        columns = dict(zip(self.used, table.T, strict=True))
        if self.headings is None:
            return self._unnamed(columns, lines, recorder)
        clock = self._take_clock(columns, self.headings, lines)
        pairs = []
        for at, values in columns.items():
            name, unit = self.headings[at]
            if unit or not (_COUNTER.fullmatch(name.lower()) and _counts(values)):
                signal = Signal.stored(values, unit, clock, quantity_named(name), lines=lines)
                pairs.append((name or f"column{at}", signal))
        return Record(by_name(pairs))

    def _take_clock(
        self, columns: dict[int, np.ndarray], headings: list[Heading], lines: np.ndarray
    ) -> Clock:
        """The clock of the best time column. Every time column leaves `columns`."""
        found: list[tuple[int, int, float | None]] = []
        for at in columns:
            name, unit = headings[at]
            named = TIME_NAME.fullmatch(name)
            size = seconds_in(unit or (named and named[1])) or _TICKS.get(name.lower())
            if self.kinds[at] == "stamp":
                found.append((2, at, 1.0))
            elif size and (named or not found):
                found.append((0, at, size))
            elif named and not unit and (_rises(columns[at]) or not (found or name == "T")):
                found.append((1, at, None))
            elif named and name.lower() != "t" and at == self.used[0]:
                raise InputError(f"column {name!r}: unknown unit of time {unit!r}; use s, ms or us")
        if not found:
            return Clock(self.dt)
        _, best, size = min(found)
        stamps = columns[best]
        for _, at, _ in found:
            times = columns.pop(at)
            if headings[at] == headings[best] and not np.allclose(times, stamps, equal_nan=True):
                raise InputError("has several time columns that differ; save one table for each")
        if self.kinds[best] == "stamp":
            stamps = np.unwrap(stamps, period=_DAY)
            return clock_of(np.round(stamps - stamps[0], 9), lines)
        if headings[best].name.lower() == "sampletimefine":
            stamps = np.unwrap(stamps, period=2**32) - stamps[0]  # each sensor counts from its own start
        return clock_of_stamps(stamps, size, lines).otherwise(self.dt)

    def _unnamed(self, columns: dict[int, np.ndarray], lines: np.ndarray, recorder: bool) -> Record:
        """With no header, a first column that rises steadily is time."""
        first, *others = columns.values()
        clock, listed = Clock(self.dt), dict(columns)
        stamped = self.kinds[self.used[0]] == "stamp"
        # In a pushover the first column is the load factor, and a displacement advances steadily.
        static = recorder and not _steady(first) and any(map(_steady, others))
        if others and (static or stamped or _steady(first) or (recorder and _rises(first))):
            del listed[self.used[0]]
            if stamped:
                clock = clock_of(np.round(np.unwrap(first, period=_DAY) - first[0], 9), lines)
            elif not static:
                clock = clock_of_stamps(first, None, lines).otherwise(self.dt)
        signals = {f"column{at}": Signal.stored(listed[at], None, clock, lines=lines) for at in listed}
        return Record(
            signals, arrays={f"column{at}": Array(columns[at], clock) for at in columns.keys() - listed}
        )


def _rises(values: np.ndarray) -> bool:
    return bool(np.all(np.diff(values) > 0))


def _counts(values: np.ndarray) -> bool:
    return bool(np.median(np.diff(values)) == 1)


def _steady(values: np.ndarray) -> bool:
    steps = np.diff(values)
    usual = np.median(steps[np.isfinite(steps)]) if np.isfinite(steps).any() else 0
    return bool(usual > 0 and np.mean(np.abs(steps - usual) <= 0.35 * usual) >= 0.9)
