"""The order of the stages, in the parallel and the sequential layout."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from swaylab.base import progress
from swaylab.estimation.unknowns import Unknowns
from swaylab.estimation.weighted import NOISE_FLOOR, noise_levels
from swaylab.methods.papers.pinn.design import Design
from swaylab.methods.papers.pinn.stage import TrainingStage, TrainingState
from swaylab.records.channels import MOTIONS, Interpolation

# The physics weight rises by this factor from stage to stage. While it is small the networks follow the
# data, whatever the start.
RAMP = 30.0
MAX_SWEEPS = 6
# Hidden weights that a stage trains; twice as many where a network is too narrow for its motion.
MAX_HIDDEN_WEIGHTS = 600

# The modes that each stage trains: all at once, or one by one.
Groups = Sequence[Sequence[int]]
# Each stage's modes, and its physical unknowns.
Schedule = Sequence[tuple[Sequence[int], Sequence[int]]]


def train(
    state: TrainingState, design: Design, groups: Groups, rules: Sequence[Interpolation]
) -> tuple[TrainingState, Interpolation]:
    """The trained networks and unknowns, and which of the `rules` interpolates the forces best."""
    weight, shares = state.losses[0].physics_weight, columns_of(state.unknowns, groups)
    schedule = [
        (modes, [c for c in columns if not is_initial(state.unknowns, c)])
        for modes, columns in zip(groups, shares, strict=True)
    ]
    ramp = RAMP ** np.arange(-_stages_below(state, design), 1)
    with progress.task("Training", len(groups) * len(ramp) + 1) as advance:
        for modes, columns in schedule:
            for share in ramp:
                state = design.fitted_to(state.with_losses(physics_weight=share * weight))
                state = TrainingStage(state, modes, columns).train(15, 1e-3)
                advance(1)
        state = _weighted_by_noise(state)
        interpolation = rules[0]
        if len(rules) > 1:
            trials = {
                kind: TrainingStage(_interpolated(state, kind), *schedule[0]).train(5, 1e-3) for kind in rules
            }
            interpolation, state = min(trials.items(), key=lambda trial: trial[1].cost)
        state = _extended(state)
        state, settled = _with_hidden_layers(state, design, schedule)
        state = _swept(state, schedule)
        state = replace(state, converged=state.converged and settled)
        advance(1)
    return _with_initial_state(state), interpolation


def train_plain(state: TrainingState, design: Design, groups: Groups) -> TrainingState:
    """Train with no physics. The noise sets the weight decay, which bounds the motion past the data."""
    state = design.fitted_to(state.with_losses(physics_weight=0.0, decay=1e-6))
    state = TrainingStage(state, range(len(state.nets[0])), []).train(0, 0)
    units = sum(len(net.coordinate.readout) for net in state.nets[0])
    state = state.with_losses(decay=noise(state) ** 2 * units / state.misfit(0).size)
    state = replace(state, nets=[[replace(s, readings=0 * s.readings) for s in own] for own in state.nets])
    for modes in groups:
        state = TrainingStage(state, modes, [], MAX_HIDDEN_WEIGHTS).train(25, 1e-4)
    return state


def columns_of(unknowns: Unknowns, groups: Groups) -> list[list[int]]:
    """The unknowns of each stage. A mode's own belong to its stage, and all others to the first."""
    columns: list[list[int]] = [[] for _ in groups]
    for index, free in enumerate(unknowns):
        mode = free.parameter.index if free.parameter.spec.many else None
        columns[next((n for n, modes in enumerate(groups) if mode in modes), 0)].append(index)
    return columns


def is_initial(unknowns: Unknowns, index: int) -> bool:
    return unknowns[index].parameter.role == "initial"


def noise(state: TrainingState) -> float:
    """The root mean square of the weighted misfit."""
    misfits = [state.misfit(n)[:, loss.target.weights > 0].ravel() for n, loss in enumerate(state.losses)]
    return max(float(np.sqrt(np.mean(np.concatenate(misfits) ** 2))), NOISE_FLOOR)


def _stages_below(state: TrainingState, design: Design) -> int:
    """How many stages precede the full physics weight: more for a cubic spring, whose phase slips sooner."""
    if not design.secant:
        return 2
    phase = design.secant * max(np.ptp(loss.target.record.time) for loss in state.losses)
    return max(2, int(np.ceil(np.log(10 * phase**2) / np.log(RAMP))))


def _with_hidden_layers(
    state: TrainingState, design: Design, schedule: Schedule
) -> tuple[TrainingState, bool]:
    """Train the hidden layers too, and say whether those of every narrow network have settled."""
    settled = True
    for modes, columns in schedule:
        narrow = any(design.is_narrow(own[mode]) for own in state.nets for mode in modes)
        stage = TrainingStage(state, modes, columns, MAX_HIDDEN_WEIGHTS * (1 + narrow))
        state = stage.train(60, 1e-4)
        settled &= not narrow or (stage.depth > 0 and state.converged)
    return state, settled


def _swept(state: TrainingState, schedule: Schedule) -> TrainingState:
    """The last stages. Sequential ones are repeated, since the first saw the later modes as noise."""
    for _ in range(MAX_SWEEPS):
        before, converged = noise(state), True
        for modes, columns in schedule:
            state = TrainingStage(state, modes, columns).train(40, 1e-7)
            converged &= state.converged
        if len(schedule) == 1 or abs(noise(state) / before - 1) < 1e-4:
            return replace(state, converged=converged)
    return replace(state, converged=False)


def _weighted_by_noise(state: TrainingState) -> TrainingState:
    levels = noise_levels([np.sqrt(np.mean(state.misfit(n) ** 2, axis=0)) for n in range(len(state.losses))])
    shares = levels / np.median(levels[np.array([loss.target.weights > 0 for loss in state.losses])])
    losses = [
        replace(loss, target=replace(loss.target, weights=loss.target.weights / share))
        for loss, share in zip(state.losses, shares, strict=True)
    ]
    return replace(state, losses=losses)


def _interpolated(state: TrainingState, interpolation: Interpolation) -> TrainingState:
    return replace(
        state, losses=[replace(g, target=g.target.interpolated(interpolation)) for g in state.losses]
    )


def _extended(state: TrainingState) -> TrainingState:
    """Enforce a cubic equation over the forecast, a cycle at a time: Newton's method needs a near start."""
    while any(len(own[0].q) < len(own[0].points) for own in state.nets):
        nets = []
        for (net,) in state.nets:
            cycle = min(round(2 * np.pi / net.omega / (net.points[1] - net.points[0])), len(net.q))
            nets.append([replace(net, q=np.r_[net.q, net.q[-cycle:]][: len(net.points)])])
        state = TrainingStage(replace(state, nets=nets), [0], []).train(0, 0)
    return state


def _with_initial_state(state: TrainingState) -> TrainingState:
    """An initial state that is not given is free in training, and is then read from the networks."""
    point = state.point.copy()
    for index, unknown in enumerate(state.unknowns):
        if is_initial(state.unknowns, index) and unknown.record is not None:
            mode, derivative = unknown.parameter.index, MOTIONS.index(unknown.parameter.key)
            net, target = state.nets[unknown.record][mode], state.losses[unknown.record].target
            load = net.load(state.equations(unknown.record)[mode], target.excitation, target.record.time)
            motion = net.coordinate(target.record.time[:1]) + load.passed[:, :1]
            point[index] = unknown.scaled(motion[derivative, 0])
    return replace(state, point=point)
