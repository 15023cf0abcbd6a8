"""A linear oscillator on moving ground, simulated by SciPy: a model that needs no fitting and no JAX."""

from dataclasses import dataclass, field

import numpy as np
from scipy import signal

from swaylab.estimation.problem import Problem
from swaylab.models.base import Model
from swaylab.records.channels import Channel
from swaylab.records.record import Record, Signal

CHANNELS = {
    "ground": Channel(quantity="acceleration", at="ground", role="input"),
    "roof": Channel(quantity="acceleration", frame="absolute", role="output"),
    "drift": Channel(quantity="displacement", frame="relative", role="output"),
}


def respond(ground, dt, hertz=1.0, damping=0.02):
    w = 2 * np.pi * hertz
    numerators = {"roof": [2 * damping * w, w**2], "drift": [-1]}
    responses = {}
    for name, numerator in numerators.items():
        b, a, _ = signal.cont2discrete((numerator, [1, 2 * damping * w, w**2]), dt, method="foh")
        responses[name] = signal.lfilter(b.ravel(), a, ground)
    return responses


def event(seed, amplitude=1.0, dt=0.01, duration=30.0, noise=0.0, **oscillator):
    random = np.random.default_rng(seed)
    time = np.arange(0, duration, dt)
    knots = np.arange(0, duration, 0.04)
    ground = np.interp(time, knots, random.normal(size=len(knots))) * time * np.exp(-time / 4)
    ground *= amplitude / np.abs(ground).max()
    values = {
        name: clean + noise * clean.std() * random.normal(size=len(time))
        for name, clean in respond(ground, dt, **oscillator).items()
    }
    values["ground"] = ground
    signals = {name: Signal(v, dt, quantity=CHANNELS[name].quantity) for name, v in values.items()}
    return Record(signals, f"event-{seed}.csv")


def problem(train, channels=CHANNELS):
    return Problem(structure=None, channels=channels, train=train)


@dataclass(frozen=True, eq=False, kw_only=True)
class Toy(Model):
    """`seen` keeps what the model was handed."""

    kind = "toy"
    gain: float = 1.0
    seen: list = field(default_factory=list)

    def predict(self, inputs):
        self.seen.append(inputs)
        ground = inputs["ground"].values if "ground" in inputs else np.zeros(inputs.samples)
        return Record({k: Signal(self.gain * v, inputs.dt) for k, v in respond(ground, inputs.dt).items()})

    def predict_after(self, lead_in, inputs):
        self.seen.append(lead_in)
        return self.predict(inputs)

    def pack(self):
        return {}, {}

    @classmethod
    def unpack(cls, data, arrays, **shared):
        return cls(**shared)
