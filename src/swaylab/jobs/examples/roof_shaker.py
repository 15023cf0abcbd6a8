"""Masses, dashpots and force-drift curves of three stories, from a shaker on the roof."""

from pathlib import Path

import numpy as np

from swaylab.jobs.examples._records import earthquake, noisy, write_csv
from swaylab.mechanics.structures.shear_building import ShearBuilding
from swaylab.records.channels import Channel
from swaylab.records.record import Record
from swaylab.solvers.response import respond

STUDY = """\
# A shaker on the roof of three stories whose springs stiffen, and an accelerometer on each floor.
# The records are artificial, with 1% noise. To check the fit, they were made with masses of 3, 3 and 2 t,
# stiffnesses of 1200, 800 and 600 kN/m and dashpots of 8, 5 and 4 kN s/m.
#
#   swaylab fit study.toml -o results

[structure]
kind = "shear-building"
stories = 3                     # no mass, and no law for the springs

[channels]
shaker = { at = 3 }             # the files state each column's unit
floor1 = { at = 1 }
floor2 = { at = 2 }
roof = { at = 3 }

[records]
train = ["strong.csv"]
test = ["gentle.csv"]           # scored, but never fitted

[method]
name = "story-network"
"""

BUILDING = ShearBuilding(
    stories=3,
    mass=["3 t", "3 t", "2 t"],
    spring="cubic",
    stiffness=["1200 kN/m", "800 kN/m", "600 kN/m"],
    cubic_stiffness=[0, 1.3e11, 2.5e12],
    damping=["8 kN s/m", "5 kN s/m", "4 kN s/m"],
)
FLOORS = ("floor1", "floor2", "roof")
CHANNELS = {"shaker": Channel(quantity="force", at=3, role="input")} | {
    name: Channel(quantity="acceleration", at=floor, role="output") for floor, name in enumerate(FLOORS, 1)
}
PEAKS_IN_N = {"strong": 300, "gentle": 150}
DT = 0.01


def write_records(folder: Path) -> None:
    for seed, (name, peak) in enumerate(PEAKS_IN_N.items()):
        force = Record.from_arrays({"shaker": earthquake(seed, peak, dt=DT)}, DT, units={"shaker": "N"})
        floors = respond(BUILDING, CHANNELS, force, "band-limited").stack(FLOORS)
        signals = noisy(np.column_stack([force["shaker"].values, floors]), 0.01, 100 + seed)
        headings = ["shaker (N)", *(f"{floor} (m/s2)" for floor in FLOORS)]
        write_csv(folder / f"{name}.csv", headings, force.time, signals, decimals=7)
