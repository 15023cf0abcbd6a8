"""history.csv, written as the test runs. A test cannot be repeated, so none overwrites another."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from swaylab.base.overwriting import set_aside
from swaylab.hybrid.laboratory import Trip
from swaylab.records.writing import csv_line, sample_line

FILES = ("history.csv", "result.json", "report.html")
COLUMNS = ("time (s)", "command (m)", "measured (m)", "force (N)")


class HistoryFile:
    """Call it with each row. At the first, the files of an earlier test become history.1.csv and so on."""

    def __init__(self, folder: Path, places: Sequence[str]) -> None:
        self._folder, self._places = folder, places
        self._file: TextIO | None = None

    def __call__(self, row: Sequence[float]) -> None:
        try:
            if self._file is None:
                set_aside([self._folder / name for name in FILES])
                # Line buffering hands each row to the system, where it outlives this process.
                self._file = (self._folder / FILES[0]).open("x", buffering=1, encoding="utf-8", newline="")
                self._file.write(csv_line([*COLUMNS, *(f"{place} (m)" for place in self._places)]))
            self._file.write(sample_line(row))
        except OSError as error:
            raise Trip("disk", f"cannot write the history in {self._folder}: {error.strerror}") from None

    def close(self) -> None:
        # A failure here repeats one that has tripped the test already.
        with suppress(OSError):
            if self._file:
                self._file.close()
