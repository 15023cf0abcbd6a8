"""A peak-oriented law that pinches, softens and wears. With no wear it is OpenSees's Hysteretic."""

from typing import Annotated, ClassVar, NamedTuple

import jax.numpy as jnp
from jax import Array

from swaylab.mechanics.parameters import Spec, Unknown, Value
from swaylab.mechanics.springs.base import Memory, power
from swaylab.mechanics.springs.yielding import Yielding

# Stories differ in stiffness and strength, and are taken to share the shape of their loops.
SHARED = Unknown(tied=True)
Share = Annotated[Value, Spec(low=0, high=1)]
Factor = Annotated[Value, Spec(positive=True)]
TINY = 1e-12


class _Side(NamedTuple):
    """The law in tension or in compression, in units of the yield drift and the yield force."""

    strength: Value
    cap: Value
    softening: Value
    stiffness_loss: Value
    pinch_drift: Value
    pinch_force: Value


class _Path(NamedTuple):
    """In the same units. `sign` is that of the force, and what follows it is measured in that direction.

    The force last left zero at `origin`, heading for the backbone at `target`. `peak` is the largest drift so
    far and `opposite` that on the other side. `flexibility` is that of unloading, and `energy` is dissipated.
    """

    drift: Array
    sign: Array
    force: Array
    origin: Array
    target: Array
    peak: Array
    opposite: Array
    flexibility: Array
    energy: Array


class Degrading(Yielding):
    """A spring that pinches, loses stiffness and strength, and may differ in tension and compression.

    The backbone yields, hardens up to `cap_ductility`, then falls by `softening` to a `residual` share of the
    yield force. Reloading heads for the largest drift so far, through (`pinch_drift`, `pinch_force`).
    Each `compression_` key is a factor on the value in tension.

    >>> brace = swaylab.Component(spring=swaylab.Degrading(), damping=0)
    """

    name = "degrading"
    typical: ClassVar = {
        "hardening": (0.05, 0.2),
        "cap_ductility": (4.0, 1.0),
        "softening": (0.05, 0.1),
        "residual": (0.3, 0.2),
        "stiffness_loss": (0.2, 0.3),
        "strength_loss": (0.004, 0.004),
        "reloading_loss": (0.1, 0.1),
        "pinch_drift": (0.5, 0.4),
        "pinch_force": (0.5, 0.4),
        "compression_strength": (1.0, 0.5),
        "compression_cap": (1.0, 1.5),
        "compression_softening": (1.0, 1.5),
        "compression_stiffness_loss": (1.0, 1.0),
        "compression_pinch_drift": (1.0, 1.0),
        "compression_pinch_force": (1.0, 1.0),
    }

    cap_ductility: Annotated[Value, Spec(positive=True, low=1)] = SHARED
    softening: Annotated[Value, Spec(low=0, high=10)] = SHARED
    residual: Share = SHARED
    stiffness_loss: Annotated[Value, Spec(low=0, high=2)] = SHARED
    strength_loss: Share = SHARED
    reloading_loss: Annotated[Value, Spec(low=0, high=2)] = SHARED
    pinch_drift: Share = SHARED
    pinch_force: Share = SHARED
    compression_strength: Factor = SHARED
    compression_cap: Factor = SHARED
    compression_softening: Factor = SHARED
    compression_stiffness_loss: Factor = SHARED
    compression_pinch_drift: Factor = SHARED
    compression_pinch_force: Factor = SHARED

    def rest(self, zero: Array) -> Memory:
        return _Path(zero, zero + 1, zero, zero, zero, zero, zero, zero + 1, zero)

    def respond(self, memory: Memory, drift: Array, rate: Array, dt: Array) -> tuple[Array, Memory]:
        last, e = _Path(*memory), drift * (self.stiffness / self.yield_force)
        elastic = last.force + last.sign * (e - last.drift) / last.flexibility
        crossed = elastic < 0
        sign = jnp.where(crossed, -last.sign, last.sign)
        side, x = self.side(sign < 0), sign * e

        before = jnp.maximum(jnp.where(crossed, last.opposite, last.peak), side.strength)
        peak, opposite = jnp.maximum(before, x), jnp.where(crossed, last.peak, last.opposite)
        softest = power(peak / side.strength, jnp.minimum(side.stiffness_loss, 2))
        flexibility = jnp.where(crossed, softest, last.flexibility)
        origin = jnp.where(crossed, sign * last.drift + last.force * last.flexibility, last.origin)
        aim = before + self.reloading_loss * (before - side.strength)
        target = jnp.maximum(jnp.where(crossed, aim, last.target), peak)
        elastic = jnp.where(crossed, (x - origin) / flexibility, elastic)

        top = self.backbone(side, target) * jnp.exp(-self.strength_loss * last.energy)
        limit = _reloading(side, x, origin, target, top, flexibility)
        force = jnp.where(sign * (e - last.drift) > 0, jnp.minimum(elastic, limit), elastic)
        slip = (elastic - force) * flexibility
        energy = last.energy + slip * (force + jnp.where(crossed, 0, last.force)) / 2
        # Unloading softens no faster than the spring slips, or it would give back more than it took.
        flexibility = jnp.minimum(softest, flexibility + slip / (force + TINY))
        path = _Path(e, sign, force, origin, target, peak, opposite, flexibility, energy)
        return self.yield_force * sign * force, path

    def side(self, compressed: Array | bool) -> _Side:
        def factor(value: Value) -> Array:
            return jnp.where(compressed, value, 1.0)

        strength = factor(self.compression_strength)
        return _Side(
            strength,
            strength * (1 + (self.cap_ductility - 1) * factor(self.compression_cap)),
            self.softening * factor(self.compression_softening),
            self.stiffness_loss * factor(self.compression_stiffness_loss),
            jnp.minimum(self.pinch_drift * factor(self.compression_pinch_drift), 1),
            self.pinch_force * factor(self.compression_pinch_force),
        )

    def backbone(self, side: _Side, x: Value) -> Array:
        """The force at a drift past yield, before any loss of strength."""
        rising = side.strength + self.hardening * (jnp.minimum(x, side.cap) - side.strength)
        return jnp.maximum(
            rising - side.softening * jnp.maximum(x - side.cap, 0), self.residual * side.strength
        )

    def guesses(self, stiffness: float, drift: float) -> list[dict[str, float]]:
        # The cap lies inside the drifts, since a falling branch that is never reached has no gradient.
        usual = {key: centre for key, (centre, _) in self.typical.items()}
        backbones = [
            (1, 0.8, 0.1),
            (1.2, 0.5, 0.1),
            (2, 0.6, 0.05),
            (2, 0.3, 0.2),
            (4, 0.7, 0.05),
            (4, 0.3, 0.1),
        ]
        return [
            {
                **usual,
                "stiffness": stiffer * stiffness,
                "yield_force": share * stiffness * drift,
                "hardening": hardening,
                "cap_ductility": max(0.5 * stiffer / share, 1.2),
                "softening": 0.02,
                "pinch_drift": pinch_drift,
                "pinch_force": pinch_force,
            }
            for stiffer, share, hardening in [*backbones, (8, 0.8, 0.02)]
            for pinch_drift, pinch_force in [(0.5, 0.5), (0.2, 0.8)]
        ]

    def scales(self, stiffness: float, drift: float) -> dict[str, float]:
        return {key: deviation for key, (_, deviation) in self.typical.items()}


def _reloading(side: _Side, x: Array, origin: Array, target: Array, top: Array, flexibility: Array) -> Array:
    """Two lines, from (origin, 0) through the pinch point to (target, top)."""
    # The pinch point stays above the line that unloads from the target.
    shortfall = (1 - side.pinch_force) * top
    latest = target - jnp.maximum(shortfall, 0) * flexibility
    pinch = origin + side.pinch_drift * jnp.maximum(latest - origin, 0)
    early = x < pinch
    span = jnp.maximum(jnp.where(early, pinch - origin, target - pinch), TINY)
    share = jnp.where(early, x - origin, target - x) / span
    return jnp.maximum(jnp.where(early, side.pinch_force * top * share, top - shortfall * share), 0)
