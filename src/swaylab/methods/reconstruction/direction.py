"""All that is worked out for one direction of sway, and for twist."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from swaylab.base.progress import Advance
from swaylab.mechanics.priors import Z95
from swaylab.methods.reconstruction.bands import (
    HIDDEN_PER_MISFIT,
    MOST_MISFIT,
    SENSOR,
    Banded,
    Motion,
    with_bands,
)
from swaylab.methods.reconstruction.checks import LeftOut, left_out
from swaylab.methods.reconstruction.frequency import Span, first_frequency
from swaylab.methods.reconstruction.long_periods import MOST_SHARE, corner_of, high_passed
from swaylab.methods.reconstruction.planar import Dynamics, Planar
from swaylab.methods.reconstruction.spreading import Histories, Smoother, gains
from swaylab.methods.reconstruction.sway import Sway
from swaylab.methods.reconstruction.tuning import tune

# The steps of progress that a direction takes, besides one for each level.
STEPS = 4
SLOWEST_ISOLATORS_HZ = 0.2


@dataclass(frozen=True, eq=False)
class Reconstruction:
    """`corner` is the highest frequency below which the model stood in for sensors, or 0 if it never did."""

    sway: Sway
    dynamics: Dynamics
    noise: np.ndarray
    corner: float
    motion: Motion
    sliding: list[Span]
    phases: Mapping[str, Span | None]
    checks: Mapping[int, LeftOut]


def reconstruct(planar: Planar, sway: Sway, advance: Advance = lambda steps: None) -> Reconstruction:
    tuned = tune(planar, sway)
    advance(STEPS - 1)
    dynamics = planar.dynamics(tuned.point[None]).lane(0)
    smoother = Smoother.of(dynamics, sway)
    moved, a, checks = smoother.displacements(), smoother.accelerations(), {}
    motion = with_bands(planar, tuned, smoother, moved, a)
    advance(1)
    # Slower than any corner can be, a sensor's noise would count against the prediction.
    slowest = MOST_SHARE * dynamics.omega[0] / (2 * np.pi) * sway.integrated.any()
    for floor in sway.floors.tolist():
        if len(sway.floors) > 1:
            checks[floor] = left_out(planar, sway, tuned.point, floor, slowest)
        advance(1)
    frequencies = first_frequency(dynamics, moved.values, a, sway.ground, sway.dt)
    return Reconstruction(sway, dynamics, moved.noise, moved.corner, motion, *frequencies, checks)


def twists(twist: Sway, stiffer: Dynamics) -> Histories:
    """Between its sensors, twist is shared among the stories as the stiffer direction's sway is."""
    measured = twist.displacements.copy()
    if twist.integrated.any():
        corner = MOST_SHARE * stiffer.omega[0] / (2 * np.pi)
        measured[:, twist.integrated] = high_passed(measured[:, twist.integrated], twist.dt, corner)
    return measured @ gains(stiffer, twist.rows, np.zeros(1))[0].real.T


def slab_motion(slab: Sway) -> Banded:
    """As measured. Isolators yield, so their band is that of a building which no linear model explains."""
    values, share = slab.displacements, SENSOR
    if slab.integrated.any():
        hertz = np.fft.rfftfreq(len(values), slab.dt)[2:]
        velocity = np.abs(np.fft.rfft(slab.accelerations[:, 0]))[2:] / np.maximum(hertz, SLOWEST_ISOLATORS_HZ)
        first_hz = max(hertz[velocity.argmax()], SLOWEST_ISOLATORS_HZ)
        values = high_passed(values, slab.dt, corner_of(slab.accelerations[:, 0], slab.dt, first_hz))
        share = HIDDEN_PER_MISFIT * MOST_MISFIT
    peak = np.abs(values).max(axis=0)
    deviations = share * np.maximum.accumulate(np.abs(values))
    return Banded(values, deviations, (1 - Z95 * share) * peak, (1 + Z95 * share) * peak)
