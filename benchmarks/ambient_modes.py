"""Modes from ambient response: accuracy over many draws, and the cost of a large record.

python benchmarks/ambient_modes.py [ROW ...] [--draws N]
"""

import argparse
import time

import numpy as np
from support.ambient import ambient, machine, shear_modes

from swaylab.methods.subspace import find_modes

HERTZ, SHAPES = shear_modes()
TALL_HERTZ, TALL_SHAPES = shear_modes(64, 0.4)
# Name: the frequencies, the shapes, and what differs from 600 s at 100 Hz with 2% damping and 5% noise.
ROWS = {
    "three-story": (HERTZ, SHAPES, {"tone": 12}),
    "ground-shaken": (HERTZ, SHAPES, {"tone": 12, "ground": True}),
    "roof-only": (HERTZ, SHAPES[2:], {"tone": 12, "ground": True}),
    "noisy": (HERTZ, SHAPES, {"noise": 2.0}),
    "close-modes": (np.array([2, 2.04, 5]), SHAPES, {}),
    "one-minute": (HERTZ, SHAPES, {"duration": 60}),
    "short-slow": (np.array([1.3, 3.7]), [[0.8, 0.45], [1, -0.8]], {"duration": 100, "dt": 1 / 16}),
    "wandering-machine": (HERTZ, SHAPES, {"wander": 0.02}),
    "eight-channels": (*shear_modes(8, 1.5), {}),
    "hour-of-64": (TALL_HERTZ[:12], TALL_SHAPES[:, :12], {"duration": 3600, "dt": 0.005}),
}
# The picking rules were settled on other seeds.
FIRST_SEED = 1000


def measure(name, draws):
    hertz, shapes, case = ROWS[name]
    errors, covered, inside, seconds = [], [], [], []
    for seed in range(FIRST_SEED, FIRST_SEED + draws):
        values = ambient(seed, hertz, shapes, **{key: case[key] for key in case if key != "wander"})
        if "wander" in case:
            values += 0.5 * values.std(axis=0) * machine(seed, 4, case["wander"], 600, 0.01)
        start = time.process_time()
        survey = find_modes(values, case.get("dt", 0.01))
        seconds.append(time.process_time() - start)
        if len(survey.modes) != len(hertz) or len(survey.tones_hz) != ("tone" in case or "wander" in case):
            continue
        for mode, true, shape in zip(survey.modes, hertz, np.transpose(shapes), strict=True):
            shape = shape * (shape @ mode.shape) / (shape @ shape)
            inside.append(np.mean((mode.shape_low < shape) & (shape < mode.shape_high)))
            pairs = [(mode.frequency_hz, true), (mode.damping_ratio, 0.02)]
            errors.append([found.value / truth - 1 for found, truth in pairs])
            covered.append(
                [found.low is not None and found.low < truth < found.high for found, truth in pairs]
            )
    rms, cover = np.sqrt(np.mean(np.square(errors), axis=0)), np.mean(covered, axis=0)
    of_shapes = f", {np.mean(inside):.0%}" if len(shapes) > 1 else ""
    return (
        f"| {name} | {len(errors) // len(hertz)} of {draws} | {rms[0]:.2%} | {rms[1]:.1%} "
        f"| {cover[0]:.0%}, {cover[1]:.0%}{of_shapes} | {np.median(seconds):.2f} |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--draws", type=int, default=20)
    arguments = parser.parse_args()
    print("| Case | Right count | Frequency error | Damping error | Intervals cover | CPU seconds |")
    print("|---|---|---|---|---|---|")
    for row in arguments.rows or ROWS:
        print(measure(row, 1 if row == "hour-of-64" else arguments.draws), flush=True)
