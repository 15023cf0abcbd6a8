"""The three examples of doi:10.1080/17415977.2014.933829, and two noisy follow-ups.

SciPy's integrator makes the records. The fits are told neither the form of the law nor any value, but for
one mass under ground shaking. Errors are in per cent, lowest story first, and the worst over the seeds.
"""

import argparse
import time
from typing import NamedTuple

import numpy as np
from references import markdown
from scipy.integrate import solve_ivp
from scipy.interpolate import CubicSpline

import swaylab
from swaylab.methods.papers.story_network import StoryNetwork

DT = 0.01
UNITS = {"displacement": "m", "velocity": "m/s", "acceleration": "m/s2"}
KEYS = ("mass", "damping", "stiffness")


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
CASES = [*EXAMPLES, "noisy", "ground"]
SOLVERS = {
    "model": "Returned model",
    "network": "Network alone",
    "linear": "Linear least squares",
    "cubic": "Cubic least squares (given the law)",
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


def identify(example, record, channels, seed, **known):
    """Each solver's (story, constant) errors in per cent, which intervals cover, and the seconds."""
    began = time.perf_counter()
    building = swaylab.ShearBuilding(stories=len(example.mass), **known)
    method = StoryNetwork(architecture=example.architecture, seed=seed)
    fit = swaylab.fit(building, record, channels, method=method)
    seconds = time.perf_counter() - began

    truth, stories = np.array(example[:3]).T, fit.details["story_network"]["stories"]
    found = {by: [[story[by][key] for key in KEYS] for story in stories] for by in ("linear", "cubic")}
    found["network"] = [[story["network"][key] for key in ("mass", "damping", "slope")] for story in stories]
    slots = fit.model.structure.parameters()
    names = [[f"story.{number}.{key}" for key in KEYS] for number in range(1, len(stories) + 1)]
    found["model"] = [[slots[name].value for name in row] for row in names]
    true = dict(zip(np.ravel(names), truth.flat, strict=True))
    covered = [e.low is not None and e.low <= true[name] <= e.high for name, e in fit.parameters.items()]
    return {by: 100 * np.abs(values / truth - 1) for by, values in found.items()}, covered, seconds


def runs(case, seeds, noise):
    example = EXAMPLES.get(case, EXAMPLES["2"])
    for seed in range(seeds):
        random, shaken = np.random.default_rng(seed), case == "ground"
        if case in EXAMPLES:
            yield identify(example, *measured(*respond(example, example.sine, 300), 0, random), seed)
            continue
        response = respond(example, broadband(0.02 if shaken else 70, 3000, random), 3000, shaken)
        known = {"mass": ["unknown", "unknown", example.mass[-1]]} if shaken else {}
        yield identify(example, *measured(*response, noise, random, shaken), seed, **known)


def rows(case, seeds, noise):
    errors, covered, seconds = zip(*runs(case, seeds, noise), strict=True)
    for by, label in SOLVERS.items():
        worst = np.max([error[by] for error in errors], axis=0)
        cells = [" ".join(f"{error:.2g}" for error in stories) for stories in worst.T]
        last = [f"{np.mean(covered):.0%}", f"{max(seconds):.1f}"] if by == "model" else ["", ""]
        yield case, label, *cells, *last
    if case in EXAMPLES:
        yield case, "Published, worst story", *EXAMPLES[case].published, "", ""


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument(
        "--noise", type=float, default=0.02, help="of the noisy cases, over each signal's rms"
    )
    options = parser.parse_args()
    markdown(
        ["Case", "Solver", "m", "c", "k", "Intervals that cover", "Longest fit (s)"],
        (row for case in options.cases for row in rows(case, options.seeds, options.noise)),
    )
