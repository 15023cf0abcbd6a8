"""The rows of real_buildings.py: what each draws, and how it is fitted."""

import pickle
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from support.real_buildings import DAMPING_FORMS, eccentric_building, frame_building, shear_building
from support.real_events import GROSS_FAULTS, MILD_FAULTS, with_faults
from support.real_motions import generated_motion, peer_motion

import swaylab

MILD = [*([kind] for kind in MILD_FAULTS), ["clocks", "gains", "spikes", "mid-shaking"]]


def any_damping(seed):
    # Each fault meets each form of damping as the seeds go on.
    return shear_building(seed, DAMPING_FORMS[(seed + seed // 12) % 4])


# Row: the building for a seed, and the lists of sensor faults that take turns.
ROWS = {
    "own-form": (shear_building, [[]]),
    "damping": (lambda seed: shear_building(seed, DAMPING_FORMS[1 + seed % 3]), [[]]),
    "mild-faults": (any_damping, MILD),
    "gross-faults": (any_damping, [[kind] for kind in GROSS_FAULTS]),
    "frames": (frame_building, [[]]),
    "frames-as-shear": (frame_building, [[]]),
    "eccentric": (eccentric_building, [[]]),
    "misplaced": (any_damping, [["misplaced"]]),
    "yielding": (lambda seed: shear_building(seed, ductility=1.5), [[]]),
    "damage-before": (lambda seed: frame_building(3 * seed, soil=False), [[]]),
    "damage-after": (lambda seed: frame_building(3 * seed, soil=False, damaged=True), [[]]),
}


def structure(row, case):
    given = {"stories": case.stories, "mass": case.masses.tolist()}
    if case.values:
        return swaylab.ShearBuilding(**given)
    given |= {"height": case.heights.tolist()} | ({"plan": case.plan} if case.plan else {})
    return (swaylab.ShearBuilding if row == "frames-as-shear" else swaylab.Building)(**given)


class Trial(NamedTuple):
    """`fit` is None if it was refused. `seconds` is the fit's, when it was made."""

    label: str
    case: Any
    event: Any
    fit: Any
    refusal: str | None
    seconds: float


@dataclass(frozen=True)
class Draws:
    seeds: range
    cache: Path
    peer: bool

    def event(self, case, seed, number):
        """Event 0 is fitted, event 1 is fitted for a pair, and event 2 is never fitted."""
        motion = peer_motion if self.peer else generated_motion
        ground = motion([seed, number] if number else seed, components=2 if case.plan else 1)
        return case.shake(ground, [seed, number])

    def trial(self, row, seed, number=0):
        building, faults = ROWS[row]
        case, kinds = building(seed), faults[seed % len(faults)]
        event = with_faults(self.event(case, seed, number), kinds, [seed, number])
        path = self.cache / f"{row}{'-peer' * self.peer}-{seed}-{number}.pickle"
        if path.exists():
            outcome = pickle.loads(path.read_bytes())
        else:
            subject, began = structure(row, case), time.perf_counter()
            try:
                outcome = swaylab.fit(subject, event.record, event.channels), None
            except (swaylab.InputError, swaylab.RunError) as error:
                outcome = None, str(error)
            outcome += (time.perf_counter() - began,)
            self.cache.mkdir(parents=True, exist_ok=True)
            path.write_bytes(pickle.dumps(outcome))
        return Trial(", ".join([f"{seed}: {case.label}", *kinds]), case, event, *outcome)
