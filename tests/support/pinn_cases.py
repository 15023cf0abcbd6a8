"""The experiments of Moradi et al. (2023), and a truck on a bridge: exact signals, and what to fit to them.

Every signal comes from a closed form written here, not from the simulator.
"""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy.special import ellipj

import swaylab
from swaylab.base.units import GRAVITY
from swaylab.mechanics.structures.beam import Beam
from swaylab.records.channels import Channel
from swaylab.records.record import Record

ORDER = {"displacement": 0, "velocity": 1, "acceleration": 2}
UNIT = {"displacement": "m", "velocity": "m/s", "acceleration": "m/s2"}


@dataclass(frozen=True)
class Case:
    """`signal(values, t)` gives the readings as (time, sensor). `truth` holds the values that are unknown to
    a fit; `estimates(fit)` gives those among them that are compared."""

    structure: object
    channels: dict
    time: np.ndarray
    signal: Callable
    truth: dict
    estimates: Callable
    noise: float = 0.01
    options: dict = field(default_factory=dict)

    def record(self, seed):
        clean = self.signal(self.truth, self.time)
        noisy = clean + self._deviations() * np.random.default_rng(seed).normal(size=clean.shape)
        units = {name: UNIT[channel.quantity] for name, channel in self.channels.items()}
        return Record.from_arrays(dict(zip(self.channels, noisy.T, strict=True)), self.time[1], units)

    def fit(self, method, seed):
        return swaylab.fit(self.structure, self.record(seed), self.channels, method=method, **self.options)

    def errors(self, fit):
        """Signed, in percent."""
        return {name: 100 * (value / self.truth[name] - 1) for name, value in self.estimates(fit).items()}

    def bounds(self):
        """The Cramer-Rao bound on each value's standard deviation, in percent."""
        sizes = {name: abs(value) or 1.0 for name, value in self.truth.items()}
        columns = []
        for name, value in self.truth.items():
            up, down = (
                self.signal({**self.truth, name: value + h * sizes[name]}, self.time) for h in (1e-7, -1e-7)
            )
            columns.append(((up - down) / 2e-7 / self._deviations()).ravel())
        deviations = np.linalg.norm(np.linalg.pinv(np.column_stack(columns), 1e-12), axis=1)
        return dict(zip(self.truth, (100 * deviations).tolist(), strict=True))

    def _deviations(self):
        return self.noise * np.sqrt(np.mean(self.signal(self.truth, self.time) ** 2, axis=0))


def decay(omega, zeta, x0, v0, t, order=0):
    """The free vibration from x0 and v0, or a derivative of it."""
    pole = omega * (-zeta + 1j * np.sqrt(1 - zeta**2))
    return ((x0 - 1j * (v0 - pole.real * x0) / pole.imag) * pole**order * np.exp(pole * t)).real


def moving_force(omega, zeta, rate, duration, t, order=0):
    """q'' + 2 zeta w q' + w^2 q = sin(rate t) from t = 0 to `duration`, from rest (Fryba, 1972)."""
    steady = 1 / (omega**2 - rate**2 + 2j * zeta * omega * rate)

    def on_span(t, order):
        forced = (steady * (1j * rate) ** order * np.exp(1j * rate * t)).imag
        return forced - decay(omega, zeta, steady.imag, rate * steady.real, t, order)

    after = decay(omega, zeta, on_span(duration, 0), on_span(duration, 1), np.maximum(t - duration, 0), order)
    return np.where(t < 0, 0, np.where(t <= duration, on_span(np.maximum(t, 0), order), after))


def crossing(length, mass_per_length, omega, zeta, axles, speed, t, order=0, modes=6):
    """The modal coordinates as (time, mode), under `axles` that are each an offset and a mass."""
    q, duration = np.zeros((len(t), modes)), length / speed
    for j in range(1, modes + 1):
        for offset, mass in axles:
            unit = moving_force(omega * j**2, zeta, j * np.pi / duration, duration, t - offset / speed, order)
            q[:, j - 1] -= 2 * mass * GRAVITY / (mass_per_length * length) * unit
    return q


def shapes(places, modes):
    """As (mode, place), for places in spans."""
    return np.sin(np.pi * np.outer(np.arange(1, modes + 1), places))


def sensors(kind, places):
    # The paper's sensors have no offset, and none is fitted.
    return {f"s{n}": Channel(quantity=kind, at=float(x), offset=False) for n, x in enumerate(places, 1)}


def modal_estimates(count):
    def estimates(fit):
        omegas = {f"w{j}": 2 * np.pi * m.frequency_hz.value for j, m in enumerate(fit.modes[:count], 1)}
        return {**omegas, "zeta": fit.modes[0].damping_ratio.value}

    return estimates


def load_estimates(fit):
    return {"mass": fit.parameters["load.axle.1.mass"].value, "speed": fit.parameters["load.speed"].value}


def linear(
    omega=2**0.5, zeta=0.005, periods=3, samples=1000, noise=0.01, kinds=("displacement",), x0=1, v0=0
):
    """Experiment 1."""

    def signal(v, t):
        return np.column_stack(
            [decay(v["w1"], v["zeta"], v["x0"], v["v0"], t, ORDER[kind]) for kind in kinds]
        )

    channels = {kind: Channel(quantity=kind, offset=False) for kind in kinds}
    time = np.linspace(0, periods * 2 * np.pi / omega, samples)
    truth = {"w1": omega, "zeta": zeta, "x0": x0, "v0": v0}
    return Case(swaylab.Oscillator(mass=1), channels, time, signal, truth, modal_estimates(1), noise)


def cubic(kbar=2, x0=1, samples=10_000):
    """Experiment 2: two cycles of x'' + kbar^2 x^3 = 0."""

    def signal(v, t):
        return (v["x0"] * ellipj(v["kbar"] * v["x0"] * t + v["phase"], 0.5)[1])[:, None]

    def estimates(fit):
        return {"kbar": np.sqrt(fit.parameters["cubic_stiffness"].value)}

    structure = swaylab.Oscillator(mass=1, spring="cubic", stiffness=0, damping=0)
    channels = {"x": Channel(quantity="displacement", offset=False)}
    time = np.linspace(0, 2 * 7.4163 / (kbar * x0), samples)
    return Case(structure, channels, time, signal, {"kbar": kbar, "x0": x0, "phase": 0.0}, estimates)


def _free_beam(stiffness, starts, places, kind, duration, fitted, compared, samples, **options):
    modes = range(1, len(starts) + 1)

    def signal(v, t):
        q = [decay(v[f"w{j}"], v["zeta"], v[f"q{j}"], v[f"v{j}"], t, ORDER[kind]) for j in modes]
        return np.column_stack(q) @ shapes(places, len(starts))

    truth = {"zeta": 0.005}
    for j, (q, v) in enumerate(starts, 1):
        truth |= {f"w{j}": (j * np.pi) ** 2 * stiffness**0.5, f"q{j}": q, f"v{j}": v}
    beam, time = Beam(length=1, mass_per_length=1, modes=fitted), np.linspace(0, duration, samples)
    return Case(beam, sensors(kind, places), time, signal, truth, modal_estimates(compared), options=options)


def beam_a(fitted=3, simulated=6, samples=1000, places=(0.25, 0.5, 0.75)):
    """Experiment 3."""
    starts = [(0.01 / j**2, 0.0) for j in range(1, simulated + 1)]
    return _free_beam(0.005, starts, places, "displacement", 18, fitted, 3, samples)


def beam_b(kind="displacement", fitted=2, simulated=6, samples=1000, low_pass=None):
    """Experiment 4: the free decay after four loads have left."""
    train, left = [(0.2 * n, 0.05) for n in range(4)], np.array([12.8])
    q, v = (
        crossing(1, 1, np.pi**2 * 0.03**0.5, 0.005, train, 0.125, left, order, simulated)[0]
        for order in (0, 1)
    )
    options = {"band": (0, low_pass)} if low_pass else {}
    return _free_beam(
        0.03, list(zip(q, v, strict=True)), [0.3, 0.5, 0.7], kind, 11, fitted, 2, samples, **options
    )


def moving_load(mass=0.05, speed=0.125, kind="displacement", fitted=2, simulated=6, samples=1000):
    """Experiment 5."""
    places = [0.3, 0.5, 0.7]

    def signal(v, t):
        q = crossing(
            1, 1, np.pi**2 * 0.03**0.5, 0.005, [(0, v["mass"])], v["speed"], t, ORDER[kind], simulated
        )
        return q @ shapes(places, simulated)

    known = {"length": 1, "mass_per_length": 1, "bending_stiffness": 0.03, "damping_ratio": 0.005}
    beam, time = Beam(**known, modes=fitted, load={"entry_time": 0}), np.linspace(0, 1 / speed, samples)
    return Case(beam, sensors(kind, places), time, signal, {"mass": mass, "speed": speed}, load_estimates)


def truck(kind="displacement", fitted=3, entry=0.73):
    """A 20 t axle at 25 m/s on a 30 m span of 12 t/m, 4 Hz and 2% damping. The sensor's offset is fitted."""
    omega = 2 * np.pi * 4

    def signal(v, t):
        q = crossing(30, 12e3, omega, 0.02, [(0, v["mass"])], v["speed"], t - v["entry"], ORDER[kind])
        return q @ shapes([0.5], 6) + v["offset"]

    known = {"length": 30, "mass_per_length": 12e3, "bending_stiffness": 12e3 * omega**2 * (30 / np.pi) ** 4}
    beam = Beam(**known, damping_ratio=0.02, modes=fitted, load={})
    channels, time = {"midspan": Channel(quantity=kind, at=15.0)}, np.arange(0, entry + 30 / 25 + 1, 1 / 200)
    truth = {"mass": 20e3, "speed": 25.0, "entry": entry, "offset": 0.0}
    return Case(beam, channels, time, signal, truth, load_estimates, noise=0.02)


def assert_near_the_bound(case, fit):
    bounds = case.bounds()
    assert not fit.warnings
    assert all(abs(error) < 4 * bounds[name] for name, error in case.errors(fit).items())
