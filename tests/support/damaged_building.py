"""Five stories before and after one of them loses a tenth of its stiffness, fitted and compared."""

import numpy as np
from references import linear_building, with_noise

import swaylab
from swaylab.jobs.compare import compare
from swaylab.jobs.examples._records import earthquake
from swaylab.records.writing import write_table

MASS = np.array([120, 120, 110, 110, 80]) * 1e3
STIFFNESS = np.array([190, 170, 150, 120, 80]) * 1e6
DT, LOSS, NOISE = 0.01, 0.1, 0.05
FLOORS = range(1, 6)
FRESH = f'kind = "shear-building"\nstories = 5\nmass = {[f"{mass} kg" for mass in MASS]}'
REFIT = 'from = "before/model.sway"\nrefit = {}'
# Name: the later study's structure, the floors with a sensor, and the damaged story's growth in damping.
CASES = {
    "refit stiffness": (REFIT.format(["stiffness"]), FLOORS, 1.0),
    "two full fits": (FRESH, FLOORS, 1.0),
    "refit stiffness; the story's damping doubles": (REFIT.format(["stiffness"]), FLOORS, 2.0),
    "refit both; the story's damping doubles": (REFIT.format(["stiffness", "damping"]), FLOORS, 2.0),
    "refit stiffness; floors 2 and 5 only": (REFIT.format(["stiffness"]), (2, 5), 1.0),
}


def write_event(path, seed, stiffness, damping):
    """From an exact solver that is not swaylab's, with noise on the ground's sensor as on the floors'."""
    ground = earthquake(seed, 1.0, dt=DT)
    _, floors = linear_building(MASS, stiffness, damping, DT, ground)
    signals = with_noise(np.c_[ground, floors], NOISE, np.random.default_rng([seed, 1]))
    columns = ["time (s)", "ground (m/s2)", *(f"floor{floor} (m/s2)" for floor in FLOORS)]
    write_table(path, columns, np.c_[DT * np.arange(len(ground)), signals].tolist())


def fit_event(folder, name, structure, sensors=FLOORS):
    floors = "".join(f'floor{at} = {{ at = {at}, frame = "absolute" }}\n' for at in sensors)
    channels = f'[channels]\nground = {{ at = "ground" }}\n{floors}'
    study = folder / f"{name}.toml"
    study.write_text(f'[structure]\n{structure}\n\n{channels}\n[records]\ntrain = ["{name}.csv"]\n')
    swaylab.save(swaylab.fit(study).model, folder / name / "model.sway")
    return folder / name / "model.sway"


def trials(folder, case, draw, stories=FLOORS):
    """For each damaged story: the comparison, and the true change in each stiffness."""
    structure, sensors, growth = CASES[case]
    damping = 0.004 * STIFFNESS
    write_event(folder / "before.csv", 10 * draw, STIFFNESS, damping)
    before = fit_event(folder, "before", FRESH, sensors)
    for story in stories:
        damaged = np.equal(FLOORS, story)
        later = STIFFNESS * (1 - LOSS * damaged), damping * growth**damaged
        write_event(folder / "after.csv", 10 * draw + story, *later)
        yield compare(before, fit_event(folder, "after", structure, sensors)), -LOSS * damaged


def by_story(comparison, key):
    return [getattr(comparison.changes[f"story.{floor}.stiffness"], key) for floor in FLOORS]
