"""Find frequencies, damping and shapes from responses alone."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from swaylab.base import atomic, overwriting
from swaylab.base.errors import InputError, Notice, blamed_on
from swaylab.base.result import Columns, Result, counted
from swaylab.base.settings import in_si
from swaylab.estimation.results import mode_columns
from swaylab.jobs.campaigns import Source, campaign_of
from swaylab.jobs.results import RESULTS, write_results
from swaylab.methods.subspace import MeasuredMode, Rejected, find_modes
from swaylab.methods.subspace.setups import Setup, merge_setups
from swaylab.methods.subspace.transients import short_burst
from swaylab.records.record import Record
from swaylab.report.modes_page import modes_page
from swaylab.report.result_plots import mode_plots


@dataclass(frozen=True)
class FoundModes(Result):
    """The `modes` in a record, each sure or doubtful, and the `rejected` candidates with their reasons.

    `tones_hz` are steady tones, such as a machine's. `band_hz` is where the record can show modes. `channels`
    names the entries of each shape, and `setups` the records, if there were several.

    >>> table = swaylab.modes("ambient.csv").to_frame()
    """

    modes: Sequence[MeasuredMode]
    tones_hz: Sequence[float]
    band_hz: tuple[float, float]
    channels: Sequence[str]
    warnings: Sequence[Notice]
    rejected: Sequence[Rejected] = ()
    setups: Sequence[str] = ()

    def to_json(self) -> dict[str, Any]:
        return {**asdict(replace(self, modes=())), "modes": [mode.to_json() for mode in self.modes]}

    def _summary(self) -> str:
        setups = f" of {counted(len(self.setups), 'setup')}" * bool(self.setups)
        return f"{counted(len(self.modes), 'mode')} in {counted(len(self.channels), 'channel')}{setups}"

    def _columns(self) -> Columns:
        return {**mode_columns(self.modes), "confidence": [mode.confidence for mode in self.modes]}

    def _plots(self) -> Sequence[Any]:
        return mode_plots(self.modes)


def modes(
    source: Source | Sequence[Source],
    *,
    channels: Sequence[str] | None = None,
    band: tuple[float | str, float | str] | None = None,
    window: tuple[float | str, float | str] | None = None,
    dt: float | str | None = None,
    output: str | os.PathLike[str] | None = None,
) -> FoundModes:
    """The modes in a record of ambient, randomly forced or freely decaying response.

    Several records are setups, whose channels of one name are references. A study (.toml) gives the records,
    and its channels' names and places. `band` limits the search, `window` is the span of time to use, and
    `dt` is the step where the file states none. The folder `output` gets result.json and report.html.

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
    campaign = campaign_of(source, [channels] if isinstance(channels, str) else channels, times, dt)
    campaign = campaign.without_dead_references()
    if folder:
        atomic.make_folder(folder)

    setups = [_identified(record, span or campaign.band) for record in campaign.records]
    with blamed_on(campaign.name):
        survey = merge_setups(setups, campaign.channels) if setups[1:] else setups[0].survey
    warnings = [*campaign.warnings, *survey.warnings]
    names = [record.name for record in campaign.records] if setups[1:] else []
    result = FoundModes(
        survey.modes, survey.tones_hz, survey.band, campaign.channels, warnings, survey.rejected, names
    )
    if folder:
        with atomic.staged(folder) as stage:
            write_results(stage, result.to_json(), modes_page(campaign, setups, survey))
    return result


def _span(key: str, ends: tuple[float | str, float | str] | None, unit: str) -> tuple[float, float] | None:
    if ends is None:
        return None
    try:
        low, high = ends
        return in_si(low, unit), in_si(high, unit)
    except (TypeError, ValueError) as error:
        raise InputError(f"{key}: {error}") from None


def _identified(record: Record, band: tuple[float, float] | None) -> Setup:
    values = record.stack(record.signals)
    with blamed_on(record.name):
        survey = find_modes(values, record.dt, band, list(record.signals))
        if burst := short_burst(values, record.dt):
            first, last = record.time[0] + burst
            raise InputError(
                f"its motion is a forced transient, strong from {first:.4g} to {last:.4g} s, and too short "
                "for responses alone to show the modes; fit a study with the ground or load as its input and "
                'kind = "modal", or give a --window of ambient motion or free decay'
            )
    return Setup(record, survey)
