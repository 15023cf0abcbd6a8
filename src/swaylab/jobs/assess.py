"""What one earthquake did to a building."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from swaylab.base import atomic, overwriting
from swaylab.base.errors import InputError, blamed_on
from swaylab.estimation.faults import KEPT, SET_ASIDE, put_right
from swaylab.estimation.problem import Problem
from swaylab.jobs.results import RESULTS, write_results
from swaylab.mechanics.structures.building import Building
from swaylab.methods.reconstruction.assessing import assessed
from swaylab.methods.reconstruction.assessment import Assessment
from swaylab.methods.reconstruction.levels import placed
from swaylab.methods.screening import screen
from swaylab.models.base import Fit, Model
from swaylab.records.channels import Channel, Channels, RecordOptions
from swaylab.records.lookup import resolve_quantities
from swaylab.records.preparing import prepare
from swaylab.records.reading import read
from swaylab.records.record import Record
from swaylab.records.writing import column_heading, write_table
from swaylab.report.assess_page import assess_page
from swaylab.runner.suites.fragility import drift_limit
from swaylab.runner.suites.table import DRIFT, DRIFT_RATIO
from swaylab.study.loading import as_model
from swaylab.study.roles import with_roles
from swaylab.study.study import read_study

FILES = ("floors.csv", *RESULTS)
PathLike = str | os.PathLike[str]


def assess(
    study: PathLike | Building,
    record: PathLike | Record,
    channels: Channels | None = None,
    *,
    drift_limits: Sequence[float | str] = (),
    model: PathLike | Model | Fit | None = None,
    output: PathLike | None = None,
    **options: Any,
) -> Assessment:
    """Every floor's motion in one earthquake, with bands, from sensors on a few.

    `study` is a study file with [structure] and [channels], or a `Building` with its `channels` and any
    `options` of a study's [records] table. A drift limit is a ratio (0.02 or "2%") or a length ("40 mm").
    `model` is an earlier fit of the building, whose proportions are then expected. The folder `output` gets
    report.html, result.json and floors.csv.

    >>> found = swaylab.assess("building.toml", "event.csv", drift_limits=["1%"])
    >>> found.drifts[0].measured
    True
    """
    folder = None if output is None else Path(output)
    if folder:
        given = [Path(x) for x in (study, record, model) if isinstance(x, str | os.PathLike)]
        overwriting.refuse_inputs([folder / name for name in FILES], given)
        overwriting.refuse_other_results("assess", folder, FILES)
    building, channels, settings = _described(study, channels, options)
    thresholds, earlier = _thresholds(drift_limits, building), _earlier(model, building)
    if not isinstance(record, Record):
        record = replace(read(record), name=Path(record).resolve().name)

    with blamed_on(study if isinstance(study, str | os.PathLike) else "channels"):
        channels, unused = placed(with_roles(resolve_quantities(channels, record), building), building)
    problem = Problem(
        structure=building, channels=channels, train=[prepare(record, channels, settings)], options=settings
    )
    problem, faults, _ = screen(problem, check=lambda problem: None, may_yield=True)
    # A fit may keep a dead channel, which it ignores. Here it would pin its floor.
    dead = {x: replace(x, action=SET_ASIDE) for x in faults if (x.fault, x.action) == ("dead", KEPT)}
    problem, faults = put_right(problem, list(dead.values())), [dead.get(x, x) for x in faults]
    (record,) = problem.train
    if folder:
        atomic.make_folder(folder)
    warnings = [*(fault.notice() for fault in faults), *record.warnings, *unused]
    with blamed_on(record.name):
        result = assessed(building, record, problem.channels, thresholds, earlier, faults, warnings)
    if folder:
        with atomic.staged(folder) as stage:
            _write_floors(result.floors, stage / "floors.csv")
            write_results(stage, result.to_json(), assess_page(result, problem.channels))
    return result


def _described(
    study: PathLike | Building, channels: Channels | None, keys: dict[str, Any]
) -> tuple[Building, Channels, RecordOptions]:
    if isinstance(study, str | os.PathLike):
        if channels or keys:
            raise InputError("a study names its own channels and options; leave them out of the call")
        own = read_study(Path(study))
        place, structure, channels, options = f"{study}: ", own.structure, own.channels, own.options
    else:
        channels = {n: c if isinstance(c, Channel) else Channel(**c) for n, c in (channels or {}).items()}
        place, structure, options = "", study, RecordOptions(**keys)
    if not isinstance(structure, Building):
        raise InputError(f'{place}assess needs a structure of kind = "building", with its stories and height')
    if not channels:
        raise InputError(f"{place}give a channel for each sensor; `swaylab init` drafts them from a record")
    return structure, channels, options


def _thresholds(given: Sequence[float | str], building: Building) -> dict[str, np.ndarray]:
    heights = np.array(building.heights)
    limits = [
        drift_limit(x, (DRIFT, DRIFT_RATIO)) for x in ([given] if isinstance(given, str | float) else given)
    ]
    return {
        x.label: x.value * (heights if x.column == DRIFT_RATIO else np.ones_like(heights)) for x in limits
    }


def _earlier(model: PathLike | Model | Fit | None, building: Building) -> Building | None:
    if model is None:
        return None
    structure = getattr(as_model(model), "structure", None)
    if not isinstance(structure, Building) or len(structure.story) != len(building.story):
        raise InputError(
            'the earlier model must be of kind = "building", '
            f"with the study's {len(building.story)} stories; "
            "fit this study, or leave the model out"
        )
    return structure


def _write_floors(floors: Record, path: Path) -> None:
    """Six digits are more than any band can tell, and a third of the file."""
    write_table(path, ["time (s)", *(column_heading(name, own) for name, own in floors.signals.items())], [])
    with path.open("a", encoding="utf-8", newline="") as file:
        table = np.column_stack([floors.time, floors.stack(floors.signals)])
        np.savetxt(file, table, ["%.14g", *["%.6g"] * len(floors.signals)], ",")
