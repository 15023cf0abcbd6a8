"""A truck weighed by a bridge: its axle masses and speed from the deflection of the span."""

from pathlib import Path

from swaylab.jobs.examples._records import noisy, write_csv
from swaylab.jobs.simulate import simulate
from swaylab.mechanics.structures.beam import Beam
from swaylab.records.channels import Channel

STUDY = """\
# A known 30 m span, with displacement sensors at a third and at half of its length.
# The record is artificial, with six modes and 2% noise. To check the fit, it was made with axles of
# 7 t and 13 t, 5 m apart, that enter at 0.4 s and cross at 25 m/s.
#
#   swaylab fit study.toml -o results

[structure]
kind = "beam"
length = "30 m"
mass_per_length = "12 t/m"
bending_stiffness = "6.303e10 N m^2"    # a first frequency of 4 Hz
damping_ratio = 0.02
modes = 3

[structure.load]                # speed and entry_time are left out, so they are unknown

[[structure.load.axle]]         # and so is each axle's mass

[[structure.load.axle]]
offset = "5 m"                  # behind the first; leave it out to have it fitted too

[channels.third]                # up is positive
at = "10 m"

[channels.midspan]
at = "15 m"

[records]
train = ["crossing.csv"]

[method]
name = "pinn"                   # "grey-box" fits the same study
"""

BRIDGE = Beam(
    length="30 m",
    mass_per_length="12 t/m",
    bending_stiffness="6.303e10 N m^2",
    damping_ratio=0.02,
    modes=6,
    load={
        "speed": "25 m/s",
        "entry_time": "0.4 s",
        "axle": [{"mass": "7 t"}, {"mass": "13 t", "offset": "5 m"}],
    },
)
SENSORS = {
    "third": Channel(quantity="displacement", at=10.0),
    "midspan": Channel(quantity="displacement", at=15.0),
}


def write_records(folder: Path) -> None:
    response = simulate(BRIDGE, channels=SENSORS, duration=2.8, dt=0.005)
    deflections = noisy(1000 * response.stack(SENSORS), 0.02, 0)
    write_csv(folder / "crossing.csv", ["third (mm)", "midspan (mm)"], response.time, deflections)
