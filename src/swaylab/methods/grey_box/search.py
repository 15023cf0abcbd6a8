"""Escaping local minima: many starts, a few steps each on short spans, and only the best go on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from swaylab.errors import RunError
from swaylab.fitting.simulation_error import Result, SimulationError, Target
from swaylab.fitting.unknowns import Values

# Steps in each round. The worse half leaves after each, down to the last few.
ROUNDS = (3, 4, 10)
FINALISTS = 2
SEARCH_RECORDS = 4
SEARCH_SAMPLES = 3000
SEARCH_CYCLES = 12
ONSET_SAMPLES = 20


class Start(NamedTuple):
    """What a start function returns: the misfit to search on, with its sizes, and values to begin from.

    The misfit may hold a subset of the records, cut short, and its structure may be more specific than
    the study's. A candidate may name parameters that are known; those values are ignored.
    """

    error: SimulationError
    candidates: Sequence[Values]


def race(error: SimulationError, candidates: Sequence[Values], finalists: int = FINALISTS) -> list[Result]:
    """The distinct minima that survive, best first."""
    if not error.unknowns:
        return [Result({}, 0.0, True)]
    field = _distinct(error, [Result(dict(values), np.inf, False) for values in candidates], 1e-9)
    for steps in ROUNDS:
        field = [
            entrant if entrant.converged else error.minimise(entrant.values, steps, 1e-3) for entrant in field
        ]
        field = _distinct(
            error, sorted((e for e in field if np.isfinite(e.cost)), key=lambda e: e.cost), 0.05
        )
        if not field:
            raise RunError("the model runs away from every start; check the units, and any known values")
        field = field[: max(finalists, (len(field) + 1) // 2)]
    return field


def _distinct(error: SimulationError, field: Sequence[Result], apart: float) -> list[Result]:
    kept: list[tuple[Result, np.ndarray]] = []
    for entrant in field:
        point = error.unknowns.point(entrant.values)
        if all(np.abs(point - other).max() > apart for _, other in kept):
            kept.append((entrant, point))
    return [entrant for entrant, _ in kept]


def costs(error: SimulationError, candidates: Sequence[Values]) -> np.ndarray:
    return error.stepped_for(*candidates).costs(np.array([error.unknowns.point(v) for v in candidates]))


def best_of(error: SimulationError, candidates: Sequence[Values], count: int) -> list[Values]:
    return [candidates[index] for index in np.argsort(costs(error, candidates), kind="stable")[:count]]


def shortened(error: SimulationError, period: float) -> SimulationError:
    """A few records from weak to strong, each up to the end of its strong motion or a fair span of it."""
    ranked = sorted(error.targets, key=lambda target: -target.weights.sum())
    chosen = np.unique(np.linspace(0, len(ranked) - 1, SEARCH_RECORDS).round().astype(int))
    return replace(error, targets=[_strong_part(ranked[index], period) for index in chosen])


def onsets(error: SimulationError) -> SimulationError:
    """The records until their response first reaches a quarter of its peak, weighted by their size there."""

    def onset(target: Target) -> Target:
        reach = np.abs(target.measured - target.measured[0]) * target.weights
        early = target.first(int(np.argmax(reach.max(axis=1) > reach.max() / 4)) + ONSET_SAMPLES)
        spread = early.measured.std(axis=0)
        return replace(early, weights=(target.weights * spread > 0) / np.where(spread > 0, spread, 1))

    return replace(error, targets=[onset(target) for target in error.targets])


def _strong_part(target: Target, period: float) -> Target:
    energy = np.cumsum((((target.measured - target.measured.mean(axis=0)) * target.weights) ** 2).sum(axis=1))
    onset, end = np.searchsorted(energy, [0.02 * energy[-1], 0.95 * energy[-1]])
    fair = max(SEARCH_SAMPLES, SEARCH_CYCLES * period / target.record.dt)
    return target.first(int(min(end, max(onset, target.skip) + fair)) + 1)
