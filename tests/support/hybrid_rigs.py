"""A small hybrid study, and a virtual laboratory on loopback."""

import queue
from concurrent.futures import Future
from dataclasses import replace
from threading import Thread

import numpy as np

import swaylab
from swaylab import Actuator, Link, Loop, Record, Setup, Specimen
from swaylab.jobs.examples._records import earthquake

STIFFNESS = 3e5
LIMITS = {"stroke": 0.05, "max_velocity": 1.0, "max_force": 2e4}
FRAME = swaylab.Oscillator(mass=1000, stiffness=1e5, damping=800)
SETUP = Setup(
    structure=FRAME,
    specimen=Specimen(stiffness=STIFFNESS),
    loop=Loop(dt=0.005),
    actuator=Actuator(**LIMITS),
    link=Link(length_unit="mm", force_unit="kN"),
)
STUDY = """
[structure]
kind = "oscillator"
mass = "1 t"
stiffness = "100 kN/m"
damping = "800 N s/m"
[specimen]
stiffness = "300 kN/m"
[actuator]
stroke = "50 mm"
max_velocity = "1 m/s"
max_force = "20 kN"
[loop]
dt = "5 ms"
[link]
length_unit = "mm"
force_unit = "kN"
"""


def quake(seed=0, peak=2.0, duration=4.0):
    return Record.from_arrays({"ag": earthquake(seed, peak, duration)}, 0.01, {"ag": "m/s2"}, f"quake-{seed}")


def rigged(**actuator):
    return replace(SETUP, actuator=Actuator(**{**LIMITS, **actuator}))


def read_history(folder):
    return np.loadtxt(folder / "history.csv", delimiter=",", skiprows=1, ndmin=2)


def start_lab(setup=SETUP, scheme="tcp"):
    """The address of a laboratory in a thread, and the future of what it serves."""
    addresses, served = queue.Queue(), Future()

    def serve():
        try:
            served.set_result(swaylab.serve_lab(setup, f"{scheme}://127.0.0.1:0", addresses.put))
        except Exception as error:
            served.set_exception(error)

    Thread(target=serve, daemon=True).start()
    return addresses.get(timeout=120), served
