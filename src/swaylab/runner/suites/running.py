"""Send batches to the workers, and gather their rows in order."""

import csv
import io
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from swaylab.base import atomic
from swaylab.base.errors import Notice
from swaylab.base.progress import Advance
from swaylab.runner.suites.batches import Batch
from swaylab.runner.suites.pieces import Piece, Pieces
from swaylab.runner.suites.table import FLAGS, Layout
from swaylab.runner.suites.workers import Pending, Workers


class Gathered(NamedTuple):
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
    batches: Iterable[Batch],
    layout: Layout,
    pieces: Pieces,
    workers: Workers,
    table: BinaryIO,
    advance: Advance,
) -> Gathered:
    """Write the whole table to `table`."""
    names = ["scale", *layout.intensities, *layout.overall, *FLAGS]
    wanted = [layout.columns.index(name) for name in names]
    warnings: dict[Notice, None] = {}
    blocks, resumed = [], 0
    for batch, outcome in _in_order(batches, layout, pieces, workers):
        piece = outcome if isinstance(outcome, Piece) else pieces.keep(batch, outcome())
        resumed += len(batch.draw) * isinstance(outcome, Piece)
        text = io.StringIO(piece.table.decode(), newline="")
        next(csv.reader(text))
        heading, rows = text.getvalue()[: text.tell()], text.read()
        table.write((rows if table.tell() else heading + rows).encode())
        numbers = np.loadtxt(
            io.StringIO(rows), delimiter=",", quotechar='"', comments=None, usecols=wanted, ndmin=2
        )
        blocks.append(np.column_stack([batch.numbers[batch.runs.motion], numbers]))
        warnings |= dict.fromkeys(piece.warnings)
        advance(len(batch.draw))
    return Gathered(
        dict(zip(["record", *names], np.concatenate(blocks).T, strict=True)), list(warnings), resumed
    )


def _in_order(
    batches: Iterable[Batch], layout: Layout, pieces: Pieces, workers: Workers
) -> Iterator[tuple[Batch, Piece | Pending]]:
    """Each batch with its piece from an earlier run, or its work. Only a few are under way at a time."""
    waiting: deque[tuple[Batch, Piece | Pending]] = deque()
    for batch in batches:
        waiting.append((batch, pieces.find(batch) or workers.start(layout.run, batch)))
        while len(waiting) > 2 * workers.threads():
            yield waiting.popleft()
    yield from waiting
