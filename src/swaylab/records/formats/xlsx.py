"""Excel workbooks: every sheet that holds a table against time."""

import io
import itertools
from contextlib import suppress
from datetime import datetime, time
from typing import Any

import numpy as np

from swaylab.base.errors import InputError, blamed_on
from swaylab.records import limits
from swaylab.records.formats.columns import Columns
from swaylab.records.formats.merging import merged
from swaylab.records.formats.source import NotARecord, Source
from swaylab.records.formats.tabulated import record_of
from swaylab.records.record import Record

_OPENING = 1000


def matches(source: Source) -> bool:
    return source.suffix in (".xlsx", ".xlsm", ".xls")


def _text(value: Any) -> str:
    if isinstance(value, datetime | time):
        return value.isoformat(timespec="microseconds")
    return "" if value is None else str(value)


def _sheet(sheet: Any) -> Record:
    # The size that a sheet declares is often wrong.
    sheet.reset_dimensions()
    rows = ([_text(value) for value in row] for row in sheet.iter_rows(values_only=True))
    opening = list(itertools.islice(rows, _OPENING))
    columns = Columns.of(opening)
    if columns.headings and (columns.headings[columns.used[0]].unit or "").lower() in ("hz", "khz"):
        raise NotARecord("is a spectrum")
    lines, table = [], []
    for line, row in enumerate(itertools.chain(opening[columns.first :], rows), columns.first + 1):
        if any(cell.strip() for cell in row):
            lines.append(line)
            table.append(columns.values([(line, row + [""] * (len(columns.kinds) - len(row)))], "row"))
            limits.check_samples(len(lines) * len(columns.used))
    return record_of(columns, np.concatenate(table), np.array(lines))


def read(source: Source) -> Record:
    from openpyxl import load_workbook

    if source.data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("is an old or password-protected Excel workbook; save it as .xlsx or CSV")
    source.check_unpacked_size()
    records = {}
    for sheet in load_workbook(io.BytesIO(source.data), read_only=True, data_only=True).worksheets:
        with blamed_on(f"sheet {sheet.title!r}"), suppress(NotARecord):
            records[sheet.title] = _sheet(sheet)
    return merged(records)
