"""Warnings of what limits an assessment."""

from collections.abc import Iterator, Mapping

from swaylab.base.errors import Notice
from swaylab.mechanics.structures.building import Building
from swaylab.methods.reconstruction.direction import Reconstruction

# A level between others that is predicted worse than this does not move with the rest.
LEAST_R2 = 0.8
# Of the largest drift. The peak of such noise is three times this.
MOST_NOISE = 0.15


def doubts(found: Mapping[str, Reconstruction], building: Building, twisted: bool) -> Iterator[Notice]:
    stories = len(building.heights)
    for direction, own in found.items():
        top = int(own.sway.floors[-1])
        if len(own.sway.floors) == 1 and stories > 1:
            yield Notice(
                "few-sensors",
                f"along {direction}, only floor {top} was measured, "
                "so the stories' shares of the drift come from "
                "the model and could not be checked; one weak story would not show",
            )
        elif top < stories:
            yield Notice(
                "few-sensors", f"along {direction}, the stories above floor {top} have no sensor over them"
            )
        if (own.noise > MOST_NOISE * own.motion.drifts.peaks.max()).any():
            yield Notice(
                "poor-fit",
                f"along {direction}, the drifts are little above the sensors' noise, and may be overstated",
            )
        for floor, check in own.checks.items():
            if floor < top and (r2 := check.r2(check.predicted)) < LEAST_R2:
                yield Notice(
                    "poor-fit",
                    f"along {direction}, the other levels predict floor {floor} poorly (R2 {r2:.2f}); "
                    "look for "
                    "damage near it, and check its sensors' place, sign and clock",
                )
    if twisted and not building.plan:
        yield Notice("not-assessed", 'drifts at the edges need structure.plan, as in ["40 m", "20 m"]')
