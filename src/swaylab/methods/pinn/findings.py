"""What trained networks say: the model, its intervals, and what went wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from swaylab.errors import Notice
from swaylab.fitting import intervals
from swaylab.fitting.mass_scale import no_mass_notice
from swaylab.fitting.totals import with_totals
from swaylab.fitting.unknowns import for_record
from swaylab.mechanics.response import as_signals
from swaylab.methods.pinn.figures import sections
from swaylab.methods.pinn.histories import History, history
from swaylab.methods.pinn.model import Networks, PinnModel, PlainNetworkModel
from swaylab.methods.pinn.spread import spread
from swaylab.methods.pinn.stage import State
from swaylab.methods.pinn.training import Groups, initial_names
from swaylab.model.base import Fit, Problem
from swaylab.model.ranges import training_ranges
from swaylab.model.results import Estimate, Estimates, Mode
from swaylab.records.channels import Interpolation, inputs, outputs
from swaylab.records.record import Record

# The networks must agree with their own equation, integrated, to this share of the readings.
LARGEST_DEFECT = 0.05


class Outcome(NamedTuple):
    """`unseen` modes have a node at every sensor, and `faint` ones are lost in the noise."""

    state: State
    interpolation: Interpolation
    groups: Groups
    unseen: Sequence[int]
    faint: Sequence[int]


def findings(outcome: Outcome, problem: Problem, lowest_mass: str | None, plain: State | None) -> Fit:
    """`lowest_mass` names the mass that was set to 1, if any. `plain` is the baseline of a forecast."""
    state, interpolation, groups, unseen, faint = outcome
    unknowns, covariance = state.unknowns, spread(state, groups)
    found = intervals.estimates(unknowns, state.point, covariance, relative=problem.relative)
    found = with_totals(found, state.structure, len(problem.train))
    warnings = [no_mass_notice(lowest_mass)] if problem.relative else []
    warnings += [*state.structure.blind_spots(problem.channels), *_faint_notice(faint)]
    explained = [name for mode in unseen for name in initial_names(state.structure.dofs)[mode]]
    warnings += intervals.unfixed_notice(found, explained)
    if lowest_mass:
        unit_mass = Estimate(1.0, unit=f"{state.structure.parameters()[lowest_mass].unit}/kg", relative=True)
        found = Estimates({lowest_mass: unit_mass, **found}, np.pad(found.covariance, (1, 0)))
    modes = intervals.modes(state.structure, problem.channels, unknowns, state.point, covariance)

    events = [for_record(unknowns.values(state.point), index) for index in range(len(problem.train))]
    own = [name for c in unknowns if c.record == 0 for name in c.names if not name.startswith("offset.")]
    forces = [name for name in inputs(problem.channels) if f"offset.{name}" in events[0]]
    # Under other forces the structure starts at rest, not as the first record did.
    rest = {name: 0.0 for name in own if name.startswith("initial.") and inputs(problem.channels)}
    shared = _shared(state, problem)
    model = PinnModel(
        **shared | {"options": shared["options"].model_copy(update={"interpolation": interpolation})},
        structure=state.structure.with_values(events[0] | rest),
        estimates=found,
        modes=[_unmeasured(mode) if j in (*unseen, *faint) else mode for j, mode in enumerate(modes)],
        relative=problem.relative,
        events={r.name: {n: e[n] for n in own} for r, e in zip(problem.train, events, strict=True) if own},
        input_offsets={name: float(np.mean([e[f"offset.{name}"] for e in events])) for name in forces},
    )
    histories = [history(state, index, interpolation, plain) for index in range(len(problem.train))]
    for event, record in zip(events, problem.train, strict=True):
        warnings += state.structure.with_values(event).late_start(record)
    warnings += _convergence_notices(state, histories)
    return _fit(model, state, histories, warnings, {"interpolation": interpolation})


def plain_findings(state: State, problem: Problem) -> Fit:
    model = PlainNetworkModel(structure=state.structure, **_shared(state, problem))
    message = "with physics_weight = 0 the networks know no equation, so they give no parameters"
    histories = [history(state, index) for index in range(len(problem.train))]
    return _fit(model, state, histories, [Notice("not-identifiable", message)], {})


def _shared(state: State, problem: Problem) -> dict[str, Any]:
    free_step = None if inputs(problem.channels) else problem.train[0].dt
    return {
        "channels": problem.channels,
        "options": problem.options.model_copy(update={"dt": problem.options.dt or free_step}),
        "ranges": training_ranges(problem.train),
        "networks": {
            record.name: Networks([strand.coordinate for strand in strands], record.dt)
            for record, strands in zip(problem.train, state.strands, strict=True)
        },
    }


def _fit(
    model: PinnModel | PlainNetworkModel,
    state: State,
    histories: Sequence[History],
    warnings: Sequence[Notice],
    details: dict[str, Any],
) -> Fit:
    fitted = [
        Record(as_signals(h.network[: h.record.samples] + h.zero, state.channels, h.record), h.record.name)
        for h in histories
    ]
    names = outputs(state.channels)
    details = {
        **details,
        "layers": [strand.coordinate.hidden.widths for strand in state.strands[0]],
        "unexplained": {
            h.record.name: dict(zip(names, h.unexplained.tolist(), strict=True)) for h in histories
        },
    }
    return Fit(
        model=model, warnings=warnings, sections=sections(state, histories), fitted=fitted, details=details
    )


def _unmeasured(mode: Mode) -> Mode:
    return replace(mode, frequency_hz=replace(mode.frequency_hz, low=None, high=None))


def _faint_notice(faint: Sequence[int]) -> list[Notice]:
    message = (
        f"noise hides {' and '.join(f'mode {mode + 1}' for mode in faint)}: such a mode's frequency is not "
        "measured, but follows from the stiffness; excite it more strongly, or fit fewer modes"
    )
    return [Notice("not-identifiable", message)] if faint else []


def _convergence_notices(state: State, histories: Sequence[History]) -> Iterator[Notice]:
    if not state.converged:
        yield Notice(
            "not-converged", "training stopped short of a minimum; give starts or bounds, or leave layers out"
        )
    for h in histories:
        during, after = h.defects
        if max(during, after) > LARGEST_DEFECT:
            where, defect = ("the record", during) if during > LARGEST_DEFECT else ("the forecast", after)
            yield Notice(
                "not-converged",
                f"{h.record.name}: over {where}, the networks differ from their own equation, integrated, by "
                f"{defect:.0%} of the readings; check that the structure suits the records, raise "
                "physics_weight, or leave layers out",
            )
