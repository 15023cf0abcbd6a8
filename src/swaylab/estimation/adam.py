"""The Adam loop: a warmed-up cosine schedule, validation, the best weights and a resumable checkpoint."""

import hashlib
import math
import zipfile
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import jax
import numpy as np
import optax

from swaylab.base import atomic, progress
from swaylab.base.errors import RunError
from swaylab.estimation.problem import CHECKPOINT

Weights = TypeVar("Weights")
Batch = TypeVar("Batch")

_MOST_STEPS_UNCHECKED = 50


@dataclass(frozen=True, eq=False)
class Training(Generic[Weights]):
    """`weights` are NumPy arrays, as they stood after `best_step` steps.

    `terms` holds each term of the loss at each step, and `validation` the score after each of `checks` steps.
    """

    weights: Weights
    best_step: int
    terms: Mapping[str, np.ndarray]
    checks: np.ndarray
    validation: np.ndarray
    resumed_at: int


class _State(NamedTuple):
    """All that a checkpoint holds. `validation` is NaN where a step was not checked."""

    step: Any
    weights: Any
    moments: Any
    best_step: Any
    best_weights: Any
    terms: dict[str, np.ndarray]
    validation: np.ndarray


def train(
    loss: Callable[[Weights, Batch], Mapping[str, jax.Array]],
    weights: Weights,
    batch: Callable[[int], Batch],
    *,
    steps: int,
    learning_rate: float,
    validate: Callable[[Weights], float] | None = None,
    scratch: Path | None = None,
    identity: Any = (),
    label: str = "Training",
) -> Training[Weights]:
    """Minimise the sum of the named terms of `loss`, with the gradient's norm clipped at 1.

    `batch(step)` must depend on the step alone and keep its shapes: a resumed run then ends exactly as an
    unbroken one. The weights with the lowest `validate` are kept, or the last if there is no `validate`.
    A checkpoint in `scratch` is resumed only if it was made with the same start, schedule and `identity`,
    a tree of the arrays and strings that define the task. It is removed when training ends.
    """
    schedule = optax.warmup_cosine_decay_schedule(
        learning_rate / 10, learning_rate, steps // 20, steps, learning_rate / 100
    )
    optimiser = optax.chain(optax.clip_by_global_norm(1.0), optax.adam(schedule, b2=0.99))

    def total(weights: Weights, batch: Batch) -> tuple[jax.Array, Mapping[str, jax.Array]]:
        terms = loss(weights, batch)
        return sum(terms.values()), terms  # type: ignore[return-value]

    @jax.jit
    def descend(weights: Any, moments: Any, batch: Batch) -> tuple[Any, Any, Any, jax.Array]:
        gradient, terms = jax.grad(total, has_aux=True)(weights, batch)
        update, moments = optimiser.update(gradient, moments)
        finite = jax.numpy.isfinite(sum(terms.values()) + optax.tree.norm(gradient))
        return optax.apply_updates(weights, update), moments, terms, finite

    history = {name: np.zeros(steps) for name in jax.eval_shape(loss, weights, batch(0))}
    state = _State(0, weights, optimiser.init(weights), 0, weights, history, np.full(steps + 1, np.nan))
    fingerprint = _fingerprint((identity, weights, batch(0), steps, learning_rate))
    if scratch:
        state = _resume(scratch / CHECKPOINT, fingerprint, state)
    resumed_at = int(state.step)
    interval = min(_MOST_STEPS_UNCHECKED, math.ceil(steps / 10))

    def check(state: _State) -> _State:
        if validate:
            score = validate(state.weights)
            state.validation[state.step] = score if math.isfinite(score) else math.inf
        if not validate or state.validation[state.step] <= state.validation[state.best_step]:
            state = state._replace(best_step=state.step, best_weights=state.weights)
        if scratch:
            with atomic.staged(scratch) as stage:
                np.savez(stage / CHECKPOINT, *jax.tree.leaves(state), fingerprint=fingerprint)
        return state

    with progress.task(label, steps - resumed_at) as advance:
        if not resumed_at:
            state = check(state)
        for step in range(resumed_at, steps):
            weights, moments, terms, finite = descend(state.weights, state.moments, batch(step))
            if not finite:
                kept = f"; the last good checkpoint is {scratch / CHECKPOINT}" if scratch else ""
                raise RunError(
                    f"the loss or its gradient became NaN or infinite at step {step + 1} of {steps}; "
                    f"check the records, or lower the learning rate{kept}"
                )
            for name, value in terms.items():
                state.terms[name][step] = value
            state = state._replace(step=step + 1, weights=weights, moments=moments)
            if state.step % interval == 0 or state.step == steps:
                state = check(state)
            advance(1)

    if scratch:
        (scratch / CHECKPOINT).unlink(missing_ok=True)
    checks = np.flatnonzero(~np.isnan(state.validation))
    best = jax.tree.map(np.asarray, state.best_weights)
    return Training(best, int(state.best_step), state.terms, checks, state.validation[checks], resumed_at)


def _fingerprint(tree: Any) -> str:
    digest = hashlib.sha256()
    for leaf in jax.tree.leaves(tree):
        digest.update(np.asarray(leaf).tobytes())
    return digest.hexdigest()


def _resume(path: Path, fingerprint: str, fresh: _State) -> _State:
    """The state in `path`, or `fresh` if that is missing, damaged or from another task."""
    leaves, layout = jax.tree.flatten(fresh)
    try:
        with path.open("rb") as file, np.load(file) as saved:
            if saved["fingerprint"] != fingerprint:
                return fresh
            return jax.tree.unflatten(layout, [saved[f"arr_{index}"] for index in range(len(leaves))])
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        return fresh
