"""A stable linear recurrence with a small learned correction that has memory, in float32.

    x' = A x + B u + E f        y = C x + D u + F f

A holds one damped rotation for each mode, so no choice of weights makes it unstable. The features f are
play operators of the state, which remember its reversals, and smooth dead zones, which do not. They vanish
in weak shaking and are bounded in strong shaking: the response neither saturates nor runs away.
"""

import equinox as eqx
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PRNGKeyArray

from swaylab.models.arrays import Arrays

PLAYS, DEAD_ZONES = 16, 8
# In RMS of the training response.
_BOUND = 40.0
# Adam moves every weight by about the same amount, and a resonance is sensitive to these.
POLE_RATE, FEEDBACK_RATE = 0.3, 0.3


class StateSpace(eqx.Module):
    """A mode turns by `exp(POLE_RATE * turn)` radians a step, and decays by `exp(decay)` for each radian."""

    turn: Float[Array, " mode"]
    decay: Float[Array, " mode"]
    input_gain: Float[Array, "input state"]
    sense: Float[Array, "state feature"]
    width: Float[Array, " feature"]
    feedback: Float[Array, "feature state"]
    readout: Float[Array, "state+input+feature output"]

    def __init__(self, key: PRNGKeyArray, inputs: int, outputs: int, modes: int) -> None:
        """With no correction, and no response until the linear part is filled in."""
        states, features = 2 * modes, PLAYS + DEAD_ZONES
        self.turn, self.decay = jnp.zeros((2, modes), jnp.float32)
        self.input_gain = jnp.zeros((inputs, states), jnp.float32)
        self.sense = jax.random.normal(key, (states, features), jnp.float32) / states**0.5
        self.width = jnp.concatenate([jnp.linspace(-2, 1, n, dtype=jnp.float32) for n in (PLAYS, DEAD_ZONES)])
        self.feedback = jnp.zeros((features, states), jnp.float32)
        self.readout = jnp.zeros((states + inputs + features, outputs), jnp.float32)

    @property
    def modes(self) -> int:
        return len(self.turn)

    def arrays(self) -> Arrays:
        linear = {"turn": self.turn, "decay": self.decay, "drive": self.input_gain, "readout": self.readout}
        return {**linear, "sense": self.sense, "width": self.width, "feedback": self.feedback}

    def __call__(
        self,
        u: Float[Array, "time batch input"],
        lengths: Int[Array, " batch"],
        dropout: PRNGKeyArray | None = None,
    ) -> Float[Array, "time batch output"]:
        # By default a GPU multiplies to three digits, which would move a lightly damped pole.
        with jax.default_matmul_precision("highest"):
            x, f = self.states(u)
            return jnp.concatenate([x, u, f], axis=-1) @ self.readout

    def states(self, u: Float[Array, "time batch input"]) -> tuple[Array, Array]:
        """x, whose halves are the real and the imaginary parts of the modes, and f."""
        angle = jnp.exp(POLE_RATE * self.turn)
        pole = jnp.exp(angle * (1j - jnp.exp(self.decay)))
        cos, sin = jnp.diag(pole.real), jnp.diag(pole.imag)
        a = jnp.block([[cos, sin], [-sin, cos]])
        gain = jnp.tile(jnp.minimum(angle, 1), 2)
        e = FEEDBACK_RATE * gain * self.feedback
        width = jnp.exp(self.width)
        remembers = jnp.arange(len(width)) < PLAYS

        def step(state: tuple[Array, ...], forcing: Array) -> tuple[tuple, tuple]:
            x, play = state
            s = x @ self.sense
            play = s - jnp.clip(s - play, -width, width)
            f = _BOUND * jnp.tanh(jnp.where(remembers, play, s - width * jnp.tanh(s / width)) / _BOUND)
            return (x @ a + forcing + f @ e, play), (x, f)

        rest = tuple(jnp.zeros((u.shape[1], size), jnp.float32) for size in self.sense.shape)
        return jax.lax.scan(step, rest, u @ (gain * self.input_gain))[1]
