"""Finished batches on disk, so that a killed suite resumes.

Each is a table named by a hash of the code, the model and the batch. So whatever has changed since is run
again, and nothing of another suite can find its way into this one.
"""

import contextlib
import hashlib
import json
import shutil
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from swaylab.base import atomic
from swaylab.base.errors import Notice
from swaylab.records.writing import write_table
from swaylab.runner.suites.batches import Batch
from swaylab.runner.suites.fingerprint import FINGERPRINT
from swaylab.runner.suites.table import Layout, Rows

FOLDER = "unfinished"
_NAMES = "[0-9a-f]" * 32 + ".*"


class Piece(NamedTuple):
    """`table` is CSV text, with its heading."""

    table: bytes
    warnings: list[Notice]


class Pieces:
    def __init__(self, output: Path, layout: Layout) -> None:
        self._folder, self._layout = output / FOLDER, layout
        # What a kill left half written. A suite that is still at work is done with its own within moments.
        self._litter = list(self._folder.glob(".swaylab-*"))
        model = layout.finder.model
        data, arrays = model.pack()
        settings = [part.to_table() for part in (model.options, *model.channels.values())]
        described = [FINGERPRINT, layout.columns, layout.finder.period, dict(model.ranges)]
        self._model = hashlib.sha256(json.dumps([*described, *settings, data], sort_keys=True).encode())
        for array in arrays.values():
            self._model.update(array.tobytes())

    def find(self, batch: Batch) -> Piece | None:
        path = self._path(batch)
        try:
            table, notes = path.read_bytes(), json.loads(path.with_suffix(".json").read_bytes())
        except (OSError, ValueError):
            return None
        # A piece that was saved again by a spreadsheet, say, is not trusted.
        if notes["sha256"] != hashlib.sha256(table).hexdigest():
            return None
        return Piece(table, [Notice(**warning) for warning in notes["warnings"]])

    def keep(self, batch: Batch, rows: Rows) -> Piece:
        with atomic.staged(self._folder) as stage:
            path = stage / self._path(batch).name
            write_table(path, self._layout.columns, self._layout.cells(batch, rows.numbers))
            table = path.read_bytes()
            notes = {
                "sha256": hashlib.sha256(table).hexdigest(),
                "warnings": list(map(asdict, rows.warnings)),
            }
            path.with_suffix(".json").write_text(json.dumps(notes))
        return Piece(table, list(rows.warnings))

    def clear(self) -> None:
        for stage in self._litter:
            shutil.rmtree(stage, ignore_errors=True)
        with contextlib.suppress(OSError):
            for path in list(self._folder.glob(_NAMES)):
                path.unlink()
            self._folder.rmdir()

    def _path(self, batch: Batch) -> Path:
        return self._folder / f"{hashlib.sha256(self._model.digest() + batch.digest()).hexdigest()[:32]}.csv"
