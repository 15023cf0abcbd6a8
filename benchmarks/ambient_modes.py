"""Modes from ambient response: accuracy over many draws, and the cost of a large record.

python benchmarks/ambient_modes.py [ROW ...] [--draws N]
"""

import argparse
import time

import numpy as np
from support.ambient import ambient, shear_modes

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
    "hour-of-64": (TALL_HERTZ[:12], TALL_SHAPES[:, :12], {"duration": 3600, "dt": 0.005}),
}
# The picking rules were settled on other seeds.
FIRST_SEED = 1000


def measure(name, draws):
    hertz, shapes, case = ROWS[name]
    errors, covered, seconds = [], [], []
    for seed in range(FIRST_SEED, FIRST_SEED + draws):
        values = ambient(seed, hertz, shapes, **case)
        start = time.perf_counter()
        survey = find_modes(values, case.get("dt", 0.01))
        seconds.append(time.perf_counter() - start)
        if len(survey.modes) != len(hertz) or len(survey.tones_hz) != ("tone" in case):
            continue
        for mode, true in zip(survey.modes, hertz, strict=True):
            pairs = [(mode.frequency_hz, true), (mode.damping_ratio, 0.02)]
            errors.append([found.value / truth - 1 for found, truth in pairs])
            covered.append(
                [found.low is not None and found.low < truth < found.high for found, truth in pairs]
            )
    rms, cover = np.sqrt(np.mean(np.square(errors), axis=0)), np.mean(covered, axis=0)
    return (
        f"| {name} | {len(errors) // len(hertz)} of {draws} | {rms[0]:.2%} | {rms[1]:.1%} "
        f"| {cover[0]:.0%}, {cover[1]:.0%} | {np.median(seconds):.2f} |"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(ROWS))
    parser.add_argument("--draws", type=int, default=20)
    arguments = parser.parse_args()
    print("| Case | Right count | Frequency error | Damping error | Intervals cover | Seconds |")
    print("|---|---|---|---|---|---|")
    for row in arguments.rows or ROWS:
        print(measure(row, 1 if row == "hour-of-64" else arguments.draws), flush=True)
