"""CSV and other tables of text, OpenSees recorders among them."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from swaylab.base.errors import InputError, Notice
from swaylab.records import limits
from swaylab.records.formats import cells, ending, layout, wrapping
from swaylab.records.formats.columns import Columns
from swaylab.records.formats.layout import TextRow
from swaylab.records.formats.source import Source
from swaylab.records.formats.splitting import COMMENT, CONTENT, rows_of, separator_of, spaced_names, split
from swaylab.records.formats.tabulated import record_of
from swaylab.records.record import Record

SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".out", ".asc", ".prn", ".tab", ".lvm")
# The layout is found from this many lines, and the rest are read in blocks.
_OPENING = 1000
_BLOCK = 5000
# The last lines, which are looked at before they are read.
_TAIL = 100

Lines = list[tuple[int, str]]


def matches(source: Source) -> bool:
    return source.suffix in SUFFIXES


def _layout(opening: list[str], separator: str | None, comment: str) -> Columns:
    """Find the columns. Comment lines are searched for the header, but never for data."""
    every = rows_of([re.sub(rf"^\s*{comment}(?![,;\t]) *", "", line) for line in opening], separator)
    rows = [row if _is_content(line, separator) else [] for row, line in zip(every, opening, strict=True)]
    if separator is None:
        first, kinds = layout.find_data(rows)
        every = [spaced_names(line, len(kinds)) for line in opening[:first]]
    return Columns.of(rows, every, separator)


def _is_content(line: str, separator: str | None) -> bool:
    return bool(CONTENT.match(line)) and (line[0] != ";" or separator == ";")


def _blocks(lines: Iterable[tuple[int, str]], separator: str | None) -> Iterator[tuple[Lines, bool]]:
    """Blocks of the lines that hold something, and whether each is the last, which has the whole tail."""
    filled = (pair for pair in lines if _is_content(pair[1], separator))
    block = list(itertools.islice(filled, _BLOCK + _TAIL))
    while more := list(itertools.islice(filled, _BLOCK)):
        yield block[:-_TAIL], False
        block = block[-_TAIL:] + more
    yield block, True


def _values(block: Lines, columns: Columns, separator: str | None) -> np.ndarray:
    """A block of lines as numbers: by NumPy where it is clean, else cell by cell."""
    texts = [line for _, line in block]
    width = len(columns.kinds)
    try:
        if columns.decimal == ",":
            if separator == "," or any("." in line for line in texts):
                raise ValueError
            texts = [line.replace(",", ".") for line in texts]
        table = np.loadtxt(
            [line.rstrip(f"\n {separator or ''}") for line in texts],
            delimiter=separator,
            ndmin=2,
            comments=None,
        )
        if columns.used[-1] < table.shape[1] <= width and "stamp" not in columns.kinds:
            return table[:, columns.used]
    except ValueError:
        pass
    return columns.values((number, split(line, separator)) for number, line in block)


def _table(
    body: Iterable[tuple[int, str]], columns: Columns, separator: str | None
) -> tuple[np.ndarray, np.ndarray, Lines, list[Notice]]:
    """The numbers, their lines and the last few rows. The very last may be short, so it is left as NaN."""
    tables, numbers, count = [], [], 0
    for block, last in _blocks(body, separator):
        if last:
            notices = _drop_closing(block, columns, separator)
            if len(block) < 2:
                raise InputError("holds fewer than two rows of numbers; a record needs more")
            tail = block[-_TAIL:]
        numbers.append(np.array([number for number, _ in block]))
        tables.append(_values(block[: -1 if last else None], columns, separator).T)
        count += tables[-1].size
        limits.check_samples(count)
    tables.append(np.full((len(columns.used), 1), np.nan))
    table = np.concatenate(
        tables, axis=1, out=np.empty((len(columns.used), count // len(columns.used) + 1))
    ).T
    return table, np.concatenate(numbers), tail, notices


def _drop_closing(block: Lines, columns: Columns, separator: str | None) -> list[Notice]:
    notices = []
    while len(block) > 2 and ending.is_closing(row := split(block[-1][1], separator), columns):
        line, text = block.pop()
        if "number" in map(cells.kind, row):
            notices = [Notice("rows-left-out", f"the table ends above line {line}, {text.strip()!r:.40}")]
    return notices


def _may_wrap(columns: Columns) -> bool:
    """Whether the table may be one wrapped series: all numbers, under no names with units or a time."""
    stated = any(unit or layout.TIME_NAME.fullmatch(name) for name, unit in columns.headings or ())
    return not stated and all(columns.kinds[at] == "number" for at in columns.used)


def _wrapped(
    columns: Columns, table: np.ndarray, lines: np.ndarray, last: TextRow, count: int | None, ragged: bool
) -> Record | None:
    rest = [cells.number(cell, columns.decimal) for cell in last]
    if not _may_wrap(columns) or None in rest or len(rest) > len(columns.used):
        return None
    series = wrapping.unwrapped(table[:-1], np.array(rest, dtype=float), count, ragged)
    if series is None:
        return None
    across, used = -(-len(series) // len(lines)), list(range(series.shape[1]))
    single = replace(columns, kinds=["number"] * len(used), headings=None, used=used)
    record = record_of(single, series, np.repeat(lines, across)[: len(series)])
    note = f"one series, {across} values a row"
    return replace(record, signals={name: replace(s, description=note) for name, s in record.signals.items()})


def read(source: Source) -> Record:
    text = source.text()
    opening = list(itertools.islice(text, _OPENING))
    declared = re.fullmatch(r'"?sep=(.)"?\s*', opening[0], re.IGNORECASE) if opening else None
    if declared:
        opening[0] = "\n"
    announced = wrapping.announcement(opening, source)
    for at in announced.lines if announced else ():
        opening[at] = "\n"
    separator = declared[1] if declared else separator_of(opening)
    columns = _layout(opening, separator, COMMENT if separator == ";" else f"(?:;+|{COMMENT})")
    if announced:
        # Words above the count are a title.
        titled = not "".join(opening[announced.lines[0] : columns.first]).strip() and _may_wrap(columns)
        columns = replace(
            columns, dt=announced.dt or columns.dt, headings=None if titled else columns.headings
        )
    body = enumerate(itertools.chain(opening[columns.first :], text), columns.first + 1)
    table, lines, tail, notices = _table(body, columns, separator)
    rows = [layout.trimmed(split(line, separator)) for _, line in tail]
    number, last = tail[-1]
    ended = last.endswith("\n")
    # In a wrapped series, only the last value can be cut.
    cut = not ended and ending.is_cut([[cell] for row in rows for cell in row][-_TAIL:], columns)
    ragged = ended and len(rows[-1]) < len(columns.used)
    record = _wrapped(
        columns, table, lines, rows[-1][: -1 if cut else None], announced and announced.values, ragged
    )
    if record is None:
        cut = not ended and ending.is_cut(rows, columns)
        if cut:
            table, lines = table[:-1], lines[:-1]
        else:
            table[-1] = _values(tail[-1:], columns, separator)
        record = record_of(columns, table, lines, recorder=source.suffix == ".out")
    if cut:
        notices.append(
            Notice("rows-left-out", f"line {number}, {last.strip()!r:.40}, is cut off and left out")
        )
    return replace(record, warnings=(*record.warnings, *notices))
