"""What a hybrid test returns."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from swaylab.base.errors import Notice
from swaylab.base.result import Columns, Result, counted
from swaylab.hybrid.criteria import MEANINGS, Figures, actuator_criteria, errors, floor_criteria, worst
from swaylab.hybrid.history_file import headings
from swaylab.hybrid.loop import History
from swaylab.hybrid.partition import Reference, by_specimen
from swaylab.hybrid.settings import Setup
from swaylab.mechanics.structures.component import Component
from swaylab.models.structural import StructuralModel
from swaylab.records.channels import RecordOptions

VIRTUAL = "the virtual laboratory"


@dataclass(frozen=True, eq=False)
class Outcome(Result):
    """What a hybrid test did: its `history`, its `errors` and `criteria`, and why it came to a `stop`.

    `computed` and `laboratory` say what stood on each side. With no structure there is no `reference`.
    With twins, `learned` is the specimen's model, and `learned_reference` the whole structure with that law.

    >>> history = swaylab.hybrid_test("hybrid.toml", "motion.csv").to_frame()
    """

    setup: Setup
    computed: str
    laboratory: str
    history: History
    reference: Reference | None
    warnings: Sequence[Notice]
    # The names of the columns of `history.motion`.
    places: Sequence[str]
    learned_reference: Reference | None = None

    @cached_property
    def actuator_criteria(self) -> list[Figures]:
        """J1 to J5 of each actuator."""
        scales = enumerate(self.setup.length_scales)
        return [actuator_criteria(self.history, self.reference, index, scale) for index, scale in scales]

    @cached_property
    def criteria(self) -> Figures:
        """J1 in milliseconds, and J2 to J9 in percent. Of several actuators, each is the worst."""
        return worst(self.actuator_criteria) | floor_criteria(self.history, self.reference, self.places)

    @cached_property
    def specimen_errors(self) -> list[Figures]:
        return errors(self.history, self.reference) if self.reference else [{} for _ in self.setup.specimens]

    @property
    def errors(self) -> Figures:
        """`nrmse`, `rmse_over_rms` and `nrmse_of_zero` in percent, each the worst of the specimens'.

        Empty if there is no reference.
        """
        return worst(self.specimen_errors)

    @property
    def learned_errors(self) -> Figures:
        """The same against the `learned_reference`."""
        return worst(errors(self.history, self.learned_reference)) if self.learned_reference else {}

    @cached_property
    def learned(self) -> StructuralModel | None:
        """The specimen as a component at laboratory scale. None if nothing was learned."""
        learning = self.history.learning
        if not (learning and learning.updates and self.setup.updating):
            return None
        component = Component(spring=learning.specimen.spring, damping=learning.specimen.damping)
        channels = component.default_inputs() | component.default_outputs()
        reached = (self.history.command, self.history.force)
        peaks = [float(np.abs(by_specimen(x)[self.setup.updating.specimen - 1]).max()) for x in reached]
        ranges = dict(zip(channels, peaks, strict=True))
        return StructuralModel(structure=component, channels=channels, options=RecordOptions(), ranges=ranges)

    @property
    def step_times(self) -> dict[str, float]:
        """In milliseconds. Empty if no step was made."""
        times, levels = 1e3 * self.history.step_times, {"median": 50, "p99": 99, "worst": 100}
        return {name: float(np.percentile(times, level)) for name, level in levels.items() if len(times)}

    @property
    def stop(self) -> str | None:
        """Why the test did not run to its end."""
        trip = self.history.trip
        return f"the test tripped after {self.history.time[-1]:.6g} s: {trip}" if trip else None

    def _summary(self) -> str:
        ran = f"{counted(self.history.steps, 'step')} between {self.computed} and {self.laboratory}"
        return f"{self.stop}; {ran}" if self.stop else ran

    def _columns(self) -> Columns:
        history = self.history
        moved = np.dstack([np.c_[x] for x in (history.command, history.measured, history.force)])
        learned = history.learning.values.values() if history.learning else ()
        columns = (history.time, *moved.reshape(len(moved), -1).T, *history.motion.T, *learned)
        return dict(zip(headings(self.setup, self.places), columns, strict=True))

    def _overview(self) -> Columns:
        figures = self.errors | self.criteria
        names = [f"{name} ({'ms' if name == 'J1' else '%'})" for name in figures]
        words = [MEANINGS.get(name, "Against the reference").partition(" (")[0] for name in figures]
        return {"figure": names, "value": list(figures.values()), "meaning": words}

    def to_json(self) -> dict[str, Any]:
        trip, learning, virtual = self.history.trip, self.history.learning, self.laboratory == VIRTUAL
        at = {"actuator": trip.actuator} if trip and trip.actuator else {}
        actuators = [
            {
                "delay_ms": 1e3 * actuator.lag if virtual else None,
                "compensator": actuator.compensator if virtual else None,
                "criteria": self.actuator_criteria[index],
                "errors_percent": self.specimen_errors[index],
            }
            for index, actuator in enumerate(self.setup.actuators)
        ]
        updating = learning and {
            "parameters": {name: learning.specimen.parameters()[name].value for name in learning.values},
            "updates": learning.updates,
            "failures": [{"time_s": time, "cause": cause} for time, cause in learning.failures],
            "errors_percent": self.learned_errors,
        }
        return {
            "computed": self.computed,
            "laboratory": self.laboratory,
            "steps": self.history.steps,
            "trip": {"cause": trip.cause, "message": str(trip), **at} if trip else None,
            "displacement_measured": self.history.displacement_measured,
            "errors_percent": self.errors,
            "criteria": self.criteria,
            "actuators": actuators,
            "updating": updating,
            "step_times_ms": self.step_times,
            "late_steps": self.history.late_steps,
            "warnings": [asdict(warning) for warning in self.warnings],
        }
