"""Swapped and misplaced sensors: under a uniform load, a higher floor sways further."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from swaylab.estimation.faults import SET_ASIDE, UNRESOLVED, Fault
from swaylab.estimation.problem import Problem
from swaylab.estimation.sensor_errors import USUAL_GAIN
from swaylab.methods.screening.lines import GROUND, Line, stories
from swaylab.methods.screening.statics import at_resonance, ratio
from swaylab.methods.screening.trials import best_remedy

# So many standard errors are sure, and this share of that is worth a trial.
SURE, LIKELY = 4.0, 0.35
# The top's usual sway under a uniform load, times omega^2, and the share by which two supports may differ.
SWAY, SUPPORTS = 1.2, 0.15
# Twist may part two places in plan by this share of the top's sway.
TWIST = 0.4
# Below this share of the top's sway, the ground's own motion may put two floors in either order.
STILL = 0.1
# Two sensors of one level that differ by this share are not on one floor.
APART = 0.55
# Shares of a mean story's sway: the least that orders two floors, and the most for which they read the same.
LEAST_STEP, SAME = 0.06, 0.06
# Floors that sway alike are parted by faster motion, up to so many times the first frequency.
BANDS, CLOSE_FIT = (1.6, 2.3, 3.3, 5.0, 7.0), 0.1


def place_faults(line: Line, problem: Problem) -> list[Fault] | None:
    """None if the line cannot tell. `problem` holds its record alone, with the gains put right."""
    if line.kind == "forced" or line.borrowed or line.source not in (order := _Order(line, problem)).sways:
        return None
    if stray := order.stray():
        return [_aside(line, stray)]
    sure = order.violations({})
    wrong = sure or order.violations({}, LIKELY)
    suspects = list(dict.fromkeys(name for pair in wrong for name in pair)) or order.twins()
    swaps = [
        (a, b)
        for a, b in combinations(suspects, 2)
        if wrong and not order.violations({a: b, b: a}, 1 if sure else LIKELY)
    ]
    swaps = [pair for pair in swaps if len({problem.channels[name].measures for name in pair}) == 1]
    drops = [n for n in suspects if all(n in pair for pair in wrong) and line.levels[n] != GROUND]
    remedies = [[Fault(x, line.record, "swapped", y) for x, y in (pair, pair[::-1])] for pair in swaps]
    # With a sensor on every floor, and no two alike, there is nowhere else for them to be.
    every_floor = set(range(1, stories(problem) + 1)) <= {line.levels[name] for name in order.sways}
    if sure and len(swaps) == 1 and every_floor and line.kind == "absolute" and not order.has_twin(drops):
        return remedies[0]
    if not suspects or (len(drops) == 1 and not swaps and len(sure) > 1 and line.kind == "absolute"):
        return [_aside(line, name) for name in drops]
    remedy = best_remedy(problem, [[], *remedies], [[_aside(line, name)] for name in drops])
    if remedy is not None or not (sure or swaps or drops):
        return remedy or []
    return [Fault(suspects[0], line.record, "misplaced", None, UNRESOLVED, tuple(suspects[1:]))]


def _aside(line: Line, name: str) -> Fault:
    return Fault(name, line.record, "misplaced", None, SET_ASIDE)


@dataclass(frozen=True)
class _Order:
    line: Line
    problem: Problem

    @cached_property
    def sways(self) -> dict[str, tuple[float, float]]:
        """Each sensor's in the first mode, as a share of the largest, and its standard error."""
        line, sizes = self.line, {}
        for name, own in line.ratios.items():
            size = at_resonance(line.omega, line.spectra[name], line.spectra[line.top], line.first)
            if line.kind == "absolute" and own.is_close:
                sizes[name] = size / abs(own.gain), max(own.gain_error, 0.01)
            elif own.holds:
                sizes[name] = size * (line.kind == "absolute" or name != line.source), USUAL_GAIN
        whole = max(size for size, _ in sizes.values())
        return {name: (size / whole, error * size / whole + 0.003) for name, (size, error) in sizes.items()}

    @cached_property
    def twists_little(self) -> bool:
        """Whether the highest level has several sensors, and they sway alike."""
        levels = self.line.levels
        highest = [name for name in levels if levels[name] == max(levels.values())]
        sways = [self.sways[name][0] for name in highest if name in self.sways]
        return len(sways) == len(highest) > 1 and bool(np.ptp(sways) < TWIST)

    @cached_property
    def rises(self) -> dict[tuple[str, str], tuple[float, float]]:
        """How much further the second of two sensors sways, and how much of that may mean nothing."""
        found = {}
        for one, other in combinations(self.sways, 2):
            rise, doubt = self._rise(one, other)
            found[one, other], found[other, one] = (rise, doubt), (-rise, doubt)
        return found

    def _rise(self, one: str, other: str) -> tuple[float, float]:
        line, ((low, low_error), (high, high_error)) = self.line, (self.sways[one], self.sways[other])
        rise, doubt = high - low, SURE * float(np.hypot(low_error, high_error))
        if line.kind == "absolute" and (line.levels[one] == GROUND) != (line.levels[other] == GROUND):
            # If the ground's sensor is on a floor, the resonance is not the building's, and sizes mislead.
            lower, upper = line.ratios[one], line.ratios[other]
            return (lower.lag - upper.lag) / SWAY, SURE * np.hypot(
                lower.lag_error, upper.lag_error
            ) + SUPPORTS
        if not self._in_line(one, other):
            return rise, doubt + TWIST if self.twists_little else np.inf
        if line.kind != "absolute" or GROUND in (line.levels[one], line.levels[other]):
            return rise, doubt + 0.03
        if max(low, high) < STILL:
            return rise, doubt + STILL
        least = LEAST_STEP / stories(self.problem)
        # A floor of a uniform shear building stands still at this multiple of the first frequency.
        node = 0.5 * np.pi / np.arccos(min(low, high, 0.999))
        x, y = line.spectra[one], line.spectra[other]
        for band in [band for band in BANDS if band < 0.8 * node and abs(rise) < 2 * doubt + least]:
            # Noise in the divisor bends either ratio the same way, and so cancels between them.
            up, down = (ratio(line.omega, *pair, line.first, band) for pair in ((x, y), (y, x)))
            if max(up.unexplained, down.unexplained) > CLOSE_FIT:
                break
            if (error := SURE * (up.lag_error + down.lag_error) / (2 * SWAY)) < doubt:
                rise, doubt = (up.lag - down.lag) / (2 * SWAY), error
            if abs(rise) > 2 * doubt + least:
                break
        return rise, doubt + least

    def _in_line(self, *names: str) -> bool:
        """Whether they stand above each other. Sensors that share a level and state no place may not."""
        above = [name for name in names if self.line.levels[name] != GROUND]
        levels, plans = list(self.line.levels.values()), {self.problem.channels[n].plan for n in above}
        shared = any(levels.count(self.line.levels[name]) > 1 for name in above)
        return len(plans) <= 1 and not (shared and None in plans)

    def violations(self, moved: dict[str, str], share: float = 1.0) -> list[tuple[str, str]]:
        """The pairs in which the lower sensor surely sways further, with some `moved` to others' levels."""
        level = {name: self.line.levels[moved.get(name, name)] for name in self.sways}
        return [
            (a, b)
            for (a, b), (rise, doubt) in self.rises.items()
            if level[a] < level[b] and rise < -share * doubt
        ]

    def has_twin(self, names: Sequence[str]) -> bool:
        """Whether one of them cannot be told from a sensor of another level."""
        levels = self.line.levels
        return any(
            a in names and levels[a] != levels[b] and abs(r) < d for (a, b), (r, d) in self.rises.items()
        )

    def twins(self) -> list[str]:
        """Two sensors of different floors that read the same, above a story that deforms far more."""
        levels, step = self.line.levels, 1 / stories(self.problem)
        for (a, b), (rise, doubt) in self.rises.items():
            if GROUND < levels[a] < levels[b] and abs(rise) < SAME * step and doubt < 0.3 * step:
                under = max((name for name in self.sways if levels[name] < levels[a]), key=levels.__getitem__)
                if levels[under] != GROUND and self.rises[under, a][0] > max(4 * doubt, 20 * abs(rise)):
                    return [a, b]
        return []

    def stray(self) -> str | None:
        """A sensor far from the others of its level, in a building whose top shows little twist."""
        levels, sways = self.line.levels, {name: sway for name, (sway, _) in self.sways.items()}
        top = max(levels[name] for name in sways)
        if not self.twists_little or self.line.kind != "absolute":
            return None
        for (a, b), (rise, _) in self.rises.items():
            # The stray is the one that sways like the top, on a level too low for that.
            if levels[a] == levels[b] < 0.6 * top and rise > APART and sways[b] > 0.8:
                return b
        return None
