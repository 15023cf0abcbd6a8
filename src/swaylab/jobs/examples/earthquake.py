"""An eight-story building that yields in an earthquake, with sensors on four levels, for `swaylab assess`."""

from pathlib import Path

import numpy as np

from swaylab.jobs.examples._records import earthquake, noisy, write_csv
from swaylab.jobs.simulate import simulate
from swaylab.mechanics.structures.shear_building import ShearBuilding
from swaylab.records.record import Record

STUDY = """\
# What did an earthquake do to this building? Its record is artificial, with 2% noise: the lower
# stories yield, and only three of the eight floors have a sensor.
#
#   swaylab assess study.toml event.csv -o . --drift-limits 0.5%,1%

[structure]
kind = "building"
stories = 8
height = "3.5 m"

[channels]
ground = { at = "ground" }
floor1 = { at = 1, frame = "absolute" }     # `at` counts the stories below a sensor
floor4 = { at = 4, frame = "absolute" }
roof = { at = 8, frame = "absolute" }

[records]
train = ["event.csv"]                       # only `swaylab fit` reads this
"""

# `swaylab example` assesses this record, and fits nothing.
ASSESSED = {"record": "event.csv", "drift_limits": ["0.5%", "1%"]}

STIFFNESS = 1e6 * np.array([560, 640, 600, 560, 500, 440, 380, 300])
YIELD_DRIFT = 1e-3 * np.array([14, 15, 15, 15, 15, 15, 15, 15])
DT = 0.01


def response() -> tuple[np.ndarray, Record]:
    """Weak shaking comes first, as the P waves do."""
    weak, strong = (
        np.pad(earthquake(1, 0.15, 40.0, DT), (0, 500)),
        np.pad(earthquake(2, 4.5, 20.0, DT), (700, 1800)),
    )
    stories = [
        {
            "mass": 4e5,
            "spring": "bilinear",
            "stiffness": k,
            "damping": 0.008 * k,
            "yield_force": k * drift,
            "hardening": 0.15,
        }
        for k, drift in zip(STIFFNESS, YIELD_DRIFT, strict=True)
    ]
    motion = Record.from_arrays({"ground": weak + strong}, DT, units={"ground": "m/s2"})
    return weak + strong, simulate(ShearBuilding(story=stories), motion)


def write_records(folder: Path) -> None:
    ground, found = response()
    floors = noisy(found.stack(f"floor.{at}.acceleration" for at in (1, 4, 8)), 0.02, 3)
    headings = [f"{name} (m/s2)" for name in ("ground", "floor1", "floor4", "roof")]
    write_csv(folder / "event.csv", headings, found.time, ground, floors)
