"""A bridge over the seasons, with known modes: as records, or as the identifications that they would give."""

from typing import NamedTuple

import numpy as np
from ambient import ambient
from scipy.signal import lfilter

from swaylab.runner.tracking.history import Identification

# Bending at 2.4, 3.9 and 7.2 Hz, and torsion at 4.0 Hz, which frost hardly stiffens: the middle two cross.
HERTZ = np.array([2.4, 3.9, 4.0, 7.2])
PER_DEGREE = np.array([-8, -10, -3, -6]) * 1e-4
PER_DEGREE_OF_FROST = np.array([6, 10, 2, 5]) * 1e-3
# Of the logarithm of the frequency, for each factor e in the strength of shaking.
SOFTENING = np.array([3, 2, 2, 1]) * 1e-3
ALONG, SIDE = np.array([0.2, 0.45, 0.7, 0.3, 0.6, 0.85]), np.array([1, 1, 1, -1, -1, -1])
SHAPES = np.sin(np.pi * np.outer(ALONG, [1, 2, 1, 3])) * np.c_[SIDE**0, SIDE**0, SIDE, SIDE**0]
CHANNELS = [f"a{number}" for number in range(1, 7)]
DAMPING = 0.015
# A loss of frequency, mode by mode, as a share of the largest.
LOSSES = {"uniform": np.ones(4), "local": np.array([1, 0.3, 0.6, 0.8])}


class Year(NamedTuple):
    temperature: np.ndarray
    shaking: np.ndarray
    hertz: np.ndarray


def alike(random, correlation, size):
    """Normal values of unit variance, each correlated with the one before."""
    steps = random.normal(size=size) * np.sqrt(1 - correlation**2)
    steps[0] /= np.sqrt(1 - correlation**2)
    return lfilter([1], [1, -correlation], steps, axis=0)


def year(seed, days=365, loss=0.0, at=300, pattern="uniform", first_day=0):
    """One record a day from 1 January. The frequencies fall by `loss` from record `at`, counted from 0.

    The bridge follows the air with a lag, and each mode also wanders by 0.08% for no measured reason.
    """
    random = np.random.default_rng(seed)
    season = 9 - 11 * np.cos(2 * np.pi * (first_day + np.arange(days) - 20) / 365)
    air = season + 3 * alike(random, 0.7, days)
    bridge = 0.8 * air + 0.2 * np.r_[air[0], air[:-1]]
    shaking = np.exp(0.5 * alike(random, 0.3, days))
    logs = np.outer(bridge - 10, PER_DEGREE) + np.outer(np.maximum(-bridge, 0), PER_DEGREE_OF_FROST)
    logs += 8e-4 * alike(random, 0.7, (days, 4)) - np.outer(np.log(shaking), SOFTENING)
    hertz = HERTZ * np.exp(logs) * (1 - loss * np.outer(np.arange(days) >= at, LOSSES[pattern]))
    return Year(air + 0.3 * random.normal(size=days), 1e-3 * shaking, hertz)


def record(seed, hertz, shaking, dead=None, duration=300.0, dt=0.05):
    """Accelerations with 10% noise. The `dead` channel reads only noise."""
    values = ambient(seed, hertz, SHAPES, DAMPING, duration, dt, noise=0.1)
    values *= shaking / values.std()
    if dead is not None:
        values[:, dead] = 1e-4 * np.random.default_rng(seed).normal(size=len(values))
    return values


def identifications(seed, truth, duration=300.0, missed=0.03, spurious=0.1):
    """With the errors of records of that `duration`, some modes `missed`, and some `spurious` ones."""
    random = np.random.default_rng(seed)
    levels = np.sqrt(np.mean(SHAPES**2, axis=1))
    found = []
    for day, (hertz, shaking) in enumerate(zip(truth.hertz, truth.shaking, strict=True)):
        deviation = np.sqrt(DAMPING / (2 * np.pi * hertz * duration))
        shapes = SHAPES.T + 0.02 * random.normal(size=SHAPES.T.shape)
        # Shapes mix where the peaks overlap.
        angle = 0.3 * random.normal() / (1 + abs(np.log(hertz[1] / hertz[2])) / 0.005)
        shapes[1:3] = [[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]] @ shapes[1:3]
        modes = np.c_[hertz * (1 + deviation * random.normal(size=4)), deviation, shapes]
        modes = modes[random.uniform(size=4) > missed]
        if random.uniform() < spurious:
            modes = np.vstack([modes, np.r_[random.uniform(1, 9), 0.01, random.normal(size=6)]])
        modes = modes[np.argsort(modes[:, 0])]
        signs = random.choice([-1, 1], (len(modes), 1))
        entries = modes[:, 0], modes[:, 1], np.full(len(modes), DAMPING), signs * modes[:, 2:]
        found.append(Identification(f"day-{day + 1:03}", np.nan, CHANNELS, shaking * levels, *entries))
    return found


def earthquake(seed, peak, hertz=(1.6, 4.7), loss=0.2, damping=0.04, unmeasured=0.15, duration=25.0, dt=0.02):
    """Accelerations of the ground and of three floors, and the least frequency that the first mode reaches.

    Each mode loses up to `loss` of its frequency while the ground shakes hard, and half that at a `peak` of
    2 m/s2. Some of the load is `unmeasured`. Each step is exact for a load that is constant over it.
    """
    random, fine = np.random.default_rng(seed), 8
    time = np.arange(0, duration, dt / fine)
    envelope = (time / 4) ** 2 * np.exp(2 - time / 2)
    f = np.fft.rfftfreq(len(time), dt / fine)
    soil = (2.5**2 + 3j * f) / (2.5**2 + 3j * f - f**2) * f**2 / (f**2 + 0.1) / (1 + (f / 12) ** 8)
    ground, other = np.fft.irfft(np.fft.rfft(random.normal(size=(2, len(time)))) * soil) * envelope
    ground, other = np.array([ground, other]) * peak / np.abs(ground).max()
    kept = 1 - loss * peak * envelope / (peak * envelope + 2)
    poles = 2 * np.pi * np.outer(kept, hertz) * (-damping + 1j * np.sqrt(1 - damping**2))
    growth = np.cumsum(poles * dt / fine, axis=0)
    kicks = np.expm1(poles * dt / fine) / poles * (ground + unmeasured * other)[:, None]
    z = np.exp(growth) * np.cumsum(kicks * np.exp(-growth), axis=0)
    shapes = np.array([[0.45, 0.8, 1.0], [1.0, 0.45, -0.8]])[: len(hertz)]
    factors = shapes.sum(axis=1) / np.sum(shapes**2, axis=1)
    floors = -(poles**2 * z).imag / poles.imag @ (factors[:, None] * shapes)
    values = np.c_[ground, floors + np.outer(ground, 1 - factors @ shapes)][::fine]
    return values + 0.02 * values.std(axis=0) * random.normal(size=values.shape), hertz[0] * kept.min()
