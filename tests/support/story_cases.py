"""The three examples of doi:10.1080/17415977.2014.933829, with records from SciPy's integrator."""

from typing import NamedTuple

import numpy as np
from scipy.integrate import solve_ivp
from scipy.interpolate import CubicSpline

import swaylab

DT = 0.01
UNITS = {"displacement": "m", "velocity": "m/s", "acceleration": "m/s2"}


class Example(NamedTuple):
    mass: tuple
    damping: tuple
    stiffness: tuple
    cubic: tuple
    amplitude: float
    frequency: float
    architecture: str
    published: tuple

    def sine(self, t):
        return self.amplitude * np.sin(2 * np.pi * self.frequency * t)


FRAME = (3000, 3000, 2000), (8000, 5000, 4000), (1.2e6, 0.8e6, 0.6e6)
EXAMPLES = {
    "1": Example((1000,), (3300,), (1.2e5,), (2.5e8,), 900, 1.27, "lumped", (1.4, 2.0, 2.5)),
    "2": Example(*FRAME, (0, 1.3e11, 2.5e12), 100, 1.27, "split", (0.007, 0.15, 3.1)),
    "3": Example(*FRAME, (0, 6.5e12, 1.25e14), 100, 7.96, "lumped", (0.04, 0.15, 0.025)),
}


def respond(example, load, samples, shaken=False):
    """Every floor's motion relative to the ground, under a force on the roof or a ground acceleration."""
    m, c, k, k3 = map(np.array, example[:4])

    def rates(t, state):
        x, v = np.split(state, 2)
        drift = np.diff(x, prepend=0)
        shear = c * np.diff(v, prepend=0) + k * drift + k3 * drift**3
        return np.r_[v, np.diff(shear, append=0 if shaken else load(t)) / m - shaken * load(t)]

    t = DT * np.arange(samples)
    states = solve_ivp(rates, t[[0, -1]], np.zeros(2 * len(m)), "DOP853", t, rtol=1e-8, atol=1e-13).y.T
    a = np.array([rates(*instant) for instant in zip(t, states, strict=True)])[:, len(m) :]
    return load(t), dict(zip(UNITS, [*np.hsplit(states, 2), a], strict=True))


def broadband(rms, samples, random):
    """Flat from 0 to 10 Hz."""
    spectrum = np.fft.rfft(random.normal(size=samples)) * (np.fft.rfftfreq(samples, DT) <= 10)
    fine = np.fft.irfft(spectrum, 8 * samples)
    return CubicSpline(DT / 8 * np.arange(len(fine)), rms * fine / fine.std())


def measured(load, motions, noise, random, shaken=False):
    """A record and its channels. Under ground shaking there are only accelerometers."""
    floors = motions["acceleration"].shape[1]
    signals = {"load": load}
    channels = {"load": {"unit": "m/s2", "at": "ground"} if shaken else {"unit": "N", "at": floors}}
    for quantity in ["acceleration"] if shaken else UNITS:
        for floor, values in enumerate(motions[quantity].T, 1):
            signals[f"{quantity}{floor}"] = values + shaken * load
            channels[f"{quantity}{floor}"] = {"unit": UNITS[quantity], "at": floor, "frame": "absolute"}
    noisy = {name: v + noise * v.std() * random.normal(size=len(v)) for name, v in signals.items()}
    return swaylab.Record.from_arrays(noisy, DT), channels
