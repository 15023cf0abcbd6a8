"""The end of a text table: closing words, and a last line that was cut off."""

import re
from collections.abc import Sequence

import numpy as np

from swaylab.records.formats import cells
from swaylab.records.formats.columns import Columns
from swaylab.records.formats.layout import TextRow, trimmed


def is_closing(row: TextRow, columns: Columns) -> bool:
    """Whether a row below the data is words, as "End of file" or "Max, 1.5, 2.5" are."""
    at = columns.used[0]
    if not {"number", "stamp"} & set(map(cells.kind, row)):
        return "text" in map(cells.kind, row)
    words = [cell for cell in row[: at + 1] if re.match(r"[^\d#]*[^\W\d]{3}|[-*=/]{2}", cell.strip())]
    spoilt = len(row) <= at or cells.kind(row[at]) == "text"
    return spoilt and "text" in map(cells.kind, words)


def is_cut(rows: Sequence[TextRow], columns: Columns) -> bool:
    """Whether the last of these rows, which no line break ends, stops short of its last number.

    Editors drop a last line break too, so the row must also be unlike those before it.
    """
    *before, last = map(trimmed, rows)
    if len(before) < 9:
        return False
    at = min(map(len, before)) - 1
    if len(last) != at + 1:
        return len(last) <= at
    *others, cell = (row[at].strip() for row in (*before, last))
    values = np.array([cells.number(text, columns.decimal) for text in (*others, cell)], dtype=float)
    if not np.isfinite(values[:-1]).all():
        return False
    if np.isnan(values[-1]):
        return bool(re.fullmatch(r"[-+.,\d]+(?:[eEdD][-+]?)?", cell))

    def digits(text: str) -> int:
        return len(re.sub(r"^[^.,]*", "", text))

    # A cut exponent leaves the digits, and changes the size.
    leaps = np.abs(np.diff(values))
    usual = set(map(digits, others[-20:]))
    # Where zeros at the end are not written, a digit fewer means nothing.
    return bool(digits(cell) < min(usual) - (len(usual) > 1) or leaps[-1] > 10 * leaps[:-1].max() > 0)
