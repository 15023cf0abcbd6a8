"""What equipment on each floor would feel."""

import numpy as np
from jaxtyping import Float
from scipy.signal import cont2discrete, lfilter

DAMPING = 0.05


def floor_spectra(
    accelerations: np.ndarray, dt: float
) -> tuple[np.ndarray, Float[np.ndarray, "period floor"]]:
    """Periods, and the pseudo-acceleration at each. With fewer samples to a period, peaks would be missed."""
    shortest = max(0.05, 8 * dt)
    periods, floors, found = np.geomspace(shortest, max(6.0, 10 * shortest), 60), accelerations.T.copy(), []
    for omega in 2 * np.pi / periods:
        above, below, _ = cont2discrete(([omega**2], [1, 2 * DAMPING * omega, omega**2]), dt, "foh")
        found.append(np.abs(lfilter(above[0], below, floors)).max(axis=1))
    return periods, np.array(found)
