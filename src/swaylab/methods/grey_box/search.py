"""From no starting values to the best ones: find starts, try them on short spans, and polish on all."""

import numpy as np

from swaylab.estimation.multistart import multistart
from swaylab.estimation.output_misfit import OutputMisfit
from swaylab.estimation.polish import Polished, polish
from swaylab.estimation.problem import Problem
from swaylab.estimation.starts import beam, building, component, stated, stories
from swaylab.methods.modal import start as modal

# For the kinds of structure that need no starting values: `(misfit, problem, random) -> Start`.
STARTS = {
    "oscillator": stories.start,
    "shear-building": stories.start,
    "building": building.start,
    "component": component.start,
    "beam": beam.start,
    "modal": modal.start,
}


def search(problem: Problem, seed: int) -> Polished:
    """The structure as it is stated, with true sensors. The problem's start and scale must be settled."""
    assert problem.structure is not None
    find = STARTS.get(problem.structure.kind, stated.start)
    start = find(OutputMisfit.of(problem.structure, problem), problem, np.random.default_rng(seed))
    return polish(start.misfit, multistart(*start), problem)
