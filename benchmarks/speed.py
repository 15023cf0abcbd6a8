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
from references import markdown
from speed_cases import SCALES, Building, command, cpu_seconds, ground_record, motion_files, one_core
from speed_scaling import scaling

import swaylab
from swaylab.mechanics import envelopes
from swaylab.mechanics.runs import Runs
from swaylab.records.channels import RecordOptions
from swaylab.records.preparing import prepare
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
        main = compare(MAIN, runs, opensees.EXPLICIT, scratch)
        fastest = [main.rivals[1].setting]
        others = [compare(case, runs, fastest, scratch) for case in OTHERS]
        singles = single_record(records, fastest, scratch)
        swaylab.save(model, scratch / "model.sway")
        options = "--scales", ",".join(map(str, SCALES)), "--drift-limits", "1%,2%", "-o", scratch / "suite"
        cold, warm = (
            command(scratch / "suite-cache", "suite", scratch / "model.sway", *files, *options) for _ in "12"
        )

    count, (newmark, explicit) = len(runs.motion), main.rivals
    print(f"\n{main.label}, {len(records)} motions at {len(SCALES)} scales, on one core\n")
    rows = [
        ("swaylab, warm", main.seconds * count),
        (f"swaylab, with {main.compiling:.1f} s of compiling", main.seconds * count + main.compiling),
        ("`swaylab suite`, whole command, warm cache", warm.wall),
        ("`swaylab suite`, whole command, cold", cold.wall),
        *((f"OpenSeesPy, {r.setting} at {r.step} s", r.seconds * count) for r in main.rivals),
        *(
            (f"OpenSeesPy, {r.setting}, each run at its own best step", r.seconds_with_hindsight * count)
            for r in main.rivals
        ),
    ]
    markdown(
        ["Solver", f"{count} runs (s)", "Times Newmark", "Times explicit"],
        [
            [label, f"{s:.3g}", *(times(r.seconds * count / s) for r in (newmark, explicit))]
            for label, s in rows
        ],
    )
    print(f"\nEvery case, warm; the explicit setting is {explicit.setting}\n")
    markdown(
        [
            "Case",
            "swaylab (ms a run)",
            "Compiling (s)",
            "Error",
            "Newmark (ms)",
            "Explicit (ms)",
            "Times Newmark",
            "Times explicit",
        ],
        [
            [
                row.label,
                f"{1000 * row.seconds:.3g}",
                f"{row.compiling:.1f}",
                f"{row.error:.2%}",
                *(
                    f"{1000 * r.seconds:.0f} at {r.step} s, {r.error:.2%}" if r else "never 1%"
                    for r in row.rivals
                ),
                *(times(r.seconds / row.seconds) if r else "-" for r in row.rivals),
            ]
            for row in (main, *others, *singles)
        ],
    )
    print(f"\nAll {count} runs, against a tenth of the tolerance: worst error {own_error(model, runs):.2%}")


def times(ratio):
    return f"{ratio:.0f}" if ratio >= 10 else f"{ratio:.1f}"


def compare(case, runs, explicit, scratch):
    finder = model_of(case.building).peak_finder()
    found = []

    def every_batch():
        parts = [
            slice(at, at + finder.runs_at_once) for at in range(0, len(runs.motion), finder.runs_at_once)
        ]
        found[:] = [finder.peaks(share(runs, part)).largest[:, : case.building.stories] for part in parts]

    first, warm = cpu_seconds(every_batch), cpu_seconds(every_batch, 3 if case == MAIN else 1)
    # Spread over the motions, and over the scales from the largest down.
    motions = (np.arange(case.sampled) + 0.5) * len(runs.records) // case.sampled
    chosen = (motions * len(SCALES) + (-1 - 3 * np.arange(case.sampled)) % len(SCALES)).astype(int)
    sample = [
        (runs.scale[i] * runs.records[runs.motion[i]]["ground"].values, runs.records[runs.motion[i]].dt)
        for i in chosen
    ]
    references, rivals = rivals_on(case, sample, explicit, scratch)

    # OpenSees takes a fixed time a step, so its time on the sample scales with the length of the motions.
    durations = np.array([record.time[-1] - record.time[0] for record in runs.records])[runs.motion]
    factor = durations.mean() / durations[chosen].sum()
    rivals = [
        r and r._replace(seconds=factor * r.seconds, seconds_with_hindsight=factor * r.seconds_with_hindsight)
        for r in rivals
    ]
    error = opensees.error(np.vstack(found)[chosen], references)
    return Row(str(case.building), warm / len(runs.motion), max(first - warm, 0), error, rivals)


def share(runs, part):
    motion = runs.motion[part]
    return Runs(runs.records[motion[0] : motion[-1] + 1], motion - motion[0], runs.scale[part], {})


def rivals_on(case, sample, explicit, scratch):
    """The reference drifts, and the timings of Newmark and of the fastest of the `explicit` settings."""
    building = case.building
    references = [
        opensees.analyse(building, *run, "Newmark", case.fine_step, scratch, 1e-7)[0] for run in sample
    ]
    newmark, *timings = (
        opensees.time_setting(building, sample, references, s, scratch) for s in ("Newmark", *explicit)
    )
    return np.array(references), [newmark, min(filter(None, timings), key=lambda t: t.seconds, default=None)]


def single_record(records, explicit, scratch):
    """The motion of median length, scaled to a peak of 0.5 g: its peaks alone, and all its histories."""
    record = sorted(records, key=lambda record: record.samples * record.dt)[len(records) // 2]
    ground = 4.9 * record["ground"].values / np.abs(record["ground"].values).max()
    (reference,), rivals = rivals_on(MAIN, [(ground, record.dt)], explicit, scratch)
    model, motion, stories = model_of(MAIN.building), ground_record(ground, record.dt), MAIN.building.stories
    finder = model.peak_finder()

    def peaks():
        return finder.peaks(Runs([motion], np.zeros(1, int), np.ones(1), {})).largest[0, :stories]

    def histories():
        return np.abs(model.simulate(motion).stack(f"story.{n + 1}.drift" for n in range(stories))).max(
            axis=0
        )

    rows = []
    for label, work in (("One record, `suite`", peaks), ("One record, `simulate`", histories)):
        jax.clear_caches()
        first, warm = cpu_seconds(work), cpu_seconds(work, 5)
        rows.append(Row(label, warm, first - warm, opensees.error(work(), reference), rivals))
    return rows


def own_error(model, runs):
    finder, stories = model.peak_finder(), model.structure.dofs
    with mock.patch.object(envelopes, "DRIFT_TOLERANCE", envelopes.DRIFT_TOLERANCE / 10):
        fine = finder.peaks(runs).largest[:, :stories]
    return opensees.error(finder.peaks(runs).largest[:, :stories], fine)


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
