"""A simulated controller, actuator and specimen, from one target to the next. At laboratory scale."""

import math
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from swaylab.hybrid.ats import Ats
from swaylab.hybrid.biquad import filtered
from swaylab.hybrid.settings import Actuator, Specimen, Transfer
from swaylab.mechanics.springs.base import Spring, stacked
from swaylab.mechanics.system import Recurrent


def cubic_weights(back: Float[np.ndarray, " point"], dt: float) -> Float[np.ndarray, "point 3 4"]:
    """From four samples, newest first, to their cubic and its two derivatives, `back` steps earlier."""
    polynomial = np.polynomial.polynomial
    basis = np.linalg.inv(np.vander(-np.arange(4.0), increasing=True))
    orders = [polynomial.polyval(-back, polynomial.polyder(basis, m)).T / dt**m for m in range(3)]
    return np.stack(orders, axis=1)


def _pushed(newest: Array, history: Array) -> Array:
    return jnp.concatenate([newest[None], history[:-1]])


class _RigState(NamedTuple):
    """Histories run from the newest. `spring` is the force of the specimen's spring, and its memory."""

    targets: Array
    commands: Array
    plant: Array
    positions: Array
    spring: Any
    ats: Any
    saturated: Array


class Rig(Recurrent):
    """The inputs are the target, the force's noise, and the displacement's noise at each tick.

    The outputs are the measured displacement and force, the true displacement, and 1 if it has saturated.
    """

    interpolation: Float[np.ndarray, "tick 3 4"]
    ats: Ats | None
    # The weight of each past command in the delayed one.
    delay: np.ndarray
    plant: Float[np.ndarray, "section 6"]
    # The stroke, and the farthest that the actuator moves in a tick.
    limits: Float[np.ndarray, " 2"]
    spring: Spring
    damping_and_mass: Float[np.ndarray, " 2"]
    tick: float

    @classmethod
    def of(cls, specimen: Specimen, actuator: Actuator, dt: float) -> Self:
        ticks = actuator.ticks(dt)
        tick = dt / ticks
        late = actuator.delay / tick
        # Rounded up, so that one compiled rig serves a range of delays.
        past = np.arange(64 * math.ceil((late + 2) / 64) if late else 1)
        return cls(
            cubic_weights(np.arange(ticks)[::-1] / ticks, dt),
            Ats.of(actuator.expected_delay, tick) if actuator.compensator == "ats" else None,
            np.maximum(0, 1 - np.abs(past - late)),
            _discrete(actuator.transfer, tick) if actuator.transfer else np.zeros((0, 6)),
            np.array([actuator.stroke or math.inf, (actuator.max_velocity or math.inf) * tick]),
            stacked([specimen.spring], 1),
            np.array([specimen.damping, specimen.mass], float),
            tick,
        )

    def start(self, inputs: Any, t: Any) -> _RigState:
        shapes = [4, len(self.delay), (len(self.plant), 2), 4, (1, 1), ()]
        rest: list[Any] = [np.zeros(shape) for shape in shapes]
        spring = rest[4], self.spring.rest(rest[4])
        return _RigState(rest[0], rest[1], rest[2], rest[3], spring, self.ats and self.ats.start(), rest[5])

    def advance(self, state: _RigState, inputs: Array, h: Any) -> _RigState:
        state = state._replace(targets=_pushed(inputs[0], state.targets))
        noise = inputs[2:]
        return jax.lax.fori_loop(0, len(noise), lambda k, now: self._tick(now, k, noise[k]), state)

    def observe(self, state: _RigState, inputs: Array) -> Array:
        position = state.positions[0]
        force = state.spring[0][0, 0] + (self.damping_and_mass * self._rates(state.positions)).sum()
        return jnp.stack([position + inputs[-1], force + inputs[1], position, state.saturated])

    def _tick(self, state: _RigState, k: Array, noise: Array) -> _RigState:
        target = (self.interpolation[k] * state.targets).sum(axis=1)
        command = self.ats.command(state.ats, target) if self.ats else target[0]
        commands = _pushed(command, state.commands)
        plant, free = filtered(self.plant, state.plant, (self.delay * commands).sum())

        (stroke, reach), last = self.limits, state.positions[0]
        position = jnp.clip(jnp.clip(free, last - reach, last + reach), -stroke, stroke)
        positions = _pushed(position, state.positions)
        drift, rate = position.reshape(1, 1), self._rates(positions)[0].reshape(1, 1)
        spring = self.spring.respond(state.spring[1], drift, rate, jnp.full(1, self.tick))
        ats = self.ats.observe(state.ats, command, position + noise) if self.ats else None
        saturated = jnp.maximum(state.saturated, position != free)
        return _RigState(state.targets, commands, plant, positions, spring, ats, saturated)

    def _rates(self, positions: Array) -> Array:
        """The present velocity and acceleration."""
        return (positions * cubic_weights(np.zeros(1), self.tick)[0, 1:]).sum(axis=1)


def _discrete(transfer: Transfer, tick: float) -> np.ndarray:
    """By the bilinear transform, which adds no lag of its own."""
    from scipy.signal import bilinear_zpk, zpk2sos

    gain = transfer.numerator[0] / transfer.denominator[0]
    return zpk2sos(
        *bilinear_zpk(np.roots(transfer.numerator), np.roots(transfer.denominator), gain, 1 / tick)
    )
