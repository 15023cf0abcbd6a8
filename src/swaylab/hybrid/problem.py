"""What a surrogate is trained on."""

from dataclasses import dataclass

from swaylab.estimation.problem import Problem
from swaylab.hybrid.settings import Setup


@dataclass(frozen=True, eq=False, kw_only=True)
class HybridProblem(Problem):
    """The problem of a study that also describes a hybrid test."""

    setup: Setup
