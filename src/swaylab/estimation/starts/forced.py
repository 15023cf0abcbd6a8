"""The first frequency, the damping and the mass under measured forces, by a scan of transfer functions."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float
from scipy import fft

from swaylab.estimation.starts.view import View

# The same exponential window on both sides keeps the transfer function exact for a record that is cut short.
WINDOW_DECAY = 5.0
LINES = 4000


class Forced(NamedTuple):
    omega: float
    damping_ratio: float
    modal_mass: float
    power: float


def forced_match(view: View, forces: Float[np.ndarray, "time mode"], low: float, high: float) -> Forced:
    """The best first frequency from `low` to `high`. `forces` are each mode's own."""
    rate = WINDOW_DECAY / view.duration
    window = np.exp(-rate * (view.time - view.time[0]))[:, None]
    response, load = fft.rfft(view.signal * window, axis=0), fft.rfft(forces * window, axis=0)
    lines = 2 + np.argsort(-(np.abs(response[2:]) ** 2).sum(axis=1))[:LINES]
    s = rate + 2j * np.pi * fft.rfftfreq(len(window), view.dt)[lines, None]
    driven = np.einsum("odm,fd,fm->fom", view.output_map, s ** np.arange(3), load[lines])

    def match(omega: float, ratio: float) -> Forced:
        w = omega * view.ratios
        unit = np.einsum("fom,fm->fo", driven, 1 / (s**2 + 2 * ratio * w * s + w**2))
        likeness, energy = abs(np.vdot(unit, response[lines]).real), np.vdot(unit, unit).real
        return Forced(omega, ratio, energy / (likeness or 1.0) or 1.0, likeness**2 / (energy or 1.0))

    def best(omegas: np.ndarray, ratios: np.ndarray) -> Forced:
        within = np.unique(np.clip(omegas, low, high))
        return max((match(omega, ratio) for omega in within for ratio in ratios), key=lambda f: f.power)

    lowest, highest = np.pi / view.duration, 2.5 / view.dt
    coarse = best(np.exp(np.arange(np.log(lowest), np.log(highest), 0.03)), np.array([0.03, 0.2]))
    return best(coarse.omega * np.linspace(0.94, 1.06, 25), np.geomspace(0.003, 0.6, 9))
