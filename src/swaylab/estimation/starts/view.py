"""A record seen as a sum of modes, and the guesses that are read from it."""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Bool, Float

from swaylab.estimation.weighted import WeightedRecord
from swaylab.mechanics.parameters import Unknown, Value

# Beams and single oscillators are damped less than buildings.
LIGHT_DAMPING = 0.02


class Guesses(NamedTuple):
    """`candidates`, best first, may name known parameters. `omega` is each mode's own frequency."""

    candidates: list[dict[str, float]]
    scales: dict[str, float]
    omega: np.ndarray


class View(NamedTuple):
    """Weighted readings; the `output_map` from each mode's q, q' and q''; and each w_j / w_1."""

    time: Float[np.ndarray, " time"]
    signal: Float[np.ndarray, "time output"]
    centred: Bool[np.ndarray, " output"]
    output_map: Float[np.ndarray, "output derivative mode"]
    ratios: Float[np.ndarray, " mode"]

    @classmethod
    def of(cls, target: WeightedRecord, output_map: np.ndarray, ratios: np.ndarray) -> Self:
        signal = (target.measured - target.measured.mean(axis=0) * target.centred) * target.weights
        return cls(
            target.record.time, signal, target.centred, output_map * target.weights[:, None, None], ratios
        )

    @property
    def dt(self) -> float:
        return float(self.time[1] - self.time[0])

    @property
    def duration(self) -> float:
        return len(self.time) * self.dt

    def pattern(self, mode: int, omega: float) -> np.ndarray:
        """The complex readings of q = exp(i omega t) in one mode."""
        return self.output_map[:, :, mode] @ (1j * omega) ** np.arange(3)

    def reach(self, mode: int, omega: float) -> float:
        """The amplitude of q at which this mode alone would be as large as the readings."""
        scales = np.abs(self.output_map).max(axis=2) @ omega ** np.arange(3)
        return 1 / max(float(np.linalg.norm(self.pattern(mode, omega))), 0.1 * float(scales.max()), 1e-100)

    def coarser(self, stride: int, modes: int) -> Self:
        return self._replace(
            time=self.time[::stride],
            signal=self.signal[::stride],
            output_map=self.output_map[..., :modes],
            ratios=self.ratios[:modes],
        )


def stated(value: Value) -> Value:
    """A known value, or an unknown's start or expected value, or None."""
    if not isinstance(value, Unknown):
        return value
    return value.value if value.start is None else value.start


def search_span(value: float | None, known: bool) -> tuple[float, float]:
    """Where to look for a value that is known, has a start, or has neither."""
    if value is None:
        return 0.0, np.inf
    return (value, value) if known else (value / 1.5, value * 1.5)
