"""One series written several values a row, and the bare count and step that may head it."""

import re
from typing import NamedTuple

import numpy as np

from swaylab.errors import InputError
from swaylab.records.formats import cells, timing
from swaylab.records.formats.fields import FETCH_AGAIN
from swaylab.records.formats.source import Source


class Announcement(NamedTuple):
    """What stands on the `lines` (counted from 0) above a series."""

    lines: list[int]
    values: int
    dt: float | None


def _numbers(line: str) -> list[str]:
    """The cells of a line that holds only numbers."""
    found = re.split(r"\s*[;\s]\s*|,\s+" if re.search(r"[;\s]", line.strip()) else ",", line.strip(" ,;\t\n"))
    return found if all(cells.kind(cell) == "number" for cell in found) else []


def announcement(opening: list[str], source: Source) -> Announcement | None:
    """A count, with or without a step in seconds, on the first one or two lines of numbers."""
    numeric = ((at, found) for at, line in enumerate(opening[:60]) if (found := _numbers(line)))
    rows = dict(numeric)
    options = []
    for taken in (list(rows)[:2], list(rows)[:1]):
        head = [cell for at in taken for cell in rows[at]]
        counts = [int(cell) for cell in head if re.fullmatch(r"[1-9][0-9]{1,9}", cell)]
        steps = [step for cell in head if 0 < (step := cells.number(cell.replace(",", "."), ".") or 0) < 1]
        body = [row for at, row in rows.items() if at not in taken]
        # Among whole numbers, a count cannot be told from a sample.
        fractions = any(not cell.lstrip("+-").isdigit() for row in body for cell in row)
        if len(counts) == 1 and len(steps) == len(head) - 1 <= 1 and len(body) > 2:
            width = len(body[0])
            apart = len(rows[taken[0]]) != width
            largest = max(abs(cells.number(cell.replace(",", "."), ".") or 0) for row in body for cell in row)
            if apart or fractions or counts[0] > 10 * largest:
                option = Announcement(taken, counts[0], steps[0] if steps else None)
                options.append(
                    (option, width, apart or (width == 1 and fractions and counts[0] > 10 * largest))
                )
    if not options:
        return None
    sizes = [
        len(line.replace(",", " ").split()) if "." in line else len(_numbers(line))
        for line in source.text()
        if re.match(r"\s*[-+]?[.,]?\d[-+.,;\deEdD\s]*$", line)
    ]
    for option, width, _ in options:
        below = sizes[len(option.lines) :]
        if len(below) == option.values or (0 <= sum(below) - option.values < width and len(below) > 2):
            # A first sample between 0 and 1 looks like a step, but then the count includes it.
            return option
    option, width, sure = options[-1]
    if sure:
        below = sizes[len(option.lines) :]
        held = min(len(below), sum(below), key=lambda count: abs(count - option.values))
        raise InputError(
            f"line {option.lines[0] + 1} announces {option.values} values and holds {held}; {FETCH_AGAIN}"
        )
    return None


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
    return bool(alike and joined and along.mean() < closer * down.mean())


def unwrapped(table: np.ndarray, rest: np.ndarray, count: int | None) -> np.ndarray | None:
    """The one series in a table, as a column, after its times if it has any; None for a table of channels.

    `rest` is a last row that is short, and `count` the number of values that the file announces.
    """
    width = table.shape[1]
    series = np.append(table, rest) if width > 1 and len(table) > 1 else None
    if series is None or count == len(table):
        return None
    if width >= 4 and width % 2 == len(series) % 2 == 0:
        pairs = series.reshape(-1, 2)
        if len(pairs) >= 20 and np.all(np.diff(pairs[:, 0]) > 0) and not np.all(np.diff(pairs[:, 1]) > 0):
            return pairs
    if count:
        return series[:count, None]
    if not timing.steady(table[:, 0]):
        return series[:, None] if _runs_along_rows(table, len(rest) > 0) else None
    if width > 3 and _runs_along_rows(table[:, 1:], False):
        values = np.append(table[:, 1:], rest[1:])
        step = (table[-1, 0] - table[0, 0]) / table[:-1, 1:].size
        return np.column_stack([table[0, 0] + step * np.arange(len(values)), values])
    return None
