"""From arrays of responses to modes with intervals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from swaylab.base import progress
from swaylab.base.errors import InputError, Notice
from swaylab.estimation.results import Z95, Estimate, Mode
from swaylab.methods.subspace.bands import cut_band, filter_edge, octaves, spectra_of
from swaylab.methods.subspace.picking import Resonance, distinct, search_band, stable_poles

LEAST_SAMPLES = 100
LEAST_CYCLES = 8
# Of the Nyquist frequency. Above it lies the edge of most anti-alias filters.
TOP = 0.9


@dataclass(frozen=True, eq=False)
class Survey:
    """`band` is where modes were sought, in Hz. `poles` has rows of (Hz, model order, stable or not)."""

    modes: Sequence[Mode]
    tones_hz: Sequence[float]
    band: tuple[float, float]
    warnings: Sequence[Notice]
    poles: np.ndarray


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
    poles = []
    with progress.task("Finding modes", len(cores)) as advance:
        for core in cores:
            resonances, ladder = search_band(cut_band(spectra, duration, core))
            found += resonances
            rows = stable_poles(ladder)
            poles.append(rows[(rows[:, 0] > max(low, core[0])) & (rows[:, 0] <= min(high, core[1]))])
            advance(1)

    found = [resonance for resonance in distinct(found, duration) if low <= resonance.hertz <= high]
    modes = [_mode(resonance, sizes, tuple(places)) for resonance in found if not resonance.is_tone]
    tones = [resonance.hertz for resonance in found if resonance.is_tone]
    return Survey(modes, tones, (low, high), _warnings(modes, tones, low, high), np.concatenate(poles))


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


def _mode(resonance: Resonance, sizes: np.ndarray, places: tuple[str, ...]) -> Mode:
    hertz, reach = resonance.hertz, Z95 * resonance.deviation
    frequency = Estimate(hertz, hertz - reach / (2 * math.pi), hertz + reach / (2 * math.pi), "Hz")
    ratio = resonance.decay / abs(resonance.pole)
    damping = Estimate(ratio)
    if resonance.deviation < resonance.decay:
        # The scatter of a decay rate grows with its root, so the interval is even in the root.
        half = reach / (2 * resonance.decay)
        damping = Estimate(ratio, ratio * (1 - half) ** 2, ratio * (1 + half) ** 2)

    # The nearest real shape, found while the channels are at one size.
    turned = resonance.shape * np.exp(-0.5j * np.angle(np.sum(resonance.shape**2)))
    shape = turned.real * sizes / sizes.max()
    return Mode(frequency, damping, tuple((shape / shape[np.abs(shape).argmax()] + 0.0).tolist()), places)


def _warnings(modes: Sequence[Mode], tones: Sequence[float], low: float, high: float) -> list[Notice]:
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
