"""What changed between two fits of one structure."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from swaylab.base import atomic, overwriting
from swaylab.base.errors import InputError, Notice
from swaylab.base.result import Columns, Result, columns_of, counted
from swaylab.jobs.compare_modes import compare_modes, holds_modes
from swaylab.jobs.modes import FoundModes
from swaylab.jobs.results import RESULTS, write_results
from swaylab.models.base import Fit, Model
from swaylab.models.display import Plot
from swaylab.models.structural import StructuralModel
from swaylab.report.compare_page import change_plot, compare_page
from swaylab.scoring.changes import CHANCE, OTHER_CHANCE, Change, Group, ModeChange, mode_changes
from swaylab.scoring.damage.doubts import doubts
from swaylab.scoring.damage.parameters import parameter_changes
from swaylab.scoring.damage.stories import stories_of
from swaylab.study.saving import load

Source = str | os.PathLike[str] | Model | Fit | FoundModes


@dataclass(frozen=True)
class Comparison(Result):
    """The `changes` in the parameters of two fits, by name, and those in their `modes`.

    `held` names the parameters that have one value in both, as given or as kept by a refit, and
    `common` those that were fitted to both at once. `groups` are the stories that no sensor parts, together.

    >>> table = swaylab.compare("results/model.sway", swaylab.fit("study.toml")).to_frame()
    """

    changes: Mapping[str, Change]
    modes: Sequence[ModeChange]
    held: Sequence[str]
    warnings: Sequence[Notice]
    groups: Sequence[Group] = ()
    common: Sequence[str] = ()

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def _every_change(self) -> dict[str, Change]:
        found = {f"mode.{mode.before}.frequency": mode.frequency_hz for mode in self.modes}
        found |= {f"mode.{m.before}.damping_ratio": m.damping_ratio for m in self.modes if m.damping_ratio}
        return {**self.changes, **{group.name: group for group in self.groups}, **found}

    def _summary(self) -> str:
        starred = sum(found.significant for found in self.changes.values())
        return f"{starred} of {counted(len(self.changes), 'parameter')} clearly changed"

    def _columns(self) -> Columns:
        found = self._every_change()
        keys = ["before", "after", "unit", "value", "low", "high", "clear", "significant"]
        sizes = columns_of(found.values(), keys)
        return {"name": list(found), **{"change" if key == "value" else key: sizes[key] for key in sizes}}

    def _plots(self) -> Sequence[Plot]:
        return [change_plot("Changes, with 95% intervals", self._every_change())]


def compare(before: Source, after: Source, *, output: str | os.PathLike[str] | None = None) -> Comparison:
    """The change in each parameter and mode, as a fraction of `before`.

    Give fits, models or their files, or two results of `modes`. The folder `output` gets result.json and
    report.html.

    >>> comparison = swaylab.compare("results/model.sway", swaylab.fit("study.toml"))
    >>> comparison.changes["stiffness"].significant
    False
    """
    folder = None if output is None else Path(output)
    if folder:
        overwriting.refuse_other_results("compare", folder, RESULTS)
    if holds_modes(before) or holds_modes(after):
        modes, warnings = compare_modes(before, after)
        found, stories = _with_stars(Comparison({}, modes, [], warnings), []), {}
    else:
        old, new = _of_one_structure(before, after)
        found, stories = _compare_fits(old, new), dict(stories_of(old))
    if folder:
        names = _name(before, "before"), _name(after, "after")
        atomic.make_folder(folder)
        with atomic.staged(folder) as stage:
            write_results(stage, found.to_json(), compare_page(names, stories, **vars(found)))
    return found


def _compare_fits(old: StructuralModel, new: StructuralModel) -> Comparison:
    found = parameter_changes(old, new)
    plane = bool(old.structure.springs()) and len({*stories_of(old), *stories_of(new)}) <= 1
    modes = mode_changes(old.modes, new.modes, in_order=plane and len(old.modes) == len(new.modes))
    modes = [mode.widened(math.hypot(*found.form_errors)) for mode in modes]
    comparison = Comparison(found.changes, modes, found.held, [], found.groups, found.common)
    comparison = _with_stars(comparison, list(old.structure.parameters("stiffness")))
    return replace(comparison, warnings=doubts(old, new, found, modes))


def _with_stars(found: Comparison, stiffnesses: Sequence[str]) -> Comparison:
    """With no stiffness to compare, the frequencies take the stiffnesses' chance of a false star."""
    first = [found.changes[name] for name in stiffnesses if name in found.changes] + list(found.groups)
    first = first or [mode.frequency_hz for mode in found.modes]
    tested = [each for each in found._every_change().values() if each.low is not None]
    among = sum(any(each is one for one in first) for each in tested)

    def starred(each: Any) -> Any:
        if any(each is one for one in first):
            return each.starred(CHANCE, among)
        return each.starred(OTHER_CHANCE, len(tested) - among)

    modes = [
        replace(
            m,
            frequency_hz=starred(m.frequency_hz),
            damping_ratio=m.damping_ratio and starred(m.damping_ratio),
        )
        for m in found.modes
    ]
    changes = {name: starred(each) for name, each in found.changes.items()}
    return replace(found, changes=changes, groups=list(map(starred, found.groups)), modes=modes)


def _of_one_structure(before: Source, after: Source) -> tuple[StructuralModel, StructuralModel]:
    old, new = _structural(before), _structural(after)
    if _form(old) != _form(new):
        raise InputError(
            f"{_name(before, 'before')} holds {_form(old)}, but {_name(after, 'after')} holds {_form(new)}; "
            "compare two fits of one structure"
        )
    if len(bases := {getattr(model.structure, "base", "") for model in (old, new)}) > 1:
        raise InputError(
            f"one fit's base is {' and the other '.join(sorted(bases))}, so their first stories differ; "
            "state the same base in both studies, and fit again"
        )
    if old.per_unit_mass != new.per_unit_mass:
        raise InputError(
            f"{_name(before, 'before') if old.per_unit_mass else _name(after, 'after')} was fitted with no "
            "known mass and the other model with one; give both the same masses, and fit again"
        )
    return old, new


def _name(source: Source, otherwise: str) -> str:
    if isinstance(source, FoundModes):
        return f"the modes {otherwise}"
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
    stories = max(map(len, stories_of(model).values()), default=0)
    return f"a structure of kind {model.structure.kind}" + f" with {stories} stories" * (stories > 1)
