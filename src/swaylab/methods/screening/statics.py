"""Each sensor's gain and height, from how it moves beside the highest one up to the first resonance.

Between two places on a building X = (a + b s + c s^2 + ...) Y, where s = i omega and Y is the higher. Slow
motion is rigid, so `a` is the ratio of the sensors' gains. c / a is how much less X sways than Y under a
uniform load, whatever the gains and clocks. For the ground, the polynomial's first root is the first mode.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Complex, Float

from swaylab.estimation.sensor_errors import MAX_CLOCK

FEWEST_LINES, MOST_LINES, WIDENING = 10, 400, 1.3
# The band that is fitted, and its part that counts as slow, as shares of the first frequency.
BAND, SLOW = (0.2, 1.5), 0.6
# The share of a signal's power that the polynomial may leave, and in the slow lines.
UNEXPLAINED, UNEXPLAINED_SLOW = 0.25, 0.4
# Twist or yielding that leaves more than this makes the polynomial's value at rest unsafe.
CLOSE = 0.03
# A floor's slow motion is about so many times the ground's.
SLOW_AMPLIFICATION = 1.12
# The highest sensor's sway under a uniform load, times omega^2: 1 for an oscillator, 1.55 for a cantilever.
SWAY = (0.55, 2.2)

Spectrum = Complex[np.ndarray, " line"]


class Ratio(NamedTuple):
    """Of one signal to another: the gain a, and `lag` = c / a with s in units of the first frequency.

    Errors are standard ones, the gain's being a share of it. `slow` says that slow motion bears the gain out.
    """

    gain: float
    gain_error: float
    lag: float
    lag_error: float
    unexplained: float
    slow: bool
    # By how many seconds the first signal's clock is behind.
    late: float = 0.0
    late_error: float = np.inf

    @property
    def holds(self) -> bool:
        return self.unexplained < UNEXPLAINED

    @property
    def is_close(self) -> bool:
        return self.unexplained < CLOSE and self.gain_error < 0.12


class Statics(NamedTuple):
    """The first frequency in rad/s, and each signal's ratio to that of the sensor `top`."""

    omega: float
    top: str
    ratios: dict[str, Ratio]


def statics(
    omega: Float[np.ndarray, " line"], spectra: Mapping[str, Spectrum], source: str, tops: Sequence[str]
) -> Statics | None:
    """Against the first of `tops` that shows a first resonance of the `source`, if any does."""
    for top in tops:
        if first := first_resonance(omega, spectra[source], spectra[top]):
            ratios = {name: ratio(omega, x, spectra[top], first) for name, x in spectra.items()}
            if ratios[source].holds and SWAY[0] < ratios[source].lag < SWAY[1]:
                return Statics(first, top, ratios)
    return None


def first_resonance(omega: Float[np.ndarray, " line"], source: Spectrum, top: Spectrum) -> float | None:
    """The lowest frequency at which the top moves with next to no help from the source."""
    count = 1.25 * FEWEST_LINES
    while (count := count * WIDENING) < len(omega):
        edge = omega[int(count)]
        lines = _lines(omega, source, edge / 6, edge)
        fit = _regression(omega[lines], source[lines], top[lines], edge, (0, 2, 3))
        a, c = fit.weights[:2]
        if (
            fit.unexplained < UNEXPLAINED
            and 0.35**2 < a / c < 0.85**2
            and max(fit.errors[:2] / [a, c], key=abs) ** 2 < 0.1
        ):
            return float(edge * np.sqrt(a / c))
    return None


def ratio(
    omega: Float[np.ndarray, " line"], x: Spectrum, y: Spectrum, first: float, highest: float = BAND[1]
) -> Ratio:
    lines = _lines(omega, x, BAND[0] * first, highest * first)
    if len(lines) < FEWEST_LINES or not x[lines].any():
        return Ratio(0.0, np.inf, 0.0, np.inf, 1.0, False)
    fit = _regression(omega[lines], x[lines], y[lines], first, (0, 2, 1, 3, 4), even=highest == BAND[1])
    (a, c), slow = fit.weights[:2], omega[lines] < SLOW * first
    lag_error = np.linalg.norm(fit.influence[1] / a - fit.influence[0] * c / a**2)
    left, whole = (np.sum(np.abs(part[slow]) ** 2) for part in (fit.residual, fit.signal))
    borne_out = slow.sum() >= 4 and left < UNEXPLAINED_SLOW * whole
    late = fit.offset - fit.weights[2] / a / first, abs(fit.errors[2] / a / first)
    return Ratio(a, abs(fit.errors[0] / a), c / a, float(lag_error), fit.unexplained, bool(borne_out), *late)


def slow_gain(omega: Float[np.ndarray, " line"], x: Spectrum, ground: Spectrum, first: float) -> float | None:
    """The plain ratio of slow motions, where they are coherent. It is rougher, but extrapolates nothing."""
    lines = _lines(omega, ground, 0.15 * first, 0.5 * first)
    if len(lines) < 6:
        return None
    # The two ends of a record leak into every line alike.
    ends = np.linalg.qr(omega[lines, None] ** np.array([-1, 0]))[0]
    x, ground = (z[lines] - ends @ (ends.T @ z[lines]) for z in (x, ground))
    cross, power = np.vdot(ground, x), np.vdot(ground, ground).real
    if abs(cross) ** 2 <= 0.8 * power * np.vdot(x, x).real or abs(cross.real) < 0.5 * abs(cross):
        return None
    return float(np.sign(cross.real) * abs(cross) / power)


def at_resonance(omega: Float[np.ndarray, " line"], x: Spectrum, top: Spectrum, first: float) -> float:
    """The size of a signal in the first mode, as a share of the top's."""
    lines = _lines(omega, top, 0.85 * first, 1.15 * first)
    return float(abs(np.vdot(top[lines], x[lines])) / (np.vdot(top[lines], top[lines]).real + 1e-300))


class _Regression(NamedTuple):
    """`influence` is how far each line moves the weights when it is left out."""

    weights: Float[np.ndarray, " power"]
    influence: Float[np.ndarray, "power row"]
    signal: Spectrum
    residual: Spectrum
    offset: float

    @property
    def errors(self) -> Float[np.ndarray, " power"]:
        return np.linalg.norm(self.influence, axis=1)

    @property
    def unexplained(self) -> float:
        """Each weight would explain a row's worth of noise, which is put back."""
        spare = 1 - len(self.weights) / (2 * len(self.signal) - 5)
        return float(np.sum(np.abs(self.residual) ** 2) / spare / (np.sum(np.abs(self.signal) ** 2) + 1e-300))


def _lines(omega: np.ndarray, spectrum: Spectrum, low: float, high: float) -> np.ndarray:
    """Those of a band or, where it has many, the strongest of each few."""
    lines = np.arange(*np.searchsorted(omega, [low, high]))
    if (stride := len(lines) // MOST_LINES) < 2:
        return lines
    blocks = lines[: len(lines) // stride * stride].reshape(-1, stride)
    return blocks[np.arange(len(blocks)), np.abs(spectrum[blocks]).argmax(axis=1)]


def _regression(
    omega: np.ndarray, x: Spectrum, y: Spectrum, unit: float, powers: Sequence[int], even: bool = False
) -> _Regression:
    """X = P(s) Y at the clocks' best offset. The record's two ends add a polynomial, which is dropped.

    With `even`, the resonance's lines count no more than the others.
    """

    from scipy.ndimage import uniform_filter1d

    def rows(columns: np.ndarray) -> np.ndarray:
        return np.concatenate([columns.real, columns.imag])

    def spectrum(column: np.ndarray) -> Spectrum:
        return column[: len(s)] + 1j * column[len(s) :]

    s = 1j * omega / unit
    level = uniform_filter1d(np.abs(y) ** 2, max(3, len(y) // 10))
    weights = 1 / np.sqrt(level + np.quantile(level, 0.25) + 1e-300) if even else np.ones(len(y))
    x, y, ends = weights * x, weights * y, rows(weights[:, None] * s[:, None] ** np.arange(-1, 4))
    q, r = np.linalg.qr(np.hstack([ends, rows(y[:, None] * s[:, None] ** np.array(powers))]))
    # An offset of half a cycle would pass for a reversal, so no more than a cycle's worth is sought.
    longest = min(MAX_CLOCK, 2 * np.pi / unit)
    steps = int(longest * omega[-1] / 0.08) + 1
    offsets = np.linspace(-longest, longest, 2 * steps + 1)
    moved = rows(x[:, None] * np.exp(1j * omega[:, None] * offsets))
    # The even powers alone judge the clocks, since the odd ones would stand in for them.
    judges = (
        q[:, : 5 + min(len(powers), 2)] if 4 not in powers else np.linalg.qr((q @ r)[:, [*range(7), -1]])[0]
    )
    best = np.sum((judges.T @ moved) ** 2, axis=0).argmax()
    target = moved[:, best]
    residual, leverage = target - q @ (q.T @ target), np.sum(q**2, axis=1)
    inverse = np.linalg.pinv(r[5:, 5:], rtol=1e-10) @ q[:, 5:].T
    signal = target - q[:, :5] @ (q[:, :5].T @ target)
    influence = inverse * residual / np.maximum(1 - leverage, 0.02)
    return _Regression(
        inverse @ target + 1e-300, influence, spectrum(signal), spectrum(residual), offsets[best]
    )
