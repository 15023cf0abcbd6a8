"""Which tables in a folder are `simulate`'s own. A CSV has no room for a seal, so a list lies beside them."""

import csv
import json
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path

import numpy as np

from swaylab.base import overwriting, seals
from swaylab.records.writing import is_written_record

SUMMARY = "summary.csv"
CHECKSUMS = ".swaylab-checksums.json"


class Responses:
    """What earlier runs have left in `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def refuse_others(self, names: Iterable[str]) -> None:
        def own(path: Path) -> bool:
            return seals.checksum(path) in self._sums.get(path.name.casefold(), ())

        overwriting.refuse_unless(own, [self._folder / name for name in names], "swaylab simulate")

    def add(self, stage: Path) -> None:
        """Put the list in `stage`, with the tables there added to it."""
        sums = dict(self._sums)
        for path in stage.iterdir():
            # The table that is replaced stays listed, in case the run fails before it is.
            earlier = filter(Path.exists, [self._folder / path.name])
            sums[path.name.casefold()] = [seals.checksum(table) for table in (path, *earlier)]
        (stage / CHECKSUMS).write_text(json.dumps(sums, indent=1), "utf-8")

    @cached_property
    def _sums(self) -> dict[str, list[str]]:
        try:
            return dict(json.loads((self._folder / CHECKSUMS).read_bytes()))
        except (OSError, ValueError, TypeError):
            return {path.name.casefold(): [seals.checksum(path)] for path in self._summed_up()}

    def _summed_up(self) -> list[Path]:
        """With no list: summary.csv, and the tables in `simulate`'s exact layout that agree with it."""
        try:
            with (self._folder / SUMMARY).open(encoding="utf-8", newline="") as file:
                heading, *rows = csv.reader(file)
            peaks = {row[0].lstrip("'"): [float(cell or "nan") for cell in row[1:]] for row in rows}
        except (OSError, ValueError, IndexError, csv.Error):
            return []
        printed = all(cell in ("", repr(float(cell or 0))) for row in rows for cell in row[1:])
        if heading[:1] != ["record"] or not printed:
            return []

        def agrees(path: Path) -> bool:
            if not is_written_record(path, rows=None):
                return False
            with path.open(encoding="utf-8", newline="") as file:
                columns = next(csv.reader(file))[1:]
                if heading[1 : len(columns) + 1] != columns:
                    return False
                # The response to an input of an earlier run is no longer in the summary.
                if path.stem not in peaks:
                    return True
                found = np.abs(np.loadtxt(file, delimiter=",", ndmin=2)[:, 1:]).max(axis=0)
            found[~np.isfinite(found)] = np.nan
            return np.array_equal(found, peaks[path.stem][: len(columns)], equal_nan=True)

        tables = list(filter(agrees, self._folder.glob("*.csv")))
        every_digit = any(len(cell) > 16 for row in rows for cell in row[1:])
        return [*tables, self._folder / SUMMARY] if tables or every_digit else []
