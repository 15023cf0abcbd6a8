"""Every story's drift in a six-story building that bends and twists, from seven accelerometers."""

from pathlib import Path

import numpy as np

from swaylab.base.units import GRAVITY
from swaylab.jobs.examples._records import earthquake, noisy, write_csv
from swaylab.jobs.simulate import simulate
from swaylab.mechanics.structures.building import Building
from swaylab.records.channels import Channel
from swaylab.records.record import Record

STUDY = """\
# A six-story building, with frames along x and walls along y. Only the ground, floor 3 and the roof have
# accelerometers. The records are artificial, with 5% noise on the floors. To check the fit, they were made
# with first modes at 1.13 Hz along x, 1.27 Hz along y and 2.18 Hz in twist, and with 3% damping.
#
#   swaylab fit study.toml -o results
#   swaylab simulate results/model.sway later/quake-2.csv -o predictions --bands

[structure]
kind = "building"
stories = 6
height = ["4.4 m", "3.6 m", "3.6 m", "3.6 m", "3.6 m", "3.6 m"]   # lowest first; every value carries its unit
mass = "800 t"                  # optional, and taken as right within 10% a floor
plan = ["36 m", "20 m"]         # along x and y; needed for twist
# What is left out is unknown, and needs no start: stiffness, bending, overturning, eccentricity and damping.

[channels.ground_x]             # the files state each column's unit, as `swaylab inspect` shows
at = "ground"

[channels.ground_y]
at = "ground"
direction = "y"                 # "x" is the default; also "-y", "z", or an angle such as "30 deg"

[channels.floor3_x]
at = 3
frame = "absolute"              # as an accelerometer reads

[channels.floor3_y]
at = 3
frame = "absolute"
direction = "y"

[channels.roof_x]
at = 6
frame = "absolute"

[channels.roof_y_west]          # two sensors along y, far apart, show the twist
at = 6
frame = "absolute"
direction = "y"
plan = ["-17 m", "0 m"]         # from the plan's centre

[channels.roof_y_east]
at = 6
frame = "absolute"
direction = "y"
plan = ["17 m", "0 m"]

[records]
train = ["events/*.csv"]
test = ["later/*.csv"]          # scored, but never fitted
"""

TAPER = np.linspace(1, 0.6, 6)
BUILDING = Building(
    stories=6,
    height=[4.4, *[3.6] * 5],
    mass="800 t",
    plan=(36, 20),
    x={"stiffness": 8e8 * TAPER, "bending_stiffness": 4e9 * TAPER, "overturning_stiffness": 8e12 * TAPER},
    y={
        "stiffness": 9e8 * TAPER,
        "bending_stiffness": 6e10 * TAPER,
        "overturning_stiffness": 3e12 * TAPER,
        "eccentricity": 2.5,
    },
    twist={"stiffness": 3.5e11 * TAPER, "bending_stiffness": 1e13 * TAPER},
    modal_damping=0.03,
)
SENSORS = {"floor3_x": (3, "x", 0), "floor3_y": (3, "y", 0), "roof_x": (6, "x", 0)}
SENSORS |= {"roof_y_west": (6, "y", -17), "roof_y_east": (6, "y", 17)}
PEAKS_IN_G = {"events/quake-1": 0.14, "later/quake-2": 0.1}
DT = 0.01


def write_records(folder: Path) -> None:
    channels = {f"ground_{axis}": Channel(unit="m/s2", at="ground", direction=axis) for axis in "xy"}
    for name, (floor, direction, east) in SENSORS.items():
        channels[name] = Channel(unit="m/s2", at=floor, frame="absolute", direction=direction, plan=(east, 0))
    for seed, (name, peak) in enumerate(PEAKS_IN_G.items()):
        ground = {f"ground_{a}": earthquake(10 * n + seed, peak * GRAVITY, dt=DT) for n, a in enumerate("xy")}
        response = simulate(BUILDING, Record.from_arrays(ground, DT), channels)
        floors = noisy(response.stack(SENSORS), 0.05, 100 + seed)
        headings = [f"{channel} (m/s2)" for channel in channels]
        write_csv(folder / f"{name}.csv", headings, response.time, *ground.values(), floors)
