"""Artificial records, so that the examples need no data."""

from pathlib import Path

import numpy as np

from swaylab.records.writing import write_table


def earthquake(seed: int, peak: float, duration: float = 20.0, dt: float = 0.01) -> np.ndarray:
    """Ground acceleration: noise with a Kanai-Tajimi spectrum and a high-pass, under an envelope."""
    random = np.random.default_rng(seed)
    time = np.arange(round(duration / dt) + 1) * dt
    rise = time / (0.2 * duration)
    envelope = rise**2 * np.exp(2 * (1 - rise))
    padded = 4 * len(time)
    s = 2j * np.pi * np.fft.rfftfreq(padded, dt)
    soil, drift, cut = 2 * np.pi * random.uniform(1.8, 3.0), 2 * np.pi * 0.25, 2 * np.pi * 15
    shape = (soil**2 + 1.2 * soil * s) / (s**2 + 1.2 * soil * s + soil**2)
    shape *= s**2 / (s**2 + 1.4 * drift * s + drift**2) * cut**2 / (s**2 + 1.4 * cut * s + cut**2)
    ground = np.fft.irfft(np.fft.rfft(envelope * random.normal(size=len(time)), padded) * shape)[: len(time)]
    return peak * ground / np.abs(ground).max()


def noisy(values: np.ndarray, share: float, seed: int) -> np.ndarray:
    """With white noise of this `share` of each column's standard deviation."""
    return values + share * values.std(axis=0) * np.random.default_rng(seed).normal(size=values.shape)


def write_csv(path: Path, headings: list[str], *columns: np.ndarray, decimals: int = 6) -> None:
    """Rounded, as a logger would write it. Time is the first column, and needs no heading."""
    path.parent.mkdir(exist_ok=True)
    write_table(path, ["time (s)", *headings], np.column_stack(columns).round(decimals).tolist())
