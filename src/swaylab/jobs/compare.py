"""What changed between two fits of one structure."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from swaylab.base.errors import InputError, Notice
from swaylab.base.result import Columns, Result, columns_of, counted
from swaylab.estimation.results import Estimate
from swaylab.jobs.compare_modes import compare_modes, holds_modes
from swaylab.jobs.modes import FoundModes
from swaylab.models.base import Fit, Model
from swaylab.models.display import Plot
from swaylab.models.structural import StructuralModel
from swaylab.report.result_plots import interval_plot
from swaylab.scoring.changes import Change, ModeChange, change, mode_changes
from swaylab.study.saving import load

Source = str | os.PathLike[str] | Model | Fit | FoundModes


@dataclass(frozen=True)
class Comparison(Result):
    """The `changes` in the parameters of two fits, by name, and those in their `modes`.

    `held` names the parameters that have one value in both, as given or as kept by a refit.

    >>> table = swaylab.compare("results/model.sway", swaylab.fit("study.toml")).to_frame()
    """

    changes: Mapping[str, Change]
    modes: Sequence[ModeChange]
    held: Sequence[str]
    warnings: Sequence[Notice]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def _every_change(self) -> dict[str, Change]:
        found = {f"mode.{mode.before}.frequency": mode.frequency_hz for mode in self.modes}
        found |= {f"mode.{m.before}.damping_ratio": m.damping_ratio for m in self.modes if m.damping_ratio}
        return {**self.changes, **found}

    def _summary(self) -> str:
        clear = sum(found.clear for found in self.changes.values())
        return f"{clear} of {counted(len(self.changes), 'parameter')} clearly changed"

    def _columns(self) -> Columns:
        found = self._every_change()
        sizes = columns_of(found.values(), ["before", "after", "unit", "value", "low", "high", "clear"])
        return {"name": list(found), **{"change" if key == "value" else key: sizes[key] for key in sizes}}

    def _plots(self) -> Sequence[Plot]:
        percent = {
            name: (100 * found.value, found.low and 100 * found.low, found.high and 100 * found.high)
            for name, found in self._every_change().items()
        }
        return [interval_plot("Changes, with 95% intervals", "Change (%)", percent)]


def compare(before: Source, after: Source) -> Comparison:
    """The change in each parameter and mode, as a fraction of `before`. Give fits, models or their files.

    >>> comparison = swaylab.compare("results/model.sway", swaylab.fit("study.toml"))
    >>> comparison.changes["stiffness"].clear
    False
    """
    if holds_modes(before) or holds_modes(after):
        modes, warnings = compare_modes(before, after)
        return Comparison({}, modes, [], warnings)
    old, new = _structural(before), _structural(after)
    if _form(old) != _form(new):
        raise InputError(
            f"{_name(before, 'before')} holds {_form(old)}, but {_name(after, 'after')} holds {_form(new)}; "
            "compare two fits of one structure"
        )
    if old.per_unit_mass != new.per_unit_mass:
        raise InputError(
            f"{_name(before, 'before') if old.per_unit_mass else _name(after, 'after')} was fitted with no "
            "known mass and the other model with one; give both the same masses, and fit again"
        )

    changes, held, unlike = {}, [], []
    was, now = _parameters(old), _parameters(new)
    for name in {**was, **now}:
        if name not in was or name not in now or was[name].unit != now[name].unit:
            unlike.append(name)
        elif was[name].value == now[name].value and not (_measured(old, name) and _measured(new, name)):
            held.append(name)
        elif was[name].value == 0:
            unlike.append(name)
        else:
            changes[name] = change(was[name], now[name])
    in_order = bool(old.structure.springs()) and len(old.modes) == len(new.modes)
    modes = mode_changes(old.modes, new.modes, in_order)

    doubts = {
        "one of the fits does not fix {}, so the change has no interval and shows nothing": [
            name for name, found in changes.items() if found.low is None
        ],
        "no change can be given for {}: zero before, or not the same parameter in both models": unlike,
        "no like mode is in the other model for {}": [
            f"{mode.frequency_hz.value:.3g} Hz {when}"
            for when, model in (("before", old), ("after", new))
            for number, mode in enumerate(model.modes, 1)
            if number not in {getattr(pair, when) for pair in modes}
        ],
    }
    messages = [text.format(", ".join(names)) for text, names in doubts.items() if names]
    if old.per_unit_mass:
        messages.append("no mass is known, so the changes hold only if the lowest mass stayed the same")
    warnings = [Notice("not-identifiable", message) for message in messages]
    return Comparison(changes, modes, held, [*_stiffened(old, changes, held), *warnings])


def _stiffened(model: StructuralModel, changes: Mapping[str, Change], held: Sequence[str]) -> list[Notice]:
    """A fit that may not change the damping mimics a change of it by moving stiffness between stories."""
    stories = [name for name, found in model.structure.parameters("stiffness").items() if found.owner]
    stiffer = [name for name in stories if name in changes and (changes[name].low or 0) > 0.01]
    if not stiffer or model.structure.parameters("damping").keys().isdisjoint(held):
        return []
    message = (
        f"{', '.join(stiffer)} rose while the damping was held; unless the structure was strengthened, "
        "its damping has changed too and these changes are wrong: add the damping to refit, and fit again"
    )
    return [Notice("poor-fit", message)]


def _name(source: Source, otherwise: str) -> str:
    return f"the model {otherwise}" if isinstance(source, Model | Fit) else str(source)


def _structural(source: Source) -> StructuralModel:
    model = (
        source.model
        if isinstance(source, Fit)
        else source
        if isinstance(source, Model)
        else load(str(source))
    )
    if not isinstance(model, StructuralModel):
        raise InputError(
            f"{_name(source, 'given')} is a {model.kind} model, with no parameters or modes to compare; "
            "fit a structure with grey-box"
        )
    return model


def _form(model: StructuralModel) -> str:
    stories = len(model.structure.springs())
    return f"a structure of kind {model.structure.kind}" + f" with {stories} stories" * (stories > 1)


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


def _measured(model: Model, name: str) -> bool:
    return name in model.estimates and model.estimates[name].low is not None
