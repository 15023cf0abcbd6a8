"""Fits of generated buildings that differ from the model, judged against independent truth.

python benchmarks/real_buildings.py [PART ...] [--draws N] [--first SEED] [--cache DIR] [--release1 DIR]

Errors in stiffness are shares of each true value; errors in drift, of the building's largest drift.
A cache holds pickled fits, which the parts share. Empty it when the code changes.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from real_figures import Judged, fitted_drifts, listed_faults, predicted_drifts, summary
from real_rows import Draws
from support.references import DATA

import swaylab

PAIRED = "own-form", "damping", "mild-faults", "gross-faults", "frames", "frames-as-shear", "eccentric"


def false_faults(trial):
    """Only differences of clock and of gain show, so such a fault may fairly be put on any channel."""
    true = {(fault["channel"], fault["fault"]) for fault in trial.event.faults}
    shared = {fault for _, fault in true} & {"clock", "gain"}
    return [found for found in listed_faults(trial.fit) if found not in true and found[1] not in shared]


def run(row, draws, judge):
    """Print each draw, then what every row shares. `judge` gives a trial's figures by name."""
    trials, figures = [], {}
    for seed in draws.seeds:
        trials.append(trial := draws.trial(row, seed))
        if trial.fit is None:
            print(f"{trial.label} | refused: {trial.refusal}", flush=True)
            continue
        found = judge(trial, seed)
        for name, value in found.items():
            figures.setdefault(name, []).append(value)
        notes = [f"{name} {value}" for name, value in found.items()]
        notes += [", ".join(map(" ".join, listed_faults(trial.fit)))]
        notes += [", ".join(sorted({warning.code for warning in trial.fit.warnings}))]
        print(" | ".join(filter(None, [trial.label, *notes, f"{trial.seconds:.0f} s"])), flush=True)
    fitted, refused = [t for t in trials if t.fit], [t for t in trials if not t.fit]
    by_name = sum(any(f["channel"] in t.refusal for f in t.event.faults) for t in refused)
    faulty = [t for t in fitted if t.event.faults]
    noticed = sum(len(listed_faults(t.fit)) > len(false_faults(t)) for t in faulty)
    seconds, wrong = [t.seconds for t in trials], sum(bool(false_faults(t)) for t in fitted)
    print(
        f"= {len(refused)} of {len(trials)} refused, {by_name} naming a faulty channel; faults listed in "
        f"{noticed} of {len(faulty)} fits with any, false ones in {wrong} "
        f"of {len(fitted)}; {np.median(seconds):.0f} s a fit, at most {max(seconds):.0f}"
    )
    return figures


def intervals(estimates):
    return [(estimate.value, estimate.low, estimate.high) for estimate in estimates]


def judge_values(fit, values):
    truth = np.array(list(values.values()))
    return Judged.of(intervals(fit.parameters[name] for name in values), truth, truth)


def judge_stories(trial, key="stiffness"):
    return judge_values(trial.fit, {n: v for n, v in trial.case.values.items() if n.endswith(key)})


def stiffnesses(row, draws):
    figures = run(row, draws, lambda trial, _: {"stiffness": judge_stories(trial)})
    print("= stiffness:", summary(figures.get("stiffness"), 0.02))


def own_form(draws, release1=None):
    keys = "stiffness", "damping"
    figures = run("own-form", draws, lambda trial, _: {key: judge_stories(trial, key) for key in keys})
    for key in keys:
        print(f"= {key}:", summary(figures.get(key), 0.02))
    if release1:
        options = ["--first", draws.seeds.start, "--draws", len(draws.seeds), *["--peer"] * draws.peer]
        command = [sys.executable, __file__, "own-form", *options, "--cache", draws.cache / "release1"]
        environment = os.environ | {"PYTHONPATH": str(release1.resolve() / "src")}
        printed = subprocess.check_output(list(map(str, command)), env=environment, text=True)
        for key in keys:
            line = printed.split(f"= {key}: ")[1].splitlines()[0]
            then = float(line.split("half-width ")[1].split("%")[0]) / 100
            now = np.nanmean(np.concatenate([draw.half_width for draw in figures[key]]))
            print(f"= {key} in release 1: {line}\n= {key}: {now / then:.2f} times as wide as in release 1")


def mild_faults(draws):
    stiffnesses("mild-faults", draws)
    study = DATA / "field-files" / "10_steady_sine.toml"
    if study.exists():
        found = judge_values(swaylab.fit(study), {"stiffness": 157_800, "damping": 790})
        for name, error, width, covered in zip(("stiffness", "damping"), *found, strict=True):
            print(f"= field file 10, {name}: {error:+.2%} ±{width:.2%}, {'' if covered else 'not '}covered")


def judge_drifts(trial, unseen, directions="x"):
    """The unseen earthquake's ground is as its noisy sensor recorded it."""
    response = swaylab.simulate(trial.fit, unseen.record, bands=True)
    predicted = partial(predicted_drifts, response, trial.case.stories)
    found, fitted = {}, None
    if getattr(trial.fit.model.structure, "soil", None):
        again = swaylab.simulate(trial.fit, trial.event.record, bands=True)
        fitted = partial(predicted_drifts, again, trial.case.stories)
    for name, event, drifts in ("unseen", unseen, predicted), ("fitted", trial.event, fitted):
        truth = np.concatenate([event.peak_drifts(d) for d in directions])
        given = [peak for d in directions for peak in (drifts(d) if drifts else fitted_drifts(trial.fit, d))]
        found[name] = Judged.of(given, truth, truth.max())
    return found, response


def drift_summaries(figures):
    for name in ("unseen", "fitted"):
        print(f"= peak drifts, {name} earthquake:", summary(figures.get(name), 0.08))


def frames(row, draws):
    drift_summaries(run(row, draws, lambda t, seed: judge_drifts(t, draws.event(t.case, seed, 2))[0]))


def eccentric(draws):
    def judge(trial, seed):
        unseen, truth = draws.event(trial.case, seed, 2), trial.case.frequencies[:3]
        found, response = judge_drifts(trial, unseen, "xy")
        lowest = sorted(intervals(mode.frequency_hz for mode in trial.fit.modes))[:3]
        lowest += [(0, None, None)] * (3 - len(lowest))
        floors = {name: v for name, v in unseen.signals.items() if unseen.channels[name]["at"] != "ground"}
        r2 = min(1 - np.mean((response[name].values - v) ** 2) / np.var(v) for name, v in floors.items())
        return found | {"frequencies": Judged.of(lowest, truth, truth), "R2": round(r2, 4)}

    figures = run("eccentric", draws, judge)
    print("= three frequencies:", summary(figures.get("frequencies"), 0.005))
    r2 = np.array(figures.get("R2", [np.nan]))
    print(f"= worst channel's held-out R2: 0.98 in {np.sum(r2 >= 0.98)} of {len(r2)}; least {r2.min()}")
    drift_summaries(figures)


def compared(before, after):
    """The changes in stiffness, and the names of all that has a star. None if anything was refused."""
    try:
        if refusal := before.refusal or after.refusal:
            raise swaylab.InputError(refusal)
        comparison = swaylab.compare(before.fit, after.fit)
    except swaylab.InputError as error:
        print(f"{before.label} | refused: {error}", flush=True)
        return None
    changes = {name: c for name, c in comparison.changes.items() if name.endswith(".stiffness")}
    stars = [f"{name} {c.value:+.1%}" for name, c in comparison.changes.items() if c.significant]
    groups = comparison.to_json().get("groups", [])
    return changes, stars + [f"stories {g['stories']} {g['value']:+.1%}" for g in groups if g["significant"]]


def pairs(draws, rows=PAIRED):
    """The second fit has another earthquake, other noise and, where the row has faults, other faults."""
    totals = {}
    for row in rows:
        counts = totals[row] = np.zeros(3, int)
        for seed in draws.seeds:
            before = draws.trial(row, seed)
            if found := compared(before, draws.trial(row, seed, 1)):
                changes, stars = found
                counts += [1, bool(stars), any(c.significant for c in changes.values())]
                print(f"{row} {before.label} | {', '.join(stars) or 'no star'}", flush=True)
    for row, (count, starred, stiffness) in (totals | {"all": sum(totals.values())}).items():
        print(f"= {row}: a star in {starred} of {count} pairs compared, on a stiffness in {stiffness}")


def damage(draws):
    hits = strays = 0
    for seed in draws.seeds:
        after = draws.trial("damage-after", seed, 1)
        if found := compared(draws.trial("damage-before", seed), after):
            changes, stars = found
            stories = {i: changes[f"story.{i}.x.stiffness"] for i in range(1, after.case.stories + 1)}
            true, worst = after.case.damaged_story, min(stories, key=lambda i: stories[i].value)
            far = [c for i, c in stories.items() if abs(i - true) >= 2]
            hits += worst == true and stories[true].significant
            strays += any(c.significant and abs(c.value) > 0.05 for c in far)
            changed = f"story {true} {stories[true].value:+.1%}, worst is {worst}"
            print(f"{after.label} | {changed} | {', '.join(stars) or 'no star'}", flush=True)
    print(f"= the damaged story is the worst and starred in {hits} of {len(draws.seeds)}")
    print(f"= a story two or more away is starred above 5% in {strays}")


PARTS = {
    "own-form": own_form,
    "damping": partial(stiffnesses, "damping"),
    "mild-faults": mild_faults,
    "gross-faults": partial(stiffnesses, "gross-faults"),
    "frames": partial(frames, "frames"),
    "frames-as-shear": partial(frames, "frames-as-shear"),
    "eccentric": eccentric,
    "pairs": pairs,
    "damage": damage,
    "misplaced": partial(stiffnesses, "misplaced"),
    "yielding": partial(stiffnesses, "yielding"),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--draws", type=int, default=20)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--cache", type=Path, help="a folder that keeps the fits")
    parser.add_argument("--release1", type=Path, help="a checkout of release 1, for own-form's widths")
    parser.add_argument("--pairs-of", nargs="+", choices=PAIRED, default=PAIRED)
    parser.add_argument("--peer", action="store_true", help="recorded ground motions")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(PARTS):
        parser.error(f"no part is called {', '.join(unknown)}; choose from {', '.join(PARTS)}")
    options = {"own-form": {"release1": given.release1}, "pairs": {"rows": given.pairs_of}}
    with tempfile.TemporaryDirectory() as scratch:
        chosen = Draws(
            range(given.first, given.first + given.draws), given.cache or Path(scratch), given.peer
        )
        for part in given.parts or PARTS:
            print(f"\n## {part}", flush=True)
            PARTS[part](chosen, **options.get(part, {}))
