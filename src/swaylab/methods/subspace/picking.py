"""Which poles belong to the structure, which to a machine, and which to nothing."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from swaylab.methods.subspace.bands import Band
from swaylab.methods.subspace.peaks import prominence, steadiest_envelope
from swaylab.methods.subspace.realisation import Pole, realise
from swaylab.methods.subspace.resonances import FAINT, Resonance
from swaylab.methods.subspace.results import Rejected
from swaylab.methods.subspace.shapes import scatter

MAX_DAMPING, LIGHT_DAMPING = 0.2, 0.05
HIGHER_ORDERS = 8
# A structure is more damped than this, unless the record plainly shows it ringing down.
TONE_DAMPING = 0.002
# A pole whose correlation is only this share of what chance can reach is still a doubtful mode, if its peak
# is plain. Peaks are in standard deviations.
NEAR_CHANCE = 0.85
PEAK, PLAIN_PEAK = 2, 3.5

OVERDAMPED = f"has over {MAX_DAMPING:.0%} damping, as the shape of the load or of a filter gives"
UNSTABLE = "does not recur in models of higher order"
BY_CHANCE = "is no more predictable than noise can be in a record of this length"
NO_PEAK = "has no peak that stands above the spectrum on both sides"
GROWING = "grows with time, and a mode decays"
UNSETTLED = "some models of higher order lack it"
BLEND = "a larger model takes it for two modes"
STEADY = "its amplitude is steadier than a random load gives, as a machine's is"


def rejection(pole: complex, reason: str) -> Rejected:
    return Rejected(abs(pole) / (2 * np.pi), -pole.real / abs(pole), reason)


def search_band(band: Band) -> tuple[list[Resonance], list[Rejected], dict[int, np.ndarray]]:
    """The resonances in a band's core, its other poles, and the poles of each model order."""
    found = realise(band.components)
    rows = len(found.correlations)
    # Two spare states, lest the count cut a pair of poles in half.
    order = min(2 * (found.order // 2) + 2, 2 * (rows // 3))
    orders = range(2, min(order + 2 * HIGHER_ORDERS, rows) + 1, 2)
    ladder = {n: band.continuous(found.eigenvalues(n)) for n in orders}
    higher = [poles for n, poles in ladder.items() if n > order]

    resonances: list[Resonance] = []
    rejected: list[Rejected] = []
    # Spare states may split a mode into two poles that each seem weak, so the orders nearby are asked too.
    for n in (order, order - 2, order - 4, order + 2) if found.order else (order,):
        known = [resonance.pole for resonance in resonances if FAINT not in resonance.doubts]
        candidates = found.poles(n) if n in ladder else []
        # Each pole holds series as long as the record, so they are let go one by one.
        while candidates:
            pole = candidates.pop()
            value = complex(band.continuous(np.array(pole.eigenvalue)))
            inside = band.core[0] <= value.imag / (2 * np.pi) <= band.core[1]
            if not inside or any(_overlap(value, other, band.duration) for other in known):
                continue
            verdict = _examine(pole, value, band, higher)
            if isinstance(verdict, str):
                rejected += [rejection(value, verdict)] if n == order else []
            elif n < order and _blends(value, ladder[order]):
                resonances.append(replace(verdict, doubts=(*verdict.doubts, BLEND)))
            else:
                resonances.append(verdict)
    # A column of poles in the diagram needs a reason too, if only the larger models have it.
    judged = [*ladder.get(order, []), *(resonance.pole for resonance in resonances)]
    for value in higher[len(higher) // 2] if higher else ():
        alone = not any(_overlap(value, other, band.duration) for other in judged)
        if (
            alone
            and 0 < -value.real < LIGHT_DAMPING * abs(value)
            and _recurrence(value, higher, band) >= 0.75
        ):
            rejected.append(rejection(complex(value), BY_CHANCE))
    return resonances, rejected, ladder


def _recurrence(pole: complex, models: Sequence[np.ndarray], band: Band) -> float:
    """The share of the models that have this pole too."""
    reach = max(-pole.real, 0.002 * abs(pole), 3 / band.duration)
    return sum(bool(np.any(np.abs(poles - pole) < reach)) for poles in models) / len(models) if models else 1


def _blends(pole: complex, finer: np.ndarray) -> bool:
    """Whether a larger model has two poles here that are each a peak of their own."""
    near = finer[np.abs(finer.imag - pole.imag) < 2 * abs(pole.real)]
    return not all(_overlap(one, other, np.inf) for one, other in itertools.combinations(near, 2))


def _overlap(one: complex, other: complex, duration: float) -> bool:
    return abs(one.imag - other.imag) < max(abs(one.real) + abs(other.real), 2 * np.pi / duration)


def _examine(pole: Pole, value: complex, band: Band, higher: Sequence[np.ndarray]) -> Resonance | str:
    """The pole as a mode or a tone, or else the reason that it is neither."""
    cycles, decay = value.imag / (2 * np.pi) * band.duration, -value.real
    if abs(decay) > MAX_DAMPING * abs(value):
        return OVERDAMPED
    recurs = _recurrence(value, higher, band)
    if recurs < 0.5:
        return UNSTABLE
    # The first test spares the work of the second.
    if pole.correlation < NEAR_CHANCE * pole.realisation.chance(len(band.components)):
        return BY_CHANCE
    above_chance = pole.correlation / pole.realisation.chance(pole.samples)
    if above_chance < NEAR_CHANCE:
        return BY_CHANCE

    spectrum = band.component_lines @ pole.shape(band.components).conj().astype(np.complex64)
    centre = cycles - band.shift * band.duration
    half_width = max(decay / (2 * np.pi) * band.duration, 1.5)
    height = prominence(np.abs(spectrum) ** 2, centre, half_width, cycles)
    if height < PEAK:
        return NO_PEAK
    if above_chance < 1 and height < PLAIN_PEAK:
        return BY_CHANCE

    deviation = pole.deviation() / abs(pole.eigenvalue) / band.dt
    envelope = steadiest_envelope(spectrum, centre, half_width, cycles)
    # A machine whose speed wanders has a broad line too, but its envelope does not fall with it.
    rings_down = decay > max(5 * deviation, 0.1 / band.duration) and not (
        envelope.steady and decay * band.duration > 1.5
    )
    shape = pole.shape(band.channels)
    if not rings_down and (envelope.steady or decay + 2 * deviation < TONE_DAMPING * abs(value)):
        if above_chance < 1:
            return BY_CHANCE
        line = 2 * np.pi / band.duration
        wander = envelope.reach * line if envelope.steady else 0.0
        if wander > 4 * line:
            value += 1j * (envelope.centre - centre) * line
        return Resonance(value, deviation, shape, np.zeros((0, 0)), wander=wander)
    if decay <= 0:
        return GROWING
    tests = {FAINT: above_chance < 1, UNSETTLED: recurs < 0.75, STEADY: envelope.suspect}
    doubts = tuple(doubt for doubt, failed in tests.items() if failed)
    covariance = scatter(band.lines, pole.line_weights(), shape)
    return Resonance(value, deviation, shape, covariance, doubts)


def stable_poles(ladder: Mapping[int, np.ndarray]) -> np.ndarray:
    """For the diagram: rows of each pole's frequency and order, and whether the order below has it too."""
    rows = [np.zeros((0, 3))]
    for order, every in ladder.items():
        poles = every[np.abs(every.real) < MAX_DAMPING * np.abs(every)]
        gaps = np.abs(poles[:, None] - ladder.get(order - 2, np.zeros(0))).min(axis=1, initial=np.inf)
        stable = gaps < np.maximum(-0.15 * poles.real, 0.001 * np.abs(poles))
        rows.append(np.column_stack([np.abs(poles) / (2 * np.pi), np.full(len(poles), order), stable]))
    return np.concatenate(rows)
