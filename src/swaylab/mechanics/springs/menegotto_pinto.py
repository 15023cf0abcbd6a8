"""The Giuffre-Menegotto-Pinto law: OpenSees's Steel02, with no isotropic hardening."""

from typing import Annotated, NamedTuple

import jax.numpy as jnp
from jax import Array

from swaylab.mechanics.parameters import Spec, Value
from swaylab.mechanics.springs.base import Memory, power
from swaylab.mechanics.springs.yielding import Yielding


class _Branch(NamedTuple):
    """In units of the yield drift and the yield force. `direction` is 0 before the first move."""

    drift: Array
    force: Array
    direction: Array
    reversal_drift: Array
    reversal_force: Array
    largest: Array
    smallest: Array


class MenegottoPinto(Yielding):
    """Steel that yields along a curve, as OpenSees's Steel02 does with no isotropic hardening.

    `r0` is the sharpness of the first yield. `cr1` and `cr2` set how later ones round off.

    >>> spring = swaylab.MenegottoPinto(stiffness="300 kN/m", yield_force="6 kN", hardening=0.02)
    """

    name = "menegotto-pinto"
    reversal_sensitive = True

    r0: Annotated[Value, Spec(positive=True, low=1, high=100)] = 15.0
    cr1: Annotated[Value, Spec(low=0, high=0.99)] = 0.925
    cr2: Annotated[Value, Spec(positive=True)] = 0.15

    def rest(self, zero: Array) -> Memory:
        return _Branch(zero, zero, zero, zero, zero, zero + 1, zero - 1)

    def respond(self, memory: Memory, drift: Array, rate: Array, dt: Array) -> tuple[Array, Memory]:
        last, b = _Branch(*memory), self.hardening
        e = drift * (self.stiffness / self.yield_force)
        direction, turned = self._turning(last, e, rate)
        er = jnp.where(turned, last.drift, last.reversal_drift)
        sr = jnp.where(turned, last.force, last.reversal_force)
        largest, smallest = jnp.maximum(last.largest, er), jnp.minimum(last.smallest, er)

        # The elastic line from the reversal meets the hardening asymptote at e0.
        e0 = jnp.where(direction < 0, -1.0, 1.0) + (er - sr) / (1 - b)
        xi = jnp.abs(jnp.where(direction < 0, smallest, largest) - e0)
        r = self.r0 * (1 - self.cr1 * xi / (self.cr2 + xi))
        x = jnp.abs(e - er) / jnp.maximum(jnp.abs(e0 - er), 1e-12)
        # (1 + x^r)^(1/r), arranged so that it cannot overflow.
        above = jnp.maximum(x, 1)
        rounding = above * power(1 + power(jnp.minimum(x, 1) / above, r), 1 / r)
        s = sr + (e - er) * (b + (1 - b) / rounding)
        return self.yield_force * s, _Branch(e, s, direction, er, sr, largest, smallest)

    def _turning(self, last: _Branch, e: Array, rate: Array) -> tuple[Array, Array]:
        """The direction of motion, and whether a new branch starts."""
        direction = jnp.where(e == last.drift, last.direction, jnp.sign(e - last.drift))
        return direction, direction != last.direction

    def biased(self, margin: Value) -> "_Biased":
        return _Biased.model_construct(**vars(self), margin=margin * self.yield_force / self.stiffness)

    def guesses(self, stiffness: float, drift: float) -> list[dict[str, float]]:
        return [
            {**guess, "r0": 15.0, "cr1": 0.925, "cr2": 0.15} for guess in super().guesses(stiffness, drift)
        ]


class _Biased(MenegottoPinto):
    """It starts a new branch wherever its forward rate falls below `margin`, which may be negative."""

    margin: Value

    def _turning(self, last: _Branch, e: Array, rate: Array) -> tuple[Array, Array]:
        direction, turned = super()._turning(last, e, rate)
        slow = jnp.abs(rate) < jnp.abs(self.margin)
        ignored = slow & (self.margin < 0) & (last.direction != 0)
        return jnp.where(ignored, last.direction, direction), (turned | slow) & ~ignored
