"""What a hybrid test returns."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from swaylab.base.errors import Notice
from swaylab.base.result import Columns, Result, counted
from swaylab.hybrid.criteria import criteria, errors
from swaylab.hybrid.history_file import COLUMNS
from swaylab.hybrid.loop import History
from swaylab.hybrid.partition import Reference
from swaylab.hybrid.settings import Setup

UNMEASURED = "The laboratory gave no measured displacement, so its tracking (J1 to J5) is unknown."


@dataclass(frozen=True, eq=False)
class Outcome(Result):
    """What a hybrid test did: its `history`, its `errors` and `criteria`, and why it came to a `stop`.

    `computed` and `laboratory` say what stood on each side. With no structure there is no `reference`.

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

    @cached_property
    def criteria(self) -> dict[str, float | None]:
        """J1 in milliseconds, and J2 to J9 in percent."""
        return criteria(self.history, self.reference, self.setup.specimen.length_scale)

    @cached_property
    def errors(self) -> dict[str, float | None]:
        """`nrmse`, `rmse_over_rms` and `nrmse_of_zero`, in percent. Empty if there is no reference."""
        return errors(self.history, self.reference) if self.reference else {}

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
        columns = (history.time, history.command, history.measured, history.force, *history.motion.T)
        return dict(zip([*COLUMNS, *(f"{place} (m)" for place in self.places)], columns, strict=True))

    def _overview(self) -> Columns:
        figures = self.errors | self.criteria
        names = [f"{name} ({'ms' if name == 'J1' else '%'})" for name in figures]
        return {"figure": names, "value": list(figures.values())}

    def to_json(self) -> dict[str, Any]:
        trip = self.history.trip
        return {
            "computed": self.computed,
            "laboratory": self.laboratory,
            "steps": self.history.steps,
            "trip": {"cause": trip.cause, "message": str(trip)} if trip else None,
            "displacement_measured": self.history.displacement_measured,
            "errors_percent": self.errors,
            "criteria": self.criteria,
            "step_times_ms": self.step_times,
            "late_steps": self.history.late_steps,
            "warnings": [asdict(warning) for warning in self.warnings],
        }
