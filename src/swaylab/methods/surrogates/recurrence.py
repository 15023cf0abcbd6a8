"""The default surrogate: a linear recurrence on story drifts, with a hysteretic memory in each story.

    x[n+1] = 2 x[n] - x[n-1] + W (the last few x, h and F; the ground about step n)
    h = sum_p w_p(m) play_p(x)

A play operator stays put until x has moved its width away, and is then dragged along. A smooth one
starts to follow early, and so creeps under small cycles. m is the largest drift so far: through it, the
loops of a story that has yielded may differ from those of a fresh one.
The last axis of every state is the lane.
"""

import math
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float
from numpy.lib.stride_tricks import sliding_window_view

from swaylab.hybrid.shaking import Shaking
from swaylab.models.arrays import Arrays

# Widths at the start, as shares of the largest drift in training: the sharp operators', then the smooth.
SHARP = 5
WIDTHS = (0.05, 0.1, 0.17, 0.3, 0.5, 0.1, 0.3)
PLAYS = len(WIDTHS)
# Peak drifts, as shares of the largest in training, about which the weights first change.
STAGES = (0.2, 0.5)


class RecurrenceWeights(NamedTuple):
    """`lead` is what the command adds to the specimen's elongation, to make up for a delay."""

    linear: Float[Array, "story feature"]
    lead: Float[Array, "lead feature"]
    plays: Float[Array, "story play stage"]
    log_widths: Float[Array, "story play"]
    log_stages: Float[Array, "story stage-1"]

    @classmethod
    def blank(cls, stories: int, lags: int, leads: bool) -> Self:
        features = lags * (2 * stories + 1) + lags + 1
        plays = np.zeros((stories, PLAYS, len(STAGES) + 1))
        plays[..., 0] = 1 / PLAYS
        widths, stages = np.log(WIDTHS), np.log(STAGES)
        zeros = np.zeros((stories, features)), np.zeros((int(leads), features))
        return cls(*zeros, plays, np.tile(widths, (stories, 1)), np.tile(stages, (stories, 1)))  # type: ignore[arg-type]

    def arrays(self) -> Arrays:
        hysteresis = {"plays": self.plays, "log_widths": self.log_widths, "log_stages": self.log_stages}
        return {"linear": self.linear, "lead": self.lead, **hysteresis}


class Scales(NamedTuple):
    """Sizes in training. `rate` is the share of a drift by which it changes in a step."""

    drift: Float[np.ndarray, " story"]
    force: np.ndarray
    ground: np.ndarray
    rate: np.ndarray

    def arrays(self) -> Arrays:
        return {"drift": self.drift, "force": self.force, "ground": self.ground, "rate": self.rate}


class RecurrenceState(NamedTuple):
    """`past` holds x, h and F at the steps before the present one, newest first."""

    drift: Float[Array, "story lane"]
    past: Float[Array, "lag-1 signal lane"]
    plays: Float[Array, "story play lane"]
    largest: Float[Array, "story lane"]

    @classmethod
    def rest(cls, weights: RecurrenceWeights, lanes: int) -> Self:
        stories = len(weights.linear)
        shapes = [(stories,), (lags_of(weights.linear) - 1, 2 * stories + 1), (stories, PLAYS), (stories,)]
        return cls(*(np.zeros((*shape, lanes)) for shape in shapes))  # type: ignore[arg-type]


def lags_of(linear: Float[Array | np.ndarray, "story feature"]) -> int:
    stories, features = linear.shape
    return (features - 1) // (2 * stories + 2)


def ground_lags(shaking: Shaking, scales: Scales, lags: int) -> Float[np.ndarray, "step lag"]:
    """For each step n, the ground at n + 1 and its differences. It is known ahead, as the force is not."""
    padded = np.pad(shaking.averaged() / scales.ground, (lags - 1, 0))
    return (
        sliding_window_view(padded, lags + 1)[:, ::-1]
        @ _differencing(lags + 1).T
        / 2.0 ** np.arange(lags + 1)
    )


def advance(
    weights: RecurrenceWeights,
    rate: Array | np.ndarray,
    memory: RecurrenceState,
    force: Float[Array, " lane"],
    ground: Float[Array | np.ndarray, "lag lane"],
) -> tuple[RecurrenceState, Float[Array, " lane"]]:
    """One step, in scaled units: the memory with the next drifts, and the command's lead."""
    x, lags = memory.drift, lags_of(weights.linear)
    plays = _dragged(memory.plays, memory.past[0, : len(x), None], x[:, None], jnp.exp(weights.log_widths))
    largest = jnp.maximum(memory.largest, jnp.abs(x))
    reached = jax.nn.sigmoid(6 * (jnp.log(largest + 1e-9)[:, None] - weights.log_stages[..., None]))
    stages = jnp.concatenate([jnp.ones_like(x)[:, None], reached], axis=1)
    h = (jnp.einsum("spk,spl->skl", weights.plays, plays) * stages).sum(axis=1)

    past = jnp.concatenate([jnp.concatenate([x, h, force[None]])[None], memory.past])
    # Differences, not raw lags: at a short step those are all but equal.
    differencing = _differencing(lags) / rate ** np.arange(lags)[:, None]
    features = jnp.concatenate([jnp.tensordot(differencing, past, 1).reshape(-1, len(force)), ground])
    ahead = 2 * x - past[1, : len(x)] + rate**2 * weights.linear @ features
    return RecurrenceState(ahead, past[:-1], plays, largest), rate * (weights.lead @ features).sum(axis=0)


def _dragged(plays: Array, before: Array, x: Array, widths: Array) -> Array:
    sharp, smooth = widths[:, :SHARP, None], widths[:, SHARP:, None]
    # The gap y to a smooth one obeys dy = (1 - y^2) dx as it widens, and dy = dx as it closes.
    direction = jnp.where(x < before, -1.0, 1.0)
    y, length = direction * (before - plays[:, SHARP:]) / smooth, direction * (x - before) / smooth
    closing = jnp.minimum(length, jnp.maximum(-y, 0))
    y, t = y + closing, jnp.tanh(length - closing)
    held = jnp.clip(plays[:, :SHARP], x - sharp, x + sharp)
    return jnp.concatenate([held, x - direction * smooth * (y + t) / (1 + jnp.abs(y) * t)], axis=1)


def _differencing(count: int) -> np.ndarray:
    """From samples, newest first, to the newest and its backward differences."""
    return np.array([[(-1) ** j * math.comb(k, j) for j in range(count)] for k in range(count)], float)
