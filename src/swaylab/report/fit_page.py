"""The page of a fit, whatever its method."""

import re
import statistics
from collections.abc import Mapping, Sequence

from swaylab.base.result import counted
from swaylab.estimation.faults import Fault
from swaylab.estimation.results import Estimate, Estimates, Mode
from swaylab.models.base import Fit
from swaylab.models.display import Cell, Page, Section, Table
from swaylab.models.readable import r2_text, readable
from swaylab.report.building_figures import drift_intervals_section, has_directions, shape_figures
from swaylab.report.mode_figures import mode_table, modes_section
from swaylab.report.numbers import significant, with_interval
from swaylab.report.record_figures import choose_shown, histories_section, typical_section
from swaylab.report.score_tables import scores_section

NOT_FIXED = "not fixed by the records"


def fit_page(fit: Fit, title: str) -> Page:
    """The report of any fit. All its tables and figures are built here, and not before."""
    predictions, channels, sections = fit.predictions, fit.model.channels, []
    labels = {each.inputs.name: each.label for each in predictions}
    if fit.scores:
        sections.append(typical_section(predictions, channels))
    if fit.faults:
        sections.append(_faults_section(fit.faults, labels))
    if drifts := fit.details.get("drifts"):
        sections.append(drift_intervals_section(drifts, labels))
    if fit.parameters:
        sections.append(_parameters_section(fit.parameters))
    if fit.modes:
        sections.append(_modes_section(fit.modes))
    if fit.scores:
        shown = choose_shown(predictions)
        others = {each.label: each for each in predictions if each not in shown.values()}
        sections += fit.model.explain({label: each.inputs for label, each in (shown | others).items()})
        sections.append(scores_section(predictions, channels, own_account=bool(fit.fitted)))
        sections.append(histories_section(shown, len(predictions), channels))
    return Page(title, _summary(fit), fit.warnings, [*sections, *(build() for build in fit.sections)])


def _summary(fit: Fit) -> str:
    sentences = []
    for split in ("train", "test"):
        own = [score for score in fit.scores if score.split == split]
        r2 = [score.r2 for score in own if score.r2 is not None]
        if not r2:
            continue
        records = counted(len({score.record for score in own}), "record")
        figures = f"a median R² of {r2_text(statistics.median(r2))} (lowest {r2_text(min(r2))})"
        figures = figures if len(r2) > 1 else f"an R² of {r2_text(r2[0])}"
        if split == "train":
            sentences.append(f"The model was fitted to {records}, which it matches with {figures}.")
        else:
            sentences.append(f"It predicts {records} that it never saw with {figures}.")
    if len(sentences) == 1:
        sentences.append("No record was held back to test it.")
    if fit.modes:
        first = fit.modes[0].frequency_hz.value
        if first > 0:
            sentences.append(
                f"Its first mode is at {significant(first, 3)} Hz, a period of {significant(1 / first, 3)} s."
            )
    loose = sum(not _fixed(estimate) for estimate in fit.parameters.values())
    if loose:
        sentences.append(f"The records leave {loose} of {counted(len(fit.parameters), 'parameter')} open.")
    return " ".join(sentences)


def _faults_section(faults: Sequence[Fault], labels: Mapping[str, str]) -> Section:
    rows: list[list[Cell]] = [
        [f.channel, labels.get(f.record, f.record) if f.record else "all", f.fault, f.value, f.action]
        for f in faults
    ]
    note = "The value of a clock is its delay in seconds, and that of a gain or a unit is a factor."
    return Section(
        "Sensor faults", [Table("", ["Channel", "Record", "Fault", "Value", "It was"], rows, note)]
    )


def _modes_section(modes: Sequence[Mode]) -> Section:
    text = "Modes of the fitted model at small amplitude."
    if not all(mode.observed for mode in modes):
        text += " One that is not observed is a prediction of the model, and no finding of the records."
    if has_directions(modes[0]):
        return Section("Modes", [mode_table(modes), *shape_figures(modes)], text)
    return modes_section(modes, text)


def _parameters_section(estimates: Estimates) -> Section:
    # Parameters of one kind stand together and share a unit, so that stories can be compared at a glance.
    magnitudes: dict[tuple[str, str], list[float]] = {}
    for name, estimate in estimates.items():
        if _fixed(estimate):
            magnitudes.setdefault(_kind(name, estimate), []).append(abs(estimate.value))

    rows: list[list[Cell]] = []
    kinds = list(dict.fromkeys(_kind(*entry) for entry in estimates.items()))
    for name, estimate in sorted(estimates.items(), key=lambda entry: kinds.index(_kind(*entry))):
        size, unit = readable(min(magnitudes.get(_kind(name, estimate), [estimate.value])), estimate.unit)
        if estimate.relative:
            size, unit = 1.0, f"{estimate.unit.removesuffix('/kg')} per kg of the lowest mass"
        if _fixed(estimate):
            value, interval = with_interval(estimate, size)
            rows.append([name, value, unit, interval, _half_width(estimate)])
        else:
            rows.append([name, f"({significant(estimate.value / size, 2)})", unit, NOT_FIXED, None])

    notes = []
    if not all(map(_fixed, estimates.values())):
        notes.append("A value in brackets is only the one that the model runs with: do not rely on it.")
    if any(estimate.relative for estimate in estimates.values()):
        notes.append(
            "With no known mass and no measured force, the records give only ratios to the lowest mass."
        )
    table = Table("", ["Parameter", "Estimate", "Unit", "95% interval", "Precision"], rows, " ".join(notes))
    text = "The intervals assume that the values given as known are right."
    return Section("Parameters", [table], text)


def _kind(name: str, estimate: Estimate) -> tuple[str, str]:
    return re.sub(r"\d+\.", "", name), estimate.unit


def _fixed(estimate: Estimate) -> bool:
    return estimate.low is not None and estimate.high is not None


def _half_width(estimate: Estimate) -> str | None:
    if estimate.low is None or estimate.high is None or not estimate.value:
        return None
    percent = 50 * (estimate.high - estimate.low) / abs(estimate.value)
    if percent > 100:
        return "> 100%"
    return "< 0.01%" if percent < 0.01 else f"±{significant(percent, 2)}%"
