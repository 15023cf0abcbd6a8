"""The records to track: files, the folders that hold them, a study's entries, or records in memory."""

import os
import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from swaylab.base.errors import InputError
from swaylab.records import dates, entries, limits
from swaylab.records.bundles import is_clutter, natural_order
from swaylab.records.channels import Channels
from swaylab.records.entries import RecordEntry
from swaylab.records.reading import read
from swaylab.records.record import Array, Record, Signal
from swaylab.runner.checkpoints import digest

Given = str | os.PathLike[str] | Record

# Formats with a file for each channel, whose folder is therefore one record.
ONE_EVENT = re.compile(r"\.(v[123]c?|smc|sac|at2|(ns|ew|ud)[12]?)", re.IGNORECASE)
NOTES = (".toml", ".md", ".html", ".json", ".log", ".pdf", ".png", ".jpg", ".py", ".sh", ".part", ".tmp")
_STAMP = re.compile(
    r"(?<!\d)((?:19|20)\d\d)[-_./]?(\d\d)[-_./]?(\d\d)"
    r"(?:[T_ /-]?(\d\d)(?:[-_:h]?(\d\d))?(?:[-_:m]?(\d\d))?)?(?!\d)"
)


class Sent(NamedTuple):
    """A file's or a folder's bytes by their paths, for a worker that cannot see this machine's disk."""

    name: str
    files: dict[str, bytes]


@dataclass(frozen=True)
class Source:
    """`entry` is the study's entry that names this file, if one does."""

    label: str
    content: Path | Record | Sent | InputError
    entry: RecordEntry | None = None

    def key(self) -> str:
        """Changes with the record. A file is known by its size and date, so that years of them go unread."""
        content, entry = self.content, self.entry and self.entry.model_dump_json(exclude={"file"})
        if isinstance(content, Record):
            held: dict[str, Signal | Array] = {**content.signals, **content.arrays}
            parts = [(name, x.values, x.unit, repr(x.clock)) for name, x in held.items()]
            return digest(self.label, entry, *(part for own in parts for part in own))
        stamps = []
        with suppress(OSError):
            stamps = [(s.st_size, s.st_mtime_ns) for s in map(Path.stat, _files(Path(str(content))))]
        return digest(self.label, entry, stamps)

    def read(self) -> Record:
        content, dated = self.content, not self.entry or self.entry.start_times
        if isinstance(content, InputError):
            raise content
        if isinstance(content, Record):
            return content
        if isinstance(content, Path):
            return read(content, start_times=dated)
        with tempfile.TemporaryDirectory() as scratch:
            for name, data in content.files.items():
                Path(scratch, name).parent.mkdir(parents=True, exist_ok=True)
                Path(scratch, name).write_bytes(data)
            try:
                record = read(Path(scratch, content.name), start_times=dated)
            except InputError as error:
                raise InputError(str(error).replace(scratch + os.sep, "")) from None
        notices = [replace(n, message=n.message.replace(scratch + os.sep, "")) for n in record.warnings]
        return replace(record, warnings=tuple(notices))

    def __reduce__(self) -> tuple[Any, ...]:
        """Only a record that is sent to a worker is pickled, and so only then is it loaded here."""
        content = self.content
        if isinstance(content, Path):
            try:
                files, top = _files(content), content.parent
                limits.check_bytes(sum(path.stat().st_size for path in files))
                content = Sent(content.name, {p.relative_to(top).as_posix(): p.read_bytes() for p in files})
            except (OSError, InputError) as error:
                content = InputError(f"{self.content}: {getattr(error, 'strerror', error)}")
        return Source, (self.label, content, self.entry)


def list_sources(
    given: Sequence[Given],
    listed: Sequence[RecordEntry],
    folder: Path,
    channels: Channels,
    skipped: Collection[Path],
) -> list[Source]:
    """The `given` records, or else those `listed` by a study in `folder`, less the `skipped` paths."""
    named: dict[Path, list[RecordEntry | None]] = defaultdict(list)
    for entry in listed:
        with suppress(*[InputError] * bool(given)):
            for path in entries.files(entry, folder):
                named[path.resolve()].append(entry)
    sources: list[Source] = []
    seen = {path.resolve() for path in skipped}
    for number, item in enumerate(given or list(named), 1):
        if isinstance(item, Record):
            sources.append(Source(f"record {number}" if item.name == Record.name else item.name, item))
            continue
        top = Path(item)
        if not os.path.lexists(top):
            raise InputError(f"{top}: no such file or folder; check the path")
        for path in _records_in(top, seen, top.resolve() in named):
            label = path.resolve().name if path == top else path.relative_to(top).as_posix()
            for own in named.get(path.resolve()) or [None]:
                sources += _events(Source(label, path, own), channels)
    if not sources:
        raise InputError("there is no record to track; give files or their folder, or --frequencies TABLE")
    return _told_apart(sources)


def date_in_name(label: str) -> float:
    """As in 2024-03-01T1400.csv or bridge_20240301_14.csv; NaN if there is none."""
    found = _STAMP.search(label)
    year, month, day, *time = (int(part or 0) for part in found.groups()) if found else (0, 0, 0)
    midnight = dates.on_day(year, month, day)
    if midnight is None or np.any(np.array(time) >= [24, 60, 60]):
        return np.nan
    return midnight + float(np.dot(time, [3600, 60, 1]))


def _files(path: Path) -> list[Path]:
    return sorted(filter(Path.is_file, path.rglob("*"))) if path.is_dir() else [path]


def _records_in(path: Path, seen: set[Path], whole: bool = False) -> Iterator[Path]:
    if path.resolve() in seen:
        return
    seen.add(path.resolve())
    inside = []
    # A folder that cannot be listed is passed on as a record, and so is reported with the unreadable ones.
    with suppress(OSError):
        inside = [p for p in path.iterdir() if not is_clutter(p.name) and p.suffix.lower() not in NOTES]
        whole = whole or any(ONE_EVENT.fullmatch(p.suffix) for p in inside)
        if not inside:
            return
    if whole or not inside:
        yield path
        return
    for inner in sorted(inside, key=natural_order):
        yield from _records_in(inner, seen)


def _events(source: Source, channels: Channels) -> list[Source]:
    """A file that holds several events gives a source for each."""
    entry = source.entry
    if entry is None or entry.event_axis is None:
        return [source]
    whole = replace(source.read(), name=source.label)
    return [
        Source(event.name, event, entry)
        for event in entries.events(whole, entry, entries.renamed(entry, channels))
    ]


def _told_apart(sources: Sequence[Source]) -> list[Source]:
    """Records of one name get their windows, or else the paths that they were given by."""
    counts = Counter(source.label for source in sources)

    def fuller(source: Source) -> str:
        if source.entry and source.entry.window:
            return "{} ({:g}-{:g} s)".format(source.label, *source.entry.window)
        return source.content.as_posix() if isinstance(source.content, Path) else source.label

    labelled = [replace(s, label=fuller(s)) if counts[s.label] > 1 else s for s in sources]
    label, times = Counter(source.label for source in labelled).most_common(1)[0]
    if times > 1:
        raise InputError(f"{times} records are named {label}; give each a name of its own")
    return labelled
