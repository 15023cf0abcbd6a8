"""One series written several values a row, and the bare count and step that may head it."""

import itertools
import re
from typing import NamedTuple

import numpy as np

from swaylab.base.errors import InputError
from swaylab.records.clock import steady
from swaylab.records.formats import cells
from swaylab.records.formats.fields import is_cut_off
from swaylab.records.formats.source import Source

_WORDED = re.compile(
    r"(\d+)\s*(?:points|pts|samples|values)?[\s,;]+(?:at |dt\s*=\s*)?(\d*\.\d+)\s*(?:s|secs?|seconds)",
    re.IGNORECASE,
)
_ROW = re.compile(r"\s*[-+]?[.,]?\d[-+.,;\deEdD\s]*")
_CELL = re.compile(r"(?:\d*\.\d+|\d+(?:\.|,\d+(?=[\s;eE]|$))?)(?:[eEdD][-+]?\d+)?")


class Announcement(NamedTuple):
    """What stands on the `lines` (counted from 0) above a series."""

    lines: list[int]
    values: int
    dt: float | None


def _numbers(line: str) -> list[str]:
    """The cells of a line that holds only numbers, or a count and a step with their words."""
    text = line.strip(" ,;\t\n")
    if worded := _WORDED.fullmatch(text):
        return list(worded.groups())
    found = re.split(r",?\s+|\s*;\s*" if re.search(r"[;\s]", text) else ",", text)
    return found if all(cells.kind(cell) == "number" for cell in found) else []


def _value(cell: str) -> float:
    return cells.number(cell.replace(",", "."), ".") or 0


def _announced(rows: dict[int, list[str]], taken: list[int]) -> Announcement | None:
    head = [cell for at in taken for cell in rows[at]]
    counts = [int(_value(cell)) for cell in head if re.fullmatch(r"[1-9][0-9]{1,9}(\.0*)?", cell)]
    steps = [step for step in map(_value, head) if 0 < step < 1]
    if len(counts) == 1 and len(steps) == len(head) - 1 <= 1:
        return Announcement(taken, counts[0], steps[0] if steps else None)
    return None


def announcement(opening: list[str], source: Source) -> Announcement | None:
    """A count, with or without a step in seconds, on the first one or two lines of numbers."""
    rows = {at: found for at, line in enumerate(opening[:60]) if (found := _numbers(line[:2000]))}
    places, fault = list(rows), None
    for taken in (2, 1):
        if len(places) < taken + 3 or not (stated := _announced(rows, places[:taken])):
            continue
        body = [cell for at in places[taken:] for cell in rows[at]]
        width = len(rows[places[taken]])
        apart = len(rows[places[0]]) != width
        towers = stated.values > 10 * max(abs(_value(cell)) for cell in body)
        fractions = not all(cell.lstrip("+-").isdigit() for cell in body)
        # Among whole numbers of its size, a count cannot be told from a sample.
        if not (apart or towers or fractions):
            continue
        below = itertools.islice(source.text(), places[taken], None)
        sizes = [len(re.findall(_CELL, line)) for line in below if _ROW.fullmatch(line)]
        if len(sizes) == stated.values or 0 <= sum(sizes) - stated.values < width:
            return stated
        heads_them = places[taken] == places[0] + taken
        if heads_them and (apart or (width == 1 and towers and fractions and "." not in rows[places[0]][0])):
            held = min(len(sizes), sum(sizes), key=lambda count: abs(count - stated.values))
            fault = f"line {places[0] + 1} announces {stated.values} values and holds {held}"
    if fault:
        raise InputError(f"{fault}; restore the values, or correct the count")
    _refuse_lone_step(rows)
    return None


def _refuse_lone_step(rows: dict[int, list[str]]) -> None:
    """A short fraction above one column in a fixed format may be its step, or a sample that was retyped."""
    if len(rows) < 10 or any(len(row) > 1 for row in rows.values()):
        return
    first, *samples = (row[0] for row in rows.values())
    if 0 < _value(first) < 1 and is_cut_off([*samples[:19], first]):
        raise InputError(
            f"line {min(rows) + 1}, {first}, is written unlike the samples below it; if it is the time step, "
            f'write "dt = {first} s", and if it is a sample, give it as many digits as the others'
        )


def _runs_along_rows(table: np.ndarray, ragged: bool) -> bool:
    """Whether each row's end leads into the next row as its cells lead into each other.

    Channels that move together are close along a row too, but their ends are no closer than their columns.
    """
    table = table[:20_000]
    if len(table) < (3 if ragged else 12) or not np.isfinite(table).all():
        return False
    along = np.abs(np.diff(table, axis=1)).mean(axis=0)
    across = np.abs(table[1:, 0] - table[:-1, -1]).mean()
    down = np.abs(np.diff(table, axis=0)).mean(axis=0)
    alike = max(*along, across) < (2 + 10 / len(table) ** 0.5) * min(*along, across)
    closer = 1.2 if ragged else max(0.5, 0.95 - 3 / len(table) ** 0.5)
    ends = down[[0, -1]].mean()
    joined = across < max(closer * ends, (along.mean() + ends) / 2)
    if ragged:
        joined = across < (1 + 5 / len(table) ** 0.5) * along.mean()
    return bool(alike and joined and along.mean() < closer * down.mean())


def unwrapped(table: np.ndarray, rest: np.ndarray, count: int | None, ragged: bool) -> np.ndarray | None:
    """The one series in a table, as a column, after its times if it has any; None for a table of channels.

    `rest` is the last row, which is `ragged` if it is short and yet whole. The file may announce a `count`.
    """
    width = table.shape[1]
    if width == 1 or len(table) < 2 or count == len(table) + 1:
        return None
    series = np.append(table, rest)
    if width >= 4 and width % 2 == len(series) % 2 == 0:
        pairs = series.reshape(-1, 2)
        if len(pairs) >= 20 and np.all(np.diff(pairs[:, 0]) > 0) and not np.all(np.diff(pairs[:, 1]) > 0):
            return pairs
    if count:
        return series[:count, None]
    if not steady(table[:, 0]):
        return series[:, None] if _runs_along_rows(table, ragged) else None
    if width > 3 and _runs_along_rows(table[:, 1:], False):
        values = np.append(table[:, 1:], rest[1:])
        step = (table[-1, 0] - table[0, 0]) / table[:-1, 1:].size
        return np.column_stack([table[0, 0] + step * np.arange(len(values)), values])
    return None
