"""The motions of a suite. One that cannot be read or run is listed, and the rest go on."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from swaylab.base.errors import InputError, Notice
from swaylab.models.peaks import PeakFinder
from swaylab.records.preparing import prepare
from swaylab.records.reading import read
from swaylab.records.record import Record

MotionSource = str | os.PathLike[str] | Record


class SuiteMotion(NamedTuple):
    """`number` is its place among the suite's inputs, and `record` is prepared."""

    number: int
    label: str
    record: Record


class Motions:
    """`sources` are by label: the stem of a file's name. `read` fills in `unreadable` and `warnings`."""

    def __init__(self, given: MotionSource | Sequence[MotionSource]) -> None:
        self.sources: dict[str, MotionSource] = {}
        self.unreadable: dict[str, str] = {}
        self.warnings: list[Notice] = []
        names: dict[str, str] = {}
        for number, source in enumerate(
            [given] if isinstance(given, str | os.PathLike | Record) else given, 1
        ):
            name = source.name if isinstance(source, Record) else os.fspath(source)
            label = f"record {number}" if name == Record.name else Path(name).stem or name
            if label in names:
                raise InputError(
                    f"{names[label]} and {name} would both be listed as {label}; rename one input"
                )
            names[label], self.sources[label] = name, source
        if not self.sources:
            raise InputError("give at least one motion")

    def read(self, finder: PeakFinder) -> Iterator[SuiteMotion]:
        model = finder.model
        for number, (label, source) in enumerate(self.sources.items()):
            try:
                found = source if isinstance(source, Record) else read(source)
                record = prepare(found, model.channels, model.options, inputs_only=True)
                finder.check(record)
            except InputError as error:
                self.unreadable[label] = str(error)
                continue
            self.warnings += record.warnings
            yield SuiteMotion(number, label, record)
        if len(self.unreadable) == len(self.sources):
            first = next(iter(self.unreadable.values()))
            raise InputError(first if len(self.sources) == 1 else f"no motion can be run; the first: {first}")
