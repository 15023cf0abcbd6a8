"""Run a model on input records, and write the responses with a table of their peaks."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from swaylab.base import atomic, overwriting, progress
from swaylab.base.errors import InputError, Notice
from swaylab.jobs.responses import SUMMARY, Responses
from swaylab.mechanics.structures.base import Structure
from swaylab.models.base import Fit, Model
from swaylab.records.channels import Channels, RecordOptions
from swaylab.records.reading import read
from swaylab.records.record import Record
from swaylab.records.writing import write_record, write_table
from swaylab.study.loading import as_model, known_model, open_model


class Summary(NamedTuple):
    """One row of peaks for each input. A peak that has overflowed is None."""

    columns: list[str]
    rows: list[list[Any]]
    warnings: list[Notice]


def simulate(
    subject: str | os.PathLike[str] | Structure | Model | Fit,
    record: str | os.PathLike[str] | Record | None = None,
    channels: Channels | None = None,
    *,
    scale: float = 1.0,
    duration: float | None = None,
    bands: bool = False,
    carry: Record | None = None,
    **options: Any,
) -> Record:
    """The response of a model, a model or study file, or a known structure, to a record or a file.

    A structure also takes `channels` and the keys of a study's `[records]` table, such as `dt`.
    `bands` adds each signal's 95% band, as `<name>.low` and `<name>.high`, and the `peak_intervals`.
    `carry` is an earlier response, in whose last state this one starts: that to a main shock, say.

    >>> oscillator = swaylab.Oscillator(mass="2 t", stiffness="300 kN/m", damping="1 kN s/m")
    >>> response = swaylab.simulate(oscillator, "motion.csv", scale=1.2)
    >>> list(response.signals)
    ['displacement', 'velocity', 'acceleration', 'force']
    """
    if isinstance(subject, Structure):
        model: Model = known_model(subject, channels or {}, RecordOptions(**options))
    elif channels or options:
        raise InputError("a model has its own channels and options; pass them only with a structure")
    else:
        model = as_model(subject)
    source = read(record) if isinstance(record, str | os.PathLike) else record
    return model.simulate(source, scale=scale, duration=duration, bands=bands, carry=carry)


def simulate_files(
    model_path: Path,
    paths: Sequence[Path],
    folder: Path,
    scale: float,
    duration: float | None,
    bands: bool = False,
    carry: bool = False,
) -> Summary:
    """Write `<input stem>.csv` for each input (`response.csv` if there is none), and summary.csv."""
    if bool(paths) == (duration is not None):
        raise InputError("give either input files or --duration")
    stems = _stems(paths) or ["response"]
    names = [SUMMARY, *(f"{stem}.csv" for stem in stems)]
    overwriting.refuse_inputs([folder / name for name in names], [model_path, *paths])
    earlier = Responses(folder)
    earlier.refuse_others(names)
    model = open_model(model_path)
    sources: Sequence[Path | None] = paths or (None,)
    summary = Summary(["record"], [], [])
    with atomic.staged(folder) as stage, progress.task("Simulating", len(stems)) as advance:
        before = None
        for stem, path in zip(stems, sources, strict=True):
            response = simulate(model, path, scale=scale, duration=duration, bands=bands, carry=before)
            before = response if carry else None
            write_record(response, stage / f"{stem}.csv")
            peaks = _peaks(response) | model.ratios(response)
            summary.columns[1:] = peaks
            summary.rows.append([stem, *(peak if np.isfinite(peak) else None for peak in peaks.values())])
            summary.warnings.extend(response.warnings)
            advance(1)
        write_table(stage / SUMMARY, summary.columns, summary.rows)
        earlier.refuse_others(names)
        earlier.add(stage)
    return summary


def _peaks(response: Record) -> dict[str, float]:
    """In place of a band's own peak stands that end of the peak's interval."""
    ends = {
        f"{n}.{key}": end
        for n, both in response.peak_intervals.items()
        for key, end in zip(("low", "high"), both, strict=True)
    }
    return {f"{name} ({s.unit})": ends.get(name, response.peak(name)) for name, s in response.signals.items()}


def _stems(paths: Sequence[Path]) -> list[str]:
    # Letter case is ignored, as it is by the file systems of Windows and macOS.
    taken = {Path(SUMMARY).stem: "the table of peaks"}
    for path in paths:
        if path.stem.casefold() in taken:
            other = taken[path.stem.casefold()]
            raise InputError(f"{other} and {path} would both be written to {path.stem}.csv; rename one input")
        taken[path.stem.casefold()] = str(path)
    return [path.stem for path in paths]
