"""The loop of a hybrid test: any numerical substructure against any laboratory."""

import gc
import math
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from operator import truediv

import numpy as np
from jaxtyping import Float

from swaylab.hybrid.interlocks import Interlocks
from swaylab.hybrid.laboratory import Laboratory, Trip, VirtualLaboratory
from swaylab.hybrid.learner import Learner, Learning
from swaylab.hybrid.pacing import Pacer, Timer
from swaylab.hybrid.partition import squeezed
from swaylab.hybrid.settings import Setup
from swaylab.hybrid.substructure import NumericalSubstructure
from swaylab.solvers.online import Online


@dataclass(frozen=True, eq=False)
class History:
    """One entry a step, from rest at time 0. `motion` and `elongation` are at full scale, the rest not.

    With several actuators, `command`, `measured`, `force`, `actual` and `elongation` have a column for each.
    `step_times` is the seconds from each force to the next, less any wait for the clock. `measured` is
    NaN throughout if the laboratory gave no displacement. `learning` is None without twins.
    """

    time: np.ndarray
    command: np.ndarray
    measured: np.ndarray
    force: np.ndarray
    actual: np.ndarray
    motion: Float[np.ndarray, "time place"]
    elongation: np.ndarray
    step_times: np.ndarray
    late_steps: int
    trip: Trip | None
    learning: Learning | None = None

    @property
    def steps(self) -> int:
        return len(self.time) - 1

    @property
    def displacement_measured(self) -> bool:
        return not np.isnan(self.measured[0]).all()


def run_loop(
    setup: Setup,
    substructure: NumericalSubstructure,
    connect: Callable[[], Laboratory],
    interlocks: Interlocks | None = None,
    *,
    learner: Learner | None = None,
    record: Callable[[Sequence[float]], None] = lambda row: None,
    paced: bool = False,
    clock: Timer = Timer(),  # noqa: B008
) -> History:
    """Run to the end of the motion, or to a trip. `connect` is called once everything is compiled.

    `record` is given each row as it is measured: the time; each actuator's command, measured displacement and
    force; the places' motion; and the values that the twins have from the `learner`.
    """
    dt, scales = setup.loop.dt, setup.length_scales.tolist()
    count, places, learned = len(scales), len(substructure.places), learner.values if learner else []
    interlocks, pacer = interlocks or Interlocks(setup.idealised()), Pacer(setup.loop, clock)
    news = learner.news if learner else np.zeros(0)
    step = Online(substructure.part, count + substructure.drive.shape[1] + len(news), dt)
    rows = np.zeros((len(substructure.drive) + 1, 1 + 3 * count + places + len(learned)))
    actual, step_times = np.zeros((len(rows), count)), np.zeros(len(rows))
    state, forces, done, unmeasured, trip = step.rest, [0.0] * count, 0, 0, None

    with _without_collection(), closing(connect()) as laboratory, _signals_deferred() as signals:
        try:
            rows[0, 2 : 1 + 3 * count : 3] = 0.0 if laboratory.measures_displacement else math.nan
            rows[0, 1 + 3 * count + places :] = learned
            record(rows[0].tolist())
            last = clock.now()
            for n, drive in enumerate(substructure.drive, 1):
                state, outputs = step(state, forces, drive, news)
                computed = outputs.tolist()
                commands = list(map(truediv, computed, scales))
                interlocks.before(commands)
                if paced:
                    ready = clock.now()
                    pacer.wait()
                    last += clock.now() - ready
                if signals:
                    raise KeyboardInterrupt
                readings = laboratory.impose(commands, n * dt)
                now, row = clock.now(), [n * dt]
                for i, (displacement, force, true) in enumerate(readings):
                    if displacement is None:
                        displacement, unmeasured = math.nan, n
                    row += commands[i], displacement, force
                    forces[i], actual[n, i] = force * scales[i] ** 2, true
                rows[n] = row = row + computed[count : count + places] + learned
                step_times[n], last, done = now - last, now, n
                record(row)
                interlocks.after(readings)
                if learner:
                    learner.update(commands, readings, computed[count + places :])
                    news, learned = learner.news, learner.values
        except Trip as error:
            trip = error
        except KeyboardInterrupt:
            trip = Trip("interrupted", "the test was interrupted")

    time, moved, motion, values = np.split(rows[: done + 1], np.cumsum([1, 3 * count, places]), axis=1)
    command, measured, measured_force = (squeezed(moved[:, column::3]) for column in range(3))
    # Until it showed that it measures, a laboratory read exactly zero.
    measured[: unmeasured + 1] = 0.0 if laboratory.measures_displacement else math.nan
    return History(
        time[:, 0],
        command,
        measured,
        measured_force,
        squeezed(actual[: done + 1]),
        motion,
        command * scales if substructure.direction is None else motion @ substructure.direction,
        step_times[1 : done + 1],
        pacer.late_steps,
        trip,
        learner.learning(values) if learner else None,
    )


def run_unattended(
    setup: Setup,
    substructure: NumericalSubstructure,
    laboratory: Laboratory | None = None,
    interlocks: Interlocks | None = None,
    learner: Learner | None = None,
) -> History:
    """For a rehearsal or training, by default in the study's own virtual laboratory.

    Ctrl-C is raised, where `run_loop` would return it as a trip.
    """
    ready = laboratory or VirtualLaboratory(setup)
    history = run_loop(setup, substructure, lambda: ready, interlocks, learner=learner)
    if history.trip and history.trip.cause == "interrupted":
        raise KeyboardInterrupt
    return history


@contextmanager
def _signals_deferred() -> Iterator[list[int]]:
    """Note a first Ctrl-C or SIGTERM, so that the step in hand is kept. A second acts at once."""
    received: list[int] = []

    def note(number: int, frame: object) -> None:
        received.append(number)
        if len(received) > 1:
            raise KeyboardInterrupt

    # Only the main thread is given signals.
    numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    earlier = {number: signal.signal(number, note) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


@contextmanager
def _without_collection() -> Iterator[None]:
    """One pass of the garbage collector can outlast a step."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
