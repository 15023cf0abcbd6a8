"""A yielding three-story building, identified from noisy floor accelerations."""

from pathlib import Path

from swaylab.base.units import GRAVITY
from swaylab.jobs.examples._records import earthquake, noisy, write_csv
from swaylab.jobs.simulate import simulate
from swaylab.mechanics.structures.shear_building import ShearBuilding
from swaylab.records.record import Record

STUDY = """\
# A three-story building that yields, with an accelerometer on the ground and on each floor.
# The records are artificial, with 5% noise on the floors. To check the fit, they were made with
# stiffnesses of 1200, 800 and 600 kN/m, yield forces of 22, 16 and 8 kN and a hardening of 0.1.
#
#   swaylab fit study.toml -o results
#   swaylab simulate results/model.sway later/quake-4.csv -o predictions

[structure]
kind = "shear-building"
stories = 3
mass = ["3 t", "3 t", "2 t"]    # lowest first; every value carries its unit
height = "3.5 m"                # optional: drifts are then also given as ratios
spring = "bouc-wen"
# What is left out is unknown, and needs no start: stiffness, yield_force, hardening and damping.

[channels.ground]               # the files state each column's unit, as `swaylab inspect` shows
at = "ground"

[channels.floor1]
at = 1
frame = "absolute"              # as an accelerometer reads

[channels.floor2]
at = 2
frame = "absolute"

[channels.roof]
at = 3
frame = "absolute"

[records]
train = ["events/*.csv"]
test = ["later/*.csv"]          # scored, but never fitted
"""

BUILDING = ShearBuilding(
    stories=3,
    mass=["3 t", "3 t", "2 t"],
    spring="bouc-wen",
    stiffness=["1200 kN/m", "800 kN/m", "600 kN/m"],
    yield_force=["22 kN", "16 kN", "8 kN"],
    hardening=0.1,
    damping=["5 kN s/m", "3.5 kN s/m", "2.5 kN s/m"],
)
PEAKS_IN_G = {"events/quake-1": 0.12, "events/quake-2": 0.35, "events/quake-3": 0.6}
PEAKS_IN_G |= {"later/quake-4": 0.25, "later/quake-5": 0.5}
DT = 0.01


def write_records(folder: Path) -> None:
    for seed, (name, peak) in enumerate(PEAKS_IN_G.items()):
        ground = earthquake(seed, peak * GRAVITY, dt=DT)
        response = simulate(BUILDING, Record.from_arrays({"ground": ground}, DT, units={"ground": "m/s2"}))
        floors = noisy(response.stack(f"floor.{floor}.acceleration" for floor in (1, 2, 3)), 0.05, 100 + seed)
        headings = ["ground (g)", "floor1 (m/s2)", "floor2 (m/s2)", "roof (m/s2)"]
        write_csv(folder / f"{name}.csv", headings, response.time, ground / GRAVITY, floors)
