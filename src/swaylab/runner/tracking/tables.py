"""Tables with a row a record: of conditions, and of frequencies that another program has identified."""

import csv
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

import numpy as np

from swaylab.base import units
from swaylab.base.errors import InputError, Notice, blamed_on, listed
from swaylab.estimation.results import Z95
from swaylab.records import dates, limits
from swaylab.records.formats import cells
from swaylab.records.formats.layout import FORMULA, heading
from swaylab.records.formats.source import decoded
from swaylab.runner.tracking.history import SHAKING, History

TIME_NAMES = ("time", "date", "datetime", "timestamp")
# Conditions are interpolated across no longer a gap than so many of the table's usual steps.
LONGEST_GAP = 6


@dataclass(frozen=True, eq=False)
class RecordTable:
    """`records` and `times` (seconds since 1970) are None where it has no such column."""

    path: Path
    records: list[str] | None
    times: np.ndarray | None
    columns: dict[str, np.ndarray]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))


def read_table(path: Path) -> RecordTable:
    with blamed_on(path):
        try:
            limits.check_bytes(path.stat().st_size)
            lines = decoded(path.read_bytes()).lstrip("\ufeff").splitlines()
            lines = [line for line in lines if line.strip(",; \t") and not line.startswith("#")]
            separator = max(",;\t", key=lines[0].count) if lines else ","
            header, *rows = [*csv.reader(lines, delimiter=separator, skipinitialspace=True)] or [[]]
        except OSError as error:
            raise InputError(f"{error.strerror}; check the path") from None
        except csv.Error:
            header, rows = [], []
        if not rows or path.suffix.lower() in (".xlsx", ".mat", ".npz"):
            raise InputError("is no table; save it as CSV, with a header and then a row for each record")
        if odd := next((row for row in rows if any(row[len(header) :])), None):
            raise InputError(
                f"the row {separator.join(odd)!r:.60} has more cells than the header; correct it"
            )
        records, times, columns = None, None, {}
        for at, title in enumerate(_unquoted(cell.strip()) for cell in header):
            texts, name = (
                [row[at].strip() if at < len(row) else "" for row in rows],
                heading(title).name.lower(),
            )
            if name == "record":
                records = list(map(_unquoted, texts))
            elif name in TIME_NAMES and any(texts):
                if times is not None:
                    raise InputError("has two columns of time; give the date and the time of day in one")
                times = _times(texts)
                # Times that are no dates only name the rows.
                records = records or (texts if times is None else None)
            elif title and any(texts):
                if title in columns:
                    raise InputError(f"has two columns {title!r}; rename one")
                columns[title] = _numbers(texts, title, separator)
        if not columns:
            raise InputError('has no column of values; add one, such as "temperature (degC)" or "f1 (Hz)"')
        return RecordTable(path, records, times, columns)


def moment(text: str) -> float | None:
    """A date, with or without a time of day, in seconds since 1970."""
    whole = re.sub(r"([T ]\d\d?:\d\d)(?![:\d])", r"\1:00", text, count=1)
    found = dates.moment_in(whole)
    return dates.date_in(text) if found is None else found if dates.is_dated(found) else None


def _unquoted(text: str) -> str:
    """Less the quote that keeps a spreadsheet from running it."""
    return text[1:] if text[:1] == "'" and FORMULA.match(text) else text


def _times(texts: Sequence[str]) -> np.ndarray | None:
    numbers = np.array([cells.number(text, ".") for text in texts], float)
    if np.isfinite(numbers).all():
        # Unix time, from 2001 on.
        return numbers if np.all((numbers > 1e9) & (numbers < 1e10)) else None
    moments = [moment(text) if text else np.nan for text in texts]
    if None in moments:
        raise InputError(
            f"the time {texts[moments.index(None)]!r:.40} is no date; write it as 2024-03-01 14:00"
        )
    return np.array(moments)


def _numbers(texts: Sequence[str], title: str, separator: str) -> np.ndarray:
    decimal = "," if separator != "," and any("," in text for text in texts) else "."
    values = [cells.number(text, decimal) for text in texts]
    if None in values:
        raise InputError(
            f"column {title!r} holds {texts[values.index(None)]!r:.40}, which is no number; "
            "correct it, leave it blank, or remove the column"
        )
    return np.where(np.isfinite(np.array(values)), np.array(values), np.nan)


def hertz_in(title: str) -> float | None:
    """How many Hz the unit of a column is, if it is one of frequency."""
    try:
        return units.to_si(f"1 {heading(title).unit}", "Hz")
    except ValueError:
        return None


def frequency_history(path: Path, conditions_given: bool) -> tuple[History, list[Notice]]:
    """From a column a mode, or from a row for each record and mode, as in modes.csv."""
    table = read_table(path)
    hertz = {title: factor * x for title, x in table.columns.items() if (factor := hertz_in(title))}
    if not hertz:
        raise InputError(f'{table.path}: no column is a frequency; give each its unit, as in "f1 (Hz)"')
    if any(np.any(x <= 0) for x in hertz.values()):
        raise InputError(f"{table.path}: a frequency is zero or less; leave a missing one blank")
    times = np.full(len(table), np.nan) if table.times is None else table.times
    stamps = [dates.written(time) or str(row) for row, time in enumerate(times, 1)]
    labels, rows = table.records or stamps, np.arange(len(table))
    values = np.full((3, len(table), len(hertz)), np.nan)
    values[0] = np.transpose(list(hertz.values()))
    if "mode" in table.columns and "frequency (Hz)" in hertz:
        places = {label: place for place, label in enumerate(dict.fromkeys(labels))}
        records, modes = (
            [places[label] for label in labels],
            np.unique(table.columns["mode"], return_inverse=True)[1],
        )
        found, high = hertz["frequency (Hz)"], hertz.get("high (Hz)", np.nan)
        values = np.full((3, len(places), modes.max() + 1), np.nan)
        damping = table.columns.get("damping_ratio", np.nan * found)
        values[:, records, modes] = found, (high / found - 1) / Z95, damping
        labels, rows = list(places), np.unique(records, return_index=True)[1]
    values = values[..., np.isfinite(values[0]).any(axis=0)]
    history = History(labels, times[rows], values[0], values[1], values[2], np.ones(len(labels), bool))
    unused = [title for title in table.columns if title not in (*hertz, "mode", "damping_ratio")]
    message = f"{path}: {listed(unused, 5)} is not in Hz, so is unused; give conditions by --conditions"
    return history, [Notice("not-judged", message)] * bool(unused and not conditions_given)


def conditions_of(
    table: RecordTable, labels: Sequence[str], times: np.ndarray
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Each condition at each record, or NaN; and the records' times, which the table may give."""
    columns = {title: values for title, values in table.columns.items() if not hertz_in(title)}
    if not columns:
        raise InputError(f'{table.path}: no column is a condition; add one, such as "temperature (degC)"')
    if taken := [title for title in columns if heading(title).name in (SHAKING, "shift", "outside", "alarm")]:
        raise InputError(f"{table.path}: the results have their own column {taken[0]!r}; rename this one")
    rows = _rows(table.records, labels) if table.records else np.full(len(labels), -1)
    if np.any(rows >= 0):
        stated = times if table.times is None else np.r_[table.times, np.nan][rows]
        found = {title: np.r_[values, np.nan][rows] for title, values in columns.items()}
        return found, np.where(np.isfinite(stated), stated, times)
    if table.times is not None and np.isfinite(times).any():
        return {title: _at_times(table.times, values, times) for title, values in columns.items()}, times
    if (
        table.records is None
        and table.times is None
        and list(labels) == [str(n + 1) for n in range(len(table))]
    ):
        return columns, times
    problem = "the records state no dates" if table.times is not None else "no row names a record"
    raise InputError(
        f"{table.path}: {problem}; give it a column `record` that holds {listed(list(labels), 2)}"
    )


def _rows(names: Sequence[str], labels: Sequence[str]) -> np.ndarray:
    """Each record's row, or -1. A table may name a file with or without its folder and its suffix."""

    def spellings(name: str) -> list[str]:
        path = PurePosixPath(name.replace("\\", "/"))
        return [str(path), str(path).removesuffix(path.suffix), path.name, path.stem]

    exact = {spellings(name)[0]: row for row, name in enumerate(names)}
    by_file = {spellings(name)[2]: row for row, name in enumerate(names)}
    # A name that several folders hold tells nothing.
    known = (by_file if len(by_file) == len(exact) else {}) | exact
    return np.array([next((known[s] for s in spellings(label) if s in known), -1) for label in labels])


def _at_times(stamps: np.ndarray, values: np.ndarray, times: np.ndarray) -> np.ndarray:
    known = np.isfinite(stamps + values)
    stamps, firsts = np.unique(stamps[known], return_index=True)
    if len(stamps) < 2:
        return np.full(len(times), np.nan)
    step, after = np.median(np.diff(stamps)), np.clip(np.searchsorted(stamps, times), 1, len(stamps) - 1)
    nearest = np.minimum(np.abs(times - stamps[after - 1]), np.abs(times - stamps[after]))
    bridged = (stamps[0] < times) & (times < stamps[-1]) & (np.diff(stamps)[after - 1] <= LONGEST_GAP * step)
    return np.where(bridged | (nearest <= step), np.interp(times, stamps, values[known][firsts]), np.nan)
