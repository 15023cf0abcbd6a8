"""The Deep-LSTM surrogate of Bas and Moustafa (2020): four LSTM layers over a window of ground and force."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float, PRNGKeyArray
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import Field

from swaylab.base.errors import InputError
from swaylab.base.precision import float64
from swaylab.estimation import adam
from swaylab.estimation.problem import Problem
from swaylab.hybrid.actuator import Actuator
from swaylab.hybrid.partition import Reference
from swaylab.hybrid.shaking import Shaking
from swaylab.hybrid.substructure import NumericalSubstructure
from swaylab.mechanics.system import Recurrent
from swaylab.methods.papers.networks.affine import Affine
from swaylab.methods.papers.networks.recurrent import Lstm
from swaylab.methods.surrogates import runs
from swaylab.methods.surrogates.base import Surrogate
from swaylab.models.arrays import Arrays, flattened, restored
from swaylab.models.base import Fit, Method
from swaylab.models.display import Curve, Plot, Section
from swaylab.records.channels import outputs
from swaylab.scoring.scores import nrmse

LAYERS, UNITS, BATCH = 4, 30, 64
LEARNING_RATE = 0.003
FEEDBACKS = ("closed", "first", "last")
# The paper scales the force by these and leaves the motion as it was, as no real specimen would.
BIASES = (1.0, 0.85, 0.9, 0.95, 1.05, 1.1, 1.15)
SPREAD = 0.25
# A closed loop costs as much as hundreds of training steps, so it is run only about this many times.
VALIDATIONS = 10


class LstmStack(NamedTuple):
    layers: tuple[Lstm, ...]
    readout: Affine

    @classmethod
    def random(cls, key: PRNGKeyArray, places: int) -> Self:
        *keys, last = jax.random.split(key, LAYERS + 1)
        layers = tuple(Lstm.random(key, UNITS if depth else 2, UNITS) for depth, key in enumerate(keys))
        return cls(layers, Affine.random(last, UNITS, places))

    def __call__(self, window: Float[Array | np.ndarray, "lookback batch 2"]) -> Float[Array, "batch place"]:
        x = jnp.asarray(window, jnp.float32)
        for layer in self.layers:
            x = layer(x)
        return self.readout(x[-1])


class _Windowed(Recurrent):
    """`peaks` are those of the ground, the force and each place in training.

    Closed, the window rolls: it gains the last force and the next ground. Otherwise the force in it is
    the reference's, up to the step being predicted, and the last force overwrites one entry.
    """

    one_kernel = False

    network: LstmStack
    peaks: np.ndarray
    direction: np.ndarray
    lookback: int
    feedback: str

    def start(self, inputs: Any, t: Any) -> np.ndarray:
        return np.zeros((self.lookback, 2))

    def advance(self, state: Array, inputs: Array, h: Any) -> Array:
        return jnp.vstack([state[1:], jnp.stack([inputs[1], inputs[0 if self.feedback == "closed" else 2]])])

    def observe(self, state: Array, inputs: Array) -> Array:
        window = state.at[0 if self.feedback == "first" else -1, 1].set(inputs[0])
        motion = self.network((window / self.peaks[:2])[:, None])[0] * self.peaks[2:]
        return jnp.concatenate([(self.direction @ motion)[None], motion])


@dataclass(frozen=True, eq=False, kw_only=True)
class DeepLstmModel(Surrogate):
    """`closed` learned from forces up to the step before, and `leaky` from those up to the step itself."""

    kind = "deep-lstm"
    closed: LstmStack
    leaky: LstmStack
    peaks: np.ndarray
    lookback: int

    def substructure(self, shaking: Shaking) -> NumericalSubstructure:
        part = _Windowed(self.closed, self.peaks, self.direction, self.lookback, "closed")
        return NumericalSubstructure(
            self.kind, part, shaking.sampled()[1:, None], self.places, self.direction
        )

    def pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        weights = flattened(_numbered((self.closed, self.leaky)))
        return {**self._pack_setting(), "lookback": self.lookback}, {**weights, "peaks": self.peaks}

    @classmethod
    def unpack(cls, data: dict[str, Any], arrays: Mapping[str, np.ndarray], **shared: Any) -> Self:
        places = len(outputs(shared["channels"]))
        blank = jax.eval_shape(lambda: [LstmStack.random(jax.random.key(0), places) for _ in range(2)])
        closed, leaky = restored(blank, _numbered, arrays)
        lookback, shared = DeepLstm(lookback=data["lookback"]).lookback, shared | cls._unpack_setting(data)
        return cls(closed=closed, leaky=leaky, peaks=arrays["peaks"], lookback=lookback, **shared)


def _numbered(networks: Sequence[LstmStack]) -> Arrays:
    """A saved model numbers its weights in this order."""
    weights = []
    for network in networks:
        for layer in network.layers:
            weights += [layer.input.weight, layer.input.bias, layer.weight]
        weights += [network.readout.weight, network.readout.bias]
    return {"weights": weights}


def check_feedback(feedback: str, has_surrogate: bool, connected: bool) -> None:
    """Refuse a feedback other than "closed" where it cannot be used."""
    if feedback not in FEEDBACKS:
        raise InputError(f"there is no feedback {feedback!r}; choose from {', '.join(FEEDBACKS)}")
    if connected:
        raise InputError(
            f"feedback {feedback} all but ignores the specimen; a real test needs closed feedback"
        )
    if not has_surrogate:
        raise InputError(f"feedback {feedback} belongs to a deep-lstm surrogate; give one, or leave it out")


def leaky_substructure(
    model: Surrogate, shaking: Shaking, feedback: str, reference: Reference | None
) -> NumericalSubstructure:
    """With the paper's feedback "first" or "last", whose window holds the reference's forces."""
    if not isinstance(model, DeepLstmModel):
        raise InputError(f"feedback {feedback} belongs to deep-lstm; a {model.kind} runs only closed")
    if reference is None:
        raise InputError(f"feedback {feedback} needs the reference's forces, and so a [structure]")
    label = f"{model.kind} ({feedback}: uses the reference, not a prediction)"
    part = _Windowed(model.leaky, model.peaks, model.direction, model.lookback, feedback)
    inputs = np.column_stack([shaking.sampled(), reference.force])[1:]
    return NumericalSubstructure(label, part, inputs, model.places, model.direction)


class DeepLstm(Method):
    """Learn a stack of LSTMs that stands in for the numerical substructure of a hybrid test.

    Of two training records or more, the last only validates the closed loop.

    >>> method = swaylab.DeepLstm(lookback=15, epochs=40)
    """

    name = "deep-lstm"
    lookback: int = Field(default=15, ge=2, le=200)
    recipe: Literal["biased", "resimulated"] = "biased"
    epochs: int = Field(default=40, ge=1, le=100_000)

    def check(self, problem: Problem) -> None:
        runs.check(problem)

    @float64
    def fit(self, problem: Problem) -> Fit:
        setup = runs.setup_of(problem)
        recorded, motions = runs.is_recorded(problem), runs.motions(problem)
        given = runs.recorded(problem) if recorded else runs.simulated(setup, motions, [1.0] * len(motions))
        training, held_out = (given[:-1], given[-1]) if len(given) > 1 else (given, None)
        if self.recipe == "biased":
            training = [replace(run, force=factor * run.force) for run in training for factor in BIASES]
        elif not recorded:
            training = runs.varied(setup, [run.shaking for run in training], SPREAD, self.seed)
        series = [np.column_stack([run.shaking.sampled(), run.force, run.motion]) for run in training]
        peaks = np.abs(np.vstack(series)).max(axis=0)
        series = [(columns / peaks).astype(np.float32) for columns in series]

        start = LstmStack.random(jax.random.key(self.seed), len(peaks) - 2)
        leaky = self._train(start, series, 0, None, None)
        model = DeepLstmModel(
            **runs.model_fields(training, problem),
            actuator=Actuator(),
            closed=start,
            leaky=leaky.weights,
            peaks=peaks,
            lookback=self.lookback,
        )

        def closed_loop_error(network: LstmStack) -> float:
            assert held_out
            return nrmse(held_out.motion, runs.replay(replace(model, closed=network), held_out))

        closed = self._train(start, series, 1, closed_loop_error if held_out else None, problem.scratch)
        model = replace(model, closed=closed.weights)
        fitted = runs.replayed(model, given, problem) if recorded else []
        return Fit(model=model, sections=[partial(_training_section, closed, leaky)], fitted=fitted)

    def _train(
        self,
        start: LstmStack,
        series: Sequence[np.ndarray],
        force_lag: int,
        validate: Callable[[LstmStack], float] | None,
        scratch: Path | None,
    ) -> adam.Training[LstmStack]:
        # Zeros stand before each run, so that no window spans two.
        padded = [np.pad(columns, [(self.lookback, 0), (0, 0)]) for columns in series]
        table = np.vstack(padded)
        table[:, 1] = np.roll(table[:, 1], force_lag)
        windows = sliding_window_view(table[:, :2], self.lookback, axis=0)
        rows = np.flatnonzero(np.concatenate([np.arange(len(run)) >= self.lookback for run in padded]))
        steps = self.epochs * math.ceil(len(rows) / BATCH)
        drawn = checked = 0

        def batch(step: int) -> tuple[np.ndarray, np.ndarray]:
            nonlocal drawn
            drawn, chosen = step + 1, np.random.default_rng([self.seed, step]).choice(rows, BATCH)
            return windows[chosen - self.lookback + 1].transpose(2, 0, 1), table[chosen, 2:]

        def validate_sometimes(network: LstmStack) -> float:
            nonlocal checked
            if not validate or (drawn < steps and drawn - checked < steps / VALIDATIONS):
                return math.inf
            checked = drawn
            return validate(network)

        return adam.train(
            lambda network, batch: {"loss": jnp.mean((network(batch[0]) - batch[1]) ** 2)},
            start,
            batch,
            steps=steps,
            learning_rate=LEARNING_RATE,
            validate=validate_sometimes if validate else None,
            scratch=scratch,
            identity=table,
            label=f"Training for feedback {'closed' if force_lag else 'first and last'}",
        )


def _training_section(closed: adam.Training[LstmStack], leaky: adam.Training[LstmStack]) -> Section:
    losses = {"closed": closed.terms["loss"], "first and last": leaky.terms["loss"]}
    curves = [Curve(label, np.arange(1, len(loss) + 1), loss) for label, loss in losses.items()]
    plots = [Plot("One step ahead", "Step", "Mean squared error", curves, log_y=True)]
    if (run := np.isfinite(closed.validation)).any():
        curve = Curve("validation", closed.checks[run], 100 * closed.validation[run], "line-points")
        plots.append(
            Plot("In closed loop, on the last training record", "Step", "NRMSE (%)", [curve], log_y=True)
        )
    return Section("Training", plots, "Every score on this page is in closed loop.")
