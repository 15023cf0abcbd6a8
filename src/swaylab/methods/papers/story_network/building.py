"""From the stories' own fits to a building that simulates, as they left it or refined by simulation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from swaylab.estimation import intervals
from swaylab.estimation.covariance import Covariance
from swaylab.estimation.multistart import multistart, shortened
from swaylab.estimation.output_misfit import OutputMisfit
from swaylab.estimation.polish import polish
from swaylab.estimation.problem import Problem
from swaylab.estimation.results import Estimate
from swaylab.estimation.starts.scales import TYPICAL_DAMPING
from swaylab.estimation.unknowns import Unknowns, Values, of_record
from swaylab.mechanics.parameters import UNKNOWN
from swaylab.mechanics.springs.curve import Curve
from swaylab.mechanics.structures.base import Structure
from swaylab.methods.papers.story_network.roof_down import StoryFit
from swaylab.methods.papers.story_network.signals import Signals
from swaylab.models.base import Fit
from swaylab.models.structural.build_fit import build_fit


class LearnedBuilding:
    """The study's structure with a `curve` in each story, and what the networks found for its unknowns."""

    def __init__(self, structure: Structure, stories: Sequence[StoryFit], signals: Signals) -> None:
        self.values: dict[str, float] = {}
        self.errors: dict[str, np.ndarray] = {}
        self.scales: dict[str, float] = {}
        curves = []
        for (prefix, spring), story in zip(structure.springs().items(), stories, strict=True):
            mass, _, stiffness, *curvature = story.values
            span = story.law.shape.span
            curves.append(Curve(stiffness=spring.stiffness, span=span, curvature=[UNKNOWN] * len(curvature)))
            bends = curves[-1].scales(stiffness, max(np.abs(span)))
            names = [prefix + key for key in ("mass", "damping", "stiffness", *bends)]
            self.values |= zip(names, story.values.tolist(), strict=True)
            self.errors |= zip(names, story.errors.T, strict=True)
            self.scales |= {prefix + key: size for key, size in bends.items()}
            self.scales[f"{prefix}damping"] = 2 * TYPICAL_DAMPING * np.sqrt(stiffness * mass)
        self.structure = structure.with_springs(curves)

        motions = {"displacement": signals.drift, "velocity": signals.rate}
        for name, start in structure.parameters("initial").items():
            self.scales[name] = float(np.abs(motions[start.key].sum(axis=1)).max())
            self.values |= {
                of_record(r, name): s[start.key][start.index] for r, s in enumerate(signals.starts)
            }

    def refined(self, problem: Problem) -> Fit:
        """A simulation-error fit of everything. Straight springs are a second start, for wild curves."""
        damped = {
            name: max(self.values[name], self.scales[name] / 10)
            for name in self.structure.parameters("damping")
        }
        curved = self.values | damped
        straight = curved | {name: 0.0 for name in self.structure.parameters("weight") if name in curved}
        return self._fit(self.structure, [curved, straight], problem)

    def as_learned(self, problem: Problem, unbiased: bool) -> Fit:
        """Keep the networks' values, and fit only the records' offsets, starts and interpolation."""
        parameters = {
            name: parameter for name, parameter in self.structure.parameters().items() if name in self.errors
        }
        unknowns = Unknowns(parameters, self.scales, 1)
        point = unknowns.point(self.values)
        fit = self._fit(self.structure.with_values(unknowns.values(point)), [self.values], problem)

        pairs = zip(unknowns, point, strict=True)
        errors = np.array(
            [np.mean([self.errors[name] for name in c.names], 0) / c.slope(x) for c, x in pairs]
        )
        # Their sum is how far training stopped from the least-squares minimum, which is an error too.
        errors = np.column_stack([errors, errors.sum(axis=1)])
        covariance = Covariance.dense(errors @ errors.T)
        found = intervals.estimates(unknowns, point, covariance, () if unbiased else parameters)
        modes = intervals.modes(self.structure, problem.channels, unknowns, point, covariance)
        if not unbiased:
            modes = [
                replace(m, frequency_hz=_bare(m.frequency_hz), damping_ratio=_bare(m.damping_ratio))
                for m in modes
            ]
        warnings = intervals.unfixed_notice(found, () if unbiased else parameters)
        return replace(
            fit, model=replace(fit.model, estimates=found, modes=modes), warnings=warnings, sections=()
        )

    def _fit(self, structure: Structure, starts: Sequence[Values], problem: Problem) -> Fit:
        misfit = OutputMisfit.of(structure, problem, self.scales)
        slowest, _ = misfit.structure_at(starts[0]).rates()
        searched = shortened(misfit, 2 * np.pi / slowest)
        return build_fit(polish(searched, multistart(searched, starts, 1), problem), problem)


def _bare(estimate: Estimate) -> Estimate:
    return replace(estimate, low=None, high=None)
