"""Small records for the sequence tests, from a closed-form oscillator of 1 Hz and 10% damping."""

import numpy as np
from scipy import signal

from swaylab import Channel, Record

DT, OMEGA, RATIO = 0.05, 2 * np.pi, 0.1
UNITS = {"ground": "m/s2", "y": "m", "v": "m/s", "a": "m/s2"}


def channels(names="yva", frame="relative"):
    described = {name: Channel(unit=UNITS[name], at=1, frame=frame) for name in names}
    return {"ground": Channel(unit="m/s2", at="ground"), **described}


def event(seed, samples=120, scale=1.0, frame="relative"):
    """Smooth enough for finite differences to hold."""
    noise = np.random.default_rng(seed).normal(size=samples)
    ag = scale * signal.lfilter(*signal.butter(6, 2, fs=1 / DT), noise * np.hanning(samples))
    h = [OMEGA**2, 2 * RATIO * OMEGA]
    system = ([[0, 1], np.negative(h)], [[0], [-1]], np.eye(2), np.zeros((2, 1)))
    state = signal.lsim(system, ag, DT * np.arange(samples))[1]
    a = -state @ h - (ag if frame == "relative" else 0)
    arrays = {"ground": ag, "y": state[:, 0], "v": state[:, 1], "a": a}
    return Record.from_arrays(arrays, DT, UNITS, f"event {seed}")


def motion(values, dt=DT):
    return Record.from_arrays({"ground": values}, dt, {"ground": "m/s2"})
