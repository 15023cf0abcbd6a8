"""Responses with known modes, made in the frequency domain or in closed form."""

import numpy as np


def shear_modes(stories=3, first_hz=2.3):
    """The frequencies, and the shapes as columns, of a uniform shear building."""
    odd = 2 * np.arange(1, stories + 1) - 1
    angles = odd * np.pi / (2 * stories + 1)
    hertz = np.sin(angles / 2)
    return first_hz * hertz / hertz[0], np.sin(np.outer(np.arange(1, stories + 1), angles))


def ambient(seed, hertz, shapes, damping=0.02, duration=600.0, dt=0.01, noise=0.05, tone=None, ground=False):
    """Accelerations under white forces on each floor, or under white shaking of the ground.

    `noise` is a fraction of each channel's RMS. The `tone` (Hz) has half of that RMS.
    """
    random = np.random.default_rng(seed)
    shapes = np.asarray(shapes, dtype=float)
    samples = round(duration / dt)
    # Twice the length is made, so that the half kept is not periodic.
    f = np.fft.rfftfreq(2 * samples, dt)[:, None]
    natural = np.asarray(hertz)
    stiff = natural**2 + 2j * np.asarray(damping) * natural * f
    if ground:
        loads = random.normal(size=(2 * samples, 1)) * shapes.sum(axis=0) / np.sum(shapes**2, axis=0)
    else:
        loads = random.normal(size=(2 * samples, len(natural)))
    gain = (stiff if ground else -(f**2)) / (stiff - f**2)
    values = np.fft.irfft(np.fft.rfft(loads, axis=0) * gain, axis=0)[:samples] @ shapes.T
    size = values.std(axis=0)
    if tone:
        phase = 2 * np.pi * (tone * dt * np.arange(samples) + random.uniform())
        values += size * np.sin(phase)[:, None] / np.sqrt(2)
    return values + noise * size * random.normal(size=values.shape)


def free_decay(seed, hertz, shapes, damping=0.02, duration=20.0, dt=0.01, noise=0.02):
    random = np.random.default_rng(seed)
    angle = 2 * np.pi * np.outer(np.arange(0, duration, dt), hertz)
    ringing = np.exp(-damping * angle) * np.cos(
        np.sqrt(1 - damping**2) * angle + random.uniform(0, 6, len(hertz))
    )
    values = ringing @ np.transpose(shapes)
    return values + noise * values.std(axis=0) * random.normal(size=values.shape)


def machine(seed, hertz, wander, duration, dt, harmonics=(1,), slowness=60.0):
    """One column of unit RMS for each harmonic. The speed's RMS `wander` takes about `slowness` seconds."""
    random = np.random.default_rng(seed)
    time = dt * np.arange(round(duration / dt))
    rates, phases = random.uniform(0, 1 / slowness, 8), random.uniform(size=8)
    speed = hertz * (1 + wander / 2 * np.sin(2 * np.pi * (np.outer(time, rates) + phases)).sum(axis=1))
    return np.sqrt(2) * np.sin(2 * np.pi * np.outer(np.cumsum(speed) * dt, harmonics))


def setups(seed, hertz, shapes, references, rovers, strengths, shift=0.005, stray=0.002, **case):
    """A {row of `shapes`: samples} for each setup. `strengths` scale the shaking, but not the sensors' noise.

    From setup to setup the frequencies `shift` together and `stray` apart, and each mode's share varies.
    """
    random = np.random.default_rng(seed)
    noise, made = case.pop("noise", 0.05), []
    for rows, strength in zip(rovers, strengths, strict=True):
        rows = [*references, *rows]
        own = np.multiply(hertz, 1 + shift * random.normal() + stray * random.normal(size=len(hertz)))
        shares = random.uniform(0.5, 1.5, len(hertz))
        values = ambient(random.integers(2**31), own, np.asarray(shapes) * shares, noise=0, **case)
        values = strength * values / values.std() + noise * random.normal(size=values.shape)
        made.append({row: values[:, row] for row in rows})
    return made
