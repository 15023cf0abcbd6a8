"""Roving setups merged through their references: generated ones of unlike strength, and a measured tower.

python benchmarks/setups.py [ROW ...] [--draws N]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from support.ambient import setups, shear_modes
from support.heritage_court import MAIN_HZ, write_study
from support.references import DATA

import swaylab

HERTZ, SHAPES = (array[..., :4] for array in shear_modes(9, 1.1))
THREE = {"references": [8], "rovers": [[0, 1, 2], [3, 4, 5], [6, 7]], "strengths": [1, 0.2, 4]}
# Name: the frequencies, and what differs from three setups of 300 s at 50 Hz with the roof as reference.
ROWS = {
    "unlike-strength": (HERTZ, {}),
    "shifted": (HERTZ, {"shift": 0.02, "stray": 0.005}),
    "weak-setup": (HERTZ, {"strengths": [1, 0.03, 4]}),
    "close-modes": ([1.1, 1.16, 5.3, 7.2], {"references": [4, 8], "rovers": [[0, 1, 2], [3, 5], [6, 7]]}),
}
# The rules for merging were settled on other seeds.
FIRST_SEED = 1000


def generated(name, draws, first_seed=FIRST_SEED):
    hertz, case = ROWS[name]
    macs, errors, covered, right = [], [], [], 0
    for seed in range(first_seed, first_seed + draws):
        made = setups(seed, hertz, SHAPES, **THREE | case, duration=300, dt=0.02)
        found = swaylab.modes(
            [swaylab.Record.from_arrays({str(r): v for r, v in s.items()}, 0.02) for s in made]
        )
        if len(found.modes) != len(hertz):
            continue
        right += 1
        for mode, true_hz, true in zip(
            found.modes, hertz, SHAPES[list(map(int, found.channels))].T, strict=True
        ):
            shape = np.array(mode.shape)
            true = true * (true @ shape) / (true @ true)
            macs.append((true @ true) / (shape @ shape))
            errors.append(mode.frequency_hz.value / true_hz - 1)
            inside = np.mean((mode.shape_low < true) & (true < mode.shape_high))
            covered.append([mode.frequency_hz.low < true_hz < mode.frequency_hz.high, inside])
    cover = np.mean(covered, axis=0)
    return (
        f"| {name} | {right} of {draws} | {np.median(macs):.4f}, {min(macs):.4f} "
        f"| {np.sqrt(np.mean(np.square(errors))):.2%} | {cover[0]:.0%}, {cover[1]:.0%} |"
    )


def heritage_court():
    with tempfile.TemporaryDirectory() as folder:
        found = swaylab.modes(write_study(Path(folder), DATA / "heritage-court-tower"))
    print(f"\nHeritage Court Tower: {len(found.channels)} channels")
    print("| Frequency (Hz) | From the reference | Damping | Widest interval of the shape | Confidence |")
    print("|---|---|---|---|---|")
    for mode in found.modes:
        hertz = mode.frequency_hz.value
        error = min((hertz / main - 1 for main in MAIN_HZ), key=abs)
        apart = f"{error:+.2%}" if abs(error) < 0.03 else ""
        print(
            f"| {hertz:.3f} | {apart} | {mode.damping_ratio.value:.1%} "
            f"| {np.subtract(mode.shape_high, mode.shape).max():.2f} | {'; '.join(mode.doubts) or 'sure'} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join([*ROWS, "heritage-court"]))
    parser.add_argument("--draws", type=int, default=20)
    arguments = parser.parse_args()
    rows = arguments.rows or [*ROWS, "heritage-court"]
    if chosen := [row for row in rows if row != "heritage-court"]:
        print("| Case | Right count | MAC (median, least) | Frequency error | Intervals cover |")
        print("|---|---|---|---|---|")
        for row in chosen:
            print(generated(row, arguments.draws), flush=True)
    if "heritage-court" in rows:
        heritage_court()
