"""The modes of a structure from those of its setups."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.special import stdtrit

from swaylab.base.errors import InputError, Notice, listed
from swaylab.estimation.results import Z95, Estimate
from swaylab.methods.subspace.results import MeasuredMode, Rejected, Survey
from swaylab.methods.subspace.setups.joining import join
from swaylab.methods.subspace.setups.pairing import Group, deviation, pair_modes, unlikeness, unshifted
from swaylab.methods.subspace.setups.setup import Part, Setup
from swaylab.methods.subspace.shapes import normalised
from swaylab.methods.subspace.survey import survey_warnings

UNLIKE = "the references move differently in it from setup to setup"
WIDEST = 0.3
LOOSE = f"its shape is uncertain by over {WIDEST:.0%} of the largest entry"
UNTIED = "the references do not show it well enough to give its shape at"


def merge_setups(setups: Sequence[Setup], places: Sequence[str]) -> Survey:
    """The modes that most setups show, with shapes at `places`. A place in several setups is a reference."""
    low, high = max(s.survey.band[0] for s in setups), min(s.survey.band[1] for s in setups)
    if low >= high:
        raise InputError("the setups share no usable band; leave out the shortest, or the slowest sampled")
    groups, shifts = pair_modes(setups)
    _refuse_moved_references(groups, setups)

    # A setup that shows no mode at all has no say in which are real.
    blank = [setup.record.name for setup in setups if not setup.survey.modes]
    count = len(setups) - len(blank)
    modes, rejected = [], [replace(r, setup=s.record.name) for s in setups for r in s.survey.rejected]
    for group in groups:
        frequency = _pooled([mode.frequency_hz for mode in group.values()])
        damping = _pooled([mode.damping_ratio for mode in group.values()])
        if not low <= frequency.value <= high:
            continue
        parts = [Part.of(mode) for mode in group.values()]
        known = join(parts)
        for index, setup in enumerate(setups):
            hertz = math.exp(unshifted(group, shifts) + shifts[index])
            if index not in group and (part := setup.part_at(hertz, damping.value, known)):
                parts.append(part)
        whole = join(parts)
        doubts = _doubts(group, count, whole)
        unknown = [place for place in places if place not in whole.places]
        few = 2 * len(parts) <= count
        if few or (unknown and doubts):
            reason = f"shows in only {len(parts)} of the {len(setups)} setups"
            reason = reason if few else f"has no shape in some setups, and {doubts[0]}"
            rejected.append(Rejected(frequency.value, damping.value, reason))
            continue
        doubts += (f"{UNTIED} {listed(unknown, 6)}",) * bool(unknown)
        shape, covariance = _spread_over(places, whole)
        each = tuple(group[i].frequency_hz.value if i in group else None for i in range(len(setups)))
        mode = MeasuredMode(frequency, damping, shape, tuple(places), shape_covariance=covariance)
        modes.append(replace(mode, doubts=doubts, setups_hz=each))

    modes.sort(key=lambda mode: mode.frequency_hz.value)
    tones = sorted(tone for setup in setups for tone in setup.survey.tones_hz)
    tones = [tone for before, tone in itertools.pairwise([0.0, *tones]) if tone > 1.01 * before]
    warnings = [*survey_warnings(modes, tones, low, high), *_untied(modes)]
    if blank and modes:
        message = f"no mode stands out from the noise in {listed(blank, 6)}; check the sensors"
        warnings.insert(0, Notice("not-identifiable", message))
    rejected.sort(key=lambda candidate: candidate.frequency_hz)
    poles = np.concatenate([setup.survey.poles for setup in setups])
    return Survey(modes, tones, (low, high), warnings, poles, rejected)


def _pooled(estimates: Sequence[Estimate]) -> Estimate:
    """The mean over the setups. Scatter beyond their own intervals widens it (DerSimonian and Laird)."""
    if len(estimates) == 1:
        return estimates[0]
    logs = np.log([estimate.value for estimate in estimates])
    variances = np.square([deviation(estimate) for estimate in estimates]) + 1e-18
    own = 1 / variances
    excess = own @ (logs - np.average(logs, weights=own)) ** 2 - (len(logs) - 1)
    between = max(excess, 0) / max(own.sum() - own @ own / own.sum(), 1e-18)
    weights = 1 / (variances + between)
    mean, within = np.average(logs, weights=weights), 1 / own.sum()
    # A few setups fix that scatter poorly, so its share takes Student's t.
    reach = math.sqrt(Z95**2 * within + stdtrit(len(logs), 0.975) ** 2 * max(1 / weights.sum() - within, 0))
    if all(estimate.low is None for estimate in estimates):
        return Estimate(math.exp(mean), unit=estimates[0].unit)
    return Estimate(math.exp(mean), math.exp(mean - reach), math.exp(mean + reach), estimates[0].unit)


def _spread_over(places: Sequence[str], whole: Part) -> tuple[tuple[float, ...], np.ndarray]:
    """Where nothing is known, the entry is 0 and its interval runs from -1 to 1."""
    rows = [places.index(place) for place in whole.places]
    shape, covariance = np.zeros(len(places)), np.eye(len(places)) / Z95**2
    shape[rows], covariance[np.ix_(rows, rows)] = normalised(whole.shape, whole.covariance)
    return tuple(shape.tolist()), covariance


def _unlike(group: Group) -> bool:
    return any(unlikeness(one, other) > 1 for one, other in itertools.combinations(group.values(), 2))


def _doubts(group: Group, setups: int, whole: Part) -> tuple[str, ...]:
    """Those of the setup that is surest of the mode, and those that merging raises."""
    _, covariance = normalised(whole.shape, whole.covariance)
    tests = {
        f"only {len(group)} of the {setups} setups found it unaided": 2 * len(group) < setups,
        UNLIKE: _unlike(group),
        LOOSE: Z95 * math.sqrt(covariance.diagonal().max()) > WIDEST,
    }
    own = min((mode.doubts for mode in group.values()), key=len)
    return (*own, *(doubt for doubt, failed in tests.items() if failed))


def _untied(modes: Sequence[MeasuredMode]) -> list[Notice]:
    loose = [f"{m.frequency_hz.value:.4g}" for m in modes if any(d.startswith(UNTIED) for d in m.doubts)]
    message = (
        f"the references do not tie every setup into the shape at {', '.join(loose)} Hz, so some entries are "
        "unknown, and stand as 0; keep a reference where the mode moves"
    )
    return [Notice("not-identifiable", message)] if loose else []


def _refuse_moved_references(groups: Sequence[Group], setups: Sequence[Setup]) -> None:
    """A logger's channels keep their names when its sensors move."""
    plain = [g for g in groups if len(g) == len(setups) and not any(mode.doubts for mode in g.values())]
    unlike = sum(map(_unlike, plain))
    if unlike and 2 * unlike >= len(plain):
        raise InputError(
            f"channels of one name move differently from setup to setup in {unlike} of {len(plain)} modes, "
            "so one was moved, turned or rescaled; give one name only to sensors that stayed as they were, "
            "in the files or through `from` in a study"
        )
