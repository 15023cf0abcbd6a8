"""What stops a test. These guards sit inside the laboratory's own, and never replace them."""

import math
from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from swaylab.hybrid.actuator import Actuator
from swaylab.hybrid.laboratory import Reading, Trip
from swaylab.hybrid.settings import Loop, Setup

# Less travel than this, in metres, may be lost in a sensor's resolution.
RESOLUTION = 2e-5
# A move is real once it is this share of the largest command so far.
REAL_MOVE = 0.05
# A displacement may lag a real move by this many seconds, and three steps, before it counts as frozen.
MAX_LAG = 0.1
LOOK_AHEAD = 1.0


class Interlocks:
    """Call `before` with each step's commands and `after` with its readings; either may raise `Trip`.

    `expected` is the displacement that each nominal specimen should go through, at each step.
    """

    def __init__(self, setup: Setup, expected: Float[np.ndarray, "specimen step"] | None = None) -> None:
        self._guards = []
        for index, actuator in enumerate(setup.actuators):
            # A specimen that should hardly move may follow the others a little, through noise or coupling.
            least = RESOLUTION if expected is None else max(0.01 * np.ptp(expected, axis=1).max(), RESOLUTION)
            growth = None if expected is None else _Growth(expected[index], least, setup.loop)
            self._guards.append(_Guard(actuator, setup.loop, growth))

    def before(self, commands: Sequence[float]) -> None:
        for index, guard in enumerate(self._guards):
            try:
                guard.before(commands[index])
            except Trip as trip:
                raise self._named(trip, index) from None

    def after(self, readings: Sequence[Reading]) -> None:
        for index, guard in enumerate(self._guards):
            try:
                guard.after(readings[index])
            except Trip as trip:
                raise self._named(trip, index) from None

    def _named(self, trip: Trip, index: int) -> Trip:
        several = len(self._guards) > 1
        return Trip(trip.cause, f"at actuator {index + 1}, {trip}", index + 1) if several else trip


class _Guard:
    """The interlocks of one actuator."""

    def __init__(self, actuator: Actuator, loop: Loop, growth: "_Growth | None") -> None:
        self._stroke = actuator.stroke or math.inf
        self._velocity = actuator.max_velocity or math.inf
        self._force = actuator.max_force or math.inf
        self._dt = loop.dt
        self._command = self._peak = 0.0
        self._growth = growth
        self._still_displacement = _Unchanged()
        self._force_by_command, self._force_by_sensor = _Unchanged(), _Unchanged()
        self._lagging = 0

    def before(self, command: float) -> None:
        if not math.isfinite(command):
            raise Trip("command", f"the computed command is {command}, and was not sent")
        if abs(command) > self._stroke:
            raise Trip("stroke", _refused(command, self._stroke, "mm", "stroke"))
        velocity = (command - self._command) / self._dt
        if abs(velocity) > self._velocity:
            raise Trip("velocity", _refused(velocity, self._velocity, "mm/s", "velocity limit"))
        if self._growth:
            self._growth.check(command)
        self._command, self._peak = command, max(self._peak, abs(command))

    def after(self, reading: Reading) -> None:
        displacement, force, _ = reading
        for name, value in (("displacement", displacement), ("force", force)):
            if value is not None and not math.isfinite(value):
                raise Trip("signal", f"the measured {name} is {value}, not a finite number")
        if abs(force) > self._force:
            raise Trip(
                "force", f"the force is {force / 1e3:.4g} kN, past the limit of {self._force / 1e3:.4g} kN"
            )

        real = max(REAL_MOVE * self._peak, RESOLUTION)
        if displacement is not None:
            moved = max(self._still_displacement.moves(displacement, self._command)) > real
            self._lagging = self._lagging + 1 if moved else 0
            if self._lagging > max(3, MAX_LAG / self._dt):
                raise Trip("frozen", f"the measured displacement is frozen at {displacement * 1e3:.4g} mm")
        # A specimen that slides keeps one force, but only until it turns back. A sensor's noise is no turn.
        turn = min(self._force_by_command.moves(force, self._command))
        if displacement is not None:
            turn = min(turn, *self._force_by_sensor.moves(force, displacement))
        if turn > real:
            raise Trip("frozen", f"the measured force is frozen at {force / 1e3:.4g} kN")


def _refused(value: float, limit: float, unit: str, name: str) -> str:
    asked, allowed = (f"{1e3 * size:.4g} {unit}" for size in (value, limit))
    return f"a command of {asked} is past the {name} of {allowed}, and was not sent"


class _Unchanged:
    """Tracks how far the actuator moves while a sensor keeps exactly one value."""

    def __init__(self) -> None:
        self._signal = math.nan
        self._lowest = self._highest = self._rise = self._fall = 0.0

    def moves(self, signal: float, position: float) -> tuple[float, float]:
        """The largest rise and fall of `position` since `signal` last changed."""
        if signal != self._signal:
            self._signal, self._lowest, self._highest = signal, position, position
            self._rise = self._fall = 0.0
            return 0.0, 0.0
        self._lowest, self._highest = min(self._lowest, position), max(self._highest, position)
        self._rise = max(self._rise, position - self._lowest)
        self._fall = max(self._fall, self._highest - position)
        return self._rise, self._fall


class _Growth:
    """Trips on a swing that outgrows the last one, and passes a multiple of the widest expected so far."""

    def __init__(self, expected: np.ndarray, least: float, loop: Loop) -> None:
        width = np.maximum.accumulate(expected) - np.minimum.accumulate(expected)
        soon = np.minimum(np.arange(len(width)) + round(LOOK_AHEAD / loop.dt), len(width) - 1)
        self._allowed = iter(loop.growth_limit * np.maximum(width[soon], max(0.1 * width[-1], least)))
        self._limit = loop.growth_limit
        self._turn = self._tip = self._last_swing = 0.0

    def check(self, command: float) -> None:
        swing = self._tip - self._turn
        if (command - self._tip) * swing >= 0:
            self._tip = command
        elif abs(command - self._tip) > 0.2 * abs(swing):
            self._turn, self._tip, self._last_swing = self._tip, command, abs(swing)
        width, allowed = abs(self._tip - self._turn), next(self._allowed)
        # One long slide, as when a specimen yields, is no oscillation.
        if width > allowed and width > self._last_swing > allowed / self._limit:
            raise Trip(
                "oscillation",
                f"a growing oscillation has reached {width * 1e3:.4g} mm from peak to peak, over "
                f"{self._limit:g} times what was expected; check the actuator's delay and the force's sign",
            )
