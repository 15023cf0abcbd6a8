"""What against_release.py times in each release. It uses documented names only, and prints JSON."""

import json
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from support.references import linear_building, with_noise

import swaylab


def seconds(work):
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def suite(folder):
    """Ten bilinear stories under 100 motions in memory, as in speed.py, with the table and the report."""
    taper = 1 - 0.75 * (np.arange(10) / 10) ** 2
    building = swaylab.ShearBuilding(
        stories=10,
        mass=1e5,
        height=3.5,
        spring="bilinear",
        stiffness=2e8 * taper,
        yield_force=1.5e6 * taper,
        hardening=0.05,
        damping_model={"kind": "rayleigh", "ratio": 0.05},
    )
    kept = np.load(Path(folder) / "motions.npz")
    motions = [shaking(kept[f"arr_{n}"], float(dt), str(n)) for n, dt in enumerate(kept["dt"])]

    def run(scales):
        with tempfile.TemporaryDirectory() as output:
            return seconds(
                lambda: swaylab.suite(building, motions, output, scales=np.linspace(0.5, 5, scales))
            )

    return {
        "`suite`, 1,000 runs, warm (s)": min(run(10) for _ in range(3)),
        "`suite`, 5,000 runs (s)": run(50),
    }


def hybrid(_):
    """The median step against the virtual laboratory, in the same process."""
    frame = {"mass": 1e3, "stiffness": 4e6, "damping": 4e3, "spring": "bouc-wen", "yield_force": 2e4}
    building = swaylab.Setup(
        structure=swaylab.ShearBuilding(stories=3, hardening=0.1, **frame),
        specimen=swaylab.Specimen(stiffness=2e5),
        actuator=swaylab.Actuator(delay=0.004, compensator="ats", expected_delay=0.004),
        loop=swaylab.Loop(dt=1 / 1024),
    )
    oscillator = swaylab.Setup(
        structure=swaylab.Oscillator(mass=1, stiffness=60, damping=0.8),
        specimen=swaylab.Specimen(stiffness=20),
        loop=swaylab.Loop(dt=0.02),
    )
    surrogate = swaylab.load(Path(__file__).parents[1] / "tests" / "saved" / "hybrid-surrogate.sway")

    def step(setup, dt, **options):
        ground = shaking(0.5 * np.sin(0.1 * np.arange(2000)) * np.hanning(2000), dt)
        runs = [swaylab.hybrid_test(setup, ground, **options) for _ in range(3)]
        assert all(run.stop is None for run in runs), runs[0].stop
        return min(1e6 * np.median(run.history.step_times) for run in runs)

    return {
        "Hybrid step, three yielding stories with ATS (µs)": step(building, 0.0025),
        "Hybrid step, surrogate (µs)": step(oscillator, 0.05, surrogate=surrogate),
    }


def records(count):
    """Three linear stories. Each record of 10 s has unknowns of its own: its start and its offsets."""
    mass, stiffness, damping = [3e3, 3e3, 2e3], [1.2e6, 8e5, 6e5], [5e3, 3.5e3, 2.5e3]
    channels = {f"a{n}": swaylab.Channel(unit="m/s2", at=n, frame="absolute") for n in (1, 2, 3)}
    channels["ground"] = swaylab.Channel(unit="m/s2", at="ground")

    def event(seed):
        random = np.random.default_rng(seed)
        ground = random.normal(size=1200)
        floors = with_noise(linear_building(mass, stiffness, damping, 0.01, ground)[1], 0.05, random)
        signals = np.c_[floors + 0.05 * random.normal(size=3), ground][200:]
        return swaylab.Record.from_arrays(dict(zip(channels, signals.T, strict=True)), 0.01, name=str(seed))

    def fit(events):
        return swaylab.fit(swaylab.ShearBuilding(stories=3, mass=mass), events, channels, initial="fitted")

    events = [event(seed) for seed in range(int(count))]
    fit(events[:2])
    began = time.process_time()
    found = fit(events).parameters
    return {
        "CPU (s)": time.process_time() - began,
        "Peak memory (MB)": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1000,
        "Worst stiffness error (%)": max(
            100 * abs(found[f"story.{n}.stiffness"].value / k - 1) for n, k in enumerate(stiffness, 1)
        ),
    }


def shaking(values, dt, name="shaking"):
    return swaylab.Record.from_arrays({"ground": values}, dt, {"ground": "m/s2"}, name)


if __name__ == "__main__":
    print(json.dumps({"suite": suite, "hybrid": hybrid, "records": records}[sys.argv[1]](sys.argv[2])))
