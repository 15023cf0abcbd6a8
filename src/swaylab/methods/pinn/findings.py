"""What trained networks say: the model, its intervals, and what went wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from swaylab.errors import Notice
from swaylab.fitting import intervals
from swaylab.fitting.mass_scale import no_mass_notice, with_unit_mass
from swaylab.fitting.totals import with_totals
from swaylab.fitting.unknowns import for_record
from swaylab.mechanics.response import as_signals
from swaylab.methods.pinn.figures import sections
from swaylab.methods.pinn.histories import History, history
from swaylab.methods.pinn.model import Networks, PinnModel, PlainNetworkModel
from swaylab.methods.pinn.spread import spread
from swaylab.methods.pinn.stage import State
from swaylab.methods.pinn.training import Groups, initial_names
from swaylab.methods.structural.events import (
    event_parameters,
    fitted_events,
    mean_input_offsets,
    model_options,
)
from swaylab.model.base import Fit, Problem
from swaylab.model.ranges import training_ranges
from swaylab.model.results import Mode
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
    found = with_unit_mass(found, state.structure, lowest_mass)
    modes = intervals.modes(state.structure, problem.channels, unknowns, state.point, covariance)

    values = unknowns.values(state.point)
    events = [for_record(values, index) for index in range(len(problem.train))]
    # Under other forces the structure starts at rest, not as the first record did.
    started = [name for name in event_parameters(unknowns) if name.startswith("initial.")]
    rest = dict.fromkeys(started, 0.0) if inputs(problem.channels) else {}
    model = PinnModel(
        **_shared(state, problem, interpolation),
        structure=state.structure.with_values(events[0] | rest),
        estimates=found,
        modes=[_unmeasured(mode) if j in (*unseen, *faint) else mode for j, mode in enumerate(modes)],
        relative=problem.relative,
        events=fitted_events(unknowns, values, problem.train),
        input_offsets=mean_input_offsets(unknowns, values),
    )
    histories = [history(state, index, interpolation, plain) for index in range(len(problem.train))]
    for event, record in zip(events, problem.train, strict=True):
        warnings += state.structure.with_values(event).late_start(record)
    warnings += _convergence_notices(state, histories)
    return _fit(model, state, histories, warnings, {"interpolation": interpolation})


def plain_findings(state: State, problem: Problem) -> Fit:
    model = PlainNetworkModel(
        structure=state.structure, **_shared(state, problem, problem.options.interpolation)
    )
    message = "with physics_weight = 0 the networks know no equation, so they give no parameters"
    histories = [history(state, index) for index in range(len(problem.train))]
    return _fit(model, state, histories, [Notice("not-identifiable", message)], {})


def _shared(state: State, problem: Problem, interpolation: Interpolation | None) -> dict[str, Any]:
    return {
        "channels": problem.channels,
        "options": model_options(problem, interpolation),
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
