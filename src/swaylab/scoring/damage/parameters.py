"""The change in each parameter of two fits: jointly where they share errors, and else from each alone."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from swaylab.estimation.results import Z95, Estimate
from swaylab.models.structural import StructuralModel
from swaylab.scoring.changes import Change, Group, change
from swaylab.scoring.damage.joint import Joint
from swaylab.scoring.damage.sharing import bends, best_form, is_ambiguous, jointly
from swaylab.scoring.damage.stories import in_series, leaks, stories_of, unparted

# Noise in the inputs alone leaves this much `form_error`. This share of any more adds to a stiffness's error.
GOOD_FORM, PER_FORM_ERROR = 0.02, 0.5

Pair = tuple[StructuralModel, StructuralModel]


class Changes(NamedTuple):
    """`held` have one value in both fits, and `common` were fitted to both at once. `unlike` have no ratio.

    `form_errors` are those of the two forms that were compared, and `misfit` is that of any joint fit.
    """

    changes: dict[str, Change]
    groups: list[Group]
    held: list[str]
    common: list[str]
    unlike: list[str]
    form_errors: Sequence[float]
    misfit: float | None


def parameter_changes(old: StructuralModel, new: StructuralModel) -> Changes:
    changes, held, unlike = _separately(old, new)
    joint, common, forms = jointly(old, new), [], [old, new]
    if joint:
        forms = [best_form(old), best_form(new)]
        changes |= {
            name: _from_joint(joint, name, changes[name], old) for name in joint.names if name in changes
        }
        # The masses of one that bends take up the error of its form, so a change in them would mean nothing.
        common = [name for name in joint.common if name in changes and bends(old)]
        changes = {name: found for name, found in changes.items() if name not in common}

    errors = [form.uncertainty.form_error for form in forms]
    doubt = PER_FORM_ERROR * math.hypot(*(max(error - GOOD_FORM, 0) for error in errors))
    groups = [group.widened(doubt) for group in _groups((old, new), changes, joint)]
    for names in stories_of(old).values():
        leaked = leaks([changes[name].value if name in changes else 0.0 for name in names])
        for name, leak in zip(names, leaked * any(map(bends, forms)), strict=True):
            if name in changes and joint and any(is_ambiguous(form, name) for form in forms):
                changes[name] = replace(changes[name], low=None, high=None)
            elif name in changes:
                changes[name] = changes[name].widened(math.hypot(doubt, leak))
    return Changes(changes, groups, held, common, unlike, errors, joint.misfit if joint else None)


def _separately(old: StructuralModel, new: StructuralModel) -> tuple[dict[str, Change], list[str], list[str]]:
    """The changes from each fit's own intervals, the names that are held, and those that are unlike."""
    was, now, changes, held, unlike = _parameters(old), _parameters(new), {}, [], []
    # Dashpots in one fit alone are only another form of damping, and the modes give its change.
    dashpots = {*old.structure.parameters("damping"), *new.structure.parameters("damping")}
    for name in {**was, **now}:
        if name not in was or name not in now:
            unlike += [name] * (name not in dashpots)
        elif was[name].unit != now[name].unit:
            unlike.append(name)
        elif was[name].value == now[name].value and not (_measured(old, name) and _measured(new, name)):
            held.append(name)
        elif was[name].value == 0:
            unlike.append(name)
        else:
            changes[name] = change(was[name], now[name])
    return changes, held, unlike


def _parameters(model: StructuralModel) -> dict[str, Estimate]:
    """The structure's own parameters, not those of an event. A value that was given is exact."""
    found = {}
    for name, parameter in model.structure.parameters().items():
        if parameter.spec.shown and not parameter.spec.per_record:
            unit = parameter.unit_per_mass if model.per_unit_mass else parameter.unit
            found[name] = model.estimates.get(
                name, Estimate(parameter.value, parameter.value, parameter.value, unit)
            )
    return found


def _measured(model: StructuralModel, name: str) -> bool:
    return name in model.estimates and model.estimates[name].low is not None


def _from_joint(joint: Joint, name: str, alone: Change, model: StructuralModel) -> Change:
    index = joint.names.index(name)
    ends = joint.changes[index] + Z95 * np.sqrt(joint.covariance[index, index]) * np.array([0, -1, 1])
    linear = model.structure.parameters()[name].role == "geometry"
    value, *ends = (ends / alone.before if linear else np.expm1(ends)).tolist()
    return replace(alone, value=value, low=min(ends), high=max(ends), after=alone.before * (1 + value))


def _groups(models: Pair, changes: Mapping[str, Change], joint: Joint | None) -> Iterator[Group]:
    was = _parameters(models[0])
    for direction, names in stories_of(models[0]).items():
        for numbers in unparted(models, direction) if direction in stories_of(models[1]) else ():
            own = [names[number - 1] for number in numbers]
            springs = [changes.get(name) or change(was[name], was[name]) for name in own]
            if changes.keys() & own and all(spring.before > 0 < spring.after for spring in springs):
                yield in_series(numbers, direction, springs, _covariance(own, models, joint))


def _covariance(names: Sequence[str], models: Pair, joint: Joint | None) -> np.ndarray | None:
    """Of the logarithms of these stiffnesses' after / before."""
    if joint:
        rows = np.array([[other == name for other in joint.names] for name in names], float)
        return rows @ joint.covariance @ rows.T
    total = np.zeros((len(names), len(names)))
    for model in models:
        found = model.estimates
        if len(found.covariance) != len(found) or any(is_ambiguous(model, name) for name in names):
            return None
        rows = np.array([[1 / found[n].value if n == name else 0.0 for n in found] for name in names])
        total += rows @ found.covariance @ rows.T
    return total
