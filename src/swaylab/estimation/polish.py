"""From the best start to the minimum over all the records, weighted by their noise."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, get_args

import numpy as np

from swaylab.estimation.estimate import Belief
from swaylab.estimation.output_misfit import OutputMisfit
from swaylab.estimation.problem import Problem
from swaylab.estimation.unknowns import Values
from swaylab.estimation.weighted import WeightedRecord, noise_levels, weighted_records
from swaylab.estimation.yielding import restarts_below_yield
from swaylab.records.channels import Interpolation, outputs
from swaylab.solvers.response import respond, shifted

# The fit's own step is halved while it differs from the accurate response by more than this share.
LARGEST_DEFECT = 0.02
ROUNDS = 5


class Polished(NamedTuple):
    """`simulated` is each record's accurate response at the best values. `other_minima` are about as deep."""

    misfit: OutputMisfit
    best: Belief
    interpolation: Interpolation
    simulated: Sequence[np.ndarray]
    other_minima: Sequence[Belief] = ()


def polish(searched: OutputMisfit, finalists: Sequence[Belief], problem: Problem) -> Polished:
    whole = weighted_records(searched.structure, problem)
    misfit = replace(searched, targets=whole)
    interpolation = problem.options.rule
    if not misfit.unknowns:
        return Polished(misfit, finalists[0], interpolation, _accurate(misfit, {}, interpolation))

    best = _lengthen(searched, whole, finalists[0].values)
    for values in restarts_below_yield(misfit, best.values):
        best = min(best, misfit.minimise(values, 8), key=lambda found: found.cost)
    if len(problem.interpolations) > 1:
        interpolation = _best_interpolation(misfit, best.values)
        misfit = _interpolated(misfit, interpolation)

    polished = _settle(misfit, best.values, interpolation)
    if _has_weights(misfit):  # many sets of weights give one law, so other minima say nothing
        return polished
    close = [other for other in finalists[1:] if other.cost < 1.05 * finalists[0].cost]
    others = [polished.misfit.minimise({**polished.best.values, **other.values}, 15, 1e-6) for other in close]
    deepest = min(others, key=lambda found: found.cost, default=polished.best)
    if deepest.cost < polished.best.cost - 1:
        polished, others = _settle(misfit, deepest.values, interpolation), [polished.best, *others]
    return polished._replace(other_minima=others)


def _has_weights(misfit: OutputMisfit) -> bool:
    return any(free.parameter.role == "weight" for free in misfit.unknowns)


def _lengthen(searched: OutputMisfit, whole: Sequence[WeightedRecord], values: Values) -> Belief:
    """Grow the spans fourfold at a time, so that the phase never slips by a cycle."""
    samples = max(len(target.measured) for target in searched.targets)
    while True:
        samples *= 4
        best = replace(searched, targets=[target.first(samples) for target in whole]).minimise(
            values, 25, 1e-3
        )
        values = best.values
        if all(samples >= len(target.measured) for target in whole):
            return best


def _settle(misfit: OutputMisfit, values: Values, interpolation: Interpolation) -> Polished:
    """Minimise in rounds, each weighted by the noise that the last one left."""
    # A network's many weights go on gaining a little for ever.
    by_size, tolerance = misfit.targets, 1e-3 if _has_weights(misfit) else 1e-5
    for _ in range(ROUNDS):
        misfit = replace(misfit, targets=by_size).stepped_for(values)
        misfit = _defect_corrected(misfit, values, _accurate(misfit, values, interpolation))
        before = misfit.costs(misfit.unknowns.point(values)[None])[0]
        best = misfit.minimise(values, 30, tolerance)
        values = best.values
        if before - best.cost < max(0.5, 10 * tolerance * before):
            break
    return Polished(misfit, best, interpolation, _accurate(misfit, values, interpolation))


def _accurate(misfit: OutputMisfit, values: Values, interpolation: Interpolation) -> list[np.ndarray]:
    def response(target: WeightedRecord) -> np.ndarray:
        record, channels = shifted(target.record, misfit.offsets_at(values, target.index)), misfit.channels
        structure = misfit.structure_at(values, target.index)
        simulated = respond(structure, channels, record, interpolation, tolerance=2e-4).stack(
            outputs(channels)
        )
        # The fit takes the ground's share of an absolute motion from the input as it was measured.
        measured, corrected = (structure.ground_contribution(r, channels) for r in (target.record, record))
        return simulated + measured - corrected

    return [response(target) for target in misfit.targets]


def _defect_corrected(misfit: OutputMisfit, values: Values, accurate: Sequence[np.ndarray]) -> OutputMisfit:
    """The misfit weighted by each channel's noise, and freed of the error of its coarse time step.

    That error, the defect, is its difference from the `accurate` responses. Taking it out of the
    measurements moves the minimum to that of the accurate model, at the cost of the coarse one.
    """
    point, unknowns, targets = misfit.unknowns.point(values)[None], misfit.unknowns, misfit.targets
    errors = [y - t.record.stack(outputs(misfit.channels)) for t, y in zip(targets, accurate, strict=True)]
    for _ in range(4):
        coarse = (misfit.differences(point[:, unknowns.acting_on(t.index)], t)[..., 0] for t in targets)
        defects = [exact - rough for exact, rough in zip(errors, coarse, strict=True)]
        if all(t.rms(defect).max() < LARGEST_DEFECT for t, defect in zip(targets, defects, strict=True)):
            break
        misfit = replace(misfit, substeps=2 * misfit.substeps)
    else:
        defects = [np.zeros_like(exact) for exact in errors]

    levels = noise_levels([target.rms(exact) for target, exact in zip(targets, errors, strict=True)])
    corrected = [
        replace(target, measured=target.measured - defect, weights=target.weights / level)
        for target, defect, level in zip(targets, defects, levels, strict=True)
    ]
    return replace(misfit, targets=corrected)


def _interpolated(misfit: OutputMisfit, rule: Interpolation) -> OutputMisfit:
    return replace(misfit, targets=[target.interpolated(rule) for target in misfit.targets])


def _best_interpolation(misfit: OutputMisfit, values: Values) -> Interpolation:
    # At the coarse step its own error could favour the wrong one.
    finer = replace(misfit, substeps=2 * misfit.stepped_for(values).substeps)
    return min(
        get_args(Interpolation), key=lambda rule: _interpolated(finer, rule).cost_after_one_step(values)
    )
