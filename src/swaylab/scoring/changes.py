"""The change from one estimate to another, and which modes of two models are the same mode."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from swaylab.estimation.results import Estimate, Mode

# Two modes are one if their shapes agree this well, and their frequencies within this factor.
LEAST_MAC = 0.7
MAX_SHIFT = 2.0


@dataclass(frozen=True)
class Change:
    """`value`, `low` and `high` are fractions of `before`. `unit` is that of `before` and `after`."""

    value: float
    low: float | None
    high: float | None
    before: float
    after: float
    unit: str

    @property
    def clear(self) -> bool:
        """Whether the 95% interval leaves out zero."""
        return self.low is not None and self.high is not None and (self.low > 0 or self.high < 0)


@dataclass(frozen=True)
class ModeChange:
    """`before` and `after` are its numbers in the two models. `mac` is 1 for an unchanged shape."""

    before: int
    after: int
    frequency_hz: Change
    damping_ratio: Change | None
    mac: float | None


def change(before: Estimate, after: Estimate) -> Change:
    """after / before - 1. Each is moved in turn to the ends of its interval; the effects add in squares."""
    ratio = after.value / before.value
    ends: Any = (before.low, before.high, after.low, after.high)
    low = high = None
    if None not in ends and ends[0] * ends[1] > 0:
        by_before = [after.value / end - ratio for end in ends[:2]]
        by_after = [end / before.value - ratio for end in ends[2:]]
        low = ratio - 1 - math.hypot(min(by_before), min(by_after))
        high = ratio - 1 + math.hypot(max(by_before), max(by_after))
    return Change(ratio - 1, low, high, before.value, after.value, before.unit)


def mode_changes(before: Sequence[Mode], after: Sequence[Mode], in_order: bool) -> list[ModeChange]:
    """`in_order` pairs the modes by number, as suits a building. Otherwise shape and frequency decide."""
    pairs = [(n, n) for n in range(len(before))] if in_order else _alike(before, after)
    changes = []
    for i, j in pairs:
        old, new = before[i], after[j]
        damping = change(old.damping_ratio, new.damping_ratio) if old.damping_ratio.value else None
        changes.append(
            ModeChange(i + 1, j + 1, change(old.frequency_hz, new.frequency_hz), damping, _mac(old, new))
        )
    return changes


def _alike(before: Sequence[Mode], after: Sequence[Mode]) -> list[tuple[int, int]]:
    costs = np.ones((len(before), len(after)))
    for i, j in np.ndindex(costs.shape):
        shift = math.log(after[j].frequency_hz.value / before[i].frequency_hz.value, MAX_SHIFT)
        mac = _mac(before[i], after[j])
        unlikeness = 0.0 if mac is None else (1 - mac) / (1 - LEAST_MAC)
        if max(abs(shift), unlikeness) < 1:
            costs[i, j] = (shift**2 + unlikeness**2) / 2
    return [(int(i), int(j)) for i, j in zip(*linear_sum_assignment(costs), strict=True) if costs[i, j] < 1]


def _mac(one: Mode, other: Mode) -> float | None:
    """The modal assurance criterion, over the places that both shapes have."""
    theirs = dict(zip(other.places, other.shape, strict=False))
    shared = [(x, theirs[place]) for place, x in zip(one.places, one.shape, strict=False) if place in theirs]
    if len(shared) < 2:
        return None
    a, b = np.transpose(shared)
    return float((a @ b) ** 2 / ((a @ a) * (b @ b) or 1.0))
