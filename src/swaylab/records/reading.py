"""One `read` for every format."""

import os
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath

from swaylab.errors import InputError
from swaylab.records import bundles, limits
from swaylab.records.clock import checked_step
from swaylab.records.formats import FORMATS, table
from swaylab.records.formats.layout import NoTable
from swaylab.records.formats.source import FETCH_AGAIN, Source, by_name
from swaylab.records.record import Record, Signal


def read(path: str | os.PathLike[str], dt: float | str | None = None) -> Record:
    """Read a file, or a zip or folder that holds one event. `dt` is the step where the files state none."""
    path = Path(path)
    step = None if dt is None else checked_step(dt, str(path))
    with _blamed_on(str(path)):
        bundled = path.is_dir() or path.suffix.lower() == ".zip"
        record = _read_bundle(path) if bundled else _read_file(path)
        if not record.signals and not record.arrays:
            raise InputError("holds no channels; check that it is the record, in a format that swaylab reads")
    return with_step(replace(record, signals=_from_one_origin(record), name=str(path)), step)


def with_step(record: Record, dt: float | None) -> Record:
    """The record with the step `dt` wherever it states no times of its own."""
    signals = {
        name: replace(signal, dt=dt) if signal.dt is None and signal.times is None else signal
        for name, signal in record.signals.items()
    }
    arrays = {name: replace(array, clock=array.clock.otherwise(dt)) for name, array in record.arrays.items()}
    return replace(record, signals=signals, arrays=arrays)


@contextmanager
def _blamed_on(name: str) -> Iterator[None]:
    """Turn any failure into one line that names the file. Libraries fail on damaged files in every way."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except InputError as error:
        raise InputError(" ".join(f"{name}: {error}".splitlines())) from error.__cause__
    except Exception as error:
        if isinstance(error, OSError) and error.filename:
            raise InputError(f"{name}: {error.strerror}; check the path") from None
        detail = " ".join(str(error).split())[:100] or type(error).__name__
        raise InputError(f"{name}: cannot be read ({detail}); {FETCH_AGAIN}") from error


def _read_file(path: Path) -> Record:
    def beside(suffix: str) -> Iterator[bytes]:
        for other in sorted(path.parent.iterdir()):
            if other.suffix.lower() == suffix and other.is_file() and other.stat().st_size <= limits.BYTES:
                yield other.read_bytes()

    limits.check_bytes(path.stat().st_size)
    if not path.is_file():
        raise InputError("is not a regular file; save the record to one")
    source = Source(path.name, path.read_bytes(), beside)
    if not source.data.strip():
        raise InputError("is empty; fetch or export it again")
    reader = next((reader for reader in FORMATS if reader.matches(source)), table)
    return _checked(reader.read(source))


def _checked(record: Record) -> Record:
    limits.check_channels(len(record.signals))
    for name, signal in record.signals.items():
        if len(signal.values) < 2:
            raise InputError(f"channel {name!r} holds fewer than two samples; a record needs more")
    return record


def _read_bundle(path: Path) -> Record:
    members = bundles.members(path)

    def beside(suffix: str) -> Iterator[bytes]:
        return (member.load() for member in members if member.suffix == suffix)

    records: dict[str, Record] = {}
    samples = 0
    for member in members:
        with _blamed_on(member.name):
            source = Source(member.name, member.load(), beside)
            reader = next((reader for reader in FORMATS if reader.matches(source)), None)
            if reader is None:
                continue
            try:
                records[member.name] = _checked(reader.read(source))
            except NoTable:
                if member.suffix != ".txt":  # notes
                    raise
                continue
        samples += sum(len(signal.values) for signal in records[member.name].signals.values())
        limits.check_samples(samples)
    return _merged(records)


def _merged(records: dict[str, Record]) -> Record:
    """One record from many files. Where their names clash, each file's name tells them apart."""
    uses = Counter(name for record in records.values() for name in {*record.signals, *record.arrays})
    shared = len(os.path.commonpath([f"/{PurePosixPath(file).parent}" for file in records] or ["/"]))
    files = {file: file[shared:] if shared > 1 else file for file in records}
    stems = Counter(str(PurePosixPath(file).with_suffix("")) for file in files.values())
    signals, arrays = [], {}
    for file, record in records.items():
        stem = str(PurePosixPath(files[file]).with_suffix(""))
        label = stem if stems[stem] == 1 else files[file]
        clashes = any(uses[name] > 1 for name in {*record.signals, *record.arrays})
        prefix = f"{label}/" if clashes else ""
        alone = clashes and len(record.signals) == 1
        signals += [(label if alone else prefix + name, signal) for name, signal in record.signals.items()]
        arrays |= {prefix + name: array for name, array in record.arrays.items()}
    notices = tuple(notice for record in records.values() for notice in record.warnings)
    return Record(by_name(signals), warnings=notices, arrays=arrays)


def _from_one_origin(record: Record) -> dict[str, Signal]:
    """Count the time of every dated signal from the earliest date among them."""
    origin = min((signal.epoch for signal in record.signals.values() if signal.epoch is not None), default=0)

    def shifted(signal: Signal) -> Signal:
        if signal.epoch is None:
            return signal
        offset = round(signal.epoch - origin, 6)
        times = None if signal.times is None else signal.times + offset
        return replace(signal, start=signal.start + offset, times=times, epoch=origin)

    return {name: shifted(signal) for name, signal in record.signals.items()}
