"""The layout of a table: where its numbers start, and what the rows above them say."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from swaylab.base import units
from swaylab.base.errors import InputError
from swaylab.records import limits
from swaylab.records.formats.cells import Kind, kind
from swaylab.records.formats.source import NotARecord

TextRow = Sequence[str]

# A spreadsheet runs a cell that starts with one of these, so swaylab writes a quote before it.
FORMULA = re.compile(r"'*(?:\s*[-=+@]|[\t\r\n])")
TIME_NAME = re.compile(
    r"(?:(?:elapsed|relative|rel|date|unix|epoch|sample)[\W_]*)?"
    r"(?:t|times?|time[\W_]?stamp|zeit|temps|tiempo|tempo|seconds|secs?|millis|micros)"
    r"(?:[\W_]+(?:elapsed|(?:in )?(s|sec|seconds|ms|us|ns))|\s+\d+ - .*)?",
    re.IGNORECASE,
)
# A word before the names or the units that says what they are.
TAG = re.compile(
    r"\W*(?:headers?|(?:column|channel|field|variable)s?(?:[ _]?names)?|names|labels|units)", re.IGNORECASE
)
# Campbell loggers put these under the time and the row counter.
_NO_UNIT = ("", "-", "TS", "RN")
_BRACKETED = re.compile(r"(.*?)\s*(?:\(((?:[^()]|\([^()]*\))*)\)|\[([^\[\]]*)\])", re.DOTALL)


class Heading(NamedTuple):
    name: str
    unit: str | None


def trimmed(row: TextRow) -> list[str]:
    """A row without the blank cells at its end."""
    cells = list(row)
    while cells and not cells[-1].strip():
        cells.pop()
    return cells


def _carries_unit(cell: str) -> bool:
    parts = re.fullmatch(r"\s*[-+]?\d[\d.,]*\s*([^\d\s.,].{0,12})", cell)
    return bool(
        parts and kind(cell) == "text" and (units.channel_unit(parts[1]) or units.seconds_in(parts[1]))
    )


def find_data(rows: Sequence[TextRow], with_comments: Sequence[TextRow] = ()) -> tuple[int, list[Kind]]:
    """The first row of numbers, and the kind of each column, from the opening rows of a table."""
    filled = [row for row in map(trimmed, rows) if row]
    limits.check_channels(max(map(len, filled), default=0))
    patterns = [tuple(map(kind, row)) for row in filled[len(filled) // 2 :][-40:]]
    for column in zip(*filled[len(filled) // 2 :][-3:], strict=False):
        if all(map(_carries_unit, column)):
            raise InputError(
                f"cells such as {column[-1]!r:.40} hold a unit; move it into the column's header"
            )
    numeric = Counter(pattern for pattern in patterns if "number" in pattern)
    if not numeric:
        raise NotARecord(
            "holds no table of numbers; check that it is the record, in a format that swaylab reads"
        )
    kinds = list(max(numeric, key=lambda pattern: (numeric[pattern], len(pattern))))
    wanted = [at for at, expected in enumerate(kinds) if expected in ("number", "stamp")]

    def found(row: TextRow) -> list[Kind]:
        return [kind(row[at]) if at < len(row) else "empty" for at in wanted]

    def is_data(row: TextRow) -> bool:
        return len(row) > wanted[-1] and "text" not in found(row) and set(found(row)) != {"empty"}

    def is_spoilt(row: TextRow, before: TextRow) -> bool:
        named = TIME_NAME.fullmatch(heading(row[0]).name) or _is_unit_row(row)
        return not named and set(found(before)) == {"text"} and bool({"number", "stamp"} & set(found(row)))

    first = next(at for at, row in enumerate(rows) if is_data(row))
    # A spoilt row just below the header is still data, so that it is reported and not dropped.
    every = [*with_comments[:first], *rows[len(with_comments) : first]]
    above = [at for at in range(first) if trimmed(every[at])]
    if len(above) > 1 and trimmed(rows[above[-1]]) and is_spoilt(rows[above[-1]], every[above[-2]]):
        first = above[-1]
    return first, kinds


def heading(cell: str) -> Heading:
    """Split "roof (m/s2)" or "roof [g]" into name and unit."""
    text = cell.strip()
    text = re.sub("\uff08(.*)\uff09$", r"(\1)", text)
    parts = _BRACKETED.fullmatch(text) if len(text) < 500 else None
    name, unit = (parts[1], parts[2] or parts[3] or "") if parts else (text, "")
    if parts and parts[3] and parts[3].isdigit() and text[len(name)] == "[":
        name, unit = text, ""  # an index, as in acc[2]
    if name.startswith("'") and FORMULA.match(name):
        name = name[1:]
    return Heading(name, unit.strip() or None)


def _bare(cell: str) -> str:
    text = cell.strip()
    return text[1:-1].strip() if text[:1] + text[-1:] in ("()", "[]") else text


def _is_unit_row(row: TextRow) -> bool:
    cells = [cell.strip() for cell in row if cell.strip()]
    known = [
        cell != _bare(cell) or cell in _NO_UNIT or (cell.lower() != "t" and units.is_unit(cell))
        for cell in cells
    ]
    return bool(cells) and (2 * sum(known) > len(known) or bool(units.seconds_in(_bare(row[0]))))


def _is_time(cell: str) -> bool:
    return bool(TIME_NAME.fullmatch(heading(cell).name))


def _untagged(row: list[str], data: TextRow) -> list[str]:
    """A row of the header without a comment mark or a tag before its first name."""
    first = re.sub(rf"^{TAG.pattern}\s*[:=]\s*(?=\S)", "", row[0], flags=re.IGNORECASE)
    if _is_time(first.lstrip(";!*$ ")):
        return [first.lstrip(";!*$ "), *row[1:]]
    if len(row) == len(data) + 1 and first == row[0]:
        tagged = TAG.fullmatch(first.strip(" :=")) or first.rstrip().endswith(":")
        if tagged or (_is_time(row[1]) and not data[0].strip().isdigit() and kind(data[0]) != "text"):
            return row[1:]
    return [first, *row[1:]]


def find_headings(above: Sequence[TextRow], width: int, data: TextRow) -> list[Heading] | None:
    """The columns' names and units from the rows above this row of `data`; None if there is no header."""
    rows = [_untagged(row, trimmed(data)) for row in map(trimmed, above) if row][-100:]

    def texts(row: TextRow) -> int:
        return sum(kind(cell) == "text" for cell in row)

    def names_columns(at: int) -> bool:
        row = rows[at]
        if len(row) < width or not texts(row) or _is_setting(row):
            return False
        # Further up, rows of notes may lie below the names, and the file's own settings above them.
        return at >= len(rows) - 4 or (texts(row) >= width - 1 and set(map(kind, row)) <= {"text", "empty"})

    def units_below(at: int) -> int | None:
        below = (row for row in range(at + 1, len(rows)) if _is_unit_row(rows[row]))
        return next((row for row in below if row == at + 1 or len(rows[row]) >= width > 1), None)

    def rank(at: int) -> tuple[bool, ...]:
        row, near = rows[at], at >= len(rows) - 4
        over_units = units_below(at) == at + 1
        with_units = 2 * sum(units.is_unit(heading(cell).unit or "") for cell in row) > len(row)
        whole = near or width > 2 or over_units or with_units
        timed = any(map(_is_time, row)) and whole
        # Notes repeat from column to column, and names do not.
        return (
            timed and over_units,
            timed,
            over_units,
            with_units and width > 1,
            near and len(set(row)) == len(row),
        )

    candidates = list(filter(names_columns, range(len(rows))))
    named = [at for at in candidates if not _is_unit_row(rows[at])]
    near = [at for at in named if at >= len(rows) - 4]

    def over_notes(at: int) -> bool:
        """Whether a row further up outranks those near the data."""
        by_column = 2 * sum(len(row) >= width for row in rows[at + 1 :]) > len(rows) - at - 1
        return any(rank(at)) and (rank(at)[0] or by_column or not near)

    named = [at for at in named if at in near or over_notes(at)] or [
        at for at in candidates if at >= len(rows) - 4
    ]
    if not named:
        return None
    at = max(reversed(named), key=rank)
    headings = [heading(cell) for cell in rows[at]]
    below = units_below(at)
    for column, cell in enumerate([] if below is None else rows[below][: len(headings)]):
        if _bare(cell) not in _NO_UNIT:
            headings[column] = Heading(headings[column].name, _bare(cell))
    return headings


def _is_setting(row: TextRow) -> bool:
    return len(row) <= 3 and stated_step([row]) is not None


def stated_step(above: Sequence[TextRow]) -> float | None:
    """The step in a line such as "Sample rate: 200 Hz" or "dt (s), 0.005". It needs its unit."""
    pattern = (
        r"\W*(?:(dt|time[ _]?step|sampl\w+[ _]interval)|fs|sampl\w+[ _]?(?:rate|freq\w*))"
        r"\s*(?:[(\[](\w+)[)\]])?[\s:=]+([\d.,]+(?:e[-+]?\d+)?)\s*(\w*)\s*"
    )
    for row in above:
        # Some programs state it once in every column.
        text = row[0] if len(set(trimmed(row))) == 1 else " ".join(row)
        if line := re.fullmatch(pattern, text[:200], re.IGNORECASE):
            try:
                value = units.to_si(f"{line[3]} {line[2] or line[4]}", "s" if line[1] else "Hz")
            except ValueError:
                continue
            if 0 < value < 1e12:
                return value if line[1] else 1 / value
    return None
