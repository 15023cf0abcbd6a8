"""The first mode's frequency through a record: one oscillator, fitted to short spans of its modal motion."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Complex, Float
from scipy import fft, stats
from scipy.interpolate import CubicSpline

from swaylab.methods.reconstruction.planar import Dynamics
from swaylab.records.signal import band_pass

# In the record's overall first frequency: those that are tried, the band, and the rate of sampling.
TRIED, BAND, RATE = np.geomspace(0.5, 2.6, 84), (0.4, 3.0), 16
RATIOS = np.array([0.005, 0.015, 0.03, 0.05, 0.08, 0.12, 0.17, 0.25])
# A window's length in periods, the least in seconds, and the most windows.
PERIODS, SHORTEST, MOST_WINDOWS = 3.0, 2.0, 80
# Shaking is strong from when the displacement first passes one share of its peak until it last
# passes another.
ONSET, END = 0.1, 0.25
# A span tells nothing if it leaves more of the motion unexplained, or its interval's ends are further apart.
MOST_MISFIT, WIDEST = 0.6, 1.7
USUAL_MISFIT, GAIN_DEVIATION, LEAST_HALF_WIDTH = 0.2, 0.15, 0.01


class Span(NamedTuple):
    """The frequency in Hz, with its interval, from `start` to `end` seconds into the record."""

    start: float
    end: float
    value: float
    low: float
    high: float


@dataclass(frozen=True, eq=False)
class Oscillators:
    """The measured modal acceleration, and the `forced` one of each oscillator that is tried."""

    dt: float
    first_hz: float
    modal: Float[np.ndarray, " time"]
    poles: Complex[np.ndarray, "frequency ratio"]
    forced: Float[np.ndarray, "frequency ratio time"]

    @classmethod
    def of(cls, modal: np.ndarray, ground: np.ndarray, dt: float, first_hz: float) -> Self:
        stride = max(1, int(1 / (RATE * first_hz * dt)))
        both = band_pass(np.column_stack([modal, ground]), dt, BAND[0] * first_hz, BAND[1] * first_hz)[
            ::stride
        ]
        length, omega = fft.next_fast_len(len(both) + 64), 2 * np.pi * first_hz * TRIED[:, None]
        poles = omega * (-RATIOS + 1j * np.sqrt(1 - RATIOS**2))
        s, pole = 2j * np.pi * fft.rfftfreq(length, stride * dt), poles[..., None]
        # What wraps round is a free vibration, which each span's own start takes up.
        forced = fft.irfft(-(s**2) / ((s - pole) * (s - pole.conj())) * fft.rfft(both[:, 1], length), length)
        return cls(stride * dt, first_hz, both[:, 0], poles, forced[..., : len(both)])

    def fitted(self, start: float, end: float) -> Span | None:
        """With a free start and a gain near one. The interval is the profile of the likelihood."""
        span = slice(max(0, round(start / self.dt)), round(end / self.dt))
        y, forced = self.modal[span], self.forced[..., span]
        if len(y) < 12 or not y.any():
            return None
        free = np.exp(self.poles[..., None] * self.dt * np.arange(len(y)))
        basis, target = np.stack([forced, free.real, free.imag], axis=-2), y - forced
        # Residuals are narrow-band, so a cycle holds about two independent values.
        freedom = max(2 * len(y) * self.dt * self.first_hz, 3.0)
        gram, cross = basis @ basis.mT, basis @ target[..., None]
        penalties = np.array([USUAL_MISFIT**2 * (y @ y) / freedom / GAIN_DEVIATION**2, 1e-9, 1e-9])
        weights = np.linalg.solve(gram + np.diag(penalties), cross)
        costs = (
            np.sum((target - (weights.mT @ basis)[..., 0, :]) ** 2, axis=-1)
            + weights[..., 0] ** 2 @ penalties
        )
        fine = np.geomspace(TRIED[0], TRIED[-1], 2000)
        profile = np.exp(CubicSpline(TRIED, np.log(costs.min(axis=1) / (y @ y) + 1e-6))(fine))
        best = fine[profile.argmin()]
        within = fine[profile <= profile.min() * (1 + stats.t.ppf(0.975, freedom) ** 2 / freedom)]
        low, high = (
            min(within[0], best * (1 - LEAST_HALF_WIDTH)),
            max(within[-1], best * (1 + LEAST_HALF_WIDTH)),
        )
        if profile.min() > MOST_MISFIT**2 or high > WIDEST * low or low <= fine[0] or high >= fine[-1]:
            return None
        times = span.start * self.dt, (span.start + len(y)) * self.dt
        return Span(*times, *(float(self.first_hz * x) for x in (best, low, high)))


def first_frequency(
    dynamics: Dynamics, u: np.ndarray, a: np.ndarray, ground: np.ndarray, dt: float
) -> tuple[list[Span], dict[str, Span | None]]:
    """In sliding windows, and "before", "during" and "after" the strong shaking.

    `u` holds every floor's relative displacement, and `a` its absolute acceleration.
    """
    weights = dynamics.masses * dynamics.shapes[:, 0] / dynamics.participation[0]
    first_hz = dynamics.omega[0] / (2 * np.pi)
    tried = Oscillators.of((a - ground[:, None]) @ weights, ground, dt, first_hz)
    duration = len(ground) * dt
    window = min(max(PERIODS / first_hz, SHORTEST), duration)
    starts = np.arange(0, duration - window + dt, max(window / 4, duration / MOST_WINDOWS))
    sliding = [span for start in starts if (span := tried.fitted(start, start + window))]

    size = np.abs(band_pass(u @ weights, dt, BAND[0] * first_hz, np.inf))
    onset, end = (dt * np.flatnonzero(size >= share * size.max())[n] for share, n in ((ONSET, 0), (END, -1)))
    peak = dt * size.argmax()
    spans = {
        "before": (0.0, onset) if onset > 1.5 / first_hz else None,
        "during": (peak - window / 2, peak + window / 2),
        "after": (end, duration) if duration - end > 2 / first_hz else None,
    }

    def over(start: float, end: float) -> Span | None:
        """Where no one oscillator serves the whole span, its median window does."""
        within = sorted((x for x in sliding if start <= x.start and x.end <= end), key=lambda x: x.value)
        return tried.fitted(start, end) or (within[len(within) // 2] if within else None)

    return sliding, {phase: span and over(*span) for phase, span in spans.items()}
