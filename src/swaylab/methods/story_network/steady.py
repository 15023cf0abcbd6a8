"""In one steady sine x'' = -w^2 x, so the records show only k - m w^2."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize_scalar

from swaylab.fitting.covariance import is_white
from swaylab.records.record import Record

SAME_FREQUENCY = 0.01
PADDING = 4


def one_steady_sine(records: Sequence[Record], names: Sequence[str]) -> bool:
    """Whether these signals hold nothing but white noise and sines of one frequency."""
    frequencies = []
    for record in records:
        for name in names:
            cycles, rest = _strongest_sine(record[name].values)
            if not is_white(rest[:, None]):
                return False
            frequencies.append(cycles / (record.samples * record.dt))
    return bool(np.ptp(frequencies) < SAME_FREQUENCY * np.mean(frequencies))


def _strongest_sine(values: np.ndarray) -> tuple[float, np.ndarray]:
    """Its cycles in the record, and what it leaves."""
    turn = np.linspace(0, 2 * np.pi, len(values), endpoint=False)

    def rest(cycles: float) -> np.ndarray:
        basis = np.column_stack([np.sin(cycles * turn), np.cos(cycles * turn), np.ones_like(turn)])
        return values - basis @ np.linalg.lstsq(basis, values)[0]

    peak = np.abs(np.fft.rfft(values - values.mean(), PADDING * len(values))).argmax() / PADDING
    shift = minimize_scalar(lambda s: rest(peak + s).var(), bounds=(-0.5, 0.5), options={"xatol": 1e-7}).x
    return peak + shift, rest(peak + shift)
