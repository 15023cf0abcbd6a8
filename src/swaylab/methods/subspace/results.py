"""What a search for modes gives: the modes, how sure each is, and the candidates that were turned down."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from swaylab.base.errors import Notice
from swaylab.estimation.results import Z95, Mode


@dataclass(frozen=True)
class MeasuredMode(Mode):
    """A mode found in responses alone. It is sure unless it has `doubts`, which say what is in question.

    `shape_covariance` is that of the shape's entries with its length held, so that no entry counts as exact.
    A mode merged from setups has its frequency in each as `setups_hz`, with None where one did not find it.

    >>> swaylab.modes("ambient.csv").modes[0].confidence
    'sure'
    """

    doubts: tuple[str, ...] = ()
    setups_hz: tuple[float | None, ...] = ()
    shape_covariance: np.ndarray = field(default_factory=lambda: np.zeros((0, 0)), repr=False, compare=False)

    @property
    def confidence(self) -> Literal["sure", "doubtful"]:
        return "doubtful" if self.doubts else "sure"

    @property
    def shape_low(self) -> tuple[float, ...]:
        """The lower end of each entry's 95% interval."""
        return tuple((self.shape - Z95 * np.sqrt(self.shape_covariance.diagonal())).tolist())

    @property
    def shape_high(self) -> tuple[float, ...]:
        return tuple((self.shape + Z95 * np.sqrt(self.shape_covariance.diagonal())).tolist())

    def to_json(self) -> dict[str, Any]:
        return {
            **super().to_json(),
            "shape_low": list(self.shape_low),
            "shape_high": list(self.shape_high),
            "confidence": self.confidence,
            "doubts": list(self.doubts),
            "setups_hz": list(self.setups_hz),
        }


@dataclass(frozen=True)
class Rejected:
    """A candidate that is not taken for a mode, and the `reason`. `setup` names its record, among several.

    >>> reasons = [candidate.reason for candidate in swaylab.modes("ambient.csv").rejected]
    """

    frequency_hz: float
    damping_ratio: float
    reason: str
    setup: str | None = None


@dataclass(frozen=True, eq=False)
class Survey:
    """`band` is where modes were sought, in Hz. `poles` has rows of (Hz, model order, stable or not)."""

    modes: Sequence[MeasuredMode]
    tones_hz: Sequence[float]
    band: tuple[float, float]
    warnings: Sequence[Notice]
    poles: np.ndarray
    rejected: Sequence[Rejected] = ()
