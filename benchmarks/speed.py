"""Speed and scale: beside OpenSeesPy, under ten times the work, and as whole commands.

    python benchmarks/speed.py [opensees] [scaling] [commands]

With no argument all three parts run. Use a quiet Linux machine. Each part prints Markdown tables.
"""

import argparse
import tempfile
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import jax
import numpy as np
import speed_opensees as opensees
from speed_cases import SCALES, Building, command, cpu_seconds, ground_record, motion_files, one_core
from speed_scaling import scaling
from support import markdown

import swaylab
from swaylab.records.channels import RecordOptions
from swaylab.records.preparing import prepare
from swaylab.solvers import envelopes
from swaylab.solvers.runs import Runs
from swaylab.study.loading import known_model


class Case(NamedTuple):
    """OpenSees is timed on `sampled` of the runs. Its Newmark run at `fine_step` is the reference."""

    building: Building
    sampled: int
    fine_step: float


MAIN = Case(Building(10), 20, 0.001)
OTHERS = (
    Case(Building(3), 10, 0.0005),
    Case(Building(50), 3, 0.001),
    Case(Building(10, "bouc-wen"), 4, 0.00025),
    Case(Building(10, "menegotto-pinto"), 5, 0.0005),
)


class Row(NamedTuple):
    """Seconds a run, and the worst error of any story's peak drift in the sampled runs."""

    label: str
    seconds: float
    compiling: float
    error: float
    rivals: list


def model_of(building):
    return known_model(building.structure(), {}, RecordOptions())


def beside_opensees(files, scratch):
    model = model_of(MAIN.building)
    records = [prepare(swaylab.read(file), model.channels, model.options, inputs_only=True) for file in files]
    runs = Runs(records, np.repeat(np.arange(len(records)), len(SCALES)), np.tile(SCALES, len(records)), {})
    with one_core():
        main, *singles = compare(MAIN, runs, opensees.EXPLICIT, scratch)
        fastest = [main.rivals[1].setting]
        others = [compare(case, runs, fastest, scratch)[0] for case in OTHERS]
        swaylab.save(model, scratch / "model.sway")
        options = "--scales", ",".join(map(str, SCALES)), "--drift-limits", "1%,2%", "-o", scratch / "suite"
        cold, warm = (
            command(scratch / "suite-cache", "suite", scratch / "model.sway", *files, *options) for _ in "12"
        )

    count, length = len(runs.motion), np.mean([record.time[-1] for record in records])
    print(f"\n{main.label}, {len(records)} motions of about {length:.0f} s, {len(SCALES)} scales, one core\n")
    print_main(main, count, cold, warm)
    print(f"\nEvery case, warm, a run; the explicit setting is {fastest[0]}\n")
    print_cases([main, *others, *singles])
    print("\nPeak drifts of every run, against swaylab with a finer step and tolerance\n")
    errors = {case.building: own_errors(case.building, runs) for case in (MAIN, *OTHERS)}
    markdown(
        ["Case", "Median error", "Worst error", f"Runs past 1%, of {count}"],
        [
            [building, f"{np.median(e):.2%}", f"{e.max():.2%}", (e > 0.01).sum()]
            for building, e in errors.items()
        ],
    )


def print_main(main, count, cold, warm):
    rivals = [*main.rivals, *(rival.with_hindsight() for rival in main.rivals)]
    seconds = {
        "swaylab, warm": main.seconds * count,
        f"swaylab, with {main.compiling:.1f} s of compiling": main.seconds * count + main.compiling,
        "`swaylab suite`, whole command, warm cache": warm.wall,
        "`swaylab suite`, whole command, cold": cold.wall,
        **{f"OpenSeesPy, {rival.setting} at {rival.step}": rival.seconds * count for rival in rivals},
    }
    markdown(
        ["Solver", f"{count} runs (s)", "Times Newmark", "Times explicit"],
        [
            [label, f"{s:.3g}", *(times(r.seconds * count / s) for r in main.rivals)]
            for label, s in seconds.items()
        ],
    )


def print_cases(rows):
    def cells(row):
        own = f"{1000 * row.seconds:.3g} ms, {row.error:.2%}", f"{row.compiling:.1f} s"
        rivals = (f"{1000 * rival.seconds:.0f} ms at {rival.step}" for rival in row.rivals)
        return [row.label, *own, *rivals, *(times(rival.seconds / row.seconds) for rival in row.rivals)]

    columns = [
        "Case",
        "swaylab, worst error",
        "Compiling",
        "Newmark",
        "Explicit",
        "Times Newmark",
        "Times explicit",
    ]
    markdown(columns, map(cells, rows))


def times(ratio):
    return f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.1f}"


def sampled(case, runs):
    """The numbers of some runs, spread over motions and scales, and each one's (ground, dt)."""
    motions = (np.arange(case.sampled) + 0.5) * len(runs.records) // case.sampled
    chosen = (motions * len(SCALES) + (-1 - 3 * np.arange(case.sampled)) % len(SCALES)).astype(int)
    records = [runs.records[motion] for motion in runs.motion[chosen]]
    return chosen, [(s * r["ground"].values, r.dt) for s, r in zip(runs.scale[chosen], records, strict=True)]


def share(runs, first, count):
    motion, scale = runs.motion[first : first + count], runs.scale[first : first + count]
    return Runs(runs.records[motion[0] : motion[-1] + 1], motion - motion[0], scale, {})


def timed(label, work, count, references, rivals, chosen=slice(None)):
    """`work` gives the peak drifts of `count` runs, of which the `chosen` ones have references."""
    jax.clear_caches()
    found = []
    first, warm = cpu_seconds(lambda: found.extend(work())), cpu_seconds(work, 2)
    return Row(
        label, warm / count, first - warm, opensees.error(np.vstack(found)[chosen], references), rivals
    )


def compare(case, runs, explicit, scratch):
    """The case's row and, for the main case, those of its sampled runs made one at a time."""
    building, (chosen, sample) = case.building, sampled(case, runs)
    references = np.array([opensees.reference(building, *run, case.fine_step, scratch) for run in sample])
    newmark, *others = (
        opensees.time_setting(building, sample, references, s, scratch) for s in ("Newmark", *explicit)
    )
    rivals = newmark, min(others, key=lambda timing: timing.seconds)

    model = model_of(building)
    finder, size = model.peak_finder(), model.peak_finder().runs_at_once

    def peaks(firsts, count):
        return [finder.peaks(share(runs, first, count)).largest[:, : building.stories] for first in firsts]

    def histories():
        drifts = [f"story.{story + 1}.drift" for story in range(building.stories)]
        return [np.abs(model.simulate(ground_record(*run)).stack(drifts)).max(axis=0) for run in sample]

    # OpenSees takes a fixed time a step, so its time on the sample scales with the length of the motions.
    durations = np.array([record.dt * (record.samples - 1) for record in runs.records])[runs.motion]
    per_run = [timing.times(durations.mean() / durations[chosen].sum()) for timing in rivals]
    count = len(runs.motion)
    rows = [
        timed(str(building), lambda: peaks(range(0, count, size), size), count, references, per_run, chosen)
    ]
    if case == MAIN:
        alone = [timing.with_hindsight().times(1 / case.sampled) for timing in rivals]
        rows.append(
            timed("One record at a time, `suite`", lambda: peaks(chosen, 1), case.sampled, references, alone)
        )
        rows.append(timed("One record at a time, `simulate`", histories, case.sampled, references, alone))
    return rows


def own_errors(building, runs):
    """For each run, the largest error of any story's peak drift."""
    finder = model_of(building).peak_finder()
    stricter = {"DRIFT_TOLERANCE": envelopes.DRIFT_TOLERANCE / 10, "FIRST_STEP": envelopes.FIRST_STEP / 8}
    with mock.patch.multiple(envelopes, **stricter):
        fine = finder.peaks(runs).largest
    return np.abs(finder.peaks(runs).largest / fine - 1)[:, : building.stories].max(axis=1)


def commands(files, scratch):
    cache, model = scratch / "cache", scratch / "building.sway"
    swaylab.save(model_of(MAIN.building), model)
    many = ",".join(f"{scale:.4f}" for scale in np.linspace(SCALES[0], SCALES[-1], 100_000 // len(files)))
    lines = {
        "`swaylab --help`": ["--help"],
        "`swaylab inspect` on an AT2 file": ["inspect", files[0]],
        "`swaylab example three-story`, cold": ["example", "three-story", "-o", scratch / "cold"],
        "`swaylab example three-story`, warm cache": ["example", "three-story", "-o", scratch / "warm"],
        "`swaylab suite`, 100,000 runs of 10 stories": [
            "suite",
            model,
            *files,
            "--scales",
            many,
            "--drift-limits",
            "1%,2%",
            "-o",
            scratch / "many",
        ],
    }
    used = {label: command(cache, *words) for label, words in lines.items()}
    print("\nWhole commands, on all cores\n")
    markdown(
        ["Command", "Wall (s)", "CPU (s)", "Peak memory (MB)"],
        [[label, f"{u.wall:.2f}", f"{u.cpu:.2f}", f"{u.megabytes:.0f}"] for label, u in used.items()],
    )


PARTS = {"opensees": beside_opensees, "scaling": scaling, "commands": commands}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    chosen = parser.parse_args().parts or list(PARTS)
    if unknown := set(chosen) - set(PARTS):
        parser.error(f"no part is named {unknown.pop()}")
    jax.config.update("jax_enable_compilation_cache", False)
    with tempfile.TemporaryDirectory() as folder:
        files = motion_files(Path(folder))
        for name in chosen:
            PARTS[name](files, Path(folder))


if __name__ == "__main__":
    main()
