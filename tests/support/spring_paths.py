"""A spring of each law, and its force along a path of drifts."""

import jax
import jax.numpy as jnp
import numpy as np

from swaylab.mechanics.springs import SPRINGS

STIFFNESS, DRIFT = 2e6, 0.02


def specimen(name, seed=0):
    """A spring of this law with a fit's start values and, if it is a network, random weights."""
    spring = SPRINGS[name]().with_drift_range(DRIFT)
    guesses = spring.guesses(STIFFNESS, DRIFT)
    values, random = dict(guesses[min(2, len(guesses) - 1)]), np.random.default_rng(seed)
    for key, parameter in spring.parameters().items():
        if parameter.unknown and parameter.spec.many:
            values[key] += 0.5 * random.normal()
    return spring.with_values(values)


@jax.jit
def traced_forces(spring, drifts):
    def step(memory, motion):
        force, memory = spring.respond(memory, *motion, 0.001)
        return memory, force

    rates = jnp.diff(drifts, prepend=0.0) / 0.001
    return jax.lax.scan(step, spring.rest(jnp.zeros(1)), (drifts[:, None], rates[:, None]))[1][:, 0]


def forces(spring, drifts):
    with jax.enable_x64(True):
        return np.asarray(traced_forces(spring, np.asarray(drifts, float)))


def path(turns, samples=2000):
    return np.interp(np.linspace(0, len(turns), samples), np.arange(len(turns) + 1), [0, *turns])
