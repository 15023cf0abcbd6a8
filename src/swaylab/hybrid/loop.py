"""The loop of a hybrid test: any numerical substructure against any laboratory."""

import gc
import math
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from swaylab.hybrid.interlocks import Interlocks
from swaylab.hybrid.laboratory import Laboratory, Trip, VirtualLaboratory
from swaylab.hybrid.pacing import Pacer, Timer
from swaylab.hybrid.settings import Actuator, Setup
from swaylab.hybrid.substructure import NumericalSubstructure
from swaylab.solvers.online import Online


@dataclass(frozen=True, eq=False)
class History:
    """One entry a step, from rest at time 0. `motion` and `elongation` are at full scale, the rest not.

    `step_times` is the seconds from each force to the next, less any wait for the clock. `measured` is
    NaN throughout if the laboratory gave no displacement.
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

    @property
    def steps(self) -> int:
        return len(self.time) - 1

    @property
    def displacement_measured(self) -> bool:
        return not math.isnan(self.measured[0])


def run_loop(
    setup: Setup,
    substructure: NumericalSubstructure,
    connect: Callable[[], Laboratory],
    interlocks: Interlocks | None = None,
    *,
    record: Callable[[Sequence[float]], None] = lambda row: None,
    paced: bool = False,
    clock: Timer = Timer(),  # noqa: B008
) -> History:
    """Run to the end of the motion, or to a trip. `connect` is called once everything is compiled.

    `record` is given each row as it is measured: time, command, measured, force, and the places' motion.
    """
    dt, length_scale, force_scale = setup.loop.dt, setup.specimen.length_scale, setup.specimen.force_scale
    interlocks = interlocks or Interlocks(Actuator(), setup.loop)
    pacer = Pacer(setup.loop, clock)
    step = Online(substructure.part, 1 + substructure.drive.shape[1], dt)
    rows = np.zeros((len(substructure.drive) + 1, 4 + len(substructure.places)))
    actual, step_times = np.zeros(len(rows)), np.zeros(len(rows))
    state, force, done, unmeasured, trip = step.rest, 0.0, 0, 0, None

    with _without_collection(), closing(connect()) as laboratory, _signals_deferred() as signals:
        try:
            rows[0, 2] = 0.0 if laboratory.measures_displacement else math.nan
            record(rows[0].tolist())
            last = clock.now()
            for n, drive in enumerate(substructure.drive, 1):
                state, outputs = step(state, (force * force_scale,), drive)
                elongation, *motion = outputs.tolist()
                command = elongation / length_scale
                interlocks.before(command)
                if paced:
                    ready = clock.now()
                    pacer.wait()
                    last += clock.now() - ready
                if signals:
                    raise KeyboardInterrupt
                reading = laboratory.impose(command, n * dt)
                now, displacement, force = clock.now(), reading.displacement, reading.force
                if displacement is None:
                    displacement, unmeasured = math.nan, n
                rows[n] = row = [n * dt, command, displacement, force, *motion]
                actual[n], step_times[n], last, done = reading.actual, now - last, now, n
                record(row)
                interlocks.after(reading)
        except Trip as error:
            trip = error
        except KeyboardInterrupt:
            trip = Trip("interrupted", "the test was interrupted")

    rows = rows[: done + 1]
    time, command, measured, force = rows[:, :4].T
    # Until it showed that it measures, a laboratory read exactly zero.
    measured[: unmeasured + 1] = 0.0 if laboratory.measures_displacement else math.nan
    elongation = rows[:, 4:] @ substructure.direction
    return History(
        time,
        command,
        measured,
        force,
        actual[: done + 1],
        rows[:, 4:],
        elongation,
        step_times[1 : done + 1],
        pacer.late_steps,
        trip,
    )


def run_virtual(
    setup: Setup, substructure: NumericalSubstructure, interlocks: Interlocks | None = None
) -> History:
    """Against the study's own virtual laboratory."""
    laboratory = VirtualLaboratory(setup.specimen, setup.actuator, setup.loop.dt)
    return run_unattended(setup, substructure, laboratory, interlocks)


def run_unattended(
    setup: Setup, substructure: NumericalSubstructure, laboratory: Laboratory, interlocks: Interlocks | None
) -> History:
    """For a rehearsal or training: Ctrl-C is raised, where `run_loop` would return it as a trip."""
    history = run_loop(setup, substructure, lambda: laboratory, interlocks)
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
