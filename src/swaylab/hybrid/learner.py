"""Learning a specimen's law during the test, for its computed twins.

A hysteretic force depends on the whole path, so each candidate law is replayed through all the readings.
A replay is spread over as many steps as it needs, which bounds the work of each. When one catches up and
fits better, the twins take its law, and the memory that this law would have left in them.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from operator import add
from typing import Self

import numpy as np
from jaxtyping import Float

from swaylab.base.errors import Notice, listed
from swaylab.hybrid.laboratory import Reading
from swaylab.hybrid.law_search import LawSearch
from swaylab.hybrid.openfresco.messages import backward_rates
from swaylab.hybrid.replay import Replay
from swaylab.hybrid.sensor_noise import SensorNoise
from swaylab.hybrid.settings import Setup
from swaylab.hybrid.specimen import Specimen
from swaylab.mechanics.springs.base import stacked
from swaylab.solvers.online import Online

# Seconds. The readings of shorter steps are averaged over about so long.
SPACING = 0.004
# Readings replayed in a step: so many for each millisecond that it lasts, and fewer for a larger law.
PACE, MOST, FEW_PARAMETERS = 48, 512, 7
# No law is taken to fit closer than this share of the largest force.
CLOSEST = 0.003


@dataclass(frozen=True, eq=False)
class Learning:
    """The `values` that the twins had at each step, by name, and the `specimen` as it was learned last.

    `failures` holds the time and the cause of each update that failed.
    """

    specimen: Specimen
    values: dict[str, np.ndarray]
    updates: int
    failures: Sequence[tuple[float, str]]
    at_bounds: Sequence[str]

    def warnings(self) -> Iterator[Notice]:
        if self.failures:
            time, cause = self.failures[0]
            failed = f"{len(self.failures)} of {len(self.failures) + self.updates} updates failed"
            first = f"the first at {time:.4g} s, where {cause}"
            yield Notice("update-failed", f"{failed}, {first}; the twins kept their last good values")
        elif not self.updates:
            message = "the readings never rose clear of their noise, so the twins kept the nominal law"
            yield Notice("update-failed", message)
        if self.at_bounds:
            held = f"updating.max_ratio holds back the learned {listed(self.at_bounds, 6)}"
            yield Notice("update-bound", f"{held}; check the nominal specimen, or raise it")


class Learner:
    """Call `update` after each step. `news` is for the integrator's next one.

    It holds whether the memory is new, the `values` of the law, and that memory. `expected` is the
    displacement that each nominal specimen should go through.
    """

    def __init__(self, setup: Setup, expected: Float[np.ndarray, "specimen step"]) -> None:
        assert setup.updating
        self._index, twins, self._dt = setup.updating.specimen - 1, len(setup.updating.twins), setup.loop.dt
        self._specimen = specimen = setup.specimens[self._index]
        self._search = LawSearch(specimen, setup.updating, np.abs(expected[self._index]).max() or 1.0)
        self._every = max(1, round(SPACING / self._dt))
        pace = PACE * min(1, FEW_PARAMETERS / len(self._search.names))
        self._chunk = min(round(pace * max(1e3 * self._dt, 1)), MOST)
        self._readings = np.zeros((expected.shape[1] // self._every + self._chunk, 3 + 2 * twins))
        self._noise = SensorNoise()
        self._steps = self._count = self._replayed = self._updates = 0
        self._sums, self._commands = [0.0] * 4, (0.0, 0.0)
        self._twins: tuple[Sequence[float], Sequence[float]] = [0.0] * twins, [0.0] * twins
        self._failures: list[tuple[float, str]] = []

        names, candidates = tuple(self._search.names), len(self._search.candidates)
        spring, dashpot = stacked([specimen.spring], 1), np.array(specimen.damping, float)
        self._take_candidates()
        inputs = 2 + self._candidates.size + self._chunk * self._readings.shape[1]
        replay = Replay(spring, dashpot, names, candidates, twins)
        self._replay = Online(replay, inputs, self._every * self._dt)
        self._state, self._outputs = self._replay(self._replay.rest, np.zeros(inputs))
        self.values: list[float] = self._search.values(self._search.current).tolist()
        self.news = np.r_[0.0, self.values, np.zeros(len(self._outputs) - candidates**2)]

    @classmethod
    def of(cls, setup: Setup, expected: Float[np.ndarray, "specimen step"]) -> Self | None:
        """None if the study has nothing to learn."""
        return cls(setup, expected) if setup.updating and setup.updating.parameters != () else None

    def update(self, commands: Sequence[float], readings: Sequence[Reading], twins: Sequence[float]) -> None:
        """`twins` are their elongations at this step, at full scale."""
        self.news[0] = 0.0
        kept = self._keep(commands[self._index], readings[self._index], twins)
        if not self._noise.cleared:
            return
        if self._judged:
            self._search.propose()
            self._take_candidates()
            # A short step has no time for a replay as well.
            if self._every > 1:
                return
        if self._replayed < self._count:
            first, taken = self._replayed, min(self._chunk, self._count - self._replayed)
            chunk = self._readings[first : first + self._chunk].ravel()
            self._state, self._outputs = self._replay(self._state, (first, taken), self._candidates, chunk)
            self._replayed += taken
        # The twins' memory is up to date only in a step that has just added a reading.
        if kept and self._replayed == self._count:
            self._conclude()

    def learning(self, values: Float[np.ndarray, "time parameter"]) -> Learning:
        search = self._search
        specimen = self._specimen.with_values(dict(zip(search.names, self.values, strict=True)))
        histories = dict(zip(search.names, values.T, strict=True))
        return Learning(specimen, histories, self._updates, self._failures, search.at_bounds)

    def _keep(self, command: float, reading: Reading, twins: Sequence[float]) -> bool:
        """Whether this step completes an averaged reading."""
        # The command's rates have none of a sensor's noise.
        rate, acceleration = backward_rates(command, self._commands, self._dt)
        measured = command if reading.displacement is None else reading.displacement
        force = reading.force - self._specimen.mass * acceleration
        self._sums = list(map(add, self._sums, (force, command, measured, rate)))
        # The integrator has yet to take the twins to this step, so their history ends at the one before.
        last, before = self._twins
        self._commands, self._twins = (command, self._commands[0]), (twins, last)
        self._steps += 1
        if self._steps % self._every:
            return False
        force, command, measured, rate = (total / self._every for total in self._sums)
        drift, scale = self._noise.steadied(force, command, measured, rate), self._specimen.length_scale
        rates = ((x - earlier) / (scale * self._dt) for x, earlier in zip(last, before, strict=True))
        self._readings[self._count] = [force, drift, *(x / scale for x in last), rate, *rates]
        self._sums, self._count = [0.0] * 4, self._count + 1
        return True

    def _conclude(self) -> None:
        search, noise, size = self._search, self._noise, len(self._search.candidates)
        products, memory = self._outputs[: size**2].reshape(size, size), self._outputs[size**2 :]
        if not math.isfinite(memory.sum()):
            products = math.nan * products
        try:
            if search.judge(products, self._count, CLOSEST * noise.force.peak, noise.force.squares / 2):
                self.values, self._updates = search.values(search.current).tolist(), self._updates + 1
                self.news = np.concatenate(([1.0], self.values, memory))
        except ArithmeticError as error:
            self._failures.append((self._steps * self._dt, str(error)))
        self._replayed, self._judged = 0, True

    def _take_candidates(self) -> None:
        self._candidates, self._judged = self._search.values(self._search.candidates).T.ravel(), False
