"""What a surrogate is trained on."""

from collections.abc import Sequence
from dataclasses import dataclass

from swaylab.estimation.problem import Problem
from swaylab.hybrid.settings import Setup
from swaylab.records.record import Record


@dataclass(frozen=True, eq=False, kw_only=True)
class HybridProblem(Problem):
    """The problem of a study that also describes a hybrid test."""

    setup: Setup

    @property
    def checks_sensors(self) -> bool:
        return False

    def zeroed(self, records: Sequence[Record]) -> Sequence[Record]:
        """A test runs its motion as it is given, and so does the training for one."""
        return records
