"""From the best start to the minimum over all the records, weighted by their noise."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, get_args

import numpy as np

from swaylab.fitting.simulation_error import Result, SimulationError, Target
from swaylab.fitting.unknowns import Values, for_record
from swaylab.mechanics.drive import Drive
from swaylab.mechanics.response import respond, shifted
from swaylab.methods.grey_box.yielding import second_chances
from swaylab.model.base import Problem
from swaylab.records.channels import Interpolation, inputs, outputs

# No channel is trusted beyond this share of its own size, nor this many times more than the median one.
NOISE_FLOOR = 3e-4
MOST_TRUSTED = 3.0
# The fit's own step is halved while it differs from the accurate response by more than this share.
LARGEST_DEFECT = 0.02
ROUNDS = 5


class Polished(NamedTuple):
    """`simulated` is each record's accurate response at the result. `rivals` are other minima as deep."""

    error: SimulationError
    result: Result
    interpolation: Interpolation
    simulated: Sequence[np.ndarray]
    rivals: Sequence[Result] = ()


def polish(searched: SimulationError, finalists: Sequence[Result], problem: Problem) -> Polished:
    whole = SimulationError.of(searched.structure, problem).targets
    error = replace(searched, targets=whole)
    interpolation = problem.options.interpolation or "linear"
    if not error.unknowns:
        return Polished(error, finalists[0], interpolation, _accurate(error, {}, interpolation))

    result = _lengthen(searched, whole, finalists[0].values)
    for values in second_chances(error, result.values):
        result = min(result, error.minimise(values, 8), key=lambda found: found.cost)
    if problem.options.interpolation is None and inputs(problem.channels):
        interpolation = _best_interpolation(error, result.values)
        error = _interpolated(error, interpolation)

    polished = _settle(error, result.values, interpolation)
    if _learns(error):  # many sets of weights give one law, so other minima say nothing
        return polished
    close = [other for other in finalists[1:] if other.cost < 1.05 * finalists[0].cost]
    rivals = [
        polished.error.minimise({**polished.result.values, **other.values}, 15, 1e-6) for other in close
    ]
    deepest = min(rivals, key=lambda found: found.cost, default=polished.result)
    if deepest.cost < polished.result.cost - 1:
        polished, rivals = _settle(error, deepest.values, interpolation), [polished.result, *rivals]
    return polished._replace(rivals=rivals)


def _learns(error: SimulationError) -> bool:
    """Whether a network's weights are among the unknowns."""
    return any(c.slot.kind.hidden and c.record is None for c in error.unknowns)


def _lengthen(searched: SimulationError, whole: Sequence[Target], values: Values) -> Result:
    """Grow the spans fourfold at a time, so that the phase never slips by a cycle."""
    samples = max(len(target.measured) for target in searched.targets)
    while True:
        samples *= 4
        result = replace(searched, targets=[target.first(samples) for target in whole]).minimise(
            values, 25, 1e-3
        )
        values = result.values
        if all(samples >= len(target.measured) for target in whole):
            return result


def _settle(error: SimulationError, values: Values, interpolation: Interpolation) -> Polished:
    """Minimise in rounds, each weighted by the noise that the last one left.

    The search steps coarsely. Taking its difference from an accurate run out of the measurements
    moves the minimum to that of the accurate model, at the cost of the coarse one.
    """
    plain, result = error.targets, Result(dict(values), np.inf, False)
    # A network's many weights go on gaining a little for ever.
    tolerance = 1e-3 if _learns(error) else 1e-5
    for _ in range(ROUNDS):
        error = replace(error, targets=plain).stepped_for(result.values)
        simulated = _accurate(error, result.values, interpolation)
        error = _corrected(error, result.values, simulated)
        before = error.costs(error.unknowns.point(result.values)[None])[0]
        result = error.minimise(result.values, 30, tolerance)
        if before - result.cost < max(0.5, 10 * tolerance * before):
            break
    return Polished(error, result, interpolation, _accurate(error, result.values, interpolation))


def _accurate(error: SimulationError, values: Values, interpolation: Interpolation) -> list[np.ndarray]:
    responses = []
    for target in error.targets:
        own = for_record(values, target.index)
        record = shifted(target.record, {name: own.get(f"offset.{name}", 0.0) for name in error.offsets})
        structure = error.structure_at(values, target.index)
        response = respond(structure, error.channels, record, interpolation, tolerance=2e-4)
        # The fit takes the ground's share of an absolute motion from the input as it was measured.
        carried = structure.carried(target.record, error.channels) - structure.carried(record, error.channels)
        responses.append(response.stack(outputs(error.channels)) + carried)
    return responses


def _corrected(error: SimulationError, values: Values, simulated: Sequence[np.ndarray]) -> SimulationError:
    """`error`, whose targets are weighted by their size, freed of its step's error and weighted by noise."""
    point = error.unknowns.point(values)[None]
    pairs = list(zip(error.targets, simulated, strict=True))
    accurate = [response - target.record.stack(outputs(error.channels)) for target, response in pairs]
    for _ in range(4):
        defects = [
            exact - error.differences(point, t)[..., 0]
            for t, exact in zip(error.targets, accurate, strict=True)
        ]
        if all(
            _rms(t, defect).max() < LARGEST_DEFECT for t, defect in zip(error.targets, defects, strict=True)
        ):
            break
        error = replace(error, substeps=2 * error.substeps)
    else:
        defects = [np.zeros_like(exact) for exact in accurate]

    misfit = np.array([_rms(target, exact) for target, exact in zip(error.targets, accurate, strict=True)])
    misfit = np.maximum(misfit, max(NOISE_FLOOR, np.median(misfit) / MOST_TRUSTED))
    targets = [
        replace(target, measured=target.measured - defect, weights=target.weights / share)
        for target, defect, share in zip(error.targets, defects, misfit, strict=True)
    ]
    return replace(error, targets=targets)


def _rms(target: Target, difference: np.ndarray) -> np.ndarray:
    return np.sqrt(np.mean(target.weigh(difference[..., None])[..., 0] ** 2, axis=0))


def _interpolated(error: SimulationError, interpolation: Interpolation) -> SimulationError:
    def redriven(target: Target) -> Target:
        samples, record = target.drive.terms[:, 0, :, 0], target.record
        return replace(
            target, drive=Drive.of(samples, record.dt, interpolation, record.time[0]).of_full_degree()
        )

    return replace(error, targets=[redriven(target) for target in error.targets])


def _best_interpolation(error: SimulationError, values: Values) -> Interpolation:
    # At the coarse step its own error could favour the wrong one.
    finer = replace(error, substeps=2 * error.stepped_for(values).substeps)
    return min(
        get_args(Interpolation), key=lambda kind: _interpolated(finer, kind).cost_after_one_step(values)
    )
