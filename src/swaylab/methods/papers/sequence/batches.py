"""Records as scaled arrays, and batches of one fixed shape drawn from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

_MAX_VALIDATION_RECORDS = 8
# In mean squares of the training set: keeps a silent record from taking all the weight.
_QUIETEST = 1e-3


@dataclass(frozen=True, eq=False)
class Example:
    """One record, each channel divided by its RMS in training.

    `ground` is the ground's displacement, velocity and acceleration in SI. The first `warm_up` samples
    are not scored.
    """

    name: str
    inputs: Float[np.ndarray, "time input"]
    targets: Float[np.ndarray, "time output"]
    ground: Float[np.ndarray, "time 3"]
    warm_up: int = 0

    def __len__(self) -> int:
        return len(self.inputs)

    @cached_property
    def weight(self) -> float:
        """Makes a weak record count as much as a strong one."""
        return 1 / (float(np.mean(self.targets[self.warm_up :] ** 2)) + _QUIETEST)


class Minibatch(NamedTuple):
    """`weights` is zero on padding and lead-ins. `measured` is 0 for a motion with no known response."""

    inputs: Float[np.ndarray, "time batch input"]
    targets: Float[np.ndarray, "time batch output"]
    ground: Float[np.ndarray, "time batch 3"]
    weights: Float[np.ndarray, "time batch"]
    measured: Float[np.ndarray, " batch"]
    lengths: Int[np.ndarray, " batch"]


def hold_out(examples: Sequence[Example]) -> tuple[list[Example], list[Example]]:
    """Whole records to train on, and a fifth to validate on: of middling strength, never the strongest."""
    ranked = sorted(examples, key=lambda example: np.abs(example.targets).max())
    count = min(max(1, len(ranked) // 5), _MAX_VALIDATION_RECORDS)
    held = [ranked[(place + 1) * (len(ranked) - 1) // (count + 1)] for place in range(count)]
    return [example for example in examples if example not in held], held


def whole(examples: Sequence[Example]) -> Minibatch:
    samples = max(map(len, examples))
    return _joined([_window(example, 0, samples) for example in examples])


@dataclass(frozen=True, eq=False)
class Minibatches:
    """`size` records a step, taken in turn; of a record longer than `window`, one stretch of that length."""

    examples: Sequence[Example]
    size: int
    window: int
    sign_flips: bool
    rescale: float
    extra_motions: int
    seed: int

    def draw(self, step: int) -> Minibatch:
        random = np.random.default_rng([self.seed, 0, step])
        size = min(self.size, len(self.examples))
        rows = [self._stretch(self._in_turn(step * size + row), random) for row in range(size)]
        rows += [self._extra_motion(random) for _ in range(self.extra_motions)]
        if self.sign_flips:
            rows = [_times(row, -1) if random.random() < 0.5 else row for row in rows]
        if self.rescale > 1:
            rows = [_times(row, self.rescale ** random.uniform(-1, 1)) for row in rows]
        return _joined(rows)

    def _in_turn(self, turn: int) -> Example:
        sweep, place = divmod(turn, len(self.examples))
        return self.examples[
            np.random.default_rng([self.seed, 1, sweep]).permutation(len(self.examples))[place]
        ]

    def _stretch(self, example: Example, random: np.random.Generator) -> Minibatch:
        samples = min(self.window, max(map(len, self.examples)))
        if len(example) <= samples:
            return _window(example, 0, samples)
        # Most of a long record is quiet, so three stretches in four are placed where the response is.
        energy = np.sum(example.targets[example.warm_up :] ** 2, axis=1, dtype=float)
        odds = energy + energy.mean() / 3 + 1e-12
        wanted = example.warm_up + random.choice(len(odds), p=odds / odds.sum())
        start = wanted - random.integers(_lead_in(samples), samples)
        return _window(example, int(np.clip(start, 0, len(example) - samples)), samples)

    def _extra_motion(self, random: np.random.Generator) -> Minibatch:
        """The sum of two training motions, one of them delayed: a new motion, and often a stronger one."""
        first, second = (
            self._stretch(self.examples[index], random)
            for index in random.integers(len(self.examples), size=2)
        )
        delay = int(random.integers(len(first.inputs) // 4 + 1))
        share = random.uniform(-1, 1)

        def summed(one: np.ndarray, other: np.ndarray) -> np.ndarray:
            return one + share * np.pad(other, ((delay, 0), (0, 0)))[: len(one)]

        power = 1 / first.weights.max() + share**2 / second.weights.max()
        return first._replace(
            inputs=summed(first.inputs, second.inputs),
            ground=summed(first.ground, second.ground),
            targets=0 * first.targets,
            weights=(first.weights > 0) / power,
            measured=np.array(0.0),
        )


def _lead_in(samples: int) -> int:
    """A stretch from mid-record starts in an unknown state, which has this long to die away."""
    return samples // 5


def _window(example: Example, start: int, samples: int) -> Minibatch:
    """One row of a batch, without the batch axis."""
    length = min(samples, len(example) - start)
    unscored = max(example.warm_up - start, _lead_in(samples) if start else 0)
    weights = np.zeros(samples)
    weights[unscored:length] = example.weight
    inputs, targets, ground = (
        np.pad(values[start : start + length], ((0, samples - length), (0, 0)))
        for values in (example.inputs, example.targets, example.ground)
    )
    return Minibatch(inputs, targets, ground, weights, np.array(1.0), np.array(length))


def _times(row: Minibatch, factor: float) -> Minibatch:
    return row._replace(
        inputs=factor * row.inputs,
        targets=factor * row.targets,
        ground=factor * row.ground,
        weights=row.weights / factor**2,
    )


def _joined(rows: Sequence[Minibatch]) -> Minibatch:
    *histories, measured, lengths = zip(*rows, strict=True)
    inputs, targets, ground, weights = (np.stack(part, axis=1, dtype=np.float32) for part in histories)
    return Minibatch(
        inputs, targets, ground, weights, np.array(measured, np.float32), np.array(lengths, np.int32)
    )
