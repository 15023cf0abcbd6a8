"""A surrogate for a yielding steel frame, ready for a hybrid test of its brace."""

from pathlib import Path

import numpy as np

from swaylab.base.units import GRAVITY
from swaylab.jobs.examples._records import earthquake, write_csv

STUDY = """\
# A one-story steel frame whose brace is tested in a laboratory at 1:25, after Bas and Moustafa (2020).
# The motions are artificial.
#
#   swaylab fit study.toml -o .
#   swaylab hybrid study.toml later/quake-7.csv --surrogate model.sway -o rehearsal
#
# To rehearse the link too, start `swaylab lab study.toml` in another terminal, and add
# --connect tcp://127.0.0.1:8090. For the real test, change that address.

[structure]                     # the computed part, at full scale
kind = "oscillator"
mass = "1750 t"
damping = "1.77 kN s/mm"
spring = "menegotto-pinto"
stiffness = "112 kN/mm"
yield_force = "896 kN"
hardening = 0.01
r0 = 18

[specimen]                      # at laboratory scale
angle = "21.8 deg"
length_scale = 25
stiffness = "46.76 kN/mm"       # any spring; or model = "brace/model.sway"

[actuator]
stroke = "25.4 mm"              # these three limits guard every test
max_velocity = "338.84 mm/s"
max_force = "100 kN"
delay = "14 ms"                 # the rest describes the virtual laboratory
rate = "2048 Hz"
force_noise = "0.1 kN"
compensator = "ats"
expected_delay = "14 ms"

[loop]
dt = "0.02 s"

[link]
length_unit = "mm"
force_unit = "kN"

[records]                       # ground motions; the responses are simulated
train = ["motions/*.csv"]
test = ["later/*.csv"]

[method]
name = "hybrid-surrogate"
"""

PEAKS_IN_G = {f"motions/quake-{number}": 0.15 + 0.07 * number for number in range(1, 7)}
PEAKS_IN_G |= {"later/quake-7": 0.35, "later/quake-8": 0.5}
DT = 0.01


def write_records(folder: Path) -> None:
    for seed, (name, peak) in enumerate(PEAKS_IN_G.items()):
        ground = earthquake(seed, peak * GRAVITY, duration=15.0, dt=DT)
        write_csv(folder / f"{name}.csv", ["ground (g)"], DT * np.arange(len(ground)), ground / GRAVITY)
