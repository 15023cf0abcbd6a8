"""From the stories' own fits to a building that simulates, as they left it or refined by simulation."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from swaylab.fitting import intervals
from swaylab.fitting.simulation_error import SimulationError
from swaylab.fitting.unknowns import Unknowns, Values, of_record
from swaylab.mechanics.parameters import UNKNOWN
from swaylab.mechanics.springs.curve import Curve
from swaylab.mechanics.structures.base import Structure
from swaylab.methods.grey_box.findings import findings
from swaylab.methods.grey_box.polish import polish
from swaylab.methods.grey_box.search import race, shortened
from swaylab.methods.story_network.roof_down import StoryFit
from swaylab.methods.story_network.signals import Signals
from swaylab.model.base import Fit, Problem
from swaylab.model.results import Estimate

TYPICAL_DAMPING = 0.03


class Building:
    """The study's structure with a `curve` in each story, and what the networks found for its unknowns."""

    def __init__(self, structure: Structure, stories: Sequence[StoryFit], signals: Signals) -> None:
        self.values: dict[str, float] = {}
        self.errors: dict[str, np.ndarray] = {}
        self.sizes: dict[str, float] = {}
        curves = []
        for (prefix, spring), story in zip(structure.springs().items(), stories, strict=True):
            mass, _, stiffness, *curvature = story.values
            span = story.law.reading.span
            curves.append(Curve(stiffness=spring.stiffness, span=span, curvature=[UNKNOWN] * len(curvature)))
            bends = curves[-1].sizes(stiffness, max(np.abs(span)))
            names = [prefix + key for key in ("mass", "damping", "stiffness", *bends)]
            self.values |= zip(names, story.values.tolist(), strict=True)
            self.errors |= zip(names, story.errors.T, strict=True)
            self.sizes |= {prefix + key: size for key, size in bends.items()}
            self.sizes[f"{prefix}damping"] = 2 * TYPICAL_DAMPING * np.sqrt(stiffness * mass)
        self.structure = structure.with_springs(curves)

        for key, motion in (("displacement", signals.drift), ("velocity", signals.rate)):
            names = [name for name in structure.parameters() if name.startswith(f"initial.{key}")]
            for floor, name in enumerate(names):
                self.sizes[name] = float(np.abs(motion.sum(axis=1)).max())
                self.values |= {of_record(r, name): s[key][floor] for r, s in enumerate(signals.starts)}

    def refined(self, problem: Problem) -> Fit:
        """A simulation-error fit of everything. Straight springs are a second start, for wild curves."""
        damped = {
            name: max(self.values[name], size / 10) for name, size in self.sizes.items() if "damping" in name
        }
        curved = self.values | damped
        straight = curved | {name: 0.0 for name in curved if "curvature" in name}
        return self._fit(self.structure, [curved, straight], problem)

    def as_learned(self, problem: Problem, unbiased: bool) -> Fit:
        """Simulation finds only what belongs to the records: their offsets, starts and interpolation."""
        slots = {name: slot for name, slot in self.structure.parameters().items() if name in self.errors}
        unknowns = Unknowns(slots, self.sizes, 1)
        point = unknowns.point(self.values)
        fit = self._fit(self.structure.with_values(unknowns.values(point)), [self.values], problem)

        pairs = zip(unknowns, point, strict=True)
        errors = np.array(
            [np.mean([self.errors[name] for name in c.names], 0) / c.slope(x) for c, x in pairs]
        )
        # Their sum is how far training stopped from the least-squares minimum, which is an error too.
        errors = np.column_stack([errors, errors.sum(axis=1)])
        covariance = errors @ errors.T
        found = intervals.estimates(unknowns, point, covariance, () if unbiased else slots)
        modes = intervals.modes(self.structure, problem.channels, unknowns, point, covariance)
        if not unbiased:
            modes = [
                replace(m, frequency_hz=_bare(m.frequency_hz), damping_ratio=_bare(m.damping_ratio))
                for m in modes
            ]
        warnings = intervals.unfixed_notice(found, () if unbiased else slots)
        return replace(
            fit, model=replace(fit.model, estimates=found, modes=modes), warnings=warnings, sections=()
        )

    def _fit(self, structure: Structure, starts: Sequence[Values], problem: Problem) -> Fit:
        error = SimulationError.of(structure, problem, self.sizes)
        slowest, _ = error.structure_at(starts[0]).rates(problem.channels)
        searched = shortened(error, 2 * np.pi / slowest)
        return findings(polish(searched, race(searched, starts, 1), problem), problem)


def _bare(estimate: Estimate) -> Estimate:
    return replace(estimate, low=None, high=None)
