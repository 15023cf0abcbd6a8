"""Generated and measured buildings as `assess` is given them."""

from typing import NamedTuple

import numpy as np
from references import DATA

import swaylab

BERKELEY = DATA / "berkeley-13-story" / "berkeley_04jan2018_72948801_np1103p.zip"
IMPERIAL = DATA / "imperial-county-services"
# Channel: its level, direction and distance east of the centre. Sensors at the ends are put at the end walls.
IMPERIAL_SENSORS = {
    **{
        1: (6, "y", -20.85),
        2: (6, "y", 0),
        3: (6, "y", 20.85),
        4: (6, "x", 0),
        5: (3, "x", 0),
        6: (1, "x", 0),
    },
    **{7: (1, "y", -20.85), 8: (1, "y", 0), 9: (1, "y", 20.85)},
    **{10: ("ground", "y", -20.85), 11: ("ground", "y", 20.85), 13: ("ground", "x", 0)},
}


class Given(NamedTuple):
    building: swaylab.Building
    record: swaylab.Record
    channels: dict


def given(case, event):
    plan = {"plan": case.plan} if case.plan else {}
    building = swaylab.Building(
        stories=case.stories, height=case.heights.tolist(), mass=case.masses.tolist(), **plan
    )
    return Given(building, event.record, event.channels)


def imperial(without=()):
    """x is east-west, and y north-south."""
    sensors = {f"chan_{n:02}": place for n, place in IMPERIAL_SENSORS.items() if n not in without}
    signals = {name: np.loadtxt(IMPERIAL / "acceleration" / f"{name}.txt")[:5805] for name in sensors}
    channels = {
        name: {"unit": "g", "at": at, "direction": direction, "plan": (east, 0)}
        | ({} if at == "ground" else {"frame": "absolute"})
        for name, (at, direction, east) in sensors.items()
    }
    heights, tonnes = [4.42, *[4.115] * 4, 4.013], [998, *[1055] * 4, 862]
    building = swaylab.Building(stories=6, height=heights, mass=[f"{t} t" for t in tonnes], plan=(41.7, 22.9))
    return Given(building, swaylab.Record.from_arrays(signals, 0.01, name="Imperial County, 1979"), channels)
