"""Follow a structure's modes over many records, and raise an alarm for a change that lasts."""

import os
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from swaylab.base import atomic, overwriting
from swaylab.base.errors import InputError
from swaylab.base.notices import merged
from swaylab.base.result import Columns
from swaylab.jobs.results import RESULTS, write_results
from swaylab.records.channels import RecordOptions
from swaylab.records.clock import checked_step
from swaylab.records.record import Record
from swaylab.records.writing import write_table
from swaylab.report.track_page import track_page
from swaylab.runner.checkpoints import Checkpoints
from swaylab.runner.tracking import ordering, tables
from swaylab.runner.tracking.chart import control_chart
from swaylab.runner.tracking.doubts import doubts
from swaylab.runner.tracking.following import follow
from swaylab.runner.tracking.identifying import Identifier
from swaylab.runner.tracking.result import Tracking
from swaylab.runner.tracking.running import Identified, identify_all
from swaylab.runner.tracking.sensor_faults import sensor_faults
from swaylab.runner.tracking.sources import Given, list_sources
from swaylab.runner.tracking.summaries import tracked_modes
from swaylab.study.study import read_study

FILES = ("modes.csv", "chart.csv", *RESULTS)
CHECKPOINTS = "identified"
FALSE_ALARM_RANGE = (100, 1_000_000)
# The modes are learnt from at least so many records, however short the baseline.
LEAST_LEARNT = 20
MAX_FAULTS = 10


def track(
    records: Given | Iterable[Given] = (),
    output: str | os.PathLike[str] | None = None,
    *,
    study: str | os.PathLike[str] | None = None,
    conditions: str | os.PathLike[str] | None = None,
    baseline: int | str | date | None = None,
    frequencies: str | os.PathLike[str] | None = None,
    false_alarm_every: int = 20_000,
    channels: Sequence[str] | None = None,
    band: tuple[float | str, float | str] | None = None,
    dt: float | str | None = None,
    scheduler: str | None = None,
) -> Tracking:
    """Follow the modes through `records`, or their folder, or a table of `frequencies`, and raise alarms.

    The first `baseline` records, or those up to that date, show what is normal under the `conditions`.
    `output` gets the results, and keeps each record's modes so that the next run does only new files.

    >>> swaylab.track(["ambient.csv"], "tracked").in_alarm
    False
    """
    given = [records] if isinstance(records, str | os.PathLike | Record) else list(records)
    if frequencies and (given or study or channels or band or dt or scheduler):
        raise InputError("--frequencies stands in place of records; give no records, nor options for them")
    if not FALSE_ALARM_RANGE[0] <= false_alarm_every <= FALSE_ALARM_RANGE[1]:
        raise InputError(
            "false-alarm-every counts records; give from {:,} to {:,}".format(*FALSE_ALARM_RANGE)
        )
    until = ordering.read_baseline(baseline)
    table = tables.read_table(Path(conditions)) if conditions else None
    folder = None if output is None else Path(output)
    others = [Path(path) for path in (study, conditions, frequencies) if path]
    if folder:
        files = [Path(path) for path in given if not isinstance(path, Record) and Path(path).is_file()]
        overwriting.refuse_inputs([folder / name for name in FILES], [*others, *files])
        overwriting.refuse_other_results("track", folder, FILES)

    if frequencies:
        history, warnings = tables.frequency_history(Path(frequencies), conditions_given=table is not None)
        identified = Identified([], {}, 0, warnings)
        labels, times = history.records, history.times
    else:
        options = {
            "wanted": [channels] if isinstance(channels, str) else list(channels or ()),
            "band": _band(band),
        }
        identified = _identified(given, folder, study, others, dt, options, scheduler)
        labels, times = [e.record for e in identified.found], np.array([e.time for e in identified.found])
    known, times = tables.conditions_of(table, labels, times) if table else ({}, times)
    order, count, notices = ordering.arrange(labels, times, until)
    if frequencies:
        history, faults, names, shapes = history.rows(order), [], [], np.zeros((history.hertz.shape[1], 0))
    else:
        found = [identified.found[row] for row in order]
        followed = follow(found, max(count, LEAST_LEARNT))
        history, faults = followed.history, sensor_faults(found, followed)
        names, shapes = list(followed.channels), followed.known * followed.usual
    known = {name: values[order] for name, values in known.items()}
    history = replace(history, times=times[order], conditions={**known, **history.conditions})

    chart = control_chart(history, count, false_alarm_every)
    notices += [*merged([fault.notice() for fault in faults], MAX_FAULTS), *doubts(history, chart, count)]
    result = Tracking(
        history=history,
        chart=chart,
        modes=tracked_modes(history, chart, count, shapes),
        channels=names,
        baseline=count,
        false_alarm_every=false_alarm_every,
        sensors=faults,
        unreadable=identified.unreadable,
        resumed=identified.resumed,
        warnings=[*notices, *identified.warnings],
    )
    if folder:
        # A long run leaves time for the folder to change.
        overwriting.refuse_other_results("track", folder, FILES)
        with atomic.staged(folder) as stage:
            _write(stage / "modes.csv", result.mode_columns())
            _write(stage / "chart.csv", result.chart_columns())
            write_results(stage, result.to_json(), track_page(result))
    return result


def _identified(
    given: Sequence[Given],
    folder: Path | None,
    study_file: str | os.PathLike[str] | None,
    others: Sequence[Path],
    dt: float | str | None,
    choices: dict[str, Any],
    scheduler: str | None,
) -> Identified:
    study = read_study(Path(study_file)) if study_file else None
    if study and study.channels and choices["wanted"]:
        raise InputError("the study names the channels; leave out --channels")
    options = study.options if study else RecordOptions()
    if dt is not None:
        options = options.model_copy(update={"dt": checked_step(dt, "dt")})
    identifier = Identifier(study.channels if study else {}, options, **choices)
    own = [folder / name for name in (*FILES, CHECKPOINTS)] if folder else []
    entries = [*study.train, *study.test] if study else []
    sources = list_sources(
        given, entries, study.folder if study else Path(), identifier.channels, [*others, *own]
    )
    if folder:
        atomic.make_folder(folder)
        return identify_all(
            sources, identifier, Checkpoints(folder / CHECKPOINTS, identifier.key()), scheduler
        )
    with tempfile.TemporaryDirectory() as scratch:
        return identify_all(sources, identifier, Checkpoints(Path(scratch, CHECKPOINTS), ""), scheduler)


def _band(band: tuple[float | str, float | str] | None) -> tuple[float, float] | None:
    return RecordOptions(band=band).band


def _write(path: Path, columns: Columns) -> None:
    def cell(value: Any) -> Any:
        return (float(f"{value:.7g}") if np.isfinite(value) else None) if isinstance(value, float) else value

    write_table(path, list(columns), (list(map(cell, row)) for row in zip(*columns.values(), strict=True)))
