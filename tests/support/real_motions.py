"""Ground accelerations at 100 Hz in m/s2, and the exact response of a linear structure to them.

The true ground motion is the band-limited curve through the samples, as it is behind a real recorder.
"""

from fractions import Fraction

import numpy as np
from references import DATA
from scipy import fft, signal

DT = 0.01
# Solvers take this many steps to a sample.
FINE = 8


def generated_motion(seed, peak=1.0, components=1):
    """20 to 30 s of Kanai-Tajimi noise, its soil, corners and envelope drawn. Two components are columns."""
    random = np.random.default_rng([1, *np.atleast_1d(seed)])
    time = DT * np.arange(100 * random.choice([20, 25, 30]))
    rise = time / (random.uniform(0.12, 0.25) * time[-1])
    noise = rise**2 * np.exp(2 * (1 - rise)) * random.normal(size=(components, len(time)))
    s = 2j * np.pi * fft.rfftfreq(4 * len(time), DT)
    soil, low, high = 2 * np.pi * np.exp(random.uniform(np.log([1, 0.1, 12]), np.log([6, 0.3, 25])))
    zeta = random.uniform(0.3, 0.8)
    shape = (soil**2 + 2 * zeta * soil * s) / (s**2 + 2 * zeta * soil * s + soil**2)
    shape *= s**2 / (s**2 + 1.4 * low * s + low**2) * (high**2 / (s**2 + 1.4 * high * s + high**2)) ** 2
    ground = fft.irfft(fft.rfft(noise, 4 * len(time)) * shape)[:, : len(time)]
    return np.squeeze(peak * ground.T / np.abs(ground).max())


def peer_motion(seed, peak=1.0, components=1):
    """At most 30 s of a PEER record that reached 0.05 g. Two components are two different records."""
    random = np.random.default_rng([2, *np.atleast_1d(seed)])
    found = []
    for path in random.permutation(sorted((DATA / "peer-ground-motions").glob("*.AT2"))):
        *header, body = path.read_text("latin-1").split("\n", 4)
        values, dt = np.array(body.split(), float), Fraction(header[3].split("DT=")[1].split()[0])
        if np.abs(values).max() >= 0.05:
            ground = signal.resample_poly(values, *(100 * dt).as_integer_ratio())
            first = max(0, np.searchsorted(np.cumsum(ground**2), 0.01 * np.sum(ground**2)) - 300)
            ground = ground[first : first + 3000]
            ground *= signal.windows.tukey(len(ground), 100 / len(ground))
            found.append(np.pad(ground, (0, 3000 - len(ground))) / np.abs(ground).max())
        if len(found) == components:
            return np.squeeze(peak * np.transpose(found))
    raise FileNotFoundError(f"the PEER records are not in {DATA}")


def between_samples(values, factor=FINE):
    """The band-limited curve through `values`, along their first axis."""
    padded = np.concatenate([values, values[::-1]])
    return signal.resample(padded, factor * len(padded))[: factor * len(values)]


def linear_response(mass, damping, stiffness, influence, ground):
    """Relative displacements and absolute accelerations, as (time, degree of freedom), by complex modes."""
    n, step = len(mass), DT / FINE
    restoring = -np.linalg.solve(mass, np.hstack([stiffness, damping]))
    poles, vectors = np.linalg.eig(np.vstack([np.eye(n, 2 * n, n), restoring]))
    shares = np.linalg.solve(vectors, np.vstack([0 * influence, -influence]))
    fine = between_samples(ground).reshape(-1, influence.shape[1])
    modal = []
    for pole, share in zip(poles, shares, strict=True):
        whole = np.expm1(pole * step) / pole
        ramp = (whole / step - 1) / pole
        modal.append(signal.lfilter([ramp, whole - ramp], [1, -np.exp(pole * step)], fine @ share)[::FINE])
    state = (vectors @ np.array(modal)).real.T
    return state[:, :n], state @ restoring.T
