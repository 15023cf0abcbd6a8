"""One small network a story, trained on that story's equation of motion."""

from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np

from swaylab.base import progress
from swaylab.base.errors import Notice
from swaylab.estimation.problem import Problem, with_start_settled
from swaylab.mechanics.parameters import Unknown
from swaylab.mechanics.structures.shear_building import Stories
from swaylab.methods.papers.story_network import refusals, summary
from swaylab.methods.papers.story_network.building import LearnedBuilding
from swaylab.methods.papers.story_network.learning import learn
from swaylab.methods.papers.story_network.roof_down import (
    Known,
    Law,
    StoryEquation,
    StoryFit,
    least_squares,
    roof_down,
)
from swaylab.methods.papers.story_network.signals import Signals, gather
from swaylab.methods.papers.story_network.steady import one_steady_sine
from swaylab.models.base import Fit, Method
from swaylab.scoring.scores import r2

# A story's residual, over its shear. Noise in the regressors biases a fit by about the square of this.
CLEAN, POOR = 0.005, 0.15
# A record begins in motion if the roof's first displacement or velocity passes this share of its rms.
IN_MOTION = 0.5
BASELINES = {"linear": (1,), "cubic": (1, 3)}


class StoryNetwork(Method):
    """Learn each story's mass, damping and force-drift curve, from the roof down.

    `refine` goes on to a simulation-error fit. By default it does unless the records are exact.

    >>> method = swaylab.StoryNetwork(architecture="split")
    """

    name = "story-network"

    architecture: Literal["lumped", "split"] = "lumped"
    refine: bool | None = None

    def check(self, problem: Problem) -> None:
        structure = refusals.learnable(problem.structure)
        problem.require_fittable(structure)
        signals = gather(structure, problem.channels, problem.train)
        steady = one_steady_sine(problem.train, problem.channels)
        refusals.check_excitation(signals, _known(structure, "mass"), steady)

    def fit(self, problem: Problem) -> Fit:
        _, problem = with_start_settled(problem)
        structure = refusals.learnable(problem.structure)
        signals = gather(structure, problem.channels, problem.train)
        solve_with = partial(roof_down, signals, _known(structure, "mass"), _known(structure, "damping"))
        random = np.random.default_rng(self.seed)

        with progress.task("Learning stories", structure.dofs + 1) as advance:

            def by_network(equation: StoryEquation) -> Law:
                law = learn(equation, self.architecture == "split", signals.independent, random)
                advance(1)
                return law

            stories = solve_with(by_network)
            refusals.check_signs(stories)
            building = LearnedBuilding(structure, stories, signals)
            clean = signals.exact and all(story.residual < CLEAN for story in stories)
            refine = not clean if self.refine is None else self.refine
            fit = building.refined(problem) if refine else building.as_learned(problem, unbiased=clean)
            advance(1)

        baselines = {name: solve_with(partial(least_squares, powers=p)) for name, p in BASELINES.items()}
        details = summary.details(stories, baselines, signals, problem.train)
        details = {"architecture": self.architecture, "refined": refine, **details}
        return replace(
            fit,
            warnings=[
                *fit.warnings,
                *_warnings(stories, fit, problem, refine, clean),
                *_moving(signals, problem),
            ],
            sections=[partial(summary.section, stories, details), *fit.sections],
            details={**fit.details, "story_network": details},
        )


def _known(structure: Stories, key: str) -> Known:
    values = [getattr(story, key) for story in structure.levels]
    return [None if isinstance(value, Unknown) else value for value in values]


def _warnings(
    stories: list[StoryFit], fit: Fit, problem: Problem, refined: bool, clean: bool
) -> list[Notice]:
    # Differentiated noise leaves a large residual too, but then the simulation matches.
    pairs = zip(problem.train, fit.fitted, strict=True)
    matches = all(r2(r[name].values, f[name].values) > 1 - POOR**2 for r, f in pairs for name in f.signals)
    warnings = []
    if not (refined or clean):
        message = "noisy or derived signals bias the networks, so no intervals are given; set refine = true"
        warnings.append(Notice("not-identifiable", message))
    for number, story in enumerate(stories, 1):
        if story.residual > POOR and not matches:
            message = (
                f"a curve and a dashpot leave {story.residual:.0%} of story {number}'s shear unexplained; "
                'if that is yielding and not noise, use "grey-box" with a hysteretic spring'
            )
            warnings.append(Notice("poor-fit", message))
        if not refined and story.values[1] < -3 * np.linalg.norm(story.errors[:, 1]):
            message = f"story {number} has negative damping, taken as zero; check the channels' timing"
            warnings.append(Notice("poor-fit", message))
    return warnings


def _moving(signals: Signals, problem: Problem) -> list[Notice]:
    """Warn of records that begin in motion but are simulated from rest. Integrated signals hide this."""
    assert problem.structure is not None
    if problem.structure.initial or problem.options.warm_up:
        return []
    sizes = {"displacement": signals.drift.sum(axis=1).std(), "velocity": signals.rate.sum(axis=1).std()}
    return [
        Notice(
            "poor-fit",
            f'{record.name} begins in motion, but is simulated from rest; set records.initial = "fitted"',
        )
        for record, start, (low, _) in zip(problem.train, signals.starts, signals.bands, strict=True)
        if not low and any(abs(start[key][-1]) > IN_MOTION * size for key, size in sizes.items())
    ]
