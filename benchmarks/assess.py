"""`swaylab assess` on generated and measured buildings. Errors are shares of the largest drift.

python benchmarks/assess.py [PART ...] [--first SEED] [--count N]
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from real_buildings_measured import EQUAL, FOLDER, RATE, measured
from scipy import signal
from support.assessed import BERKELEY, IMPERIAL, given, imperial
from support.real_buildings import eccentric_building, frame_building, strong_motion, yielding_frame
from support.real_motions import between_samples, generated_motion, peer_motion

import swaylab
from swaylab.methods.reconstruction.checks import interpolation


def few_floors(case, seed):
    """The roof, and one or two floors within 15% of the height of even spacing.

    A weak story is never measured.
    """
    random, n, others, weak = np.random.default_rng([10, seed]), case.stories, 1 + seed % 2, case.weak_story
    while True:
        places = [n * (i + 1) / (others + 1) + random.uniform(-0.15, 0.15) * n for i in range(others)]
        floors = [*sorted({int(np.clip(round(place), 1, n - 1)) for place in places}), n]
        if not (weak and {weak - 1, weak} <= {0, *floors}):
            return floors


def generated(seed, yielding=False):
    """A building and its event, on a real motion."""
    case = yielding_frame(seed) if yielding else frame_building(seed, fewest_stories=5)
    ground = strong_motion(case, peer_motion(seed), seed) if yielding else peer_motion(seed)
    return case, case.shake(ground, seed, few_floors(case, seed))


def peaks(displacements):
    return np.abs(np.diff(displacements, prepend=0)).max(axis=0)


def drifts(found, floors):
    """Ours with their ranges, then those of a line and a cubic through the same cleaned displacements."""
    known = found.floors.stack(f"floor.{floor}.x.displacement" for floor in floors)
    rivals = [peaks(known @ interpolation(found.heights, floors, cubic).T) for cubic in (False, True)]
    return *np.array([(x.value, x.low, x.high) for x in found.drifts]).T, *rivals


def frames(seeds, yielding=False):
    worst, covered, widths, felt = [], [], [], []
    for seed in seeds:
        case, event = generated(seed, yielding)
        found, truth = swaylab.assess(*given(case, event)), event.peak_drifts()
        floors = [channel["at"] for channel in event.channels.values()][1:]
        value, low, high, line, cubic = drifts(found, floors)
        worst.append([np.abs(x - truth).max() / truth.max() for x in (value, line, cubic)])
        covered += list((low <= truth) & (truth <= high))
        widths += list((high - low) / 2 / truth.max())
        true = np.abs(event.accelerations[..., 0]).max(axis=0)
        felt += [
            x.low <= t <= x.high for x, t in zip(found.accelerations, true, strict=True) if not x.measured
        ]
        errors = ", ".join(f"{x:.0%}" for x in worst[-1])
        print(
            f"{seed}: {case.label}, floors {floors} | {errors} | {[w.code for w in found.warnings]}",
            flush=True,
        )
    ours, line, cubic = np.mean(worst, axis=0)
    print(f"= worst story, mean of {len(worst)}: {ours:.1%}; linear {line:.1%}; cubic {cubic:.1%}")
    print(f"= medians {np.median(worst, axis=0).round(3)}; our worst {np.max(worst, axis=0)[0]:.1%}")
    print(f"= better than both in {sum(own < min(rivals) for own, *rivals in worst)}")
    print(f"= bands cover {np.mean(covered):.1%} of {len(covered)}, mean half-width {np.mean(widths):.1%}")
    print(f"= bands cover {np.mean(felt):.1%} of the inferred peak accelerations")


def imperial_county():
    found = swaylab.assess(*imperial())
    print(f"= worst: {found.worst}")
    for own in found.softening:
        print(
            f"= {own.direction}:", *(x and f"{x.value:.2f} Hz" for x in (own.before, own.during, own.after))
        )
    twist = found.floors["floor.1.twist"].values
    west, east = (
        np.abs(found.floors["story.1.y.drift"].values + arm * twist).max() for arm in (-20.85, 20.85)
    )
    print(f"= first story north-south: west end {1e3 * west:.0f} mm, east end {1e3 * east:.0f} mm")
    print(f"= warnings: {[warning.message for warning in found.warnings]}")

    ours = swaylab.assess(*imperial(without=[5])).floors["floor.3.x.displacement"].values
    base, second, fourth, roof = (
        np.loadtxt(IMPERIAL / "displacement" / f"chan_{n:02}.txt")[:5805] / 100 for n in (13, 6, 5, 4)
    )
    line = np.column_stack([second - base, roof - base]) @ interpolation(found.heights, [1, 6], False)[2]
    true, *estimates = signal.sosfiltfilt(
        signal.butter(4, 0.3, "highpass", fs=100, output="sos"), [fourth - base, ours, line]
    )
    r2 = [1 - np.mean((x - true) ** 2) / true.var() for x in estimates]
    print("= fourth floor left out, above 0.3 Hz: R2 {:.4f}; linear interpolation {:.4f}".format(*r2))


def steel_frame():
    """Only the two stories that the missing level parts are scored."""
    errors, covered, widths = [], [], []
    for name in sorted(path.stem for path in FOLDER.glob("fbgm*.npz")):
        table, levels = measured(name)
        levels = levels[:, 1:] - levels[:, :1]
        for missing, floors in ((1, [2, 3]), (2, [1, 3])):
            signals = {"table": table, **{f"level {n}": levels[:, n - 1] for n in floors}}
            channels = {f"level {n}": {"unit": "m", "at": n, "frame": "relative"} for n in floors}
            channels["table"] = {"unit": "m/s2", "at": "ground"}
            found = swaylab.assess(
                swaylab.Building(**EQUAL), swaylab.Record.from_arrays(signals, 1 / RATE), channels
            )
            truth, value, low, high, *rivals = np.array([peaks(levels), *drifts(found, floors)])[
                :, missing - 1 : missing + 1
            ]
            errors += list(np.abs(np.array([value, *rivals]) / truth - 1).T)
            covered += list((low <= truth) & (truth <= high))
            widths += list((high - low) / 2 / truth)
            print(
                f"{name} without level {missing} | {np.round(value / truth - 1, 2)} | "
                f"{[w.code for w in found.warnings]}"
            )
    for label, own in (("median", np.median(errors, axis=0)), ("worst", np.max(errors, axis=0))):
        print(
            "= {} error, of each story's own drift: {:.1%}; linear {:.1%}; cubic {:.1%}".format(label, *own)
        )
    print(f"= bands cover {np.mean(covered):.1%} of {len(covered)}, mean half-width {np.mean(widths):.1%}")


def berkeley():
    with tempfile.TemporaryDirectory() as folder:
        draft = swaylab.init(BERKELEY, Path(folder, "study.toml"), stories=13, height="3.5 m")
        found = swaylab.assess(draft.path, BERKELEY, output=folder)
    print(
        f"= gaps {draft.gaps}; faults {[(fault.channel, fault.fault) for fault in found.sensors]}\n= "
        f"{found.worst}"
    )
    print("= during:", *(f"{own.direction} {own.during.value:.2f} Hz" for own in found.softening))


def speed():
    """The whole command, on a building that twists: three sensors on each of eight levels."""
    case, random = eccentric_building(0, stories=20), np.random.default_rng(0)
    ground = np.concatenate([generated_motion(seed, components=2) for seed in range(6)])[:12_000]
    a, (x, y) = case.respond(ground)[1].reshape(12_000, 20, 3), 0.45 * np.array(case.plan)
    a = np.concatenate([np.pad(ground, ((0, 0), (0, 1)))[:, None], a], axis=1)
    study = (
        f'[structure]\nkind = "building"\nstories = 20\nheight = "3.5 m"\nplan = ["{case.plan[0]} m", '
        f'"{case.plan[1]} m"]\n'
    )
    columns = {"time (s)": np.arange(24_000) / 200}
    for floor in (0, 2, 5, 8, 11, 14, 17, 20):
        for side, (direction, east, north) in enumerate([("x", 0, y), ("y", x, 0), ("y", -x, 0)]):
            values = between_samples(a[:, floor] @ ([1, 0, -north] if direction == "x" else [0, 1, east]), 2)
            columns[f"c{floor}_{side} (m/s2)"] = values + 0.02 * values.std() * random.normal(
                size=len(values)
            )
            place = f'at = {floor}\nframe = "absolute"' if floor else 'at = "ground"'
            study += (
                f'[channels.c{floor}_{side}]\n{place}\ndirection = "{direction}"\nplan = ["{east} m", '
                f'"{north} m"]\n'
            )
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "study.toml").write_text(study)
        np.savetxt(
            Path(folder, "event.csv"),
            np.transpose(list(columns.values())),
            "%.7g",
            ",",
            header=",".join(columns),
            comments="",
        )
        began = time.perf_counter()
        command = [sys.executable, "-m", "swaylab", "assess", "study.toml", "event.csv", "-o", "out"]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(
        f"= {time.perf_counter() - began:.0f} s, {used.ru_utime + used.ru_stime:.0f} s of CPU, "
        f"{used.ru_maxrss / 1e6:.2f} GB"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parts = {
        "frames": lambda: frames(range(options.first, options.first + (options.count or 30))),
        "yielding": lambda: frames(
            range(options.first, options.first + (options.count or 15)), yielding=True
        ),
        "imperial": imperial_county,
        "steel-frame": steel_frame,
        "berkeley": berkeley,
        "speed": speed,
    }
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--first", type=int, default=0, help="the bands were calibrated on seeds from 100")
    parser.add_argument("--count", type=int)
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"no part is called {', '.join(unknown)}; choose from {', '.join(parts)}")
    for part in options.parts or parts:
        print(f"\n## {part}", flush=True)
        parts[part]()
