"""Training the recurrence through the closed loop, by Levenberg-Marquardt.

In each run the specimen is its recorded force, plus its stiffness times the surrogate's departure from the
recorded elongation. That is exact for a linear specimen, and needs no force law for any other.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.flatten_util import ravel_pytree
from jaxtyping import Float

from swaylab.base import progress
from swaylab.base.errors import RunError
from swaylab.estimation.least_squares import Minimum, Normal, levenberg_marquardt
from swaylab.mechanics.maps import Chain
from swaylab.methods.surrogates.recurrence import (
    RecurrenceState,
    RecurrenceWeights,
    Scales,
    advance,
    ground_lags,
    lags_of,
)
from swaylab.methods.surrogates.runs import Run

LANES = 16
BLOCK = 96
# An error changes little in a step, so one in this many is counted.
STRIDE = 3
# Before the loop is closed, so many steps are spent on predicting one step ahead of the record.
OPEN_STEPS = 8
# If training in closed loop ends poorly, the state is reset to the record every so many steps, ever rarer.
SPANS = (12, 24, 96)
POOR, UNSTABLE = 0.03**2, 0.2
# The cost is the mean squared NRMSE, plus this times the squared change of the weights.
DECAY = 1e-9


class _Steps(NamedTuple):
    """Runs end to end, in lanes and scaled. `drift` is the one that follows each step."""

    ground: Float[np.ndarray, "step lag lane"]
    force: Float[np.ndarray, "step lane"]
    elongation: Float[np.ndarray, "step lane"]
    stiffness: Float[np.ndarray, "step lane"]
    drift: Float[np.ndarray, "step story lane"]
    weight: Float[np.ndarray, "step story lane"]
    continues: Float[np.ndarray, "step lane"]

    @classmethod
    def of(cls, run: Run, story: int, along: float, scales: Scales, lags: int) -> Self:
        drift, ones = drifts(run.motion) / scales.drift, np.ones(run.shaking.steps)
        stiffness = run.stiffness * along * scales.drift[story] / scales.force
        weight = np.outer(ones, np.sqrt(STRIDE / drift.size) / np.ptp(drift, axis=0))
        ground, force = ground_lags(run.shaking, scales, lags), run.force[:-1] / scales.force
        return cls(
            ground, force, drift[:-1, story], stiffness * ones, drift[1:], weight, np.r_[0.0, ones[1:]]
        )


class _Loop(NamedTuple):
    """`actuator` turns the last commands, newest first, into the elongation that is measured.

    For each step of a block `closed` is 1, or 0 to take that step from the record.
    """

    story: Array
    rate: Array
    actuator: Array
    closed: Array


def drifts(motion: np.ndarray) -> np.ndarray:
    return Chain(motion.shape[1])(motion.T).T


def scales_of(runs: Sequence[Run]) -> Scales:
    drift = np.vstack([drifts(run.motion) for run in runs])
    change = np.vstack([np.diff(drifts(run.motion), axis=0) for run in runs])
    force = np.abs(np.concatenate([run.force for run in runs])).max()
    ground = np.abs(np.concatenate([run.shaking.fine for run in runs])).max()
    return Scales(*map(np.asarray, (np.abs(drift).max(axis=0), force, ground, change.std() / drift.std())))


def train(
    start: RecurrenceWeights,
    runs: Sequence[Run],
    story: int,
    along: float,
    scales: Scales,
    actuator: np.ndarray,
    steps: int,
) -> tuple[RecurrenceWeights, list[float]]:
    """The weights, and the RMS of the runs' NRMSE in closed loop after each step.

    The specimen's elongation is `along` times the drift of `story`, which counts from 0.
    """
    blocks = _in_blocks([_Steps.of(run, story, along, scales, lags_of(start.linear)) for run in runs])
    flat, unravel = ravel_pytree(start)
    origin = np.asarray(flat)
    rest = RecurrenceState.rest(start, LANES), np.zeros((len(actuator), LANES))
    no_slopes = jax.tree.map(lambda x: np.zeros((len(origin), *x.shape)), rest)

    def weights_at(point: np.ndarray) -> RecurrenceWeights:
        return unravel(jnp.asarray(point))

    def linearise(loop: _Loop, point: np.ndarray) -> Normal:
        state, slopes, weights, change = rest, no_slopes, weights_at(point), point - origin
        total: list[Any] = [DECAY * change @ change, DECAY * change, DECAY * np.eye(len(point))]
        for block in blocks:
            state, slopes, residual, jacobian = _linearised(weights, loop, state, slopes, block)
            more = Normal.of(np.asarray(residual), np.asarray(jacobian).T)
            total = [so_far + np.asarray(part) / len(runs) for so_far, part in zip(total, more, strict=True)]
        return Normal(*total)

    def costs(loop: _Loop, points: np.ndarray) -> np.ndarray:
        totals = DECAY * np.sum((points - origin) ** 2, axis=1)
        for trial, point in enumerate(points):
            state, weights = rest, weights_at(point)
            for block in blocks:
                state, residual = _residuals(weights, loop, state, block)
                totals[trial] += np.sum(np.asarray(residual) ** 2) / len(runs)
        return totals

    def loop_with(closed: np.ndarray) -> _Loop:
        return _Loop(*map(jnp.asarray, (story, scales.rate, actuator, closed.astype(float))))

    def improved(point: np.ndarray, loop: _Loop, steps: int) -> Minimum:
        problem = partial(linearise, loop), partial(costs, loop)
        with progress.task("Training through the loop", steps) as done:
            return levenberg_marquardt(*problem, point, steps=steps, tolerance=3e-3, trials=3, advance=done)

    closed = loop_with(np.ones(BLOCK))
    # A trial step may make the loop unstable; it is then refused.
    with np.errstate(all="ignore"):
        point = improved(origin, loop_with(np.zeros(BLOCK)), OPEN_STEPS).point
        solution = improved(point, closed, steps)
        if solution.cost > POOR:
            for span in SPANS:
                spans = loop_with(np.arange(BLOCK) % span >= SPANS[0] // 2)
                point = improved(point, spans, OPEN_STEPS).point
                if costs(closed, point[None])[0] < UNSTABLE:
                    break
            solution = min(solution, improved(point, closed, steps), key=lambda found: found.cost)
    if not solution.cost < UNSTABLE:
        raise RunError(
            "the surrogate is unstable in closed loop; train it on more motions, or shorten loop.dt"
        )
    return jax.tree.map(np.asarray, weights_at(solution.point)), np.sqrt(solution.history).tolist()


def _in_blocks(runs: Sequence[_Steps]) -> list[_Steps]:
    """Blocks of one shape, so that one compiled program serves any records. Padding has no weight."""
    lanes: list[list[_Steps]] = [[] for _ in range(LANES)]
    lengths = np.zeros(LANES, int)
    for run in sorted(runs, key=lambda run: -len(run.force)):
        lanes[lengths.argmin()].append(run)
        lengths[lengths.argmin()] += len(run.force)
    total = -(-lengths.max() // BLOCK) * BLOCK
    whole = jax.tree.map(lambda x: np.zeros((total, *x.shape[1:], LANES)), runs[0])
    for lane, (members, length) in enumerate(zip(lanes, lengths, strict=True)):
        for array, parts in zip(whole, zip(*members, strict=True), strict=False):
            array[:length, ..., lane] = np.concatenate(parts)
    return [jax.device_put(_Steps(*(x[at : at + BLOCK] for x in whole))) for at in range(0, total, BLOCK)]


@jax.jit
def _residuals(weights: RecurrenceWeights, loop: _Loop, state: Any, block: _Steps) -> tuple[Any, Array]:
    def step(state: Any, inputs: tuple[_Steps, Array]) -> tuple[Any, Array]:
        now, closed = inputs
        memory, commands = jax.tree.map(lambda x: x * now.continues, state)
        departure = (loop.actuator[:, None] * commands).sum(axis=0) - now.elongation
        force = now.force + closed * now.stiffness * departure
        memory, lead = advance(weights, loop.rate, memory, force, now.ground)
        error = memory.drift - now.drift
        memory = memory._replace(drift=now.drift + closed * error)
        commands = jnp.concatenate([(memory.drift[loop.story] + lead)[None], commands[:-1]])
        residual = now.weight * error
        if len(weights.lead):
            residual = jnp.concatenate([residual, (now.weight[loop.story] * departure)[None]])
        return (memory, commands), residual

    state, residual = jax.lax.scan(step, state, (block, loop.closed))
    return state, residual[::STRIDE].ravel()


@jax.jit
def _linearised(
    weights: RecurrenceWeights, loop: _Loop, state: Any, slopes: Any, block: _Steps
) -> tuple[Any, ...]:
    """`slopes` is the derivative of the state with respect to each weight, carried from block to block."""
    flat, unravel = ravel_pytree(weights)

    def along(direction: Array, slope: Any) -> Any:
        return jax.jvp(lambda w, s: _residuals(unravel(w), loop, s, block), (flat, state), (direction, slope))

    (state, residual), (slopes, jacobian) = jax.vmap(along, out_axes=(None, 0))(jnp.eye(len(flat)), slopes)
    return state, slopes, residual, jacobian
