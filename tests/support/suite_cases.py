"""One small building and a few short motions, so that the tests of suites share their compiled programs."""

import csv

import numpy as np

import swaylab
from swaylab.jobs.examples._records import earthquake

STORIES = {
    "stories": 3,
    "mass": [3000, 3000, 2000],
    "height": 3.5,
    "stiffness": [1.2e6, 8e5, 6e5],
    "damping": [5000, 3500, 2500],
}
YIELDING = {**STORIES, "spring": "bilinear", "yield_force": [22e3, 16e3, 8e3], "hardening": 0.1}
BUILDING = swaylab.ShearBuilding(**YIELDING)


def record(values, dt=0.01, name="record"):
    return swaylab.Record.from_arrays({"ground": values}, dt, {"ground": "m/s2"}, name)


def motions(count, duration=6.0):
    """Of 0.3 g, with three time steps and as many lengths as motions."""
    steps = [(0.01, 0.0025, 0.02)[seed % 3] for seed in range(count)]
    return [
        record(earthquake(seed, 3.0, duration + 0.1 * seed, dt), dt, f"quake-{seed}")
        for seed, dt in enumerate(steps)
    ]


def table(folder):
    """peaks.csv by column."""
    with (folder / "peaks.csv").open(newline="", encoding="utf-8") as file:
        names, *rows = csv.reader(file)
    assert len(set(names)) == len(names)
    numbers = np.array([row[1:] for row in rows], float)
    return {"record": [row[0] for row in rows], **dict(zip(names[1:], numbers.T, strict=True))}
