"""The order of the stages, in the parallel and the sequential layout."""

from collections.abc import Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from swaylab.base import progress
from swaylab.estimation.unknowns import Unknowns
from swaylab.estimation.weighted import NOISE_FLOOR, noise_levels
from swaylab.methods.papers.pinn.design import Design
from swaylab.methods.papers.pinn.stage import Stage, State
from swaylab.records.channels import MOTIONS, Interpolation, inputs

# The physics weight rises by this factor from stage to stage. While it is small the networks follow the
# data, whatever the start.
RAMP = 30.0
MAX_SWEEPS = 6
# Twice as many are trained where a network is too narrow to do without.
MAX_HIDDEN_WEIGHTS = 600

# The modes that each stage trains: all at once, or one by one.
Groups = Sequence[Sequence[int]]
# Each stage's modes, and its physical unknowns.
Turns = Sequence[tuple[Sequence[int], Sequence[int]]]


def train(
    state: State, design: Design, groups: Groups, interpolation: Interpolation | None
) -> tuple[State, Interpolation]:
    weight, shares = state.goals[0].physics_weight, columns_of(state.unknowns, groups)
    turns = [
        (modes, [c for c in columns if not is_initial(state.unknowns, c)])
        for modes, columns in zip(groups, shares, strict=True)
    ]
    ramp = RAMP ** np.arange(-_stages_below(state, design), 1)
    with progress.task("Training", len(groups) * len(ramp) + 1) as advance:
        for modes, columns in turns:
            for share in ramp:
                state = design.fitted_to(state.with_goals(physics_weight=share * weight))
                state = Stage(state, modes, columns).train(15, 1e-3)
                advance(1)
        state = _weighted_by_noise(state)
        if interpolation is None and inputs(state.channels):
            trials = {
                kind: Stage(_interpolated(state, kind), *turns[0]).train(5, 1e-3)
                for kind in get_args(Interpolation)
            }
            interpolation, state = min(trials.items(), key=lambda trial: trial[1].cost)
        state = _extended(state)
        state, settled = _with_hidden_layers(state, design, turns)
        state = _swept(state, turns)
        state = replace(state, converged=state.converged and settled)
        advance(1)
    return _with_initial_state(state), interpolation or "linear"


def train_plain(state: State, design: Design, groups: Groups) -> State:
    """With no physics. The noise sets the weight decay, which keeps the motion bounded past the data."""
    state = design.fitted_to(state.with_goals(physics_weight=0.0, decay=1e-6))
    state = Stage(state, range(len(state.strands[0])), []).train(0, 0)
    units = sum(len(strand.coordinate.readout) for strand in state.strands[0])
    state = state.with_goals(decay=noise(state) ** 2 * units / state.misfit(0).size)
    state = replace(
        state, strands=[[replace(s, readings=0 * s.readings) for s in own] for own in state.strands]
    )
    for modes in groups:
        state = Stage(state, modes, [], MAX_HIDDEN_WEIGHTS).train(25, 1e-4)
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


def initial_names(modes: int) -> list[list[str]]:
    """For each mode, the names of its initial q and q'."""
    numbers = [f".{mode + 1}" * (modes > 1) for mode in range(modes)]
    return [[f"initial.displacement{number}", f"initial.velocity{number}"] for number in numbers]


def noise(state: State) -> float:
    """The root mean square of the weighted misfit."""
    misfits = [state.misfit(n)[:, goal.target.weights > 0].ravel() for n, goal in enumerate(state.goals)]
    return max(float(np.sqrt(np.mean(np.concatenate(misfits) ** 2))), NOISE_FLOOR)


def _stages_below(state: State, design: Design) -> int:
    """A cubic spring's first guess may slip within a cycle, so its equation must start softer than that."""
    if not design.secant:
        return 2
    phase = design.secant * max(np.ptp(goal.target.record.time) for goal in state.goals)
    return max(2, int(np.ceil(np.log(10 * phase**2) / np.log(RAMP))))


def _with_hidden_layers(state: State, design: Design, turns: Turns) -> tuple[State, bool]:
    """Train the hidden layers too, and say whether those of every narrow network have settled."""
    settled = True
    for modes, columns in turns:
        narrow = any(design.is_narrow(own[mode]) for own in state.strands for mode in modes)
        stage = Stage(state, modes, columns, MAX_HIDDEN_WEIGHTS * (1 + narrow))
        state = stage.train(60, 1e-4)
        settled &= not narrow or (stage.depth > 0 and state.converged)
    return state, settled


def _swept(state: State, turns: Turns) -> State:
    """The last stages. Sequential ones are repeated, since the first saw the later modes as noise."""
    for _ in range(MAX_SWEEPS):
        before, converged = noise(state), True
        for modes, columns in turns:
            state = Stage(state, modes, columns).train(40, 1e-7)
            converged &= state.converged
        if len(turns) == 1 or abs(noise(state) / before - 1) < 1e-4:
            return replace(state, converged=converged)
    return replace(state, converged=False)


def _weighted_by_noise(state: State) -> State:
    levels = noise_levels([np.sqrt(np.mean(state.misfit(n) ** 2, axis=0)) for n in range(len(state.goals))])
    shares = levels / np.median(levels[np.array([goal.target.weights > 0 for goal in state.goals])])
    goals = [
        replace(goal, target=replace(goal.target, weights=goal.target.weights / share))
        for goal, share in zip(state.goals, shares, strict=True)
    ]
    return replace(state, goals=goals)


def _interpolated(state: State, interpolation: Interpolation) -> State:
    return replace(
        state, goals=[replace(g, target=g.target.interpolated(interpolation)) for g in state.goals]
    )


def _extended(state: State) -> State:
    """Enforce a cubic equation over the forecast, a cycle at a time: Newton's method needs a near start."""
    while any(len(own[0].q) < len(own[0].points) for own in state.strands):
        strands = []
        for (strand,) in state.strands:
            cycle = min(
                round(2 * np.pi / strand.omega / (strand.points[1] - strand.points[0])), len(strand.q)
            )
            strands.append([replace(strand, q=np.r_[strand.q, strand.q[-cycle:]][: len(strand.points)])])
        state = Stage(replace(state, strands=strands), [0], []).train(0, 0)
    return state


def _with_initial_state(state: State) -> State:
    """An initial state that is not given is free in training, and is then read from the networks."""
    point = state.point.copy()
    for index, unknown in enumerate(state.unknowns):
        if is_initial(state.unknowns, index) and unknown.record is not None:
            mode, derivative = unknown.parameter.index, MOTIONS.index(unknown.parameter.key)
            strand, target = state.strands[unknown.record][mode], state.goals[unknown.record].target
            load = strand.load(state.equations(unknown.record)[mode], target.excitation, target.record.time)
            motion = strand.coordinate(target.record.time[:1]) + load.passed[:, :1]
            point[index] = unknown.scaled(motion[derivative, 0])
    return replace(state, point=point)
