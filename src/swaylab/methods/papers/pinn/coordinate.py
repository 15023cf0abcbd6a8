"""One modal coordinate as a network of time, and the frequencies that its first layer starts from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from swaylab.methods.papers.networks.sine import Jets, SineNetwork

CHUNK = 2048
# Sines that are periodic over a longer span must fade out between its ends. The length of that gap, times
# the band that the fading adds to the motion's own, sets the accuracy. Both are for times from -1 to 1.
GAP_TIMES_MARGIN = 20.0

Bands = Float[np.ndarray, "band 2"]


@dataclass(frozen=True, eq=False)
class Coordinate:
    """q(t) = scale * readout . hidden(x), where x runs from -1 at `start` to 1 at `end`."""

    hidden: SineNetwork
    readout: Float[np.ndarray, " unit"]
    start: float
    end: float
    scale: float

    def __call__(self, t: np.ndarray) -> Float[np.ndarray, "3 time"]:
        """q, q' and q''."""
        return np.concatenate([features @ self.readout for features in self.features(t)], axis=1)

    def features(self, t: np.ndarray) -> Iterator[Jets]:
        """The derivatives of q, q' and q'' by the read-out, a stretch of time at once to spare memory."""
        return (self._in_si(self.hidden(x)) for x in self._stretches(t))

    def slopes(self, t: np.ndarray, depth: int) -> Iterator[Jets]:
        """As `features`, by the weights of the lowest hidden layers."""
        return (self._in_si(self.hidden.slopes(x, self.readout, depth)) for x in self._stretches(t))

    def _stretches(self, t: np.ndarray) -> list[np.ndarray]:
        return np.array_split(2 * (t - self.start) / (self.end - self.start) - 1, len(t) // CHUNK + 1)

    def _in_si(self, jets: Jets) -> Jets:
        jets *= (self.scale * (2 / (self.end - self.start)) ** np.arange(3))[:, None, None]
        return jets


def first_frequencies(bands: Bands, span: float, widths: Sequence[int] | None) -> np.ndarray:
    """Evenly spaced frequencies, per half `span`, over `bands` that are each a centre and a reach in rad/s.

    Given `widths` take as many as they have room for, the nearest to the centres first.
    """
    centre, reach = bands.T * span / 2
    covered = min((centre + reach).max(), (2 * reach).sum())
    gap = min(2.0, np.sqrt(2 * GAP_TIMES_MARGIN / max(covered, 1.0)))
    reach = reach + GAP_TIMES_MARGIN / gap
    spacing, room = 2 * np.pi / (2 + gap), min(widths) // 2 if widths else 0
    pool = spacing * (0.5 + np.arange((centre + reach).max() / spacing + room))
    distance = (np.abs(pool[:, None] - centre) / reach).min(axis=1)
    return pool[np.argsort(distance)][: room or np.count_nonzero(distance <= 1)]
