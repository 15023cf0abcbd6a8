"""A free decay: its frequency and damping by a physics-informed network, and a forecast."""

from pathlib import Path

import numpy as np

from swaylab.jobs.examples._records import noisy, write_csv

STUDY = """\
# A mass on a spring, pulled aside by 1 mm and let go. The record is artificial, with 1% noise.
# To check the fit, it was made with a frequency of 5 Hz and 2% damping.
#
#   swaylab fit study.toml -o results
#   swaylab simulate results/model.sway --duration 5 -o predictions

[structure]
kind = "oscillator"
mass = "50 kg"                  # without it, stiffness and damping are given per unit mass

[channels.displacement]         # the file states its unit; an accelerometer would serve as well

[records]
train = ["decay.csv"]

[method]
name = "pinn"
forecast = "1.8 s"              # the equation holds this far past the end of the record
"""


def write_records(folder: Path) -> None:
    t, omega, zeta = np.linspace(0, 0.6, 601), 2 * np.pi * 5, 0.02
    damped = omega * np.sqrt(1 - zeta**2)
    x = np.exp(-zeta * omega * t) * (np.cos(damped * t) + zeta * omega / damped * np.sin(damped * t))
    write_csv(folder / "decay.csv", ["displacement (mm)"], t, noisy(x, 0.01, 0))
