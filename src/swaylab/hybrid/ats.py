"""The adaptive time series compensator (Chae, Kazemibidokhti and Ricles, 2013), at the controller's rate.

The command for a target x is a0 x + a1 x' + a2 x''. The coefficients are the least-squares fit of the
last second's commands to the measured motion, so they describe the inverse of the actuator.
"""

from typing import Any, NamedTuple, Self

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Float

from swaylab.hybrid.biquad import filtered

CUTOFF = 20.0
# Rows of the fit, which span a second.
ROWS = 128
# The window must hold this much travel, in metres, or the coefficients stay as they are.
STILL = 1e-5
LOWEST, HIGHEST = np.array([0.7, 0, 0]), np.array([1.3, 0.08, 0.0032])
CHANGE_A_SECOND = np.array([2, 0.05, 0.001])
# In a steady sine x and x'' are proportional, and the data cannot tell a0 from a2.
RIDGE = 1e-3


class AtsState(NamedTuple):
    coefficients: Float[Array, " 3"]
    low_pass: Float[Array, "section 2 2"]
    earlier: Float[Array, "2 2"]
    window: Float[Array, "4 row"]
    ticks: Array


class Ats(eqx.Module):
    initial: np.ndarray
    low_pass: np.ndarray
    tick: float = eqx.field(static=True)

    @classmethod
    def of(cls, expected_delay: float, tick: float) -> Self:
        from scipy.signal import butter

        initial = np.array([1, expected_delay, expected_delay**2 / 2])
        return cls(initial, butter(6, CUTOFF, fs=1 / tick, output="sos"), tick)

    def start(self) -> AtsState:
        rest: list[Any] = [np.zeros(shape) for shape in [(len(self.low_pass), 2, 2), (2, 2), (4, ROWS)]]
        low_pass, earlier, window = rest
        return AtsState(jnp.asarray(self.initial), low_pass, earlier, window, jnp.asarray(np.array(0)))

    def command(self, state: AtsState, target: Float[Array, " 3"]) -> Array:
        """`target` is a displacement with its first two derivatives."""
        return (state.coefficients * target).sum()

    def observe(self, state: AtsState, command: Array, measured: Array) -> AtsState:
        # Both pass the same filter, so its lag cancels.
        low_pass, now = filtered(self.low_pass, state.low_pass, jnp.stack([command, measured]))
        before, (u, x) = state.earlier[0], state.earlier[1]
        velocity = (now[1] - before[1]) / (2 * self.tick)
        acceleration = (now[1] - 2 * x + before[1]) / self.tick**2
        every = max(1, round(1 / (ROWS * self.tick)))

        def refit() -> tuple[Array, Array]:
            row = jnp.stack([x, velocity, acceleration, u])
            window = jnp.concatenate([state.window[:, 1:], row[:, None]], axis=1)
            return _fitted(state.coefficients, window, every * self.tick), window

        due = state.ticks % every == 0
        coefficients, window = jax.lax.cond(due, refit, lambda: (state.coefficients, state.window))
        return AtsState(coefficients, low_pass, jnp.stack([state.earlier[1], now]), window, state.ticks + 1)


def _fitted(a: Array, window: Array, elapsed: float) -> Array:
    x, commands = window[:3], window[3]
    normal = (x[:, None] * x).sum(axis=-1) * (1 + RIDGE * np.eye(3))
    residual = (x * (commands - (a[:, None] * x).sum(axis=0))).sum(axis=1)
    cofactors = jnp.cross(jnp.roll(normal, -1, axis=0), jnp.roll(normal, -2, axis=0))
    change = (cofactors * residual).sum(axis=1) / (cofactors[0] * normal[0]).sum()
    most = CHANGE_A_SECOND * elapsed
    fitted = jnp.clip(a + jnp.clip(change, -most, most), LOWEST, HIGHEST)
    return jnp.where((jnp.ptp(x[0]) > STILL) & jnp.isfinite(change).all(), fitted, a)
