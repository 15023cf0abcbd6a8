"""The envelope of a building's motion, by central differences: one force evaluation a step, no histories.

    u += h w        a = f(u, w + h a / 2)        w += h a

w is the velocity half a step ahead, and f is the system's own `accelerate`. Each lane has its own step.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jaxtyping import Bool, Float, Int

from swaylab.mechanics.drive import Drive
from swaylab.mechanics.simulator import as_one_kernel, wide_jit
from swaylab.mechanics.structures.shear_system import drifts
from swaylab.mechanics.systems import Lanes, Motion, SecondOrder

# Input samples handed over at a time. One size for all records, so that one compiled program serves.
BUFFER = 2**16


class Envelope(NamedTuple):
    """Peaks up to the end, or up to a collapse. `residual` is the mean drift over the last steps."""

    drift: Float[Any, "story lane"]
    acceleration: Float[Any, "floor lane"]
    residual: Float[Any, "story lane"]
    sound: Bool[Any, " lane"]


class Schedule(NamedTuple):
    """A lane takes `steps` of `h` under `scale` times its input, and averages over the last `closing`."""

    scale: Float[Any, " lane"]
    h: Float[Any, " lane"]
    steps: Int[Any, " lane"]
    closing: Int[Any, " lane"]


class _Step(NamedTuple):
    """All but `inputs` are zero for a lane that has ended or collapsed, which so stands still."""

    inputs: Float[Array, "input lane"]
    length: Lanes
    kick: Lanes
    live: Lanes
    weight: Lanes


def stable_step(omega: float, decay: float) -> float:
    """The root of (omega h / 2)^2 + decay h = 1, for the highest frequency and the largest c / m."""
    return 2 / max(decay + np.hypot(decay, omega), 1e-300)


def march(
    system: SecondOrder,
    ground: int | None,
    drives: Sequence[tuple[Drive, int]],
    source: Int[np.ndarray, " lane"],
    schedule: Schedule,
) -> Envelope:
    """Run each lane to its end. Its `source` is one of the `drives`, each of which has its substeps."""
    zero: Any = np.zeros((len(system.u0), len(source)))
    start = Motion(system.u0 + zero, system.v0 + zero, zero, _rest(system, zero))
    state = start, Envelope(zero, zero, zero, np.ones(len(source), bool))
    block = BUFFER // len(drives)
    end, done = schedule.steps.max() + 1, 0
    while done < end:
        count = min(block, end - done)
        loads = np.zeros((drives[0][0].terms.shape[2], BUFFER))
        for slot, (drive, substeps) in enumerate(drives):
            values = drive.sampled(substeps, done, count)
            loads[:, slot * block :][:, : len(values)] = values.T
        span = np.array([done, done + count])
        state = _march(system, ground, state, loads, source * block - done, schedule, span)
        done += count
        end = np.max(schedule.steps + 1, where=np.asarray(state[1].sound), initial=0)
    return Envelope(*map(np.asarray, state[1]))


@eqx.filter_jit
def _rest(system: SecondOrder, zero: Array) -> Any:
    return eqx.tree_at(lambda system: system.u0, system, zero).rest()


def _steps(
    system: SecondOrder,
    ground: int | None,
    state: tuple[Motion, Envelope],
    loads: Float[Array, "input sample"],
    origin: Int[Array, " lane"],
    schedule: Schedule,
    span: Int[Array, "2"],
) -> tuple[Motion, Envelope]:
    scale, h, steps, closing = schedule

    def plan(n: Array, sound: Array) -> _Step:
        live = sound & (n <= steps)
        # Step 0 has no length: it finds the first acceleration, and kicks w half a step ahead.
        length = jnp.where(live & (n > 0), h, 0.0)
        inputs = scale * loads.at[:, origin + n].get(mode="clip")
        weight = jnp.where(live & (n > steps - closing), 1 / closing, 0.0)
        return _Step(inputs, length, live * (length + h) / 2, live * 1.0, weight)

    # Each step's plan is carried over from the step before. Else XLA works it out anew for every story.
    def step(n: Array, carry: tuple[Motion, Envelope, _Step]) -> tuple[Motion, Envelope, _Step]:
        (u, w, a, memory), peaks, (inputs, length, kick, live, weight) = carry
        u = u + length * w
        a, memory = system.accelerate(memory, u, w + length / 2 * a, inputs, n * h, length)
        motion = Motion(u, w + kick * a, a, memory)
        absolute = a if ground is None else a + inputs[ground]
        peaks = Envelope(
            jnp.maximum(peaks.drift, jnp.abs(drifts(u))),
            jnp.maximum(peaks.acceleration, live * jnp.abs(absolute)),
            peaks.residual + weight * drifts(u),
            peaks.sound & system.sound(motion),
        )
        return motion, peaks, plan(n + 1, peaks.sound)

    return jax.lax.fori_loop(span[0], span[1], step, (*state, plan(span[0], state[1].sound)))[:2]


@wide_jit
def _march(*arguments: Any) -> Any:
    return as_one_kernel(_steps, *arguments)
