"""Inputs between their samples, as one short polynomial an interval."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from jaxtyping import Float

from swaylab.records.channels import Interpolation

SINC_REACH = 24
SINC_DEGREE = 5


@dataclass(frozen=True, eq=False)
class Drive:
    """An input is sum_p terms[k, p] s^p, a fraction s past sample k. One lane serves any number of runs."""

    terms: Float[np.ndarray, "time power input lane"]
    dt: Float[np.ndarray, " lane"]
    start: Float[np.ndarray, " lane"]

    @classmethod
    def of(
        cls,
        samples: Float[np.ndarray, "time input"],
        dt: float,
        interpolation: Interpolation,
        start: float = 0,
    ) -> "Drive":
        if interpolation == "band-limited":
            padded = np.pad(samples, ((SINC_REACH - 1, SINC_REACH), (0, 0)), "reflect", reflect_type="odd")
            windows = np.lib.stride_tricks.sliding_window_view(padded, 2 * SINC_REACH, axis=0)
            terms = np.einsum("pw,tiw->tpi", _sinc_terms(), windows)
        else:
            rise = np.diff(samples, axis=0, append=samples[-1:])
            terms = np.stack([samples, rise * (interpolation == "linear")], axis=1)
        return cls(terms[..., None], np.array([dt]), np.array([start], float))

    @classmethod
    def batch(cls, drives: Sequence["Drive"]) -> "Drive":
        """One record a lane. The shorter ones are followed by zeros."""
        samples = max(drive.samples for drive in drives)
        terms = [np.pad(drive.terms, [(0, samples - drive.samples), *[(0, 0)] * 3]) for drive in drives]
        return cls(
            np.concatenate(terms, axis=-1),
            np.concatenate([drive.dt for drive in drives]),
            np.concatenate([drive.start for drive in drives]),
        )

    @property
    def samples(self) -> int:
        return len(self.terms)

    def of_full_degree(self) -> "Drive":
        """The same inputs in one shape for every interpolation, so that one compiled program serves all."""
        missing = SINC_DEGREE + 1 - self.terms.shape[1]
        return replace(self, terms=np.pad(self.terms, [(0, 0), (0, missing), (0, 0), (0, 0)]))

    def first(self, samples: int) -> "Drive":
        return replace(self, terms=self.terms[:samples])

    def sampled(self, substeps: int, first: int, count: int) -> Float[np.ndarray, "step input"]:
        """A single lane's inputs at `count` steps from the `first`, or as many as there are."""
        sample, skipped = divmod(first, substeps)
        terms = self.terms[sample : (first + count - 1) // substeps + 1, ..., 0]
        if substeps == 1:
            return terms[:, 0]
        powers = np.vander(np.arange(substeps) / substeps, terms.shape[1], increasing=True)
        values = np.tensordot(terms, powers, (1, 1)).swapaxes(1, 2)
        return values.reshape(-1, terms.shape[2])[skipped : skipped + count]

    def thinned(self, stride: int) -> "Drive":
        """A single lane at every `stride`-th sample. Triangular weights keep the impulse of those between."""
        if stride == 1:
            return self
        weights = np.bartlett(2 * stride + 1)[1:-1] / stride
        columns = [np.convolve(column, weights, "same")[::stride] for column in self.terms[:, 0, :, 0].T]
        return Drive.of(np.stack(columns, axis=1), self.dt[0] * stride, "linear", self.start[0])


@functools.cache
def _sinc_terms() -> Float[np.ndarray, "power neighbour"]:
    """The polynomial through Kaiser-windowed sinc interpolation at Chebyshev points of an interval."""
    fractions = (1 - np.cos(np.linspace(0, np.pi, SINC_DEGREE + 1))) / 2
    distance = fractions[:, None] - np.arange(1 - SINC_REACH, SINC_REACH + 1)
    kernel = np.sinc(distance) * np.i0(10 * np.sqrt(np.maximum(1 - (distance / SINC_REACH) ** 2, 0)))
    kernel /= kernel.sum(axis=1, keepdims=True)
    return np.linalg.solve(np.vander(fractions, increasing=True), kernel)
