"""An entry of `records.train` or `records.test`: a pattern of files, and the events to take from each."""

import glob
import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

import numpy as np
from pydantic import Field, model_validator

from swaylab.base.errors import InputError
from swaylab.base.settings import Amount, Keys, Seconds, Settings
from swaylab.records import lookup
from swaylab.records.bundles import natural_order
from swaylab.records.channels import Channels, RecordOptions
from swaylab.records.preparing import prepare
from swaylab.records.reading import read
from swaylab.records.record import Record

Index = Annotated[int, Field(ge=0, strict=True)]


class RecordEntry(Settings):
    """A file or a pattern of files, and what to take from each. Axes and events count from 0.

    `window` is the span of time to use. Where arrays hold many events along `event_axis`, `events` picks
    some. `sources` gives each channel's name in these files (a study's `from`).

    >>> entry = swaylab.RecordEntry(file="event.csv", window=("0 s", "8 s"))
    """

    file: str = Field(min_length=1)
    window: tuple[Seconds, Seconds] | None = None
    event_axis: Index | None = None
    events: tuple[Index, ...] | None = Field(None, min_length=1)
    start_times: bool = Field(True, strict=True)
    sources: dict[str, str] | None = Field(None, alias="from")

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            file: str,
            window: Sequence[Amount] | None = ...,
            event_axis: int | None = ...,
            events: Sequence[int] | None = ...,
            start_times: bool = ...,
            sources: Mapping[str, str] | None = ...,
        ) -> None: ...

    @model_validator(mode="wrap")
    @classmethod
    def _from_path(cls, entry: Any, handler: Any) -> Any:
        return handler({"file": os.fspath(entry)} if isinstance(entry, str | os.PathLike) else entry)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.window and self.window[0] >= self.window[1]:
            raise ValueError("window must rise: give its lower end first")
        if self.events and self.event_axis is None:
            raise ValueError("events needs event_axis, the axis of the arrays that counts the events")
        if self.events and len(set(self.events)) < len(self.events):
            raise ValueError("events names an event twice; list each once")
        return self


Entry = str | os.PathLike[str] | RecordEntry | Keys


class Records(RecordOptions):
    """The `[records]` table: the files to `train` on and to `test` with, and how they are read and run.

    Each entry is a path, a pattern or a `RecordEntry`. `dt` is the step where the files state none, `window`
    the span of time to use, and `band` the frequencies to keep. `modes` are files of measured modes to fit.

    >>> records = swaylab.Records(train="event.csv", window=("0 s", "8 s"))
    >>> channels = {"ground": swaylab.Channel(at="ground"), "roof": swaylab.Channel(frame="absolute")}
    >>> fit = swaylab.fit(swaylab.Oscillator(mass="2 t"), records, channels)
    """

    train: tuple[RecordEntry, ...] = ()
    test: tuple[RecordEntry, ...] = ()
    modes: tuple[Path, ...] = ()

    if TYPE_CHECKING:

        def __init__(
            self,
            *,
            train: Entry | Sequence[Entry] = ...,
            test: Entry | Sequence[Entry] = ...,
            modes: str | os.PathLike[str] | Sequence[str | os.PathLike[str]] = ...,
            dt: Amount | None = ...,
            window: Sequence[Amount] | None = ...,
            band: Sequence[Amount] | None = ...,
            interpolation: str | None = ...,
            initial: str | None = ...,
            warm_up: Amount = ...,
            check_sensors: bool | None = ...,
        ) -> None: ...

    @classmethod
    def expand(cls, table: dict[str, Any]) -> dict[str, Any]:
        one = str | dict | os.PathLike | RecordEntry
        single = {key: [table[key]] for key in ("train", "test", "modes") if isinstance(table.get(key), one)}
        return {**table, **single}

    @property
    def options(self) -> RecordOptions:
        return RecordOptions(**{key: getattr(self, key) for key in RecordOptions.model_fields})


def files(entry: RecordEntry, folder: Path) -> list[Path]:
    """The entry's files, zips or folders, in natural order."""
    for pattern in (entry.file, entry.file.replace("\\", "/")):
        pattern = os.path.expanduser(pattern)  # noqa: PTH111
        if (folder / pattern).exists():
            return [folder / pattern]
        matches = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207
        if matches:
            return [folder / match for match in sorted(matches, key=natural_order)]
    raise InputError(f"no file matches {entry.file!r} in {folder}; paths are relative to the study")


def renamed(entry: RecordEntry, channels: Channels) -> Channels:
    """The channels with the names that they have in this entry's files."""
    result = dict(channels)
    for name, source in (entry.sources or {}).items():
        if name not in channels:
            raise InputError(
                f"{entry.file}: from names no channel {name!r}; choose from {', '.join(channels)}"
            )
        result[name] = channels[name].model_copy(update={"source": source})
    return result


def events(record: Record, entry: RecordEntry, channels: Channels) -> Iterator[Record]:
    axis = entry.event_axis
    if axis is None:
        yield record
        return
    names = (lookup.spelt(channel.source or name, record.arrays) for name, channel in channels.items())
    arrays = {name: record.arrays[name] for name in names if name}
    if not arrays:
        known = ", ".join(record.arrays) or "none"
        raise InputError(f"{record.name}: event_axis needs channels that name its arrays (it has: {known})")
    shapes = ", ".join(f"{name} is {array.values.shape}" for name, array in arrays.items())
    counts = {
        array.values.shape[axis] if array.values.ndim > max(axis, 1) else 0 for array in arrays.values()
    }
    count = counts.pop()
    if counts or not count or any(array.values.size < 2 * count for array in arrays.values()):
        raise InputError(
            f"{record.name}: axis {axis} does not count events in each array ({shapes}); check it"
        )
    for event in entry.events or range(count):
        if event >= count:
            raise InputError(f"{record.name} has no event {event}; choose from 0 to {count - 1}")
        taken = {
            name: replace(array, values=np.take(array.values, event, axis)) for name, array in arrays.items()
        }
        label = f"{next(iter(entry.sources.values()))} " if entry.sources else ""
        yield Record({}, f"{record.name}[{label}{event}]", record.warnings, taken)


def raw_records(entry: RecordEntry, folder: Path, channels: Channels) -> Iterator[Record]:
    for path in files(entry, folder):
        name = (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()
        yield from events(
            replace(read(path, start_times=entry.start_times), name=name), entry, renamed(entry, channels)
        )


def resolve(entry: RecordEntry, folder: Path, channels: Channels) -> Channels:
    """The channels with their quantities from the entry's first record, and each with its own `from`."""
    found = lookup.resolve_quantities(renamed(entry, channels), first_record(entry, folder, channels))
    own = {name: channel.source or found[name].source for name, channel in channels.items()}
    return {name: found[name].model_copy(update={"source": own[name]}) for name in channels}


def first_record(entry: RecordEntry, folder: Path, channels: Channels) -> Record:
    """The entry's first record as read. Its channels have the names that `renamed` gives."""
    return next(raw_records(entry, folder, channels))


def load(entry: RecordEntry, folder: Path, channels: Channels, options: RecordOptions) -> list[Record]:
    """The entry's records, prepared. Each is named by its path from `folder`, its event and its window."""
    span = f" ({entry.window[0]:g}-{entry.window[1]:g} s)" if entry.window else ""
    options = options.model_copy(update={"window": entry.window or options.window})
    channels_here = renamed(entry, channels)
    return [
        replace(prepare(record, channels_here, options), name=record.name + span, cut_from=record.name)
        for record in raw_records(entry, folder, channels)
    ]
