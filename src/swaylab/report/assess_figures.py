"""The plots of an assessment."""

import numpy as np

from swaylab.base.units import GRAVITY
from swaylab.methods.reconstruction.assessment import Assessment
from swaylab.models.display import Curve, Plot

MAX_SPECTRA = 5


def drift_plot(found: Assessment, direction: str) -> Plot:
    rows = [
        (x.story, *(100 * np.array([x.value, x.low, x.high]) / found.heights[x.story - 1]), x.measured)
        for x in found.drifts
        if x.direction == direction
    ]
    curves = _profile(np.array(rows))
    return Plot(f"Peak drift along {direction}", "Drift (% of the story's height)", "Story", curves)


def acceleration_plot(found: Assessment, direction: str) -> Plot:
    ground = np.abs(found.directions[direction].sway.ground).max()
    rows = [
        (x.floor, x.value, x.low, x.high, x.measured) for x in found.accelerations if x.direction == direction
    ]
    table = np.array([(0, ground, ground, ground, True), *rows]) / [1, GRAVITY, GRAVITY, GRAVITY, 1]
    return Plot(f"Peak acceleration along {direction}", "Acceleration (g)", "Floor", _profile(table))


def _profile(table: np.ndarray) -> list[Curve]:
    level, value, low, high, measured = table.T
    return [
        Curve("inferred", value, level, "line-points", "predicted"),
        Curve("measured", value[measured > 0], level[measured > 0], "points", "measured"),
        *_range(low, high, level, across=True),
    ]


def _range(low: np.ndarray, high: np.ndarray, along: np.ndarray, across: bool = False) -> list[Curve]:
    return [
        Curve("95% range", *((end, along) if across else (along, end)), "line", "faint")
        for end in (low, high)
    ]


def history_plot(found: Assessment, direction: str) -> Plot:
    worst = max((x for x in found.drifts if x.direction == direction), key=lambda x: x.ratio)
    name, time = f"story.{worst.story}.{direction}.drift", found.floors.time
    value, low, high = 1e3 * found.floors.stack([name, f"{name}.low", f"{name}.high"]).T
    own = (
        Curve("measured", time, value, tone="measured")
        if worst.measured
        else Curve("inferred", time, value, tone="predicted")
    )
    title = f"Drift of story {worst.story} along {direction}"
    return Plot(title, "Time (s)", "Drift (mm)", [*_range(low, high, time), own], wide=True)


def frequency_plot(found: Assessment, direction: str) -> Plot:
    rows = [(x.time_s, x.value, x.low, x.high) for x in found.frequencies if x.direction == direction]
    time, value, low, high = np.reshape(rows, (-1, 4)).T
    curves = [*_range(low, high, time), Curve("first mode", time, value, "line-points")]
    return Plot(f"Frequency along {direction}", "Time (s)", "Frequency (Hz)", curves)


def spectra_plot(found: Assessment, direction: str) -> Plot:
    own = [spectrum for spectrum in found.spectra if spectrum.direction == direction]
    curves = [
        Curve(
            f"floor {x.floor}" if x.floor else "base",
            np.array(x.periods_s),
            np.array(x.values) / GRAVITY,
            "line" if x.measured else "dashed",
        )
        for x in (
            own[row] for row in np.unique(np.linspace(0, len(own) - 1, MAX_SPECTRA).round().astype(int))
        )
    ]
    return Plot(
        f"Floor spectra along {direction}", "Period (s)", "Pseudo-acceleration (g)", curves, log_x=True
    )


def check_plot(found: Assessment, direction: str) -> Plot:
    """Of the level that is predicted worst, other than the top one."""
    checks = found.directions[direction].checks
    floor = min(list(checks)[:-1], key=lambda floor: checks[floor].r2(checks[floor].predicted))
    curves = [
        Curve("measured", found.floors.time, 1e3 * checks[floor].measured, tone="measured"),
        Curve("predicted without it", found.floors.time, 1e3 * checks[floor].predicted, tone="predicted"),
    ]
    return Plot(f"Floor {floor} along {direction}", "Time (s)", "Displacement (mm)", curves, wide=True)
