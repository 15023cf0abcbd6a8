"""Would another form explain the records as well, or better? Then the intervals must cover its answer too.

A shear building is tried as a `building`, which also bends and overturns. Linear springs are tried on the
weak motion alone, before any could have yielded.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from swaylab.base.errors import Notice, RunError
from swaylab.estimation import intervals
from swaylab.estimation.freedoms import with_freedoms
from swaylab.estimation.multistart import onsets
from swaylab.estimation.polish import Polished, favouring_low_modes, settle
from swaylab.estimation.problem import Problem
from swaylab.estimation.residuals import coloured_share, is_white
from swaylab.estimation.results import Z95, Estimate, Estimates, Mode
from swaylab.estimation.weighted import noise_levels
from swaylab.mechanics.parameters import Unknown
from swaylab.mechanics.structures.building import Building
from swaylab.mechanics.structures.shear_building import ShearBuilding
from swaylab.methods.grey_box.search import search
from swaylab.models.base import Fit
from swaylab.models.structural import StructuralModel
from swaylab.models.structural.build_fit import build_fit
from swaylab.records.channels import ground, outputs

# Only ratios of height matter to a building's modes.
ANY_HEIGHT = 3.5
# The shear building is rejected if it leaves this many times the squares that a building does.
REJECTED = 1.08
# Past this share of the signals in coloured residuals, the springs may have yielded.
YIELDING = 0.03
# The weak motion lasts until the response reaches this share of its peak.
WEAK = 0.4


class Bending(NamedTuple):
    """A shear building's records, fitted by a `building`."""

    polished: Polished
    problem: Problem
    is_better: bool


def as_building(shear: Polished, problem: Problem, seed: int) -> Bending | None:
    """None where it does not apply, or where a sensor on every floor confirms the shear building."""
    structure, channels = problem.structure, problem.channels
    if (
        not isinstance(structure, ShearBuilding)
        or structure.dofs < 2
        or problem.refits
        or not ground(channels)
    ):
        return None
    free = all(parameter.unknown for parameter in structure.parameters("stiffness").values())
    sensed = len({channels[name].floor for name in outputs(channels)}) == structure.dofs
    if not free or structure.parameters("weight") or not np.isfinite(shear.best.cost):
        return None
    if sensed and all(map(is_white, shear.residuals())):
        return None

    masses = [story.mass for story in shear.misfit.structure_at(shear.best.values).levels]  # type: ignore[attr-defined]
    stories = [
        {
            "mass": {"value": mass, "tolerance": 0},
            "height": story.height or ANY_HEIGHT,
            "x": {"spring": story.spring},
        }
        for story, mass in zip(structure.story, masses, strict=True)
    ]
    building = Building(story=stories, p_delta=structure.p_delta).seen_by(channels)
    building = building.with_free_start() if problem.options.initial == "fitted" else building
    other = replace(problem, structure=building, unit_mass=None)
    try:
        found = with_freedoms(search(other, seed), other)
    except RunError:
        return None
    if shear.squares() < REJECTED * found.squares():
        return None if sensed else Bending(found, other, False)
    # A building that is not as the study says has no exact masses either.
    unsure = {f"story.{n}.mass": Unknown(m, value=m, tolerance=0.1 * m) for n, m in enumerate(masses, 1)}
    misfit = replace(
        found.misfit, structure=found.misfit.structure.with_values(unsure), targets=found.by_size
    )
    values = {**found.best.values, **dict(zip(unsure, masses, strict=True))}
    return Bending(settle(misfit, values, found.interpolation)._replace(freedoms=found.freedoms), other, True)


def covering_bending(fit: Fit, bending: Bending) -> Fit:
    """A story's stiffness in the building is its shear over its drift in the first mode."""
    building = build_fit(favouring_low_modes(bending.polished), bending.problem).model
    assert isinstance(building, StructuralModel)

    def secants(values: Mapping[str, float]) -> np.ndarray:
        _, _, stiffness = matrices = building.structure.with_values(values).matrices()  # type: ignore[attr-defined]
        shape = matrices.modes().shapes[0]
        return np.log(np.abs(np.cumsum((stiffness @ shape)[::-1])[::-1] / np.diff(shape, prepend=0)))

    uncertainty, centre, parameters = building.uncertainty, secants({}), building.structure.parameters()
    own = np.array([parameters[name].value for name in uncertainty.names])
    moves = [
        (secants(dict(zip(uncertainty.names, own + 1e-4 * move, strict=True))) - centre) / 1e-4
        for move in uncertainty.root.T
    ]
    reach = Z95 * np.sqrt(np.sum(np.square(moves), axis=0) + uncertainty.form_error**2)
    others = {
        f"story.{number}.stiffness": Estimate(*np.exp([value, value - half, value + half]).tolist())
        for number, (value, half) in enumerate(zip(centre, reach, strict=True), 1)
    }
    widened = _widened(fit, others, building.modes)
    widened = replace(widened, model=replace(widened.model, other_form=building))  # type: ignore[call-arg]
    if bending.is_better:
        message = "the records reject a shear building: it also bends or overturns"
    elif any(_width(widened.parameters[name]) > 2 * _width(fit.parameters[name]) + 0.02 for name in others):
        message = "these sensors cannot tell a shear building from one that also bends or overturns"
    else:
        return widened
    notice = Notice(
        "model-form", f'{message}. Intervals and bands are widened to cover that; fit kind = "building"'
    )
    return replace(widened, warnings=[*widened.warnings, notice])


def covering_yield(fit: Fit, polished: Polished) -> Fit:
    """A structure that was clearly stiffer before the strong motion has that small-amplitude stiffness."""
    misfit, values = polished.misfit, polished.best.values
    stiffnesses = [name for name, p in misfit.structure.parameters("stiffness").items() if p.unknown]
    if not (
        misfit.structure.is_linear and misfit.structure.springs() and stiffnesses and ground(misfit.channels)
    ):
        return fit
    if "start" in polished.freedoms or coloured_share(misfit, values) < YIELDING:
        return fit
    held = {
        name: values[name]
        for name, p in misfit.structure.parameters("mass", "flexure", "geometry").items()
        if p.unknown
    }
    weak = onsets(
        replace(misfit, structure=misfit.structure.with_values(held), targets=polished.by_size), WEAK
    )
    values = weak.minimise(values, 15, 1e-3).values
    point = weak.unknowns.point(values)[None]
    errors = [
        t.rms(weak.differences(point[:, weak.unknowns.acting_on(t.index)], t)[..., 0]) for t in weak.targets
    ]
    levels = noise_levels(np.nan_to_num(errors, nan=1.0)) * np.sqrt(weak.correlation)
    targets = [replace(t, weights=t.weights / level) for t, level in zip(weak.targets, levels, strict=True)]
    early = replace(weak, targets=targets).minimise(values, 15, 1e-4)
    modes = intervals.modes(weak.structure, weak.channels, weak.unknowns, early.point, early.covariance)
    before, whole = modes[0].frequency_hz, fit.modes[0].frequency_hz
    if (
        before.low is None
        or before.value - whole.value < 1.5 * (before.value - before.low) + 0.002 * whole.value
    ):
        return fit
    found = intervals.estimates(weak.unknowns, early.point, early.covariance)
    widened = _widened(fit, {name: found[name] for name in stiffnesses}, modes)
    message = (
        f"the records reject linear springs: the first frequency is {before.value:.3g} Hz in weak motion and "
        f"{whole.value:.3g} Hz overall. Intervals are widened to cover both; "
        'fit spring = "bouc-wen" or "bilinear"'
    )
    return replace(widened, warnings=[*widened.warnings, Notice("model-form", message)])


def _widened(fit: Fit, others: Mapping[str, Estimate], modes: Sequence[Mode]) -> Fit:
    own = fit.parameters
    entries = {name: _hull(estimate, others.get(name)) for name, estimate in own.items()}
    growth = [
        _width(entries[name]) / _width(own[name]) if 0 < _width(entries[name]) < np.inf else 1.0
        for name in own
    ]
    paired = dict(enumerate(modes))
    both = [
        replace(
            mode,
            frequency_hz=_hull(mode.frequency_hz, paired[n].frequency_hz),
            damping_ratio=_hull(mode.damping_ratio, paired[n].damping_ratio),
        )
        if n in paired
        else mode
        for n, mode in enumerate(fit.modes)
    ]
    estimates = Estimates(entries, own.covariance * np.outer(growth, growth))
    lost = [name for name in own if entries[name].low is None and own[name].low is not None]
    warnings = [*fit.warnings, *intervals.unfixed_notice(Estimates({name: entries[name] for name in lost}))]
    return replace(fit, model=replace(fit.model, estimates=estimates, modes=both), warnings=warnings)


def _hull(own: Estimate, other: Estimate | None) -> Estimate:
    if other is None or own.low is None or own.high is None:
        return own
    if other.low is None or other.high is None:
        return replace(own, low=None, high=None)
    return replace(own, low=min(own.low, other.low), high=max(own.high, other.high))


def _width(estimate: Estimate) -> float:
    """As a share of the value."""
    if estimate.low is None or estimate.high is None:
        return np.inf
    return (estimate.high - estimate.low) / (abs(estimate.value) or 1.0)
