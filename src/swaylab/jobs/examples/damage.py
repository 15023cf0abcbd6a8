"""A five-story building before and after one story loses stiffness, for `swaylab compare`."""

from pathlib import Path

import numpy as np

from swaylab.jobs.examples._records import earthquake, noisy, write_csv
from swaylab.jobs.simulate import simulate
from swaylab.mechanics.structures.shear_building import ShearBuilding
from swaylab.records.record import Record

FLOORS = range(1, 6)
CHANNELS = '[channels]\nground = { at = "ground" }\n' + "".join(
    f'floor{at} = {{ at = {at}, frame = "absolute" }}\n' for at in FLOORS
)

STUDY = f"""\
# A five-story building in a small earthquake, before any damage. The records are artificial, with 5%
# noise on the floors. In after.csv, story 3 has lost 10% of its stiffness and gained 30% in damping.
#
#   swaylab fit study.toml -o .
#   swaylab fit after.toml -o after
#   swaylab compare model.sway after/model.sway

[structure]
kind = "shear-building"
stories = 5
mass = ["120 t", "120 t", "110 t", "110 t", "80 t"]

{CHANNELS}
[records]
train = ["before.csv"]
"""

AFTER = f"""\
# The same building in an aftershock. Fit study.toml first.

[structure]
from = "model.sway"
refit = ["stiffness", "damping"]    # everything else keeps its value

{CHANNELS}
[records]
train = ["after.csv"]
"""

MASS = 1e3 * np.array([120, 120, 110, 110, 80])
STIFFNESS = 1e6 * np.array([190, 170, 150, 120, 80])
DT = 0.01


def write_records(folder: Path) -> None:
    (folder / "after.toml").write_text(AFTER, "utf-8")
    for seed, name in enumerate(["before", "after"]):
        damaged = np.equal(FLOORS, 3) * (name == "after")
        stiffness, damping = STIFFNESS * (1 - 0.1 * damaged), 0.004 * STIFFNESS * (1 + 0.3 * damaged)
        stories = zip(MASS, stiffness, damping, strict=True)
        building = ShearBuilding(story=[{"mass": m, "stiffness": k, "damping": c} for m, k, c in stories])
        ground = earthquake(seed, 0.5, dt=DT)
        response = simulate(building, Record.from_arrays({"ground": ground}, DT, units={"ground": "m/s2"}))
        floors = noisy(response.stack(f"floor.{at}.acceleration" for at in FLOORS), 0.05, 100 + seed)
        headings = ["ground (m/s2)", *(f"floor{at} (m/s2)" for at in FLOORS)]
        write_csv(folder / f"{name}.csv", headings, response.time, ground, floors)
