"""When axles entered a span, how fast they went and what they weighed, by a bank of matched filters."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy import fft

from swaylab.estimation.starts.view import View

REFINED = 3


class Match(NamedTuple):
    """`share` is the part of the readings that it explains, negative if it would have to pull upwards."""

    share: float
    entry: float
    duration: float


@dataclass(frozen=True, eq=False)
class Bank:
    """Filters for one beam and one train. `offsets` are in spans, and `entries` bounds the entry time."""

    view: View
    omega: float
    damping_ratio: float
    offsets: Float[np.ndarray, " axle"]
    weights: Float[np.ndarray, " axle"]
    entries: tuple[float, float]

    def footprints(self, entry: float, duration: float) -> Float[np.ndarray, "time output axle"]:
        """What each axle would add to the readings, if its weight over the modal mass were 1."""
        t = (self.view.time[:, None] - entry - self.offsets * duration)[..., None]
        order, zeta = np.arange(1, len(self.view.ratios) + 1), self.damping_ratio
        pole = self.omega * self.view.ratios * (-zeta + 1j * np.sqrt(1 - zeta**2))
        rate = order * np.pi / duration

        def convolved(t: np.ndarray) -> np.ndarray:
            """exp(pole t) with sin(rate t), from t = 0."""
            t = np.maximum(t, 0)
            return (rate * (np.exp(pole * t) - np.cos(rate * t)) - pole * np.sin(rate * t)) / (
                pole**2 + rate**2
            )

        z = convolved(t) - (-1) ** order * convolved(t - duration)
        load = np.sin(rate * t) * ((t > 0) & (t < duration))
        motion = np.stack([z.imag, (pole * z).imag, (pole**2 * z).imag + pole.imag * load]) / -pole.imag
        return np.tensordot(motion, self.view.output_map, ([0, 3], [1, 2])).transpose(0, 2, 1)

    def match(self, duration: float) -> Match:
        """The best entry time for one speed. All are tried at once, as a correlation."""
        signal, first = self.view.signal, self.entries[0]
        samples, padded = len(signal), fft.next_fast_len(2 * len(signal))
        first = first if np.isfinite(first) else min(self.view.time[0], self.entries[1])
        lead = int(np.clip((first - self.view.time[0]) / self.view.dt, 0, samples - 1))
        shape = self.footprints(first - lead * self.view.dt, duration) @ self.weights
        spectra = fft.rfft(signal, padded, axis=0) * fft.rfft(shape, padded, axis=0).conj()
        likeness = fft.irfft(spectra.sum(axis=1), padded)[:samples]
        energy = np.cumsum(shape**2, axis=0) - self.view.centred * np.cumsum(shape, axis=0) ** 2 / samples
        energy = energy.sum(axis=1)[::-1]
        shares = likeness * np.abs(likeness) / (energy + 1e-9 * energy[0] + 1e-300) / np.sum(signal**2)
        last = lead + int(min((self.entries[1] - first) / self.view.dt, samples))
        lag = lead + int(shares[lead : last + 1].argmax())
        return Match(float(shares[lag]), first + (lag - lead) * self.view.dt, duration)

    def scan(self, shortest: float, longest: float) -> list[Match]:
        """The best few crossings that take so long, by the first mode alone and then by all."""
        view, durations = self.view, [min(np.pi / 2 / self.omega, self.view.duration)]
        while durations[-1] < 3 * view.duration:
            # The step must keep the phase of the ringing at the exit.
            durations.append(durations[-1] * (1 + np.clip(0.7 / self.omega / durations[-1], 0.01, 0.05)))
        grid = np.unique(np.clip(durations, shortest, longest))
        stride = max(1, min(int(0.4 / (self.omega * view.dt)), len(view.time) // 200))
        rough = replace(self, view=view.coarser(stride, 1))
        shares = np.pad([rough.match(duration).share for duration in grid], 1, constant_values=-np.inf)
        tops = np.flatnonzero((shares[1:-1] >= shares[:-2]) & (shares[1:-1] >= shares[2:]))
        fine = replace(self, view=view.coarser(max(1, stride // 8), len(view.ratios)))
        matches = []
        for top in tops[np.argsort(-shares[1:-1][tops])][:REFINED]:
            near = np.unique(np.linspace(grid[max(top - 1, 0)], grid[min(top + 1, len(grid) - 1)], 9))
            matches.append(max(fine.match(duration) for duration in near))
        return sorted(matches, reverse=True)

    def axle_weights(self, match: Match) -> Float[np.ndarray, " axle"]:
        """Each axle's weight over the modal mass, drawn a little towards the proportions assumed."""
        prints = self.footprints(match.entry, match.duration)
        prints = (prints - prints.mean(axis=0) * self.view.centred[:, None]).reshape(-1, len(self.offsets))
        signal, whole = self.view.signal.ravel(), prints @ self.weights
        assumed = self.weights * (abs(whole @ signal) / (whole @ whole + 1e-300) or 1.0)
        gram = prints.T @ prints
        damped = gram + (1e-3 * gram.diagonal().mean() or 1.0) * np.eye(len(gram))
        change = np.linalg.solve(damped, prints.T @ (signal - prints @ assumed))
        return np.maximum(assumed + change, 0.2 * assumed)
