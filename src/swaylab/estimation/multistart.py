"""Escaping local minima: many starts, a few steps each on short spans, and only the best go on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from swaylab.base.errors import RunError
from swaylab.estimation.estimate import Belief
from swaylab.estimation.output_misfit import OutputMisfit
from swaylab.estimation.prior import Prior
from swaylab.estimation.unknowns import Values
from swaylab.estimation.weighted import WeightedRecord
from swaylab.records.channels import inputs

# Steps in each round. The worse half leaves after each, down to the last few.
ROUNDS = (3, 4, 10)
FINALISTS = 2
SEARCH_RECORDS = 4
SEARCH_SAMPLES = 3000
SEARCH_CYCLES = 12
ONSET_SAMPLES = 20


class Start(NamedTuple):
    """What a start function returns: the misfit to search on, with its scales, and values to begin from.

    The misfit may hold a subset of the records, cut short, and its structure may be more specific than
    the study's. A candidate may name parameters that are known; those values are ignored.
    """

    misfit: OutputMisfit
    candidates: Sequence[Values]


def multistart(
    misfit: OutputMisfit, candidates: Sequence[Values], finalists: int = FINALISTS
) -> list[Belief]:
    """The distinct minima that survive, best first."""
    prior = Prior.vague(misfit.unknowns, {})
    if not misfit.unknowns:
        return [Belief(misfit, prior, {}, 0.0, True)]
    kept = _distinct([Belief(misfit, prior, dict(values), np.inf, False) for values in candidates], 1e-9)
    for steps in ROUNDS:
        kept = [found if found.converged else misfit.minimise(found.values, steps, 1e-3) for found in kept]
        kept = _distinct(sorted((f for f in kept if np.isfinite(f.cost)), key=lambda f: f.cost), 0.05)
        if not kept:
            raise RunError("the model runs away from every start; check the units, and any known values")
        kept = kept[: max(finalists, (len(kept) + 1) // 2)]
    return kept


def _distinct(minima: Sequence[Belief], apart: float) -> list[Belief]:
    kept: list[tuple[Belief, np.ndarray]] = []
    for found in minima:
        point = found.point
        if all(np.abs(point - other).max() > apart for _, other in kept):
            kept.append((found, point))
    return [found for found, _ in kept]


def costs(misfit: OutputMisfit, candidates: Sequence[Values]) -> np.ndarray:
    return misfit.stepped_for(*candidates).costs(np.array([misfit.unknowns.point(v) for v in candidates]))


def best_of(misfit: OutputMisfit, candidates: Sequence[Values], count: int) -> list[Values]:
    return [candidates[index] for index in np.argsort(costs(misfit, candidates), kind="stable")[:count]]


def shortened(misfit: OutputMisfit, period: float) -> OutputMisfit:
    """A few records from weak to strong, each up to the end of its strong motion or a fair span of it."""
    ranked = sorted(misfit.targets, key=lambda target: -target.weights.sum())
    chosen = np.unique(np.linspace(0, len(ranked) - 1, SEARCH_RECORDS).round().astype(int))
    return replace(misfit, targets=[_strong_part(ranked[index], period) for index in chosen])


def low_passed(misfit: OutputMisfit, omega: float) -> OutputMisfit:
    """What lies below `omega`, if the structure is linear and driven."""
    if not (misfit.is_exact and inputs(misfit.channels)):
        return misfit
    narrow = replace(misfit, targets=[target.low_passed(omega) for target in misfit.targets])
    return replace(narrow, correlation=max(1.0, narrow.size / misfit.independent))


def by_widening_band(misfit: OutputMisfit, values: Values, done: float = 0.0) -> Values:
    """Fit ever higher modes, from those above the frequency `done`, so that none slips by a cycle."""
    omega = max(2.2 * done, 2 * misfit.structure_at(values).rates().slowest)
    while 0 < omega * min(target.excitation.dt for target in misfit.targets) < 0.5 * np.pi:
        values, omega = low_passed(misfit, omega).minimise(values, 8, 3e-3).values, 2.2 * omega
    return misfit.minimise(values, 8, 1e-3).values


def onsets(misfit: OutputMisfit, share: float = 0.25) -> OutputMisfit:
    """The records until their response first reaches this share of its peak, weighted by their size there."""

    def onset(target: WeightedRecord) -> WeightedRecord:
        reach = np.abs(target.measured - target.measured[0]) * target.weights
        early = target.first(int(np.argmax(reach.max(axis=1) > share * reach.max())) + ONSET_SAMPLES)
        spread = early.measured.std(axis=0)
        return replace(early, weights=(target.weights * spread > 0) / np.where(spread > 0, spread, 1))

    return replace(misfit, targets=[onset(target) for target in misfit.targets])


def _strong_part(target: WeightedRecord, period: float) -> WeightedRecord:
    energy = np.cumsum((((target.measured - target.measured.mean(axis=0)) * target.weights) ** 2).sum(axis=1))
    onset, end = np.searchsorted(energy, [0.02 * energy[-1], 0.95 * energy[-1]])
    fair = max(SEARCH_SAMPLES, SEARCH_CYCLES * period / target.record.dt)
    return target.first(int(min(end, max(onset, target.skip) + fair)) + 1)
