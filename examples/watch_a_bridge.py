"""Follow three modes of a bridge from winter into spring, and find a loss of 1.5% that frost would hide."""

import tempfile
from pathlib import Path

import numpy as np

from swaylab import Record, track

# Artificial records, one a day. Measured ones would be a folder: track("records", "results", ...).
random = np.random.default_rng(0)
days = np.arange(1, 61)
temperature = 2 + 0.1 * days + 6 * np.sin(days / 3)
stiffening = -0.001 * temperature + 0.01 * np.maximum(-temperature, 0) - 0.015 * (days > 50)
shapes = np.sin(np.pi * np.outer([1, 2, 3], [0.2, 0.45, 0.7]))
lines = np.fft.rfftfreq(6000, 0.05)[:, None]

records = []
for day, change in zip(days, stiffening, strict=True):
    hertz = np.array([2.4, 4.1, 7.0]) * (1 + change)
    gain = lines**2 / (hertz**2 - lines**2 + 0.03j * hertz * lines)
    motion = np.fft.irfft(gain * np.fft.rfft(random.normal(size=(6000, 3)), axis=0), axis=0) @ shapes
    channels = dict(
        zip(["west", "middle", "east"], motion.T + random.normal(size=(3, 6000)) / 3, strict=True)
    )
    records.append(Record.from_arrays(channels, 0.05, dict.fromkeys(channels, "mm/s2"), f"day {day}"))

with tempfile.TemporaryDirectory() as folder:
    weather = Path(folder, "weather.csv")
    rows = [f"day {day},{degrees:.1f}" for day, degrees in zip(days, temperature, strict=True)]
    weather.write_text("\n".join(["record,temperature (degC)", *rows]))
    result = track(records, conditions=weather, baseline=40)

if __name__ == "__main__":
    print(result)
    for spell in result.spells:
        print(f"alarm from {spell.first}: frequencies", ", ".join(f"{x:+.1%}" for x in spell.changes))
