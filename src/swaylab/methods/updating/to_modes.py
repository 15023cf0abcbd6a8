"""A fit to measured modes alone."""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.linalg import block_diag

from swaylab.base import progress
from swaylab.base.errors import Notice
from swaylab.estimation import intervals
from swaylab.estimation.covariance import Covariance
from swaylab.estimation.mass_scale import no_mass_notice, with_unit_mass
from swaylab.estimation.modes import starts
from swaylab.estimation.modes.damping import fitted_damping, with_damping_assumed
from swaylab.estimation.modes.misfit import Comparison, ModeMisfit
from swaylab.estimation.modes.settling import REACH, Settled, reduced_at, search, settle
from swaylab.estimation.problem import Problem, with_start_and_scale_settled
from swaylab.estimation.results import Z95, Estimate, Mode
from swaylab.estimation.unknowns import Unknowns
from swaylab.mechanics.structures.assembled import Assembled
from swaylab.mechanics.structures.building import Building
from swaylab.mechanics.structures.matrices import Matrices
from swaylab.methods.updating.findings import with_findings
from swaylab.models.base import Fit
from swaylab.models.structural import StructuralModel
from swaylab.models.structural.uncertainty import LEAST_FORM_ERROR, Uncertainty


def mode_misfit(structure: Assembled, problem: Problem) -> ModeMisfit:
    structure = with_damping_assumed(structure)
    width = 0.2 * structure.radius if isinstance(structure, Building) else 1.0
    scales = dict.fromkeys(structure.parameters("geometry"), width)
    # A sensor that failed in the records keeps its entries in the shapes.
    read = {name for mode in problem.measured.modes for name in mode.sensors}
    channels = {
        n: c.model_copy(update={"role": "output"}) if n in read else c for n, c in problem.channels.items()
    }
    return reduced_at(ModeMisfit(structure, channels, problem.measured.modes, scales), {})


def settled_on_modes(
    structure: Assembled, problem: Problem, seed: int
) -> tuple[Settled, ModeMisfit, Comparison]:
    """The answer; and the misfit at the start, with the modes there."""
    misfit = mode_misfit(structure, problem)
    start = starts.usual(misfit)
    before = misfit.compared(misfit.unknowns.point(start))
    return settle(misfit, start, search(misfit, start, seed) if start else {}), misfit, before


def fit_modes(problem: Problem, seed: int) -> Fit:
    at_rest = problem.options.model_copy(update={"initial": "rest"})
    structure, problem = with_start_and_scale_settled(replace(problem, options=at_rest))
    assert isinstance(structure, Assembled)
    with progress.task("Updating", 2) as advance:
        settled, first, before = settled_on_modes(structure, problem, seed)
        advance(1)
        fields, warnings = _model(structure, problem, settled)
        fit = Fit(model=StructuralModel(**fields), warnings=warnings)
        return with_findings(fit, settled, first, before, checked=True)


def _model(structure: Assembled, problem: Problem, settled: Settled) -> tuple[dict[str, Any], list[Notice]]:
    found, measured, values = settled.slopes[0], settled.misfit.measured, settled.best.values
    if isinstance(structure, Matrices) and structure.is_reduced:
        highest = max(structure.reduction.up_to, REACH * max(mode.hertz for mode in measured))
        structure = structure.reduced_with(at=structure.with_values(values).factors, up_to=highest)
    structure = structure.with_values(
        {n: 0.0 for n, p in structure.parameters("initial").items() if p.unknown}
    )
    damped = [
        (int(pair), m.damping_ratio) for pair, m in zip(found.pairs, measured, strict=True) if m.damping_ratio
    ]
    undamped = structure.with_values(values)
    damping, scales, spread = fitted_damping(undamped, [p for p, _ in damped], [ratio for _, ratio in damped])

    parameters, values = structure.parameters(), {**values, **damping}
    unknowns = Unknowns({name: parameters[name] for name in values}, {**settled.misfit.scales, **scales}, 1)
    point, covariance = unknowns.point(values), Covariance.dense(block_diag(settled.covariance, spread))
    assumed = [] if damped else list(damping)
    estimates = intervals.estimates(unknowns, point, covariance, assumed, problem.per_unit_mass)
    warnings = [no_mass_notice(problem.unit_mass)] if problem.per_unit_mass else []
    warnings += [
        replace(notice, message=notice.message.replace("records", "modes").replace("stronger", "more"))
        for notice in intervals.unfixed_notice(estimates, assumed)
    ]
    if assumed:
        message = (
            "the modes state no damping, so the model runs with an assumed one; give it under [structure]"
        )
        warnings.append(Notice("not-identifiable", f"{message}, or give the modes a damping_ratio"))
    if not settled.best.converged:
        warnings.append(Notice("not-converged", "the fit was still improving when it stopped; give bounds"))

    squares, axes = np.linalg.eigh(covariance.shared)
    roots = zip(unknowns, point, axes * np.sqrt(np.maximum(squares, 0)), strict=True)
    rows = {name: free.slope(x) * row for free, x, row in roots for name in free.names}
    form_error = np.hypot(LEAST_FORM_ERROR, np.sqrt(np.mean(np.nan_to_num(1 - found.mac).clip(0))))
    modes = intervals.modes(structure, problem.channels, unknowns, point, covariance)
    return {
        "structure": structure.with_values(values),
        "channels": problem.channels,
        "options": problem.options,
        "estimates": with_unit_mass(estimates, structure, problem.unit_mass),
        "modes": _marked(modes, settled, bool(damped)),
        "per_unit_mass": problem.per_unit_mass,
        "uncertainty": Uncertainty(list(rows), np.array([*rows.values()]), float(form_error)),
    }, warnings


def _marked(modes: list[Mode], settled: Settled, damped: bool) -> list[Mode]:
    """A mode that was not measured is a prediction, and has no intervals."""

    def bare(estimate: Estimate) -> Estimate:
        return replace(estimate, low=None, high=None)

    found, jacobian = settled.slopes
    slopes = dict(zip(found.pairs, jacobian, strict=False))
    marked = []
    for index, mode in enumerate(modes):
        frequency, observed = bare(mode.frequency_hz), index in slopes
        if observed:
            # It follows the measurement, so it is as sure as that, and as near as the fit came.
            row = slopes[index] @ settled.gain
            reach = Z95 * np.sqrt(max(row @ settled.misfit.noise @ row, 0))
            missed = np.abs(found.residual[: len(found.pairs)][found.pairs == index]).mean()
            low, high = (frequency.value * np.exp(np.hypot(reach, missed) * np.array([-1, 1]))).tolist()
            frequency = replace(frequency, low=low, high=high)
        ratio = mode.damping_ratio if damped and observed else bare(mode.damping_ratio)
        marked.append(replace(mode, frequency_hz=frequency, damping_ratio=ratio, observed=observed))
    return marked
