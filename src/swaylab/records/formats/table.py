"""CSV and other tables of text, OpenSees recorders among them."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from swaylab.errors import Notice
from swaylab.records import limits
from swaylab.records.formats import cells, ending, layout, wrapping
from swaylab.records.formats.columns import Columns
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
    """A header may be written as a comment, and data may not."""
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


def _trim_ending(block: Lines, columns: Columns, separator: str | None) -> tuple[np.ndarray, list[Notice]]:
    """Take closing words and a cut line off the last block, and return the numbers of a short last row.

    That row stays in the block: it is a fault, unless the table is one wrapped series.
    """
    rows = [split(line, separator) for _, line in block[-_TAIL:]]
    notices = []
    while len(rows) > 2 and ending.is_closing(rows[-1], columns):
        (line, text), row = block.pop(), rows.pop()
        if "number" in map(cells.kind, row):
            notices = [Notice("rows-left-out", f"the table ends above line {line}, {text.strip()!r:.40}")]
    if not block[-1][1].endswith("\n") and ending.is_cut(rows, columns):
        (line, text), row = block.pop(), rows.pop()
        notices.append(Notice("rows-left-out", f"line {line}, {text.strip()!r:.40}, is cut off and left out"))
        return np.empty(0), notices
    last = [cells.number(cell, columns.decimal) for cell in layout.trimmed(rows[-1])]
    short = len(block) > 2 and len(rows[-1]) < len(columns.used) and None not in last
    return np.array(last if short else [], dtype=float), notices


def _may_wrap(columns: Columns) -> bool:
    """A title can pass for a row of names, but not for one with units or a time."""
    stated = any(unit or layout.TIME_NAME.fullmatch(name) for name, unit in columns.headings or ())
    return not stated and all(columns.kinds[at] == "number" for at in columns.used)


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
    tables, numbers, count = [], [], 0
    for block, last in _blocks(body, separator):
        if last:
            rest, notices = _trim_ending(block, columns, separator)
            short = [block.pop()] if len(rest) else []
        tables.append(_values(block, columns, separator).T)
        numbers.append(np.array([number for number, _ in block]))
        count += tables[-1].size
        limits.check_samples(count)
    table = np.concatenate(tables, axis=1, out=np.empty((len(columns.used), count // len(columns.used)))).T
    del tables
    lines, recorder = (
        np.concatenate([*numbers, [number for number, _ in short]]).astype(int),
        source.suffix == ".out",
    )
    series = wrapping.unwrapped(table, rest, announced and announced.values) if _may_wrap(columns) else None
    if series is not None:
        across = np.ceil(len(series) / len(lines)).astype(int)
        used = list(range(series.shape[1]))
        single = replace(columns, kinds=["number"] * len(used), headings=None, used=used)
        record = record_of(single, series, np.repeat(lines, across)[: len(series)])
        note = f"one series, {across} values a row"
        record = replace(
            record, signals={name: replace(s, description=note) for name, s in record.signals.items()}
        )
    else:
        if short:
            table = np.concatenate([table, _values(short, columns, separator)])
        record = record_of(columns, table, lines, recorder)
    return replace(record, warnings=(*record.warnings, *notices))
