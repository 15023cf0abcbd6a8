"""Reversed sensors and wrong units. Slow motion shows how the sensors differ, and most are taken as true."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from swaylab.base.units import GRAVITY
from swaylab.estimation.faults import CORRECTED, UNRESOLVED, Fault
from swaylab.estimation.problem import Problem
from swaylab.methods.screening.lines import GROUND, Line, stories
from swaylab.methods.screening.statics import SLOW_AMPLIFICATION, slow_gain
from swaylab.methods.screening.trials import best_remedy
from swaylab.records.record import Record

FOOT, INCH = 0.3048, 0.0254
UNITS = np.array([GRAVITY, 100, 1000, 1 / FOOT, 1 / INCH, GRAVITY / FOOT, GRAVITY / INCH, 1000 * GRAVITY])
# Gains within the factor ALIKE agree, and one past GROSS is a fault. A fit finds those between.
ALIKE, GROSS, NEAR_UNIT = 1.35, 1.8, 1.18
# The largest standard error, as a share, of a gain that is judged, and of one that is put to a trial.
VAGUEST, ROUGHEST = 0.12, 0.35
# No floor or ground has been shaken harder, in m/s2.
HARDEST = 5 * GRAVITY
# A sway under a uniform load, times omega^2, is about 1. A light top story may take it far higher.
LEAST_SWAY, MOST_SWAY, MOST_SWAY_ALONE = 0.35, 6.0, 2.5


def gain_faults(found: Sequence[Line], problem: Problem) -> list[list[Fault] | None]:
    """Those of each line, or None where it cannot tell."""
    measured, records = [_gains(line) for line in found], {record.name: record for record in problem.train}
    if not stories(problem):
        measured = _against_the_usual(found, measured, problem)
    each: list[list[Fault] | None] = []
    for line, gains in zip(found, measured, strict=True):
        alone = replace(problem, train=[records[line.record]])
        sure = _judged(line, gains, alone) if line.source in gains and len(gains) > 1 else None
        each.append(_by_trial(line, gains, sure or [], alone) or sure)
    return each


def _by_trial(line: Line, gains: dict[str, float], sure: list[Fault], problem: Problem) -> list[Fault]:
    """With little slow motion the gains are extrapolated, and a fit must bear out the faults they suggest."""
    known = {name: r.gain for name, r in line.ratios.items() if r.holds and r.gain_error < ROUGHEST}
    # Twist may turn a first mode's sign within one floor.
    planar = stories(problem) and not any(any(problem.channels[name].plan or ()) for name in known)
    if line.kind != "absolute" or line.source not in known or not planar or line.borrowed:
        return []
    rough = {name: gain / known[line.source] for name, gain in known.items()} | gains
    faults = _judged(line, rough, problem)
    if {fault.channel for fault in faults} <= {fault.channel for fault in sure}:
        return []
    remedies = [[replace(fault, action=CORRECTED) for fault in own] for own in (sure, faults)]
    return faults if best_remedy(problem, remedies, []) is remedies[1] else []


def _gains(line: Line) -> dict[str, float]:
    """Against the source. For a line that is not absolute, they are sways under the load, times omega^2."""
    source, gains = line.ratios[line.source], {line.source: 1.0}
    for name, own in line.ratios.items():
        if name == line.source:
            continue
        if line.kind != "absolute":
            if own.holds and max(own.gain_error, source.gain_error) < VAGUEST:
                gains[name] = line.first**2 * own.gain / source.gain
        elif own.is_close and source.is_close:
            gains[name] = own.gain / source.gain
        elif gain := slow_gain(line.omega, line.spectra[name], line.spectra[line.source], line.first):
            gains[name] = gain if line.levels[name] == GROUND else gain / SLOW_AMPLIFICATION
    if line.borrowed and len(_alike({name: abs(gain) for name, gain in gains.items()}, 1.0)) < 2:
        return {}
    # With no slow motion a higher mode may pass for the first, but three levels would not agree in it.
    levels = max(len({line.levels[name] for name in _alike(gains, gain)}) for gain in gains.values())
    return gains if source.slow or (line.kind == "absolute" and levels >= 3) else {}


def _against_the_usual(
    found: Sequence[Line], measured: list[dict[str, float]], problem: Problem
) -> list[dict[str, float]]:
    """A channel that is not known to follow the ground is held only to what it reads in most records."""
    usual, lone = {}, {line.source for line in found if list(line.levels.values()).count(GROUND) == 1}
    for name, channel in problem.channels.items():
        own = [
            (line.source, gains[name]) for line, gains in zip(found, measured, strict=True) if name in gains
        ]
        values = {str(number): gain for number, (_, gain) in enumerate(own)}
        if own and (name == own[0][0] or (channel.frame == "absolute" and own[0][0] in lone)):
            usual[name] = 1.0
        elif (
            len(own) >= 3
            and len(_alike(values, middle := float(np.median([*values.values()])))) > len(own) / 2
        ):
            usual[name] = middle
    return [{name: gain / usual[name] for name, gain in gains.items() if name in usual} for gains in measured]


def _alike(gains: dict[str, float], gain: float) -> list[str]:
    return [name for name, other in gains.items() if 1 / ALIKE < other / gain < ALIKE]


def _judged(line: Line, gains: dict[str, float], problem: Problem) -> list[Fault]:
    """`problem` holds the line's record alone."""
    record = problem.train[0]
    faults = _odd_sways(line, gains, problem) if line.kind == "relative" else []
    if line.kind != "absolute":
        gains = {name: float(np.sign(gain)) for name, gain in gains.items()}
    grounds = {name for name in gains if line.levels[name] == GROUND}
    # The first of the largest groups that agree, so that in a tie the ground is taken as true.
    sound = max((_alike(gains, gain) for gain in gains.values()), key=len)
    tied = any(
        len(group := _alike(gains, g)) == len(sound) and not set(group) & set(sound) for g in gains.values()
    )
    factors = _gross(gains, sound)
    if grounds <= set(factors) and any(abs(np.log(abs(factors[name]))) > np.log(GROSS) for name in grounds):
        # One logger's unit may be wrong as easily as another's, and the choice scales every drift.
        peaks = [_peak(record, names, problem) for names in (sound, grounds)]
        tied = not peaks[1] > HARDEST > peaks[0] > 0
        if peaks[0] > HARDEST > peaks[1] > 0:
            factors, tied = _gross(gains, sound := sorted(grounds)), False
    elif (
        tied
        and len(factors) == 1
        and _peak(record, [*factors], problem) > HARDEST > _peak(record, sound, problem) > 0
    ):
        tied = abs(*factors.values()) < GROSS
    for name, factor in factors.items():
        action, others = (UNRESOLVED, tuple(sound)) if tied else (CORRECTED, ())
        if factor < 0:
            faults.append(Fault(name, line.record, "reversed", -1.0, action, others))
        if abs(np.log(abs(factor))) > np.log(GROSS):
            unit = _unit(abs(factor))
            faults.append(
                Fault(name, line.record, "unit" if unit else "gain", unit or abs(factor), action, others)
            )
    return faults


def _gross(gains: dict[str, float], sound: Sequence[str]) -> dict[str, float]:
    true = float(np.median([gains[name] for name in sound]))
    return {name: gain / true for name, gain in gains.items() if not 1 / GROSS < gain / true < GROSS}


def _peak(record: Record, names: Sequence[str] | set[str], problem: Problem) -> float:
    return max((record.peak(n) for n in names if problem.channels[n].measures == "acceleration"), default=0.0)


def _unit(factor: float) -> float | None:
    units = np.r_[UNITS, 1 / UNITS]
    nearest = float(units[np.abs(np.log(units / factor)).argmin()])
    return nearest if 1 / NEAR_UNIT < factor / nearest < NEAR_UNIT else None


def _odd_sways(line: Line, sways: dict[str, float], problem: Problem) -> list[Fault]:
    """A relative motion's size shows that a unit is wrong, but not which unit would be right."""
    top = stories(problem)
    return [
        Fault(name, line.record, "unit", abs(sway), UNRESOLVED, (line.source,))
        for name, sway in sways.items()
        if abs(sway) > (MOST_SWAY if top > 1 else MOST_SWAY_ALONE)
        or (abs(sway) < LEAST_SWAY and line.levels[name] == top)
    ]
