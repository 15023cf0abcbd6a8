"""Find frequencies, damping and shapes from responses alone."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from swaylab.base import atomic, overwriting
from swaylab.base.errors import InputError, Notice, listed, suggestion
from swaylab.base.result import Columns, Result, counted
from swaylab.base.settings import in_si
from swaylab.estimation.results import Mode, mode_columns
from swaylab.jobs.results import RESULTS, write_results
from swaylab.methods.subspace import Survey, find_modes
from swaylab.methods.subspace.figures import survey_sections
from swaylab.methods.subspace.transients import short_burst
from swaylab.models.display import Page
from swaylab.records.aligning import align, within
from swaylab.records.clock import checked_step
from swaylab.records.health import check_health
from swaylab.records.labels import on_ground
from swaylab.records.lookup import spelt, stated_quantity
from swaylab.records.reading import read, with_step
from swaylab.records.record import Record
from swaylab.report.mode_figures import modes_section
from swaylab.report.result_plots import mode_plots

MAX_CHANNELS = 512


@dataclass(frozen=True)
class FoundModes(Result):
    """The `modes` in a record, and its `tones_hz`: steady tones, such as a machine's.

    `band_hz` is where the record can show modes. `channels` names the entries of each shape.

    >>> table = swaylab.modes("ambient.csv").to_frame()
    """

    modes: Sequence[Mode]
    tones_hz: Sequence[float]
    band_hz: tuple[float, float]
    channels: Sequence[str]
    warnings: Sequence[Notice]

    def to_json(self) -> dict[str, Any]:
        return {**asdict(self), "modes": [mode.to_json() for mode in self.modes]}

    def _summary(self) -> str:
        return f"{counted(len(self.modes), 'mode')} in {counted(len(self.channels), 'channel')}"

    def _columns(self) -> Columns:
        return mode_columns(self.modes)

    def _plots(self) -> Sequence[Any]:
        return mode_plots(self.modes)


def modes(
    source: str | os.PathLike[str] | Record,
    *,
    channels: Sequence[str] | None = None,
    band: tuple[float | str, float | str] | None = None,
    window: tuple[float | str, float | str] | None = None,
    dt: float | str | None = None,
    output: str | os.PathLike[str] | None = None,
) -> FoundModes:
    """The modes in a record of ambient, randomly forced or freely decaying response.

    `band` limits the search, `window` is the span of time to use, and `dt` is the step where the file states
    none. With `output`, that folder gets result.json and report.html.

    >>> found = swaylab.modes("ambient.csv", band=("0.5 Hz", "10 Hz"))
    >>> round(found.modes[0].frequency_hz.value)
    2
    """
    folder = None if output is None else Path(output)
    span, times = _span("band", band, "Hz"), _span("window", window, "s")
    if times and times[0] >= times[1]:
        raise InputError("window must rise: give its earlier end first")
    if folder:
        overwriting.refuse_other_results("modes", folder, RESULTS)
    if isinstance(source, Record):
        whole = with_step(source, None if dt is None else checked_step(dt, source.name))
    else:
        whole = read(source, dt)
    record = _responses(whole, [channels] if isinstance(channels, str) else channels, times)
    if folder:
        atomic.make_folder(folder)

    names = list(record.signals)
    try:
        survey = find_modes(record.stack(names), record.dt, span, names)
        _refuse_burst(record)
    except InputError as error:
        raise InputError(f"{record.name}: {error}") from None
    warnings = [*record.warnings, *survey.warnings]
    result = FoundModes(survey.modes, survey.tones_hz, survey.band, names, warnings)
    if folder:
        unused = [name for name in whole.signals if name not in names]
        with atomic.staged(folder) as stage:
            write_results(stage, result.to_json(), _page(survey, record, warnings, unused))
    return result


def _span(key: str, ends: tuple[float | str, float | str] | None, unit: str) -> tuple[float, float] | None:
    if ends is None:
        return None
    try:
        low, high = ends
        return in_si(low, unit), in_si(high, unit)
    except (TypeError, ValueError) as error:
        raise InputError(f"{key}: {error}") from None


def _refuse_burst(record: Record) -> None:
    if burst := short_burst(record.stack(record.signals), record.dt):
        first, last = record.time[0] + burst
        raise InputError(
            f"its motion is a forced transient, strong from {first:.4g} to {last:.4g} s, and too short for "
            "responses alone to show the modes; fit a study with the ground or load as its input and "
            'kind = "modal", or give a --window of ambient motion or free decay'
        )


def _responses(record: Record, wanted: Sequence[str] | None, window: tuple[float, float] | None) -> Record:
    """The chosen channels on one clock, with a warning for each that is dead or clipped."""
    if not record.signals:
        raise InputError(f"{record.name} holds several events in one array; save one event to a file")
    if not wanted:
        record = _off_the_ground(record)
    names = [_named(record, name) for name in wanted] if wanted else _commonest_kind(record)
    if len(names) > MAX_CHANNELS:
        raise InputError(
            f"{record.name} has {len(names)} channels, past the limit of {MAX_CHANNELS} for modes; "
            "choose some with --channels"
        )
    signals = {name: record[name] for name in names}
    if any(signal.dt is None and signal.times is None for signal in signals.values()):
        raise InputError(f"{record.name} states no time step; give it in seconds, as in --dt 0.01")
    aligned = align(Record(signals, record.name, record.warnings), window)
    health: list[Notice] = []
    for name, signal in signals.items():
        place = f"{record.name}: channel {name!r}"
        health += check_health(within(signal, window, place).values, signal.quantity, place)
    return replace(aligned, warnings=(*aligned.warnings, *health))


def _off_the_ground(record: Record) -> Record:
    """The ground's motion is the load, and its peaks would pass for modes."""
    kept = {name: signal for name, signal in record.signals.items() if not on_ground(name, signal)}
    grounds = [name for name in record.signals if name not in kept]
    if not grounds:
        return record
    if not kept:
        raise InputError(
            f"{record.name} marks every channel as the ground's ({listed(grounds, 6)}); "
            "name any that are on the structure with --channels"
        )
    # Of a sensor's acceleration, velocity and displacement, name the one that would have been used.
    shown = [name for name in _commonest_kind(record) if name in grounds] or grounds
    message = (
        f"{record.name}: left out {listed(shown, 12)}, which the file marks as the ground's; "
        "--channels chooses otherwise"
    )
    return replace(record, signals=kept, warnings=(*record.warnings, Notice("ground-channel", message)))


def _named(record: Record, name: str) -> str:
    found = spelt(name, record.signals)
    if found is None:
        raise InputError(f"{record.name} has no channel {name!r}; {suggestion(name, record.signals)}")
    return found


def _commonest_kind(record: Record) -> list[str]:
    """A shape means something only over channels of one quantity, and a force is a load."""
    counts = Counter(signal.quantity for signal in record.signals.values())
    kind = max(counts, key=lambda kind: (kind != "force", counts[kind], kind == "acceleration", bool(kind)))
    return [name for name, signal in record.signals.items() if signal.quantity == kind]


def _page(survey: Survey, record: Record, warnings: Sequence[Notice], unused: Sequence[str]) -> Page:
    count, width = len(survey.modes), len(record.signals)
    low, high = survey.band
    summary = (
        f"{count or 'No'} mode{' was' if count < 2 else 's were'} found in {record.samples * record.dt:.4g} "
        f"s of response on {width} channel{'s' * (width > 1)}, sampled at {1 / record.dt:.4g} Hz. "
        f"The usable band is {low:.3g} to {high:.3g} Hz; no mode is sought outside it."
    )
    if unused:
        summary += f" Channels not used: {', '.join(unused[:10])}{' and others' * (len(unused) > 10)}."
    text = (
        "From the responses alone, by covariance-driven subspace identification. The load is taken to be "
        "broadband: a peak in the load itself would pass for a mode."
    )
    if width > 1 and not all(stated_quantity(signal) for signal in record.signals.values()):
        text += " With no unit stated, the shapes hold only if the channels are calibrated alike."
    sections = [modes_section(survey.modes, text)] if survey.modes else []
    title = f"Modes of {Path(record.name).name or record.name}"
    return Page(title, summary, warnings, [*sections, *survey_sections(survey, record)])
