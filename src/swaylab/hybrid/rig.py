"""A simulated controller, actuators and specimens, from one target to the next. At laboratory scale."""

import math
from dataclasses import field
from typing import Any, NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from swaylab.hybrid.actuator import Actuator, Transfer
from swaylab.hybrid.ats import Ats
from swaylab.hybrid.biquad import filtered
from swaylab.hybrid.coupled_ats import CoupledAts
from swaylab.hybrid.settings import Setup
from swaylab.hybrid.specimen import Specimen, coupling_matrices
from swaylab.mechanics.pytree import STATIC, Pytree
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


class _AxisState(NamedTuple):
    """Histories run from the newest. `spring` is the force of the specimen's spring, and its memory."""

    targets: Array
    commands: Array
    plants: tuple[Array, ...]
    positions: Array
    spring: Any
    ats: Any
    saturated: Array


class _Axis(Pytree):
    """One actuator and its specimen. It moves by the sum of its `plants`, under the commands of `sources`."""

    ats: Ats | None
    # The weight of each past command in the delayed one.
    delay: np.ndarray
    plants: tuple[Float[np.ndarray, "section 6"], ...]
    # The stroke, and the farthest that the actuator moves in a tick.
    limits: Float[np.ndarray, " 2"]
    spring: Spring
    damping_and_mass: Float[np.ndarray, " 2"]
    tick: float
    sources: tuple[int, ...] = field(metadata=STATIC)

    @classmethod
    def of(cls, index: int, specimen: Specimen, actuator: Actuator, tick: float) -> Self:
        late, cross = actuator.delay / tick, actuator.cross or ()
        # Rounded up, so that one compiled rig serves a range of delays.
        past = np.arange(64 * math.ceil((late + 2) / 64) if late else 1)
        own = _discrete(actuator.transfer, tick) if actuator.transfer else np.zeros((0, 6))
        return cls(
            Ats.of(actuator.expected_delay, tick) if actuator.compensator == "ats" else None,
            np.maximum(0, 1 - np.abs(past - late)),
            (own, *(_discrete(path, tick) for path in cross)),
            np.array([actuator.stroke or math.inf, (actuator.max_velocity or math.inf) * tick]),
            stacked([specimen.spring], 1),
            np.array([specimen.damping, specimen.mass], float),
            tick,
            (index, *(path.source - 1 for path in cross)),
        )

    def start(self) -> _AxisState:
        rest: list[Any] = [np.zeros(shape) for shape in [4, len(self.delay), 4, (1, 1), ()]]
        plants: Any = tuple(np.zeros((len(plant), 2)) for plant in self.plants)
        spring = rest[3], self.spring.rest(rest[3])
        return _AxisState(rest[0], rest[1], plants, rest[2], spring, self.ats and self.ats.start(), rest[4])

    def moved(self, state: _AxisState, delayed: list[Array], noise: Array) -> _AxisState:
        """One tick on. `delayed` are all the actuators' commands, as they reach the plants."""
        paths = zip(self.plants, state.plants, self.sources, strict=True)
        plants, parts = zip(*(filtered(plant, own, delayed[j]) for plant, own, j in paths), strict=True)
        (stroke, reach), last, free = self.limits, state.positions[0], sum(parts[1:], parts[0])
        position = jnp.clip(jnp.clip(free, last - reach, last + reach), -stroke, stroke)
        positions = _pushed(position, state.positions)
        drift, rate = position.reshape(1, 1), self.rates(positions)[0].reshape(1, 1)
        spring = self.spring.respond(state.spring[1], drift, rate, jnp.full(1, self.tick))
        ats = self.ats.observe(state.ats, state.commands[0], position + noise) if self.ats else None
        saturated = jnp.maximum(state.saturated, position != free)
        return _AxisState(state.targets, state.commands, plants, positions, spring, ats, saturated)

    def rates(self, positions: Array) -> Array:
        """The present velocity and acceleration."""
        return (positions * cubic_weights(np.zeros(1), self.tick)[0, 1:]).sum(axis=1)


# That of each axis, and of any compensator that they share.
_RigState = tuple[list[_AxisState], Any]


class Rig(Recurrent):
    """The inputs are the targets, then for each actuator the noise of its force and of each tick's position.

    For each actuator, the outputs are the measured displacement and force, the true displacement, and 1 if it
    has saturated.
    """

    interpolation: Float[np.ndarray, "tick 3 4"]
    axes: tuple[_Axis, ...]
    compensator: CoupledAts | None
    # The force in each specimen for a unit displacement, velocity and acceleration of the others.
    coupling: Float[np.ndarray, "specimen other 3"] | None

    @classmethod
    def of(cls, setup: Setup) -> Self:
        ticks, dt, actuators = setup.ticks, setup.loop.dt, setup.actuators
        pairs, coupled = (
            zip(setup.specimens, actuators, strict=True),
            actuators[0].compensator == "coupled-ats",
        )
        coupling = np.moveaxis(coupling_matrices(setup.coupling, len(actuators))[::-1], 0, -1)
        return cls(
            cubic_weights(np.arange(ticks)[::-1] / ticks, dt),
            tuple(_Axis.of(index, *pair, dt / ticks) for index, pair in enumerate(pairs)),
            CoupledAts.of([one.expected_delay for one in actuators], dt / ticks) if coupled else None,
            coupling if setup.coupling else None,
        )

    def start(self, inputs: Any, t: Any) -> _RigState:
        return [axis.start() for axis in self.axes], self.compensator and self.compensator.start()

    def advance(self, state: _RigState, inputs: Array, h: Any) -> _RigState:
        axes = [own._replace(targets=_pushed(inputs[i], own.targets)) for i, own in enumerate(state[0])]
        noise = self._noise(inputs)[:, 1:]
        return jax.lax.fori_loop(
            0, noise.shape[1], lambda k, now: self._tick(now, k, noise[:, k]), (axes, state[1])
        )

    def observe(self, state: _RigState, inputs: Array) -> Array:
        rates = [axis.rates(own.positions) for axis, own in zip(self.axes, state[0], strict=True)]
        motions = jnp.stack([jnp.append(own.positions[0], rates[i]) for i, own in enumerate(state[0])])
        noise, outputs = self._noise(inputs), []
        for i, (axis, own) in enumerate(zip(self.axes, state[0], strict=True)):
            position, force = own.positions[0], own.spring[0][0, 0] + (axis.damping_and_mass * rates[i]).sum()
            if self.coupling is not None:
                force += (self.coupling[i] * motions).sum()
            outputs += [position + noise[i, -1], force + noise[i, 0], position, own.saturated]
        return jnp.stack(outputs)

    def _noise(self, inputs: Array) -> Array:
        return inputs[len(self.axes) :].reshape(len(self.axes), -1)

    def _tick(self, state: _RigState, k: Array, noise: Array) -> _RigState:
        (states, shared), axes = state, self.axes
        targets = [(self.interpolation[k] * own.targets).sum(axis=1) for own in states]
        if self.compensator:
            commands: Any = self.compensator.command(shared, jnp.stack(targets, axis=1))
        else:
            each = zip(axes, states, targets, strict=True)
            commands = [axis.ats.command(own.ats, x) if axis.ats else x[0] for axis, own, x in each]
        states = [own._replace(commands=_pushed(commands[i], own.commands)) for i, own in enumerate(states)]
        delayed = [(axis.delay * own.commands).sum() for axis, own in zip(axes, states, strict=True)]
        states = [axis.moved(states[i], delayed, noise[i]) for i, axis in enumerate(axes)]
        if self.compensator:
            measured = jnp.stack([own.positions[0] for own in states]) + noise
            shared = self.compensator.observe(shared, commands, measured)
        return states, shared


def _discrete(transfer: Transfer, tick: float) -> np.ndarray:
    """By the bilinear transform, which adds no lag of its own."""
    from scipy.signal import bilinear_zpk, zpk2sos

    gain = transfer.numerator[0] / transfer.denominator[0]
    return zpk2sos(
        *bilinear_zpk(np.roots(transfer.numerator), np.roots(transfer.denominator), gain, 1 / tick)
    )
