"""history.csv, written as the test runs. A test cannot be repeated, so none overwrites another."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from swaylab.base.overwriting import set_aside
from swaylab.hybrid.laboratory import Trip
from swaylab.hybrid.settings import Setup
from swaylab.records.writing import csv_line, sample_line

FILES = ("history.csv", "result.json", "report.html")
LEARNED = "learned.sway"
COLUMNS = ("command (m)", "measured (m)", "force (N)")


def headings(setup: Setup, places: Sequence[str]) -> list[str]:
    count, updating = len(setup.specimens), setup.updating
    prefixes = [""] if count == 1 else [f"actuator.{number}." for number in range(1, count + 1)]
    columns = ["time (s)", *(prefix + column for prefix in prefixes for column in COLUMNS)]
    columns += [f"{place} (m)" for place in places]
    if updating:
        specimen = setup.specimens[updating.specimen - 1]
        units = {name: specimen.parameters()[name].unit for name in updating.learned(specimen)}
        columns += [f"twins.{name} ({unit})" if unit else f"twins.{name}" for name, unit in units.items()]
    return columns


class HistoryFile:
    """Call it with each row. At the first, the files of an earlier test become history.1.csv and so on."""

    def __init__(self, folder: Path, columns: Sequence[str], files: Sequence[str] = FILES) -> None:
        self._folder, self._columns, self._files = folder, columns, files
        self._file: TextIO | None = None

    def __call__(self, row: Sequence[float]) -> None:
        try:
            if self._file is None:
                set_aside([self._folder / name for name in self._files])
                # Line buffering hands each row to the system, where it outlives this process.
                self._file = (self._folder / FILES[0]).open("x", buffering=1, encoding="utf-8", newline="")
                self._file.write(csv_line(self._columns))
            self._file.write(sample_line(row))
        except OSError as error:
            raise Trip("disk", f"cannot write the history in {self._folder}: {error.strerror}") from None

    def close(self) -> None:
        # A failure here repeats one that has tripped the test already.
        with suppress(OSError):
            if self._file:
                self._file.close()
