"""A small linear building with records from SciPy, and its study, shared by many tests."""

import numpy as np
from references import linear_building, with_noise

from swaylab import Channel, Record
from swaylab.jobs.examples._records import earthquake

DT = 0.01
MASS, STIFFNESS, DAMPING = [3e3, 2e3], [1.2e6, 6e5], [5e3, 2.5e3]
CHANNELS = {
    "ground": Channel(unit="m/s2", at="ground"),
    "floor": Channel(unit="m/s2", at=1, frame="absolute"),
    "roof": Channel(unit="m/s2", at=2, frame="absolute"),
}
STUDY = """\
[structure]
kind = "shear-building"
stories = 2
mass = ["3 t", "2 t"]

[channels.ground]
at = "ground"

[channels.floor]
at = 1
frame = "absolute"

[channels.roof]
at = 2
frame = "absolute"

[records]
train = ["quake-0.csv"]
test = ["quake-1.csv"]
"""


def event(seed, peak=2.0, noise=0.02):
    ground = earthquake(seed, peak, duration=8)
    clean = linear_building(MASS, STIFFNESS, DAMPING, DT, ground)[1]
    floor, roof = with_noise(clean, noise, np.random.default_rng(seed)).T
    return Record.from_arrays({"ground": ground, "floor": floor, "roof": roof}, DT, name=f"quake-{seed}")


def write_study(folder, study=STUDY):
    for record in (event(0), event(1)):
        header = ",".join(["time (s)", *(f"{name} (m/s2)" for name in record.signals)])
        table = np.column_stack([record.time, record.stack(record.signals)])
        np.savetxt(folder / f"{record.name}.csv", table, "%.8g", ",", header=header, comments="")
    (folder / "study.toml").write_text(study)
    return folder / "study.toml"


def codes(result):
    return {warning.code for warning in result.warnings}
