"""The default method: find starts, try them on short spans, and polish the best on all the records."""

import numpy as np

from swaylab.base import progress
from swaylab.base.errors import InputError
from swaylab.estimation.multistart import multistart
from swaylab.estimation.output_misfit import OutputMisfit
from swaylab.estimation.polish import polish
from swaylab.estimation.problem import Problem, with_start_and_scale_settled
from swaylab.estimation.starts import beam, component, stated, stories
from swaylab.methods.modal import start as modal
from swaylab.models.base import Fit, Method
from swaylab.models.structural.build_fit import build_fit

# For the kinds of structure that need no starting values: `(misfit, problem, random) -> Start`.
STARTS = {
    "oscillator": stories.start,
    "shear-building": stories.start,
    "component": component.start,
    "beam": beam.start,
    "modal": modal.start,
}


class GreyBox(Method):
    """Fit a structure's unknowns so that its free-running simulation matches the records.

    This is the default method.

    >>> fit = swaylab.fit("study.toml", method=swaylab.GreyBox(seed=1))
    """

    name = "grey-box"

    def check(self, problem: Problem) -> None:
        if problem.structure is None:
            raise InputError('grey-box needs a [structure]; add one, or use name = "sequence" under [method]')
        problem.require_fittable(problem.structure)

    def fit(self, problem: Problem) -> Fit:
        structure, problem = with_start_and_scale_settled(problem)
        misfit, random = OutputMisfit.of(structure, problem), np.random.default_rng(self.seed)
        with progress.task("Fitting", 3) as advance:
            start = STARTS.get(structure.kind, stated.start)(misfit, problem, random)
            advance(1)
            finalists = multistart(*start)
            advance(1)
            polished = polish(start.misfit, finalists, problem)
            advance(1)
        return build_fit(polished, problem)
