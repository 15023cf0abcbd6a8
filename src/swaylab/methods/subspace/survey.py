"""From arrays of responses to modes with intervals."""

import math
from collections.abc import Sequence

import numpy as np

from swaylab.base import progress
from swaylab.base.errors import InputError, Notice
from swaylab.estimation.results import Z95, Estimate
from swaylab.methods.subspace.bands import cut_band, filter_edge, octaves, spectra_of
from swaylab.methods.subspace.picking import rejection, search_band, stable_poles
from swaylab.methods.subspace.resonances import Resonance, distinct
from swaylab.methods.subspace.results import MeasuredMode, Rejected, Survey
from swaylab.methods.subspace.shapes import nearest_real, normalised, widened

LEAST_SAMPLES = 100
LEAST_CYCLES = 8
# Of the Nyquist frequency. Above it lies the edge of most anti-alias filters.
TOP = 0.9
MACHINE = "has a steady amplitude or no damping, as a machine or electrical hum has"
UNFIXED = "the record is too short to fix its damping"


def find_modes(
    values: np.ndarray, dt: float, band: tuple[float, float] | None = None, places: Sequence[str] = ()
) -> Survey:
    """The modes in a (time, channel) array of ambient, randomly forced or freely decaying response.

    `band`, in Hz, only limits the search: a mode inside it comes out the same as without it.
    """
    values = np.asarray(values, dtype=float)
    values = values[:, None] if values.ndim == 1 else values
    low, high = _usable_band(values, dt, band)
    duration = dt * len(values)
    spectra, sizes = spectra_of(values)
    if not sizes.any():
        raise InputError("no channel moves; choose channels that hold a response")

    edge = filter_edge(spectra, duration)
    high = min(high, edge) if edge > low else high
    cores = [
        core for core in octaves(TOP / (2 * dt), duration) if core[1] * 1.1 > low and core[0] < high * 1.1
    ]
    found: list[Resonance] = []
    rejected: list[Rejected] = []
    poles = []
    with progress.task("Finding modes", len(cores)) as advance:
        for core in cores:
            resonances, others, ladder = search_band(cut_band(spectra, duration, core))
            found += resonances
            rejected += [other for other in others if core[0] < other.frequency_hz <= core[1]]
            rows = stable_poles(ladder)
            poles.append(rows[(rows[:, 0] > max(low, core[0])) & (rows[:, 0] <= min(high, core[1]))])
            advance(1)

    every = distinct(found, duration)
    found = [resonance for resonance in every if low <= resonance.hertz <= high]
    modes = [_mode(resonance, every, sizes, tuple(places)) for resonance in found if not resonance.is_tone]
    tones = [resonance.hertz for resonance in found if resonance.is_tone]
    rejected = [other for other in rejected if low <= other.frequency_hz <= high]
    warnings = survey_warnings(modes, tones, low, high)
    return Survey(modes, tones, (low, high), warnings, np.concatenate(poles), _turned_down(rejected, found))


def _turned_down(rejected: Sequence[Rejected], found: Sequence[Resonance]) -> list[Rejected]:
    """The tones, and the poles that are no part of a tone or of a mode."""

    def part_of(other: Rejected, resonance: Resonance) -> bool:
        gap = 2 * math.pi * abs(other.frequency_hz - resonance.hertz)
        return gap < max(resonance.decay, resonance.wander or 0)

    apart = [other for other in rejected if not any(part_of(other, resonance) for resonance in found)]
    tones = [rejection(resonance.pole, MACHINE) for resonance in found if resonance.is_tone]
    return sorted([*apart, *tones], key=lambda other: other.frequency_hz)


def _usable_band(values: np.ndarray, dt: float, band: tuple[float, float] | None) -> tuple[float, float]:
    if not (math.isfinite(dt) and dt > 0):
        raise InputError(f"the time step must be positive, not {dt}")
    if values.ndim != 2 or len(values) < LEAST_SAMPLES:
        raise InputError(f"finding modes needs {LEAST_SAMPLES} samples a channel or more, not {len(values)}")
    if not np.isfinite(values).all():
        raise InputError("a sample is not a finite number; mend or cut the record")
    low, high = LEAST_CYCLES / (dt * len(values)), TOP / (2 * dt)
    if band is None:
        return low, high
    if not 0 <= band[0] < band[1]:
        raise InputError(f"the band {band[0]:g} to {band[1]:g} Hz must rise: give its lower end first")
    if band[0] >= high or band[1] <= low:
        raise InputError(
            f"the band {band[0]:g} to {band[1]:g} Hz lies outside what this record can show; "
            f"choose one within {low:.3g} to {high:.3g} Hz"
        )
    return max(low, band[0]), min(high, band[1])


def _among_neighbours(resonance: Resonance, every: Sequence[Resonance]) -> np.ndarray:
    """A shape's covariance, allowing that the eigenvectors of close poles mix more than their motions do."""
    covariance, own = resonance.covariance, nearest_real(resonance.shape)
    for other in every:
        reach = abs(resonance.pole + other.pole.conjugate())
        gap = math.hypot(abs(resonance.pole - other.pole), resonance.deviation, other.deviation)
        if other is not resonance and not other.is_tone and reach > 1.05 * gap:
            towards = nearest_real(other.shape)
            covariance = widened(covariance, towards - own * (own @ towards) / (own @ own), reach / gap)
    return covariance


def _mode(
    resonance: Resonance, every: Sequence[Resonance], sizes: np.ndarray, places: tuple[str, ...]
) -> MeasuredMode:
    hertz, reach = resonance.hertz, Z95 * resonance.deviation
    frequency = Estimate(hertz, hertz - reach / (2 * math.pi), hertz + reach / (2 * math.pi), "Hz")
    ratio = resonance.decay / abs(resonance.pole)
    damping = Estimate(ratio)
    if resonance.deviation < resonance.decay:
        # The scatter of a decay rate grows with its root, so the interval is even in the root.
        half = reach / (2 * resonance.decay)
        damping = Estimate(ratio, ratio * (1 - half) ** 2, ratio * (1 + half) ** 2)

    # The nearest real shape, found while the channels are at one size.
    sizes = sizes / sizes.max()
    shape, covariance = normalised(
        nearest_real(resonance.shape) * sizes, _among_neighbours(resonance, every) * np.outer(sizes, sizes)
    )
    doubts = resonance.doubts + (UNFIXED,) * (damping.low is None)
    return MeasuredMode(frequency, damping, shape, places, doubts=doubts, shape_covariance=covariance)


def survey_warnings(
    modes: Sequence[MeasuredMode], tones: Sequence[float], low: float, high: float
) -> list[Notice]:
    warnings = []
    if tones:
        warnings.append(
            Notice(
                "machine-tone",
                f"steady, undamped motion at {_listed(tones)} Hz is taken for a machine or electrical hum, "
                "and is not listed as a mode",
            )
        )
    if loose := [mode.frequency_hz.value for mode in modes if mode.damping_ratio.low is None]:
        message = f"the record is too short to fix the damping at {_listed(loose)} Hz; record for longer"
        warnings.append(Notice("not-identifiable", message))
    if not modes:
        message = f"no mode stands out from the noise between {low:.3g} and {high:.3g} Hz"
        warnings.append(Notice("not-identifiable", message))
    return warnings


def _listed(frequencies: Sequence[float]) -> str:
    return ", ".join(f"{hertz:.4g}" for hertz in frequencies)
