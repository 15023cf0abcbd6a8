"""The page of a hybrid test."""

import numpy as np

from swaylab.hybrid.criteria import MEANINGS
from swaylab.hybrid.outcome import UNMEASURED, Outcome
from swaylab.models.display import Cell, Curve, Page, Plot, Section, Table
from swaylab.models.readable import readable

TIME = "Time (s)"
_ERRORS = {
    "nrmse": "NRMSE: RMSE over the range of the reference",
    "rmse_over_rms": "RMSE over the RMS of the reference",
    "nrmse_of_zero": "NRMSE of predicting no motion",
}


def hybrid_page(outcome: Outcome, title: str) -> Page:
    sections = [
        _tracking(outcome),
        _loops(outcome),
        *_against_reference(outcome),
        _criteria(outcome),
        _timing(outcome),
    ]
    return Page(title, _summary(outcome), outcome.warnings, sections if outcome.history.steps else [])


def _summary(outcome: Outcome) -> str:
    history = outcome.history
    sentences = [f"{outcome.stop[0].upper()}{outcome.stop[1:]}."] if outcome.stop else []
    sentences.append(
        f"{history.steps} steps of {outcome.setup.loop.dt:g} s ran "
        f"between {outcome.computed} and {outcome.laboratory}."
    )
    if (error := outcome.errors.get("nrmse")) is not None:
        sentences.append(
            f"The specimen's computed displacement is {error:.2g}% (NRMSE) off the all-numerical reference."
        )
    if not history.displacement_measured:
        sentences.append(UNMEASURED)
    return " ".join(sentences)


def _unit(values: np.ndarray, unit: str) -> tuple[float, str]:
    return readable(float(np.abs(values[np.isfinite(values)]).max(initial=0)), unit)


def _tracking(outcome: Outcome) -> Section:
    history = outcome.history
    size, unit = _unit(history.command, "m")
    time, command, measured = history.time, history.command / size, history.measured / size
    sent = Curve("command", time, command, tone="predicted")
    if not history.displacement_measured:
        plot = Plot("Displacement", TIME, f"Displacement ({unit})", [sent], wide=True)
        return Section("Command", [plot], "At laboratory scale.")
    both = [sent, Curve("measured", time, measured, tone="measured")]
    plots = [
        Plot("Displacement", TIME, f"Displacement ({unit})", both, wide=True),
        Plot("Measured less command", TIME, f"Error ({unit})", [Curve("error", time, measured - command)]),
        Plot(
            "Measured against command",
            f"Command ({unit})",
            f"Measured ({unit})",
            [Curve("test", command, measured)],
        ),
    ]
    return Section(
        "Command and measurement", plots, "At laboratory scale. A delay opens the last plot into loops."
    )


def _loops(outcome: Outcome) -> Section:
    history, reference, specimen = outcome.history, outcome.reference, outcome.setup.specimen
    (metres, length), (newtons, force) = _unit(history.command, "m"), _unit(history.force, "N")
    axis, x = ("Displacement", history.measured)
    if not history.displacement_measured:
        axis, x = "Commanded displacement", history.command
    curves = [Curve("measured", x / metres, history.force / newtons, tone="measured")]
    if reference:
        nominal = (
            reference.elongation / specimen.length_scale / metres,
            reference.force / specimen.force_scale / newtons,
        )
        curves.insert(0, Curve("reference", *nominal, tone="faint"))
    plots = [
        Plot("Loops", f"{axis} ({length})", f"Force ({force})", curves),
        Plot(
            "Force",
            TIME,
            f"Force ({force})",
            [Curve("measured", history.time, curves[-1].y, tone="measured")],
        ),
    ]
    text = "At laboratory scale. Tension is positive."
    if not history.displacement_measured:
        text += " The force is drawn against the command, so the loops hold the actuator's lag too."
    return Section("Specimen", plots, text)


def _against_reference(outcome: Outcome) -> list[Section]:
    history = outcome.history
    if not outcome.reference:
        return []
    size, unit = _unit(outcome.reference.elongation, "m")
    true, found = outcome.reference.elongation[: history.steps + 1] / size, history.elongation / size
    curves = [
        Curve("reference", history.time, true, tone="measured"),
        Curve("hybrid test", history.time, found, tone="predicted"),
        Curve("error", history.time, found - true, tone="faint"),
    ]
    table = Table(
        "", ["Measure", "Value (%)"], [[_ERRORS[name], value] for name, value in outcome.errors.items()]
    )
    text = (
        "At full scale. The reference is the whole structure with the study's nominal specimen, at a step of "
        "0.001 s or less. A real specimen that differs from the nominal one shows here as error."
    )
    plot = Plot("The specimen's elongation", TIME, f"Displacement ({unit})", curves, wide=True)
    return [Section("Against the all-numerical reference", [plot, table], text)]


def _criteria(outcome: Outcome) -> Section:
    rows: list[list[Cell]] = [[name, MEANINGS[name], value] for name, value in outcome.criteria.items()]
    text = "From the benchmark of Silva et al. (2020). A dash marks one that this test does not define."
    return Section("Criteria", [Table("", ["Criterion", "Meaning", "Value"], rows)], text)


def _timing(outcome: Outcome) -> Section:
    history = outcome.history
    columns = ["Step (ms)", "Median (ms)", "99th percentile (ms)", "Worst (ms)", "Late steps"]
    table = Table(
        "", columns, [[1e3 * outcome.setup.loop.dt, *outcome.step_times.values(), history.late_steps]]
    )
    curve = Curve("step", history.time[1:], 1e3 * history.step_times, style="points")
    plot = Plot("Time for each step", TIME, "Duration (ms)", [curve], log_y=True, wide=True)
    text = "From one force to the next, less any wait for the clock. It includes the laboratory's own time."
    return Section("Step times", [table, plot], text)
