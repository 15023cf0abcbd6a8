"""What a polished fit says: the model, its intervals, and what the records could not fix."""

from dataclasses import replace

import numpy as np

from swaylab.errors import Notice, RunError
from swaylab.fitting import intervals
from swaylab.fitting.covariance import Covariance, covariance
from swaylab.fitting.mass_scale import no_mass_notice, with_unit_mass
from swaylab.fitting.totals import with_totals
from swaylab.fitting.unknowns import for_record
from swaylab.mechanics.response import as_signals
from swaylab.methods.grey_box.polish import Polished
from swaylab.methods.grey_box.yielding import never_yielded, peak_drifts
from swaylab.methods.structural import StructuralModel
from swaylab.methods.structural.events import (
    event_parameters,
    fitted_events,
    mean_input_offsets,
    model_options,
)
from swaylab.model.base import Fit, Problem
from swaylab.model.display import Cell, Section, Table
from swaylab.model.ranges import training_ranges
from swaylab.records.channels import inputs, outputs
from swaylab.records.record import Record
from swaylab.records.units import SI_UNITS

# Another minimum is as good if it is within this chi-squared, and different if this many deviations away.
AS_DEEP = 9.0
DIFFERENT = 4.0


def findings(polished: Polished, problem: Problem, lowest_mass: str | None = None) -> Fit:
    """`lowest_mass` names the mass that was set to 1, if the problem is relative for that reason."""
    error, (values, cost, converged), interpolation, _, _ = polished
    if not np.isfinite(cost):
        raise RunError("the fitted model runs away on the whole records; check the units and the spring")
    unknowns, point = error.unknowns, error.unknowns.point(values)
    spread = Covariance(np.zeros((0, 0)), 1.0)
    if unknowns:
        error = error.stepped_for(values)
        spread = covariance(lambda: (error.linearised(point, t) for t in error.targets), len(point))

    doubts = _doubts(polished._replace(error=error), spread)
    doubted = {name for names in doubts.values() for name in names}
    found = intervals.estimates(unknowns, point, spread.matrix, doubted, problem.relative)
    warnings = [Notice("not-identifiable", message) for message in doubts]
    warnings += intervals.unfixed_notice(found, doubted)
    warnings += error.structure.blind_spots(problem.channels)
    for target in error.targets:
        warnings += error.structure_at(values, target.index).late_start(target.record)
    found = with_totals(found, error.structure, len(problem.train))
    if problem.relative:
        warnings.insert(0, no_mass_notice(lowest_mass))
    found = with_unit_mass(found, error.structure, lowest_mass)
    if not converged:
        warnings.append(
            Notice("not-converged", "the fit was still improving when it stopped; give starts or bounds")
        )

    drifts = {f"{prefix}drift": peak for prefix, peak in peak_drifts(error, values).items()}
    model = StructuralModel(
        structure=error.structure_at(values),
        channels=problem.channels,
        options=model_options(problem, interpolation),
        ranges={**drifts, **training_ranges(problem.train)},
        estimates=found,
        modes=intervals.modes(error.structure, problem.channels, unknowns, point, spread.matrix),
        relative=problem.relative,
        events=fitted_events(unknowns, values, problem.train),
        input_offsets=mean_input_offsets(unknowns, values),
    )
    fitted, offsets = _with_offsets(polished, problem)
    if inputs(problem.channels) and model.structure.initial and problem.options.initial == "fitted":
        # Under other shaking the structure starts as the study says, not as the first record did.
        rest = {name: 0.0 for name in event_parameters(unknowns) if name.startswith("initial.")}
        model = replace(model, structure=model.structure.with_values(rest))
    return Fit(
        model=model,
        warnings=warnings,
        sections=[_method_section(model, error.structure.unknowns(), offsets, spread)],
        fitted=fitted,
        details={"interpolation": interpolation, "offsets": offsets},
    )


def _doubts(polished: Polished, spread: Covariance) -> dict[str, list[str]]:
    """Warnings, each with the parameters that it denies an interval although their variance is small."""
    error, result, _, _, rivals = polished
    unknowns, doubts = error.unknowns, {}
    listed = [name for c in unknowns if not c.slot.kind.hidden for name in c.keys]
    springs = error.structure.springs()
    for prefix in never_yielded(error, result.values, spread.inflation):
        keys = [prefix + key for key in springs[prefix].declared() if key != "stiffness"]
        names = [name for name in keys if name in listed]
        where = prefix.replace(".", " ").strip() or "the spring"
        doubts[f"{where} never clearly yielded, so the records do not fix {', '.join(names)}"] = names

    deviations, point = np.sqrt(spread.matrix.diagonal()), unknowns.point(result.values)
    differing = np.zeros(len(point), bool)
    for rival in rivals:
        if abs(rival.cost - result.cost) < AS_DEEP * spread.inflation:
            differing |= np.abs(unknowns.point(rival.values) - point) > DIFFERENT * deviations
    explained = {name for names in doubts.values() for name in names}
    names = [name for index in np.flatnonzero(differing) for name in unknowns[index].keys]
    if names := [name for name in names if name in listed and name not in explained]:
        doubts[
            f"quite different values of {', '.join(names)} fit equally well; add sensors, or give bounds"
        ] = names
    return doubts


def _with_offsets(polished: Polished, problem: Problem) -> tuple[list[Record], dict[str, dict[str, float]]]:
    """Each record as the model accounts for it, and what each sensor read at zero."""
    error, names = polished.error, outputs(problem.channels)
    fitted, offsets = [], {}
    for target, simulated in zip(error.targets, polished.simulated, strict=True):
        record, own = target.record, for_record(polished.result.values, target.index)
        zero = (record.stack(names) - simulated)[target.skip :].mean(axis=0) * target.centred
        fitted.append(Record(as_signals(simulated + zero, problem.channels, record), record.name))
        offsets[record.name] = {name: -own[f"offset.{name}"] for name in error.offsets}
        offsets[record.name] |= {
            n: float(z) for n, z, c in zip(names, zero, target.centred, strict=True) if c
        }
    return fitted, offsets


def _method_section(
    model: StructuralModel, fitted: list[str], offsets: dict[str, dict[str, float]], spread: Covariance
) -> Section:
    slots = model.structure.parameters().items()
    given = [
        [n, slot.value, slot.unit]
        for n, slot in slots
        if n not in fitted and n not in model.estimates and not slot.kind.hidden
    ]
    zeros: list[list[Cell]] = [
        [record, name, zero, SI_UNITS[str(model.channels[name].measures)]]
        for record, channels in offsets.items()
        for name, zero in channels.items()
    ]
    tables = [
        Table("Values taken as known", ["Parameter", "Value", "Unit"], given),
        Table("Fitted sensor offsets", ["Record", "Channel", "Offset", "Unit"], zeros[:60]),
    ]
    text = (
        f"A {model.structure.kind} was fitted so that its free-running simulation matches the training "
        f"records, with {model.options.interpolation} interpolation of the inputs. Correlation in the "
        f"residuals widens the intervals about {np.sqrt(spread.inflation):.1f} times. They assume that "
        "the form of the model and the values taken as known are right."
    )
    return Section("Basis of the fit", [table for table in tables if table.rows], text)
