"""Force laws with no formula. Their form keeps them passive and finite whatever the weights are."""

from collections.abc import Sequence
from numbers import Real
from typing import Annotated, Any, ClassVar, Self

import jax.numpy as jnp
import numpy as np
from jax import Array
from pydantic import model_validator

from swaylab.mechanics.parameters import UNKNOWN, Spec, Value
from swaylab.mechanics.springs.base import Memory, Spring

Weights = Annotated[Value, Spec("", "weight", many=True, shown=False, low=-30, high=30)]
Length = Annotated[Value, Spec("m", "weight", positive=True, shown=False)]
Rate = Annotated[Value, Spec("", "weight", shown=False, low=0, high=100)]


def network(weights: Sequence[Value], *inputs: Array | float) -> Array:
    """One layer of tanh units. Each has a weight for every input, a bias and an output weight, in turn."""
    width, total = len(inputs) + 2, jnp.zeros(())
    for first in range(0, len(weights), width):
        *gains, bias, output = weights[first : first + width]
        total += output * jnp.tanh(sum(gain * x for gain, x in zip(gains, inputs, strict=True)) + bias)
    return total


def secant(weights: Sequence[Value], x: Array) -> Array:
    return jnp.exp(network(weights, x) - network(weights, 0.0))


def restoring(weights: Sequence[Value], x: Array) -> Array:
    """A curve through zero with unit slope there. It keeps the sign of x, and far out it is straight."""
    return x * secant(weights, x)


def _straight(key: str, units: int) -> dict[str, float]:
    """Weights of `restoring` that give nearly x, with the units spread over -1 < x < 1."""
    gain = units / 4
    rows = [(gain, gain * centre, 0.0) for centre in np.linspace(-1, 1, units)]
    return _named(key, np.ravel(rows))


def _named(key: str, weights: np.ndarray) -> dict[str, float]:
    return {f"{key}.{number}": float(weight) for number, weight in enumerate(weights, 1)}


_UNDAMAGED = {
    "slip_damage": (0.0,) * 4,
    **dict.fromkeys(("wear", "tension_wear", "compression_wear", "elastic_loss", "inner_loss"), 0.0),
}


class Neural(Spring):
    """An elastic spring whose curve a small network learns. Leave its keys for the fit to fill in.

    The force is k D f(d / D), where D is the largest drift in training and f the learned curve.

    >>> oscillator = swaylab.Oscillator(mass="2 t", spring=swaylab.Neural())
    """

    name = "neural"
    counts: ClassVar[dict[str, int]] = {"curve": 6 * 3}

    span: Length = UNKNOWN
    curve: Weights = (UNKNOWN,) * counts["curve"]

    @model_validator(mode="after")
    def _complete(self) -> Self:
        for key, count in self.counts.items():
            if len(getattr(self, key)) != count:
                raise ValueError(f"{key} holds a network's {count} weights; leave it out, and it is learned")
        return self

    def respond(self, memory: Memory, drift: Array, rate: Array, dt: Array) -> tuple[Array, Memory]:
        return self.stiffness * self.span * restoring(self.curve, drift / self.span), memory

    def with_drift_range(self, drift: float) -> Self:
        return self if isinstance(self.span, float) else self.model_copy(update={"span": float(drift)})

    def guesses(self, stiffness: float, drift: float) -> list[dict[str, float]]:
        # Besides the straight line, curves that stiffen or soften on both sides, with the same secant.
        guesses = []
        for bend in (0.0, 0.5, -0.3):
            outer = {"curve.3": bend, f"curve.{len(self.curve)}": -bend}
            guesses.append({**_straight("curve", 6), **outer, "stiffness": stiffness * np.exp(-0.3 * bend)})
        return guesses


class NeuralHysteretic(Neural):
    """A spring whose loops a small network learns. Leave its keys for the fit to fill in.

    An elastic curve beside a second one, which acts on an inner stretch s that slips towards zero:

        force = k [(1 - w) D f(d / D) (1 - a z) + w r g(s / r) (1 - b z)],    ds = dd - phi s |dd| / r

    f and g are `restoring` curves, and phi > 0 is a network of s, d, z, and the motion's direction and speed.
    The damage z grows from 0 towards 1 with the slip and with the largest drift on each side.
    Slip and damage can only drain stored energy, so the loop dissipates, however asymmetric or pinched it is.

    >>> brace = swaylab.Component(spring=swaylab.NeuralHysteretic())
    """

    name = "neural-hysteretic"
    has_memory = True
    counts: ClassVar[dict[str, int]] = {"curve": 3 * 3, "inner": 6 * 3, "slip": 4 * 6, "slip_damage": 4}

    curve: Weights = (UNKNOWN,) * counts["curve"]
    inner: Weights = (UNKNOWN,) * counts["inner"]
    slip: Weights = (UNKNOWN,) * counts["slip"]
    reach: Length = UNKNOWN
    share: Annotated[Value, Spec("", "weight", shown=False, low=0, high=0.9999)] = UNKNOWN
    onset: Annotated[Value, Spec("", "weight", shown=False, low=0, high=20)] = UNKNOWN
    slip_damage: Weights = (UNKNOWN,) * counts["slip_damage"]
    wear: Rate = UNKNOWN
    tension_wear: Rate = UNKNOWN
    compression_wear: Rate = UNKNOWN
    elastic_loss: Annotated[Value, Spec("", "weight", shown=False, low=0, high=1)] = UNKNOWN
    inner_loss: Annotated[Value, Spec("", "weight", shown=False, low=0, high=1)] = UNKNOWN

    @classmethod
    def expand(cls, table: dict[str, Any]) -> dict[str, Any]:
        """A law whose slip network is given, with no word of damage, has none."""
        given = isinstance(slip := table.get("slip"), list | tuple) and all(isinstance(w, Real) for w in slip)
        return {**_UNDAMAGED, **table} if given else table

    def rest(self, zero: Array) -> Memory:
        return (zero,) * 6

    def respond(self, memory: Memory, drift: Array, rate: Array, dt: Array) -> tuple[Array, Memory]:
        last_drift, x, last_phi, slipped, largest, smallest = (
            memory  # x = s / r, and the last three are over D
        )
        step = (drift - last_drift) / self.reach
        direction, length = jnp.where(step < 0, -1.0, 1.0), jnp.abs(step)

        halfway = (x + step / 2) / (1 + last_phi * length / 2)
        place = jnp.clip((drift + last_drift) / (2 * self.span), -1, 1)
        # A logarithm, so that it is of order one from a slow test to 100 Hz.
        speed = jnp.log1p(jnp.abs(rate) / self.span) / 3
        largest, smallest = jnp.maximum(largest, drift / self.span), jnp.minimum(smallest, drift / self.span)
        slipped += last_phi * jnp.abs(halfway) * length * (self.reach / self.span)
        worn = self.wear * slipped + self.tension_wear * largest**2 + self.compression_wear * smallest**2
        damage = worn / (1 + worn)

        units = [(weight, *self.slip[6 * n : 6 * n + 6]) for n, weight in enumerate(self.slip_damage)]
        learned = network(sum(units, ()), damage, halfway, place, direction, speed)
        exponent = self.onset * (direction * halfway - 1) + learned
        phi = jnp.exp(jnp.minimum(exponent, 10))
        # A second-order step that settles on x = 1 / phi however long it is.
        q = phi * length
        x = (x + step * (1 + q / 2)) / (1 + q + q**2 / 2)

        # Past the training drifts the elastic curve keeps its last secant.
        elastic = (1 - self.share) * drift * secant(self.curve, jnp.clip(drift / self.span, -1, 1))
        inner = self.share * self.reach * restoring(self.inner, x)
        force = elastic * (1 - self.elastic_loss * damage) + inner * (1 - self.inner_loss * damage)
        return self.stiffness * force, (drift, x, phi, slipped, largest, smallest)

    def rate_independent(self) -> dict[str, float]:
        return {f"slip.{6 * unit + 4}": 0.0 for unit in range(len(self.slip_damage))}

    def guesses(self, stiffness: float, drift: float) -> list[dict[str, float]]:
        # Each unit of the slip network begins with another mix of its inputs, and no say.
        mixes = [(1, 0, 0.5, 0, 0, 0), (0, 1, -0.5, 0, 0, 0), (1, -1, 0, 0, 0.5, 0), (0, 0, 0.5, 1, -0.5, 0)]
        blank = {**_straight("curve", 3), **_straight("inner", 6), **_named("slip", np.ravel(mixes))}
        blank |= _named("slip_damage", np.array([0.5, -0.5, 0.5, -0.5]))
        blank |= {
            "wear": 0.01,
            "tension_wear": 0.2,
            "compression_wear": 0.2,
            "elastic_loss": 0.1,
            "inner_loss": 0.1,
        }
        shapes = [
            (1.1, 0.5, 1.5, 0.3),
            (1.3, 0.7, 0.6, 1.0),
            (2.0, 0.85, 0.3, 2.0),
            (4.0, 0.95, 0.15, 2.0),
            (8.0, 0.97, 0.05, 2.0),
        ]
        return [
            {
                **blank,
                "stiffness": stiffer * stiffness,
                "share": share,
                "reach": reach * drift,
                "onset": onset,
            }
            for stiffer, share, reach, onset in shapes
        ]

    def scales(self, stiffness: float, drift: float) -> dict[str, float]:
        return {"share": 0.2, "onset": 2.0, "wear": 0.05}
