"""Tables as CSV that spreadsheets open safely and `read` reads back."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from swaylab.records.formats.layout import FORMULA
from swaylab.records.record import Record, Signal

_BLOCK = 10_000


def _cell(value: Any) -> str:
    if value is None:
        return ""
    if not isinstance(value, str):
        return str(value)
    text = f"'{value}" if FORMULA.match(value) else value
    # Semicolons and tabs separate cells in some locales.
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;|\t\r\n]', text) else text


def csv_line(cells: Iterable[Any]) -> str:
    return ",".join(map(_cell, cells)) + "\n"


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write a CSV. Text that a spreadsheet would run as a formula gets a quote before it."""
    with Path(path).open("w", encoding="utf-8", errors="replace", newline="") as file:
        file.write(csv_line(columns))
        file.writelines(map(csv_line, rows))


def column_heading(name: str, signal: Signal) -> str:
    unit = signal.values_unit
    return f"{name} ({unit or ''})" if unit or name.endswith((")", "]")) else name


def write_record(record: Record, path: Path) -> None:
    """Write a record whose signals are on one clock, in SI and with every digit."""
    write_table(
        path, ["time (s)", *(column_heading(name, signal) for name, signal in record.signals.items())], []
    )
    time, values = record.time, record.stack(record.signals)
    with Path(path).open("a", encoding="utf-8", newline="") as file:
        for at in range(0, len(time), _BLOCK):
            block = np.column_stack([time[at : at + _BLOCK], values[at : at + _BLOCK]]).tolist()
            file.writelines(map(sample_line, block))


def sample_line(numbers: Sequence[float]) -> str:
    """A time, then the values there with every digit."""
    return ",".join([f"{numbers[0]:.14g}", *map(repr, numbers[1:])]) + "\n"


def is_written_record(path: Path, rows: int | None = 2000) -> bool:
    """Whether the first `rows` are to the letter as `write_record` would print their numbers.

    Loggers and other programs round, or print a whole second as they print any other number.
    """
    try:
        with path.open(encoding="utf-8") as file:
            if file.read(9) != "time (s)," or not file.readline().endswith((")\n", ')"\n')):
                return False
            sizes = set()
            for line in islice(file, rows):
                numbers = [float(cell) for cell in line.split(",")]
                if line != sample_line(numbers):
                    return False
                sizes |= {"rounded" if float(f"{x:.15g}") == x else "full" for x in numbers[1:] if x}
    except (OSError, ValueError):
        return False
    return sizes != {"rounded"}
