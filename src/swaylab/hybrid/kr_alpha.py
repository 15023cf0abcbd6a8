"""The explicit KR-alpha integrator (Kolay and Ricles, 2014) as the computed side of a test."""

from typing import Any, NamedTuple

import jax.numpy as jnp
import numpy as np
from jax import Array

from swaylab.hybrid.computed import ComputedSide
from swaylab.hybrid.partition import Matrix, Partition, Remainder, times
from swaylab.hybrid.shaking import Shaking
from swaylab.hybrid.stepping import Stepping


class _State(NamedTuple):
    """u and v at the step whose force is awaited; the acceleration and net force of the step before."""

    u: Array
    v: Array
    a: Array
    net: Array
    memory: Any
    started: Array


class KrAlpha(Stepping):
    """With q = p - e F the net force, and y* = (1 - af) y[n] + af y[n-1]:

    M (I - A3) a[n] = q* - M A3 a[n-1]
    v[n+1] = v[n] + dt A1 a[n]
    u[n+1] = u[n] + dt v[n] + dt^2 A2 a[n]
    """

    remainder: Remainder
    direction: np.ndarray
    dt: np.ndarray
    af: np.ndarray
    a1: Matrix
    a2: Matrix
    inverse_mass: Matrix
    from_force: Matrix
    from_acceleration: Matrix

    def start(self) -> _State:
        zero: Any = np.zeros_like(self.direction.T)
        return _State(zero, zero, zero, zero, self.remainder.system.rest(), zero[0] > 0)

    def step(self, state: _State, inputs: Array) -> tuple[_State, Array]:
        force, ground = inputs[0], inputs[1:, None]
        load, memory = self.remainder.load(state.memory, state.u, state.v, ground, jnp.asarray(self.dt))
        net = load - self.direction.T * force
        weighted = (1 - self.af) * net + self.af * state.net
        a = times(self.from_force, weighted) - times(self.from_acceleration, state.a)
        a = jnp.where(state.started, a, times(self.inverse_mass, net))
        v = state.v + self.dt * times(self.a1, a)
        u = state.u + self.dt * state.v + self.dt**2 * times(self.a2, a)
        outputs = jnp.concatenate([times(self.direction, u), u])[:, 0]
        return _State(u, v, a, net, memory, jnp.ones_like(state.started)), outputs


def integrated(partition: Partition, shaking: Shaking, spectral_radius: float) -> ComputedSide:
    """The structure under KR-alpha. A `spectral_radius` of 1 adds no numerical damping."""
    rho, dt = spectral_radius, shaking.dt
    am, af = (2 * rho - 1) / (rho + 1), rho / (rho + 1)
    gamma, beta = 0.5 - am + af, (1 - am + af) ** 2 / 4
    # The specimen's inertia comes back in its measured force, but its C and K must be foreseen.
    mass = partition.whole[0] - partition.share[0]
    foreseen = gamma * dt * partition.whole[1] + beta * dt**2 * partition.whole[2]
    a1 = np.linalg.solve(mass + foreseen, mass)
    a3 = np.linalg.solve(mass + foreseen, am * mass + af * foreseen)
    from_force = np.linalg.inv(mass - mass @ a3)
    part = KrAlpha(
        partition.remainder(1),
        partition.direction[None],
        np.array([dt]),
        np.array(af),
        a1,
        (0.5 + gamma) * a1,
        np.linalg.inv(mass),
        from_force,
        from_force @ mass @ a3,
    )
    return ComputedSide("KR-alpha", part, shaking.sampled()[:-1, None], partition.places, partition.direction)
