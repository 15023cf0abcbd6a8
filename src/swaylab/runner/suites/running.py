"""Gather the rows of a suite's finished batches."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from swaylab.base import atomic
from swaylab.base.errors import Notice
from swaylab.base.progress import Advance
from swaylab.records.writing import csv_line
from swaylab.runner.mapping import Done
from swaylab.runner.suites.batches import RunBatch
from swaylab.runner.suites.table import FLAGS, PeakTable


class SummaryColumns(NamedTuple):
    """The few `columns` that the report needs, with the motion's number as `record`."""

    columns: dict[str, np.ndarray]
    warnings: list[Notice]
    resumed: int


@contextmanager
def spool(folder: Path) -> Iterator[BinaryIO]:
    """A file with no name, for the table as it grows. A kill leaves nothing of it behind."""
    with atomic.writing_to(folder), tempfile.TemporaryFile(dir=folder) as file:
        yield file


def gather(
    finished: Iterable[Done[RunBatch]], table: PeakTable, file: BinaryIO, advance: Advance
) -> SummaryColumns:
    """Write the whole table to `file` as CSV, and keep only its summary columns in memory."""
    names = [*table.intensities, *table.overall, *FLAGS]
    wanted = [table.computed.index(name) for name in names]
    warnings: dict[Notice, None] = {}
    blocks, resumed = [], 0
    file.write(csv_line(table.columns).encode(errors="replace"))
    for done in finished:
        batch, numbers = done.item, done.result["numbers"]
        file.write("".join(map(csv_line, table.cells(batch, numbers))).encode(errors="replace"))
        blocks.append(np.c_[batch.numbers[batch.runs.motion], batch.runs.scale, numbers[:, wanted]])
        warnings |= dict.fromkeys(Notice(*warning) for warning in done.result["warnings"])
        resumed += len(numbers) * done.resumed
        advance(len(numbers))
    columns = dict(zip(["record", "scale", *names], np.concatenate(blocks).T, strict=True))
    return SummaryColumns(columns, list(warnings), resumed)
