"""Every floor's motion from a few: the model's, and what it misses as the response to unknown forces.

With H the response to the ground, G the receptance, Q the forces' covariance and S the measured rows,

    u = H a + K (y - S H a),        K = P S' (S P S')^-1,        P = G Q G*

at each frequency. This is the steady Kalman smoother for exact measurements, so S u = y.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Complex, Float
from scipy import fft

from swaylab.methods.reconstruction.long_periods import without_noise
from swaylab.methods.reconstruction.planar import Dynamics, chain
from swaylab.methods.reconstruction.sway import Sway
from swaylab.methods.reconstruction.tuning import HIGHEST_HZ

Histories = Float[np.ndarray, "time floor"]

# Stories that are this share of the height apart err alike, and each adds this share of its own.
REACH, OWN = 0.2, 0.7


class Displacements(NamedTuple):
    """Relative to the ground, with the highest `corner` in Hz, and the `noise` in each drift."""

    values: Histories
    corner: float
    noise: Float[np.ndarray, " story"]


def story_correlation(stories: int) -> Float[np.ndarray, "story story"]:
    apart = np.subtract.outer(np.arange(stories), np.arange(stories)) / (REACH * stories)
    return (1 - OWN**2) * np.exp(-(apart**2) / 2) + OWN**2 * np.eye(stories)


def gains(dynamics: Dynamics, rows: np.ndarray, s: np.ndarray) -> Complex[np.ndarray, "line floor level"]:
    """K, for forces that are errors in each story's shear, in proportion to that shear."""
    shears = np.cumsum((dynamics.masses * np.abs(dynamics.shapes[:, 0]))[::-1])[::-1]
    loads = (chain(len(shears)) @ dynamics.shapes).T * np.maximum(shears, 0.4 * shears[0])
    forces, receptance = loads @ story_correlation(len(shears)) @ loads.T, dynamics.receptance(s)
    seen = receptance.conj()[:, :, None] * dynamics.shapes[rows].T
    cross = dynamics.shapes @ (receptance[:, :, None] * (forces @ seen))
    own = cross[:, rows]
    own = own + 1e-10 * np.einsum("lii->l", own)[:, None, None] * np.eye(len(rows))
    return cross @ np.linalg.inv(own)


@dataclass(frozen=True, eq=False)
class Smoother:
    """It works on the lines `s` of a transform of this `length`. Faster motion is not spread."""

    dynamics: Dynamics
    sway: Sway
    length: int
    s: Complex[np.ndarray, " line"]
    gains: Complex[np.ndarray, "line floor level"]

    @classmethod
    def of(cls, dynamics: Dynamics, sway: Sway) -> Self:
        count, first_hz = len(sway.ground), dynamics.omega[0] / (2 * np.pi)
        highest_hz = max(HIGHEST_HZ, 5 * first_hz)
        rest = min(count, round(12 / first_hz / sway.dt) + 16)
        length = fft.next_fast_len(count + max(rest, count // 4), real=True)
        hertz = fft.rfftfreq(length, sway.dt)
        s = 2j * np.pi * hertz[hertz <= highest_hz]
        return cls(dynamics, sway, length, s, gains(dynamics, sway.rows, s))

    def spectrum(self, histories: np.ndarray) -> np.ndarray:
        """Each end is mirrored and faded out, so that a record which is cut short does not ring."""
        extra = (self.length - len(histories)) // 2
        fade = np.cos(np.linspace(0, np.pi / 2, extra + 2)[1:-1, None]) ** 2
        whole = np.zeros((self.length, histories.shape[1]))
        whole[: len(histories)] = histories
        whole[len(histories) :][:extra] = histories[-2::-1][:extra] * fade
        whole[self.length - extra :] = (histories[1:][:extra] * fade)[::-1]
        return fft.rfft(whole, axis=0)[: len(self.s)]

    def history(self, spectrum: np.ndarray) -> np.ndarray:
        return fft.irfft(spectrum, self.length, axis=0)[: len(self.sway.ground)]

    def unseen(self, spectrum: np.ndarray) -> np.ndarray:
        """(I - K S) u: what is left of a motion once the sensors have corrected it."""
        return spectrum - self.spread(spectrum[:, self.sway.rows])

    def spread(self, spectrum: np.ndarray) -> np.ndarray:
        return (self.gains @ spectrum[:, :, None])[:, :, 0]

    def displacements(self) -> Displacements:
        """Below its corner, the model stands in for the sensors of a span between integrated levels."""
        sway, first_hz, kept = self.sway, self.dynamics.omega[0] / (2 * np.pi), []
        free = self.dynamics.response(sway.ground, sway.dt)
        missed = sway.displacements - free[:, sway.rows]
        if sway.integrated.any():
            felt = sway.accelerations - self.dynamics.response(sway.ground, sway.dt, 2, sway.rows)
            felt, spans = (np.diff(x[:, sway.integrated], prepend=0).T for x in (felt, missed))
            kept = [without_noise(*span, sway.dt, first_hz) for span in zip(spans, felt, strict=True)]
            missed[:, sway.integrated] = np.cumsum([span.values for span in kept], axis=0).T
        found = free + self.history(self.spread(self.spectrum(missed)))
        found[:, sway.rows] = free[:, sway.rows] + missed
        noise, counts = np.zeros(found.shape[1]), np.diff(sway.floors[sway.integrated], prepend=0)
        noise[: counts.sum()] = np.repeat([span.noise for span in kept] / counts, counts)
        return Displacements(found, max((span.corner for span in kept), default=0.0), noise)

    def accelerations(self) -> Histories:
        """Absolute."""
        sway, ground = self.sway, self.spectrum(self.sway.ground[:, None])
        own = self.unseen(self.s[:, None] ** 2 * self.dynamics.transfer(self.s) * ground)
        found = self.history(ground + own + self.spread(self.spectrum(sway.accelerations)))
        found[:, sway.rows] = sway.accelerations + sway.ground[:, None]
        return found
