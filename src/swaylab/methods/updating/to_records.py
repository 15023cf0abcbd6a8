"""A fit of a model with parts to records, or of any linear structure to records and modes together."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from swaylab.base import progress
from swaylab.base.errors import Notice
from swaylab.estimation.estimate import estimate
from swaylab.estimation.faults import fitted_faults, recalibrated
from swaylab.estimation.freedoms import with_freedoms
from swaylab.estimation.modes.settling import Settled, reduced_at
from swaylab.estimation.polish import Polished
from swaylab.estimation.problem import Problem, with_start_and_scale_settled
from swaylab.estimation.unknowns import Values
from swaylab.mechanics.structures.assembled import Assembled
from swaylab.mechanics.structures.base import Structure
from swaylab.mechanics.structures.matrices import Matrices
from swaylab.mechanics.structures.matrices.reduction import MOST_MODES
from swaylab.methods.updating.findings import with_findings
from swaylab.methods.updating.to_modes import settled_on_modes
from swaylab.models.base import Fit
from swaylab.models.structural.build_fit import build_fit
from swaylab.records.channels import inputs, outputs
from swaylab.solvers.response import respond

RENEWALS = 3
# A reduction serves if one with twice the modes, made at the answer, moves no response by more than this
# share of its size, or by more than this share of what the fit leaves unexplained.
EXACT, HIDDEN = 0.002, 0.3


Search = Callable[[Problem, int], Polished]


def fit_records(problem: Problem, seed: int, search: Search) -> Fit:
    stated = problem
    if isinstance(problem.structure, Matrices) and problem.structure.is_reduced:
        seen = problem.structure.seen_by(problem.channels)
        problem = replace(problem, structure=seen.reduced_with(at=seen.factors))
    structure, problem = with_start_and_scale_settled(problem)
    assert isinstance(structure, Assembled)
    with progress.task("Updating", 3) as advance:
        if problem.measured.modes:
            on_modes, first, before = settled_on_modes(structure, problem, seed)
            problem = _starting_from(problem, on_modes.best.values)
        advance(1)
        polished, problem, warnings, details = _with_reduction_checked(problem, seed, search)
        advance(1)
        # A free start has two unknowns for each of a reduced model's many coordinates.
        many = isinstance(structure, Matrices) and structure.is_reduced
        polished = with_freedoms(polished, problem, {"damping", "gain", "clock", *["start"] * (not many)})
        faults = list(fitted_faults(polished, problem))
        factors = {fault.channel: fault.factor for fault in faults if fault.fault == "gain"}
        if factors.keys() & set(inputs(problem.channels)):
            # An input's gain scales every response, so the fit is made again.
            again = fit_records(recalibrated(stated, factors), seed, search)
            return replace(again, faults=[*faults, *(f for f in again.faults if f.channel not in factors)])
        if problem.measured.modes:
            polished, on_modes = _with_modes(polished, on_modes)
    fit = build_fit(polished, problem, factors)
    fit = replace(fit, faults=faults, warnings=[*fit.warnings, *warnings], details={**fit.details, **details})
    return with_findings(fit, on_modes, first, before, checked=False) if problem.measured.modes else fit


def _starting_from(problem: Problem, values: Values) -> Problem:
    structure = problem.structure
    assert structure is not None
    if isinstance(structure, Matrices) and structure.is_reduced and not structure.initial:
        structure = structure.reduced_with(at=structure.with_values(values).factors)
    own = {name: p for name, p in structure.parameters().items() if name in values and not p.spec.per_record}
    starts = {name: replace(p.value, start=values[name]) for name, p in own.items() if p.unknown}
    return replace(problem, structure=structure.with_values(starts))


def _with_reduction_checked(
    problem: Problem, seed: int, search: Search
) -> tuple[Polished, Problem, list[Notice], dict]:
    for renewal in range(RENEWALS + 1):
        polished, structure = search(problem, seed), problem.structure
        if not (isinstance(structure, Matrices) and structure.is_reduced):
            return polished, problem, [], {}
        fitted = polished.misfit.structure_at(polished.best.values)
        assert isinstance(fitted, Matrices)
        # A free start lies in the coordinates of one reduction, so a free vibration checks the frequencies.
        moved = fitted.reduced_with(at=fitted.factors)
        finer = moved.reduced_with(modes=min(2 * moved.projected.modes, MOST_MODES))
        error, allowed = _difference(fitted, finer, polished, problem)
        if error <= allowed or renewal == RENEWALS:
            break
        enough = _difference(moved, finer, polished, problem)[0] <= allowed or structure.reduction.modes
        kept = moved if enough and not (renewal and not structure.reduction.modes) else finer
        renewed = structure.model_copy(update={"reduction": kept.reduction, "initial": None})
        problem = _starting_from(replace(problem, structure=renewed), polished.best.values)
        if structure.initial and problem.structure:
            problem = replace(problem, structure=problem.structure.with_free_start())
    message = f"the reduced model is off by {error:.1%} at the answer; give more structure.reduction.modes"
    assert isinstance(fitted, Matrices)
    details = {"reduction": {"freedoms": fitted.freedoms, "coordinates": fitted.dofs, "error": error}}
    return polished, problem, [Notice("model-form", message)] * (error > allowed), details


def _difference(
    one: Structure, other: Structure, polished: Polished, problem: Problem
) -> tuple[float, float]:
    """The largest between their responses, as a share of the measured; and how large it may be."""
    channels, names = problem.channels, outputs(problem.channels)
    if one.initial:
        own, exact = (structure.natural_modes(channels).omega[:6] for structure in (one, other))
        return float(np.abs(own[: len(exact)] / exact[: len(own)] - 1).max()), EXACT / 20
    errors, left = [], []
    for target, simulated in zip(polished.by_size, polished.simulated, strict=True):
        first, second = (respond(s, channels, target.record, polished.interpolation) for s in (one, other))
        errors.append(target.rms(first.stack(names) - second.stack(names)).max())
        left.append(np.median(target.rms(simulated - target.record.stack(names))))
    return float(max(errors)), max(EXACT, HIDDEN * float(np.median(left)))


def _with_modes(polished: Polished, on_modes: Settled) -> tuple[Polished, Settled]:
    """The modes, with their error, enter as information beside the prior, linearised anew in each round."""
    misfit, best = polished.misfit, polished.best
    unknowns, modal = misfit.unknowns, on_modes.misfit
    columns = {name: index for index in range(unknowns.shared) for name in unknowns[index].names}
    entries = [columns[free.names[0]] for free in modal.unknowns]
    ratios = [
        unknowns[i].slope(np.zeros(())) / f.slope(np.zeros(()))
        for i, f in zip(entries, modal.unknowns, strict=True)
    ]
    for _ in range(3):
        modal = reduced_at(modal, best.values)
        found, slopes = modal.slopes(modal.unknowns.point(best.values))
        jacobian = np.zeros((len(slopes), unknowns.shared + unknowns.own))
        jacobian[:, entries] = slopes * ratios
        weighted = np.linalg.solve(on_modes.scatter.error(modal, found), jacobian).T
        wanted = jacobian @ best.point[unknowns.acting_on(0)] - found.residual
        prior = misfit.prior(best.values).times(weighted @ jacobian, weighted @ wanted)
        best = estimate(misfit, prior, best.values, steps=30, tolerance=0.02 / misfit.independent)
        if best.gain < 0.1:
            break
    there = replace(on_modes, misfit=modal, best=replace(on_modes.best, values=best.values))
    return polished.moved_to(best), there
