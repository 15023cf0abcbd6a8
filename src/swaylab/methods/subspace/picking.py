"""Which poles belong to the structure, which to a machine, and which to nothing."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import fft

from swaylab.methods.subspace.bands import Band
from swaylab.methods.subspace.realisation import Pole, realise

MAX_DAMPING = 0.2
HIGHER_ORDERS = 8
# A structure is more damped than this, unless the record plainly shows it ringing down.
TONE_DAMPING = 0.002
# The scatter of an envelope over its mean: 0.52 for a mode under random load, 0 for a steady machine.
STEADY_ENVELOPE = 0.22
SAME_SHAPE = 0.8


@dataclass(frozen=True, eq=False)
class Resonance:
    """`pole` is -zeta w + i w_d. `deviation` is the standard deviation of either part, in 1/s."""

    pole: complex
    deviation: float
    shape: np.ndarray
    strength: float
    is_tone: bool

    @property
    def hertz(self) -> float:
        return abs(self.pole) / (2 * np.pi)

    @property
    def decay(self) -> float:
        return -self.pole.real


def search_band(band: Band) -> tuple[list[Resonance], dict[int, np.ndarray]]:
    """The resonances in a band's core, and the poles of each model order."""
    found = realise(band.components)
    rows = len(found.correlations)
    # Two spare states, lest the count cut a pair of poles in half.
    order = min(2 * (found.order // 2) + 2, 2 * (rows // 3))
    orders = range(2, min(order + 2 * HIGHER_ORDERS, rows) + 1, 2)
    ladder = {n: band.continuous(found.eigenvalues(n)) for n in orders}
    higher = [poles for n, poles in ladder.items() if n > order]

    spectra = fft.rfft(band.components, axis=0)
    candidates = found.poles(order) if found.order else []
    resonances: list[Resonance] = []
    # Each pole holds series as long as the record, so they are let go one by one.
    while candidates:
        pole = candidates.pop()
        resonances += _examine(pole, band, spectra, higher)
    return resonances, ladder


def _examine(
    pole: Pole, band: Band, spectra: np.ndarray, higher: Sequence[np.ndarray]
) -> Iterator[Resonance]:
    value = complex(band.continuous(np.array(pole.eigenvalue)))
    hertz, decay = value.imag / (2 * np.pi), -value.real
    if not band.core[0] <= hertz <= band.core[1] or abs(decay) > MAX_DAMPING * abs(value):
        return
    reach = max(decay, 0.002 * abs(value), 3 / band.duration)
    if 2 * sum(bool(np.any(np.abs(poles - value) < reach)) for poles in higher) < len(higher):
        return

    if pole.correlation < pole.realisation.chance(pole.samples):
        return

    line = spectra @ pole.shape(band.components).conj()
    centre = (hertz - band.shift) * band.duration
    half_width = max(decay / (2 * np.pi) * band.duration, 1.5)
    if not _stands_out(np.abs(line) ** 2, centre, half_width, hertz * band.duration):
        return

    deviation = pole.deviation() / abs(pole.eigenvalue) / band.dt
    steady = _is_steady(line, centre, max(4 * half_width, 0.015 * hertz * band.duration))
    # A machine whose speed wanders has a broad line too, but its envelope does not fall with it.
    rings_down = decay > max(5 * deviation, 0.1 / band.duration) and not (
        steady and decay * band.duration > 1.5
    )
    is_tone = not rings_down and (steady or decay + 2 * deviation < TONE_DAMPING * abs(value))
    if is_tone or decay > 0:
        yield Resonance(value, deviation, pole.shape(band.channels), pole.correlation, is_tone)


def _stands_out(power: np.ndarray, centre: float, half_width: float, cycles: float) -> bool:
    """Whether the spectrum falls on both sides, as it does not at the corner of a filter."""

    def stretch(near: float, far: float) -> np.ndarray:
        low, high = sorted(max(round(centre + half_width * end), 1) for end in (near, far))
        return power[low : high + 1] if high > 1 else power[:0]

    peak = stretch(-1, 1)

    def falls(side: np.ndarray) -> bool:
        if not len(side) or not len(peak):
            return False
        return bool(peak.mean() > side.mean() * 1.5 * np.exp(2 * np.sqrt(1 / len(peak) + 1 / len(side))))

    # A neighbouring mode may fill the nearest stretches.
    distances = [1.5, *(k for k in (3, 6, 12) if k * half_width < 0.3 * cycles)]
    return all(any(falls(stretch(sign * k, 2 * sign * k)) for k in distances) for sign in (-1, 1))


def _is_steady(line: np.ndarray, centre: float, reach: float) -> bool:
    near = line[max(round(centre - reach), 0) : round(centre + reach) + 1]
    envelope = np.abs(fft.ifft(near, 4 * len(near)))
    return bool(envelope.std() < STEADY_ENVELOPE * envelope.mean())


def distinct(resonances: Sequence[Resonance], duration: float) -> list[Resonance]:
    """One of each, in rising frequency: two bands may find one mode, and a high order may split one."""
    kept: list[Resonance] = []
    for resonance in sorted(resonances, key=lambda entry: -entry.strength):
        if not any(_same(resonance, other, duration) for other in kept):
            kept.append(resonance)
    return sorted(kept, key=lambda entry: entry.hertz)


def _same(one: Resonance, other: Resonance, duration: float) -> bool:
    gap = abs(one.pole.imag - other.pole.imag)
    if one.is_tone and other.is_tone:
        return gap < max(0.01 * abs(one.pole), 4 * np.pi / duration)
    sizes = np.linalg.norm(one.shape) * np.linalg.norm(other.shape)
    alike = abs(np.vdot(one.shape, other.shape)) ** 2 > SAME_SHAPE * sizes**2
    return bool(alike and one.is_tone == other.is_tone and gap < one.decay + other.decay)


def stable_poles(ladder: Mapping[int, np.ndarray]) -> np.ndarray:
    """For the diagram: rows of each pole's frequency and order, and whether the order below has it too."""
    rows = [np.zeros((0, 3))]
    for order, every in ladder.items():
        poles = every[np.abs(every.real) < MAX_DAMPING * np.abs(every)]
        gaps = np.abs(poles[:, None] - ladder.get(order - 2, np.zeros(0))).min(axis=1, initial=np.inf)
        stable = gaps < np.maximum(-0.15 * poles.real, 0.001 * np.abs(poles))
        rows.append(np.column_stack([np.abs(poles) / (2 * np.pi), np.full(len(poles), order), stable]))
    return np.concatenate(rows)
