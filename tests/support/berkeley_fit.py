"""A 13-story building in Berkeley, fitted from the agency's zip and then simulated on that zip."""

import tempfile
from pathlib import Path

import numpy as np
from references import DATA

import swaylab

ZIP = DATA / "berkeley-13-story" / "berkeley_04jan2018_72948801_np1103p.zip"
# The recorder's channels in the basement and on the roof, negative where a sensor points the other way.
DIRECTIONS = {"North": ((3, 6), (-13, -15, -17)), "East": ((-1, -4), (-14, 16, 18))}


def study(direction):
    lines = ["[structure]", 'kind = "modal"', "modes = 2", "linear = true", "[channels]"]
    for numbers, place in zip(DIRECTIONS[direction], (', at = "ground"', ""), strict=True):
        lines += [f"chan{abs(number)} = {{ scale = {np.sign(number)}{place} }}" for number in numbers]
    return "\n".join([*lines, "[records]", f"train = ['{ZIP.resolve()}']"])


def figures(direction):
    """The frequencies, each roof channel's R2, and the most that `simulate` departs from the fit."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "study.toml").write_text(study(direction), "utf-8")
        fit = swaylab.fit(folder / "study.toml", output=folder)
        response = swaylab.simulate(folder / "model.sway", ZIP)
    simulated, fitted = (record.stack(response.signals) for record in (response, fit.fitted[0]))
    departure = (np.abs(simulated - fitted).max(axis=0) / np.abs(fitted).max(axis=0)).max()
    return [mode.frequency_hz.value for mode in fit.modes], [score.r2 for score in fit.scores], departure
