"""The adaptive time series compensator for actuators that move each other, at the controller's rate.

The commands for the targets x are A0 x + A1 x' + A2 x''. The matrices are fitted to the past commands and
measured motion by recursive least squares, so they describe the inverse of the actuators together.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from swaylab.hybrid.ats import CUTOFF, ROWS
from swaylab.hybrid.biquad import filtered

# For each of A0, A1 and A2: how far an entry may be from its start, as a standard deviation, and its range.
DOUBT = np.array([0.3, 0.02, 3e-4])
OWN = np.array([[0.5, 0, 0], [2.0, 0.12, 0.0032]])
OTHERS = np.array([[-0.5, -0.04, -0.001], [0.5, 0.04, 0.001]])
# Seconds, over which the fit forgets.
MEMORY = 10.0
# The error of a fitted command: a floor in metres, and a share of the commands' RMS.
LEAST_ERROR, SHARE = 1e-4, 0.1


class CoupledState(NamedTuple):
    """The columns of `coefficients` are A0, A1 and A2, side by side. `power` is the commands' mean square."""

    coefficients: Float[Array, "actuator term"]
    covariance: Float[Array, "term term"]
    power: Array
    low_pass: Float[Array, "section 2 2 actuator"]
    earlier: Float[Array, "2 2 actuator"]
    ticks: Array


class CoupledAts(eqx.Module):
    initial: Float[np.ndarray, "actuator term"]
    low_pass: np.ndarray
    tick: float = eqx.field(static=True)

    @classmethod
    def of(cls, expected_delays: Sequence[float], tick: float) -> Self:
        from scipy.signal import butter

        delays = np.diag(expected_delays)
        initial = np.hstack([np.eye(len(delays)), delays, delays**2 / 4])
        return cls(initial, butter(6, CUTOFF, fs=1 / tick, output="sos"), tick)

    def start(self) -> CoupledState:
        count = len(self.initial)
        rest: list[Any] = [
            np.zeros(shape) for shape in [(), (len(self.low_pass), 2, 2, count), (2, 2, count)]
        ]
        power, low_pass, earlier = rest
        ticks = jnp.asarray(np.array(0))
        return CoupledState(jnp.asarray(self.initial), self._doubt(), power, low_pass, earlier, ticks)

    def command(self, state: CoupledState, targets: Float[Array, "3 actuator"]) -> Array:
        """`targets` are the displacements with their first two derivatives."""
        return (state.coefficients * targets.ravel()).sum(axis=1)

    def observe(self, state: CoupledState, commands: Array, measured: Array) -> CoupledState:
        # Both pass the same filter, so its lag cancels.
        low_pass, now = filtered(self.low_pass, state.low_pass, jnp.stack([commands, measured]))
        before, (u, x) = state.earlier[0], state.earlier[1]
        velocity = (now[1] - before[1]) / (2 * self.tick)
        acceleration = (now[1] - 2 * x + before[1]) / self.tick**2
        every = max(1, round(1 / (ROWS * self.tick)))

        def refit() -> tuple[Array, Array, Array]:
            return self._fitted(state, jnp.concatenate([x, velocity, acceleration]), u, every * self.tick)

        coefficients, covariance, power = jax.lax.cond(state.ticks % every == 0, refit, lambda: state[:3])
        earlier = jnp.stack([state.earlier[1], now])
        return CoupledState(coefficients, covariance, power, low_pass, earlier, state.ticks + 1)

    def _fitted(self, state: CoupledState, x: Array, u: Array, elapsed: float) -> tuple[Array, Array, Array]:
        # It forgets towards its first doubt, so motion that the test never makes cannot wind the gain up.
        covariance = state.covariance + elapsed / MEMORY * (self._doubt() - state.covariance)
        power = state.power + elapsed * ((u * u).mean() - state.power)
        spread = (covariance * x).sum(axis=1)
        variance = (spread * x).sum() + LEAST_ERROR**2 + SHARE**2 * power
        error = u - (state.coefficients * x).sum(axis=1)
        own = np.tile(np.eye(len(u), dtype=bool), 3)
        lowest, highest = np.where(own, *(np.repeat(ends, len(u), axis=1)[:, None] for ends in (OWN, OTHERS)))
        coefficients = jnp.clip(state.coefficients + error[:, None] * spread / variance, lowest, highest)
        return coefficients, covariance - spread[:, None] * spread / variance, power

    def _doubt(self) -> Any:
        return np.diag(np.repeat(DOUBT**2, len(self.initial)))
