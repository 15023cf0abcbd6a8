"""The three examples of doi:10.1080/17415977.2014.933829, and two noisy follow-ups.

SciPy's integrator makes the records. The fits are told neither the form of the law nor any value, but for
one mass under ground shaking. Errors are in per cent, lowest story first, and the worst over the seeds.
"""

import argparse
import time

import numpy as np
from support import markdown
from support.story_cases import EXAMPLES, broadband, measured, respond

import swaylab
from swaylab.methods.papers.story_network import StoryNetwork

KEYS = ("mass", "damping", "stiffness")
CASES = [*EXAMPLES, "noisy", "ground"]
SOLVERS = {
    "model": "Returned model",
    "network": "Network alone",
    "linear": "Linear least squares",
    "cubic": "Cubic least squares (given the law)",
}


def identify(example, record, channels, seed, **known):
    """Each solver's (story, constant) errors in per cent, which intervals cover, and the seconds."""
    began = time.perf_counter()
    building = swaylab.ShearBuilding(stories=len(example.mass), **known)
    method = StoryNetwork(architecture=example.architecture, seed=seed)
    fit = swaylab.fit(building, record, channels, method=method)
    seconds = time.perf_counter() - began

    truth, stories = np.array(example[:3]).T, fit.details["story_network"]["stories"]
    found = {by: [[story[by][key] for key in KEYS] for story in stories] for by in ("linear", "cubic")}
    found["network"] = [[story["network"][key] for key in ("mass", "damping", "slope")] for story in stories]
    slots = fit.model.structure.parameters()
    names = [[f"story.{number}.{key}" for key in KEYS] for number in range(1, len(stories) + 1)]
    found["model"] = [[slots[name].value for name in row] for row in names]
    true = dict(zip(np.ravel(names), truth.flat, strict=True))
    covered = [e.low is not None and e.low <= true[name] <= e.high for name, e in fit.parameters.items()]
    return {by: 100 * np.abs(values / truth - 1) for by, values in found.items()}, covered, seconds


def runs(case, seeds, noise):
    example = EXAMPLES.get(case, EXAMPLES["2"])
    for seed in range(seeds):
        random, shaken = np.random.default_rng(seed), case == "ground"
        if case in EXAMPLES:
            yield identify(example, *measured(*respond(example, example.sine, 300), 0, random), seed)
            continue
        response = respond(example, broadband(0.02 if shaken else 70, 3000, random), 3000, shaken)
        known = {"mass": ["unknown", "unknown", example.mass[-1]]} if shaken else {}
        yield identify(example, *measured(*response, noise, random, shaken), seed, **known)


def rows(case, seeds, noise):
    errors, covered, seconds = zip(*runs(case, seeds, noise), strict=True)
    for by, label in SOLVERS.items():
        worst = np.max([error[by] for error in errors], axis=0)
        cells = [" ".join(f"{error:.2g}" for error in stories) for stories in worst.T]
        last = [f"{np.mean(covered):.0%}", f"{max(seconds):.1f}"] if by == "model" else ["", ""]
        yield case, label, *cells, *last
    if case in EXAMPLES:
        yield case, "Published, worst story", *EXAMPLES[case].published, "", ""


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument(
        "--noise", type=float, default=0.02, help="of the noisy cases, over each signal's rms"
    )
    options = parser.parse_args()
    markdown(
        ["Case", "Solver", "m", "c", "k", "Intervals that cover", "Longest fit (s)"],
        (row for case in options.cases for row in rows(case, options.seeds, options.noise)),
    )
