"""From no starting values to the best ones: find starts, try them on short spans, and polish on all."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from swaylab.estimation.multistart import multistart
from swaylab.estimation.output_misfit import OutputMisfit
from swaylab.estimation.polish import Polished, polish
from swaylab.estimation.problem import Problem
from swaylab.estimation.starts import beam, building, component, matrices, stated, stories
from swaylab.methods.modal import start as modal
from swaylab.solvers.excitation import Excitation

# For the kinds of structure that need no starting values: `(misfit, problem, random) -> Start`.
STARTS = {
    "oscillator": stories.start,
    "shear-building": stories.start,
    "building": building.start,
    "component": component.start,
    "matrices": matrices.start,
    "beam": beam.start,
    "modal": modal.start,
}


def search(problem: Problem, seed: int) -> Polished:
    """The structure as it is stated, with true sensors. The problem's start and scale must be settled."""
    assert problem.structure is not None
    find = STARTS.get(problem.structure.kind, stated.start)
    misfit = OutputMisfit.of(problem.structure, problem)
    # Starts are sought as if each record began at rest, and judged with any state that is carried.
    start = find(following(misfit, {}), problem, np.random.default_rng(seed))
    earlier = {target.index: target.excitation.follows for target in misfit.targets}
    start = start._replace(misfit=following(start.misfit, earlier))
    return polish(start.misfit, multistart(*start), problem)


def following(misfit: OutputMisfit, earlier: Mapping[int, Excitation | None]) -> OutputMisfit:
    """With each record after what `earlier` holds for its index."""
    targets = [
        replace(t, excitation=replace(t.excitation, follows=earlier.get(t.index))) for t in misfit.targets
    ]
    return replace(misfit, targets=targets)
