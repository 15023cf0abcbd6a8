"""Whole fits give intervals that cover the truth, and are no wider than they need be."""

import numpy as np
from buildings import CHANNELS, DAMPING, DT, MASS, STIFFNESS, event
from references import covers

import swaylab

TRUTH = {
    f"story.{n + 1}.{key}": v[n]
    for key, v in (("stiffness", STIFFNESS), ("damping", DAMPING))
    for n in (0, 1)
}


def test_intervals_allow_for_correlated_noise():
    clean, covered, errors = event(0, noise=0), [], []
    for seed in range(8):
        white = np.random.default_rng(seed).normal(size=(2, clean.samples + 14))
        signals = {name: signal.values for name, signal in clean.signals.items()}
        for name, noise in zip(("floor", "roof"), white, strict=True):
            signals[name] = signals[name] + 0.02 * np.convolve(noise, np.ones(15), "valid")
        building, record = (
            swaylab.ShearBuilding(stories=2, mass=MASS),
            swaylab.Record.from_arrays(signals, DT),
        )
        found = swaylab.fit(building, record, CHANNELS, interpolation="linear").parameters
        covered += [covers(found[name], value) for name, value in TRUTH.items()]
        errors += [
            3.92 * (found[n].value - value) / (found[n].high - found[n].low) for n, value in TRUTH.items()
        ]
    assert np.mean(covered) >= 0.85
    # In standard deviations as stated, so this is 1 for perfect intervals.
    assert np.sqrt(np.mean(np.square(errors))) > 0.5
