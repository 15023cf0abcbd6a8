"""One setup with its own modes, and the part of a shape that it measures."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import fft

from swaylab.methods.subspace.bands import spectra_of
from swaylab.methods.subspace.results import MeasuredMode, Survey
from swaylab.methods.subspace.shapes import normalised, scatter
from swaylab.records.record import Record

# Standard deviations by which a motion must pass zero to count as seen.
SEEN = 2.5


class Part(NamedTuple):
    """A shape at some places, at a scale of its own."""

    places: tuple[str, ...]
    shape: np.ndarray
    covariance: np.ndarray

    @classmethod
    def of(cls, mode: MeasuredMode) -> Self:
        return cls(mode.places, np.array(mode.shape), mode.shape_covariance)

    def at(self, places: Collection[str]) -> "Part":
        """The entries at those of `places` that it has, in their order."""
        kept = tuple(place for place in places if place in self.places)
        rows = np.array([self.places.index(place) for place in kept], int)
        return Part(kept, self.shape[rows], self.covariance[np.ix_(rows, rows)])

    @property
    def blur(self) -> float:
        """The mean square of its error over that of the shape."""
        size = self.shape @ self.shape
        return float(np.trace(self.covariance) / size) if size else np.inf


@dataclass(frozen=True, eq=False)
class Setup:
    """`survey` holds the modes of all the channels of `record`."""

    record: Record
    survey: Survey

    @property
    def places(self) -> tuple[str, ...]:
        return tuple(self.record.signals)

    @cached_property
    def _spectra(self) -> tuple[np.ndarray, np.ndarray]:
        return spectra_of(self.record.stack(self.places))

    def part_at(self, hertz: float, damping: float, known: Part) -> Part | None:
        """The shape of a mode that other setups found and this one did not, if its references show it.

        Each channel's covariance with the references' motion is a sum of decaying cosines, one a mode, and
        their sizes follow by least squares. The lag of zero is left out, and with it the sensors' noise.
        """
        (spectra, sizes), dt, samples = self._spectra, self.record.dt, self.record.samples
        known = known.at(self.places)
        columns = [self.places.index(place) for place in known.places if sizes[self.places.index(place)]]
        if not columns or not self.survey.band[0] <= hertz <= self.survey.band[1]:
            return None
        mix = np.zeros(len(sizes))
        mix[columns] = known.at([self.places[column] for column in columns]).shape / sizes[columns]

        others = [(mode.frequency_hz.value, mode.damping_ratio.value) for mode in self.survey.modes]
        f, zeta = np.transpose([(hertz, damping), *others, *((tone, 0) for tone in self.survey.tones_hz)])
        lags = np.arange(1, max(min(3 / (2 * np.pi * hertz * damping * dt), samples / 4), 4 * len(f)))
        decays = np.exp(np.outer(lags * dt, 2 * np.pi * f * (-zeta + 1j * np.sqrt(1 - zeta**2))))
        by_lag = np.linalg.pinv(np.hstack([decays.real, decays.imag]))[0]
        reference = spectra @ mix
        weights = (reference * fft.rfft(np.r_[0, by_lag], samples)).conj()

        terms = (reference * weights).real
        # The square of a spectral line has twice the mean square of its scatter.
        if terms.sum() <= SEEN * np.sqrt(terms @ terms / 2):
            return None
        shape, sizes = (weights @ spectra).real, sizes / sizes.max()
        entries, covariance = normalised(
            shape * sizes, scatter(spectra, weights, shape) * np.outer(sizes, sizes)
        )
        return Part(self.places, np.array(entries), covariance)
