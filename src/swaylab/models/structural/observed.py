"""Which modes of a fitted structure the records show. The others are predictions of the model."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import fft

from swaylab.estimation.polish import Polished
from swaylab.estimation.results import Mode
from swaylab.mechanics.assembly import Assembly
from swaylab.mechanics.state_space import StateSpace
from swaylab.records.channels import RecordOptions
from swaylab.solvers.exact import Diagonalised

# About its frequency, a mode must have this many times the energy of the residuals.
STANDS_OUT = 2.0
# A mode that decays less than this in the longest record shows no damping, and real ones have some.
LEAST_DECAY = 0.02


def with_unobserved_marked(modes: Sequence[Mode], polished: Polished, options: RecordOptions) -> list[Mode]:
    """A mode that is not `observed` keeps its values, and has no intervals."""
    targets, strength = polished.misfit.targets, _strengths(modes, polished)
    nyquist, longest = max(0.5 / t.record.dt for t in targets), max(np.ptp(t.record.time) for t in targets)
    low, high = options.band or (0.0, np.inf)
    free = any(parameter.unknown for parameter in polished.misfit.structure.parameters("damping").values())

    def marked(mode: Mode, strength: float) -> Mode:
        hertz, ratio = mode.frequency_hz.value, mode.damping_ratio.value
        undamped = free and len(modes) > 1 and 2 * np.pi * hertz * ratio * longest < LEAST_DECAY
        if low <= hertz <= min(high, nyquist) and strength > STANDS_OUT and not undamped:
            return mode
        frequency, damping = (
            replace(e, low=None, high=None) for e in (mode.frequency_hz, mode.damping_ratio)
        )
        return replace(mode, frequency_hz=frequency, damping_ratio=damping, observed=False)

    return [marked(mode, own) for mode, own in zip(modes, strength, strict=True)]


def _strengths(modes: Sequence[Mode], polished: Polished) -> np.ndarray:
    """Each mode's energy in the sensors about its own frequency, over that of the residuals there."""
    misfit, energies = polished.misfit, np.zeros((2, len(modes)))
    for target, residual in zip(misfit.targets, polished.residuals(), strict=True):
        system = misfit.structure_at(polished.best.values, target.index).system(misfit.channels)
        if not isinstance(system, Assembly) or system.axles is not None:
            return np.full(len(modes), np.inf)
        if not (linear := Diagonalised.of(StateSpace.of(system).lane(0))) or linear.poles.real.max() > 1e-9:
            return np.full(len(modes), np.inf)
        z, poles = linear.coordinates(target.excitation)[:, target.skip :], linear.poles[linear.kept]
        lines, left = (
            2 * np.pi * fft.rfftfreq(len(residual), target.record.dt),
            np.abs(fft.rfft(residual, axis=0)) ** 2,
        )
        for number, mode in enumerate(modes):
            omega = 2 * np.pi * mode.frequency_hz.value
            nearest = np.argmin(np.abs(np.abs(poles) - omega))
            own = (z[nearest, :, None] * linear.shapes[:, nearest]).real * target.weights
            near = np.abs(lines - omega) < max(min(2 * mode.damping_ratio.value, 0.2) * omega, 2 * lines[1])
            energies[:, number] += np.sum(np.abs(fft.rfft(own, axis=0)[near]) ** 2), left[near].sum()
    return energies[0] / (energies[1] + 1e-300)
