"""Under one steady sine x'' is all but a function of the drift, so a curve can stand in for the mass."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize_scalar

from swaylab.estimation.residuals import is_white
from swaylab.records.channels import Channels, inputs, outputs
from swaylab.records.record import Record

SAME_FREQUENCY = 0.01
HARMONICS = 7
PADDING = 4


def one_steady_sine(records: Sequence[Record], channels: Channels) -> bool:
    """Whether, but for white noise, the inputs are sines of one frequency and the outputs repeat with it."""
    frequencies = []
    for record in records:
        for name in [*inputs(channels), *outputs(channels)]:
            values = record[name].values
            harmonics = 1 if channels[name].role == "input" else HARMONICS
            cycles = _cycles(values, harmonics)
            if not is_white(_remainder(values, cycles, harmonics)[:, None]):
                return False
            frequencies.append(cycles / (record.samples * record.dt))
    return bool(np.ptp(frequencies) < SAME_FREQUENCY * np.mean(frequencies))


def _cycles(values: np.ndarray, harmonics: int) -> float:
    """Of the strongest sine, in the whole record."""
    peak = np.abs(np.fft.rfft(values - values.mean(), PADDING * len(values))).argmax() / PADDING

    def misfit(shift: float) -> float:
        return _remainder(values, peak + shift, harmonics).var()

    return peak + minimize_scalar(misfit, bounds=(-1 / PADDING, 1 / PADDING), options={"xatol": 1e-7}).x


def _remainder(values: np.ndarray, cycles: float, harmonics: int) -> np.ndarray:
    phases = np.outer(np.linspace(0, 2 * np.pi * cycles, len(values), endpoint=False), range(harmonics + 1))
    basis = np.hstack([np.cos(phases), np.sin(phases[:, 1:])])
    return values - basis @ np.linalg.lstsq(basis, values)[0]
