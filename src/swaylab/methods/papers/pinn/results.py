"""From trained networks to a fit: the model, its intervals and its warnings."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from swaylab.base.errors import Notice
from swaylab.estimation.problem import Problem
from swaylab.estimation.results import Mode
from swaylab.methods.papers.pinn.figures import section
from swaylab.methods.papers.pinn.histories import NetworkHistory, history
from swaylab.methods.papers.pinn.model import Networks, PinnModel, PlainNetworkModel
from swaylab.methods.papers.pinn.stage import TrainingState
from swaylab.methods.papers.pinn.training import Groups
from swaylab.methods.papers.pinn.uncertainty import parameter_covariance
from swaylab.models.base import Fit
from swaylab.models.ranges import training_ranges
from swaylab.models.structural.build_fit import identified, model_options
from swaylab.records.channels import Interpolation, outputs
from swaylab.records.record import Record
from swaylab.solvers.response import as_signals

# The networks must agree with their own equation, integrated, to this share of the readings.
LARGEST_DEFECT = 0.05


class Trained(NamedTuple):
    """`unseen` modes have a node at every sensor, and `faint` ones are lost in the noise."""

    state: TrainingState
    interpolation: Interpolation
    groups: Groups
    unseen: Sequence[int] = ()
    faint: Sequence[int] = ()


def pinn_fit(trained: Trained, problem: Problem, plain: TrainingState | None) -> Fit:
    """`plain` holds networks trained with no physics, to compare a forecast with."""
    state, interpolation, groups, unseen, faint = trained
    values, covariance = state.unknowns.values(state.point), parameter_covariance(state, groups)
    fields, warnings = identified(
        state.structure, problem, state.unknowns, values, covariance, interpolation, {}
    )
    modes = [_unmeasured(mode) if j in (*unseen, *faint) else mode for j, mode in enumerate(fields["modes"])]
    fields["modes"] = modes
    model = PinnModel(**fields, networks=_networks(state, problem))
    histories = [history(state, index, interpolation, plain) for index in range(len(problem.train))]
    warnings += [*_faint_notice(faint), *_convergence_notices(state, histories)]
    return _fit(model, state, histories, warnings, {"interpolation": interpolation})


def plain_fit(state: TrainingState, problem: Problem) -> Fit:
    model = PlainNetworkModel(
        structure=state.structure,
        channels=problem.channels,
        options=model_options(problem, problem.options.interpolation),
        ranges=training_ranges(problem.train),
        networks=_networks(state, problem),
    )
    message = "with physics_weight = 0 the networks know no equation, so they give no parameters"
    histories = [history(state, index) for index in range(len(problem.train))]
    return _fit(model, state, histories, [Notice("not-identifiable", message)], {})


def _networks(state: TrainingState, problem: Problem) -> dict[str, Networks]:
    return {
        record.name: Networks([net.coordinate for net in nets], record.dt)
        for record, nets in zip(problem.train, state.nets, strict=True)
    }


def _fit(
    model: PinnModel | PlainNetworkModel,
    state: TrainingState,
    histories: Sequence[NetworkHistory],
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
        "layers": [net.coordinate.hidden.widths for net in state.nets[0]],
        "unexplained": {
            h.record.name: dict(zip(names, h.unexplained.tolist(), strict=True)) for h in histories
        },
    }
    sections = [partial(section, model, histories, state.losses[0].physics_weight)]
    return Fit(model=model, warnings=warnings, sections=sections, fitted=fitted, details=details)


def _unmeasured(mode: Mode) -> Mode:
    return replace(mode, frequency_hz=replace(mode.frequency_hz, low=None, high=None))


def _faint_notice(faint: Sequence[int]) -> list[Notice]:
    message = (
        f"noise hides {' and '.join(f'mode {mode + 1}' for mode in faint)}: such a mode's frequency is not "
        "measured, but follows from the stiffness; excite it more strongly, or fit fewer modes"
    )
    return [Notice("not-identifiable", message)] if faint else []


def _convergence_notices(state: TrainingState, histories: Sequence[NetworkHistory]) -> Iterator[Notice]:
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
