"""Find starts, race them on short spans, polish the best on everything, and judge the result."""

from dataclasses import replace

import numpy as np

from swaylab import progress
from swaylab.errors import InputError
from swaylab.fitting.mass_scale import per_unit_mass
from swaylab.fitting.simulation_error import SimulationError
from swaylab.mechanics.structures.base import Structure
from swaylab.methods.grey_box.findings import findings
from swaylab.methods.grey_box.polish import polish
from swaylab.methods.grey_box.search import race
from swaylab.methods.grey_box.starts import STARTS
from swaylab.model.base import Fit, Method, Problem
from swaylab.records.channels import inputs, outputs


class GreyBox(Method):
    """Fit a structure's unknowns so that its free-running simulation matches the records."""

    name = "grey-box"

    def check(self, problem: Problem) -> None:
        structure, channels = problem.structure, problem.channels
        if structure is None:
            raise InputError('grey-box needs a [structure]; add one, or use name = "sequence" under [method]')
        if structure.kind not in STARTS:
            raise InputError(
                f"grey-box cannot fit a structure of kind {structure.kind}; use one of {', '.join(STARTS)}"
            )
        structure.check(channels)
        if not outputs(channels):
            raise InputError("channels: there is no response to fit; add a channel that is not an input")
        for role, names in (("response", outputs(channels)), ("input", inputs(channels))):
            if names and not any(np.ptp(r[name].values) for r in problem.train for name in names):
                raise InputError(f"every {role} is dead ({', '.join(names)}); check the channels' `from`")
        driven = inputs(channels) or structure.loaded or structure.initial
        if problem.options.initial == "rest" and not driven:
            raise InputError(
                'records.initial: with no input the structure cannot start at rest; use "fitted"'
            )
        SimulationError.of(structure, problem)

    def fit(self, problem: Problem) -> Fit:
        structure, problem, lowest_mass = with_start_and_scale_settled(problem)
        error, random = SimulationError.of(structure, problem), np.random.default_rng(self.seed)
        with progress.task("Fitting", 3) as advance:
            start = STARTS[structure.kind](error, problem, random)
            advance(1)
            finalists = race(start.error, start.candidates)
            advance(1)
            polished = polish(start.error, finalists, problem)
            advance(1)
        return findings(polished, problem, lowest_mass)


def with_start_settled(problem: Problem) -> tuple[Structure, Problem]:
    """Resolve `initial`: fitted in free vibration, and otherwise at rest."""
    structure = problem.structure
    assert structure is not None
    free = not inputs(problem.channels) and not structure.loaded
    initial = problem.options.initial or ("fitted" if free else "rest")
    structure = structure.with_free_start() if initial == "fitted" else structure
    options = problem.options.model_copy(update={"initial": initial})
    return structure, replace(problem, structure=structure, options=options)


def with_start_and_scale_settled(problem: Problem) -> tuple[Structure, Problem, str | None]:
    """If nothing sets the scale, the lowest mass is also set to 1, and its name comes last."""
    structure, problem = with_start_settled(problem)
    if problem.relative:
        return structure, problem, None
    structure, lowest_mass = per_unit_mass(structure, problem.channels)
    return structure, replace(problem, structure=structure, relative=bool(lowest_mass)), lowest_mass
