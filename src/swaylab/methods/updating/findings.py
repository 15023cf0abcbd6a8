"""What a fit to modes adds to result.json, to the warnings and to the report."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from swaylab.base.errors import Notice, listed
from swaylab.estimation.modes import checks
from swaylab.estimation.modes.misfit import Comparison, ModeMisfit
from swaylab.estimation.modes.settling import EXACT_FREQUENCY, Settled
from swaylab.mechanics.structures.matrices import Matrices
from swaylab.methods.updating.sections import combinations_section, modes_section
from swaylab.models.base import Fit

POOR_FREQUENCY, POOR_MAC = 0.03, 0.8
# A mode that was left out is missed if it lies this many times as far off as its interval reaches.
MISSED = 1.5
# The modes say little of a parameter that keeps this share of its range.
UNMOVED = 0.8


def with_findings(fit: Fit, settled: Settled, first: ModeMisfit, before: Comparison, checked: bool) -> Fit:
    """`first` and `before` are those of the start. If `checked`, the modes were all the data."""
    misfit, after = settled.misfit, settled.slopes[0]
    predictions = list(checks.left_out(settled)) if checked else [None] * len(after.pairs)
    rows, shapes = [], []
    for index, mode in enumerate(misfit.measured):
        start = [own.name for own in first.measured].index(mode.name)
        rows.append(
            {
                "name": mode.name,
                "measured_hz": mode.hertz,
                "before": _entry(before, start),
                "after": _entry(after, index),
                "left_out": predictions[index],
            }
        )
        both = before.spectrum.sensed[:, before.pairs[start]], after.spectrum.sensed[:, after.pairs[index]]
        shapes.append([mode.shape, *(_like(own[misfit.places[index]], mode.shape) for own in both)])
    details: dict[str, Any] = {
        "measured_modes": rows,
        "unpaired_modes": [{"name": mode.name, "measured_hz": mode.hertz} for mode in settled.unpaired],
        "mode_scatter": settled.scatter.likely._asdict(),
    }
    structure, warnings = fit.model.structure, list(_warnings(settled, rows, checked))  # type: ignore[attr-defined]
    if checked:
        details["combinations"] = checks.combinations(settled)
        if isinstance(structure, Matrices) and structure.is_reduced:
            size = {"freedoms": structure.freedoms, "coordinates": misfit.structure.dofs}
            details["reduction"] = {**size, "error": settled.reduction_error}
    sensors = [mode.sensors for mode in misfit.measured]
    sections = [partial(modes_section, {**fit.details, **details}, sensors, shapes)]
    sections += (
        [partial(combinations_section, details["combinations"])] if details.get("combinations") else []
    )
    return replace(
        fit,
        warnings=[*fit.warnings, *warnings],
        sections=[*sections, *fit.sections],
        details={**fit.details, **details},
    )


def with_start_of(fit: Fit, first: Fit) -> Fit:
    """`fit` began where the `first` ended, so it is that one's start that stands for the model before."""
    if fit is first or "measured_modes" not in fit.details:
        return fit
    (_, _, earlier), (details, sensors, shapes) = (own.sections[0].args for own in (first, fit))  # type: ignore[attr-defined]
    starts = {
        row["name"]: (row["before"], own[1])
        for row, own in zip(first.details["measured_modes"], earlier, strict=True)
    }
    rows, curves = [], []
    for row, (measured, before, after) in zip(details["measured_modes"], shapes, strict=True):
        entry, before = starts.get(row["name"], (row["before"], before))
        rows.append({**row, "before": entry})
        curves.append([measured, before, after])
    details = {**fit.details, "measured_modes": rows}
    return replace(
        fit, details=details, sections=[partial(modes_section, details, sensors, curves), *fit.sections[1:]]
    )


def _entry(found: Comparison, index: int) -> dict[str, Any]:
    mode, hertz = int(found.pairs[index]) + 1, float(found.hertz[index])
    return {"mode": mode, "frequency_hz": hertz, "mac": checks.number(found.mac[index])}


def _like(shape: np.ndarray, measured: np.ndarray) -> np.ndarray:
    return shape / np.copysign(np.linalg.norm(shape) or 1.0, shape @ measured)


def _warnings(settled: Settled, rows: list[dict[str, Any]], checked: bool) -> Iterator[Notice]:
    for mode in settled.unpaired:
        message = f"measured mode {mode.name}, at {mode.hertz:.4g} Hz, is like no mode of the model"
        yield Notice("model-form", f"{message}, and was left out; check it, and what the model lacks")
    poor, missed = [], []
    for row in rows:
        after, predicted, hertz = row["after"], row["left_out"], row["measured_hz"]
        if abs(after["frequency_hz"] / hertz - 1) > POOR_FREQUENCY or (after["mac"] or 1) < POOR_MAC:
            poor.append(row["name"])
        if predicted and abs(np.log(hertz / predicted["frequency_hz"])) > MISSED * np.log(
            predicted["high"] / predicted["frequency_hz"]
        ):
            missed.append(row["name"])
    if poor:
        yield Notice(
            "poor-fit",
            f"the model misses measured mode {listed(poor, 8)} by over {POOR_FREQUENCY:.0%} in frequency, "
            f"or with a MAC below {POOR_MAC}; check the channels' places and signs, or add a part, such as "
            "the supports",
        )
    if missed:
        message = (
            f"the other modes do not predict mode {listed(missed, 8)}, so the intervals may be too narrow"
        )
        yield Notice("model-form", f"{message}; check that mode, or add a part that it depends on")
    if not checked:
        return
    if settled.reduction_error > 50 * EXACT_FREQUENCY:
        message = f"the reduced model's frequencies were off by {settled.reduction_error:.2%} at the answer"
        yield Notice("not-converged", f"{message}; fit again from these factors")
    shares = settled.covariance.diagonal() / np.linalg.inv(settled.best.prior.precision.shared).diagonal()
    pairs = zip(settled.misfit.unknowns, shares, strict=True)
    if names := [f.names[0] for f, share in pairs if share > UNMOVED**2 and f.parameter.role == "factor"]:
        message = f"the modes say little of {listed(names, 20)}, whose intervals are mostly what was expected"
        yield Notice("not-identifiable", f"{message} before; join parts, or add modes or sensors")
