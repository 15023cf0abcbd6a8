import numpy as np
import pytest
from scipy import signal

import swaylab

STUDY = """
[structure]
kind = "oscillator"
mass = "2 t"
[channels]
ground = { at = "ground" }
roof = { frame = "absolute" }
[records]
train = "event.csv"
"""
BUILDING = """
[structure]
kind = "building"
stories = 1
height = "3 m"
[channels]
ground = { at = "ground" }
roof = { at = 1, frame = "absolute" }
"""
HYBRID = """
[structure]
kind = "oscillator"
mass = "2 t"
stiffness = "300 kN/m"
damping = "1 kN s/m"
[specimen]
stiffness = "100 kN/m"
[loop]
dt = "0.01 s"
"""


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    """The files that the examples name: an oscillator of 2 t, 300 kN/m and 1 kN s/m."""
    folder, random = tmp_path_factory.mktemp("examples"), np.random.default_rng(0)

    def write(name, **columns):
        table = np.c_[0.01 * np.arange(len(next(iter(columns.values())))), *columns.values()]
        header = ",".join(["time (s)", *(f"{column} (m/s2)" for column in columns)])
        np.savetxt(folder / name, table, "%.8g", ",", header=header, comments="")

    def roof(ground):
        exact = signal.lsim(([1e3, 3e5], [2e3, 1e3, 3e5]), ground, 0.01 * np.arange(len(ground)))[1]
        return exact + 0.01 * exact.std() * random.normal(size=len(exact))

    ground = np.hanning(1001) * random.normal(size=1001)
    write("motion.csv", ground=ground)
    write("event.csv", ground=ground, roof=roof(ground))
    write("ambient.csv", roof=roof(random.normal(size=20_000)))
    (folder / "study.toml").write_text(STUDY)
    (folder / "building.toml").write_text(BUILDING)
    (folder / "hybrid.toml").write_text(HYBRID)
    return folder


@pytest.fixture(scope="session")
def fitted(files):
    return swaylab.fit(files / "study.toml", output=files / "results")
