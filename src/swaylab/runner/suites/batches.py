"""The runs of a suite, cut into batches. Motions are read as needed, so memory stays flat."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from swaylab.runner.checkpoints import digest
from swaylab.runner.suites.motions import SuiteMotion
from swaylab.solvers.runs import Runs

# A batch closes early at this many samples, which keeps it small enough to send.
MAX_SAMPLES = 4_000_000


class RunBatch(NamedTuple):
    """All that a worker needs but the model. `draw` counts from 1, and is 0 for the model as it is."""

    numbers: Int[np.ndarray, " record"]
    labels: Sequence[str]
    runs: Runs
    draw: Int[np.ndarray, " run"]

    def key(self) -> str:
        """Equal for batches that must give equal rows."""
        runs = self.runs
        signals = [signal for record in runs.records for signal in record.signals.values()]
        clocks = [(len(s.values), float(s.dt or 0), float(s.start), s.quantity) for s in signals]
        cases = runs.motion, runs.scale, self.draw, *runs.values.values()
        return digest(self.labels, clocks, *cases, *(s.values for s in signals))


def batches(
    motions: Iterable[SuiteMotion],
    scales: Float[np.ndarray, " scale"],
    draws: Mapping[str, Float[np.ndarray, " draw"]],
    size: int,
) -> Iterator[RunBatch]:
    """Up to `size` runs each, in the order of motion, then scale, then draw."""
    count = max(map(len, draws.values()), default=1)

    def batch(parts: list[tuple[SuiteMotion, range]]) -> RunBatch:
        numbers, labels, records = zip(*(motion for motion, _ in parts), strict=True)
        scale, draw = np.divmod(np.concatenate([cases for _, cases in parts]), count)
        motion = np.repeat(np.arange(len(parts)), [len(cases) for _, cases in parts])
        runs = Runs(records, motion, scales[scale], {name: values[draw] for name, values in draws.items()})
        return RunBatch(np.array(numbers), labels, runs, draw + bool(draws))

    parts: list[tuple[SuiteMotion, range]] = []
    room, samples = size, 0
    for motion in motions:
        cases = range(len(scales) * count)
        while cases:
            taken, cases = cases[:room], cases[room:]
            parts.append((motion, taken))
            room -= len(taken)
            samples += motion.record.samples * len(motion.record.signals)
            if not room or samples >= MAX_SAMPLES:
                yield batch(parts)
                parts, room, samples = [], size, 0
    if parts:
        yield batch(parts)
