"""The one simulator: any `System`, many lanes at once, compiled once for records of any length."""

from collections.abc import Callable
from typing import Any, NamedTuple

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.experimental.xla_metadata import set_xla_metadata
from jax.flatten_util import ravel_pytree
from jaxtyping import Float, Int

from swaylab.errors import InputError
from swaylab.mechanics.drive import Drive
from swaylab.mechanics.systems import System
from swaylab.precision import float64

BLOCK = 1024
MAX_SUBSTEPS = 4096
# Refining stops here even if the response still changes, as a chaotic one always does.
MAX_REFINED_STEPS = 8_000_000
MAX_HALVINGS = 5


class Response(NamedTuple):
    """A lane that runs away holds its last sound state; `sound_samples` counts the samples before that."""

    outputs: Float[np.ndarray, "time output lane"]
    sound_samples: Int[np.ndarray, " lane"]

    @property
    def sound(self) -> np.ndarray:
        return self.sound_samples >= len(self.outputs)


def advance(
    system: System,
    state: Any,
    terms: Float[Array, "time power input lane"],
    offset: Float[Array, "input lane"],
    t: Array,
    dt: Array,
    count: Array | int,
    substeps: Array | int,
) -> tuple[Any, Float[Array, "time output lane"], Int[Array, " lane"]]:
    """Observe and step through `count` samples; `terms` holds one more. Pure, and differentiable."""
    h = dt / substeps

    def sample(k: Array, carry: tuple[Any, Array, Array]) -> tuple[Any, Array, Array]:
        before, outputs, sound_steps = carry

        def inputs(fraction: Array) -> Array:
            return offset + _horner(terms[k], fraction)

        def substep(i: Array, state: Any) -> Any:
            after = jnp.where(i + 1 == substeps, offset + terms[k + 1, 0], inputs((i + 1) / substeps))
            return system.step(state, lambda c: inputs((i + c) / substeps), after, t + k * dt + i * h, h)

        outputs = jax.lax.dynamic_update_index_in_dim(
            outputs, system.observe(before, offset + terms[k, 0]), k, axis=0
        )
        state = jax.lax.fori_loop(0, substeps, substep, before)
        sound = system.sound(state) & (sound_steps == k)
        state = jax.tree.map(lambda new, old: jnp.where(sound, new, old), state, before)
        return state, outputs, sound_steps + sound

    shape = jax.eval_shape(system.observe, state, offset + terms[0, 0]).shape
    empty = jnp.zeros((len(terms) - 1, *shape)), jnp.zeros(shape[-1], int)
    return jax.lax.fori_loop(0, count, sample, (state, *empty))


def _horner(terms: Array, fraction: Array) -> Array:
    value = terms[-1]
    for power in reversed(range(len(terms) - 1)):
        value = value * fraction + terms[power]
    return value


def as_one_kernel(function: Callable[..., Any], *arguments: Any) -> Any:
    """Inside `jit`, have XLA compile `function(*arguments)`, loops and all, as a single CPU function.

    By default it dispatches each operation of a loop's body by itself, which costs more than small
    arrays do. The function may not call a library (no matrix product, sort or FFT), and may not close
    over traced values: XLA aborts on an operand that it finds unused, so all go in as one vector.
    """
    arrays, static = eqx.partition(arguments, eqx.is_array)
    vector, unravel = ravel_pytree(arrays)
    outputs = jax.jit(lambda vector: function(*eqx.combine(unravel(vector), static)))(vector)
    return set_xla_metadata(outputs, xla_cpu_small_call="true", inlineable="false")


def wide_jit(function: Callable[..., Any]) -> Callable[..., Any]:
    """`jit` with 512-bit vectors where the processor has them. By default XLA keeps to 256 bits."""
    options: dict[str, Any] = {"compiler_options": {"xla_cpu_prefer_vector_width": 512}}
    return eqx.filter_jit(function, **options)


@eqx.filter_jit
def _start(system: System, inputs: Array, t: Array) -> Any:
    return as_one_kernel(type(system).start, system, inputs, t)


@wide_jit
def _advance(*arguments: Any) -> Any:
    return as_one_kernel(advance, *arguments)


@float64
def run(
    system: System, drive: Drive, lanes: int, substeps: int, offset: np.ndarray | float = 0.0
) -> Response:
    """Simulate with so many steps to a sample. `offset` is added to the inputs."""
    offset = np.zeros((drive.terms.shape[2], lanes)) + offset
    dt, start = np.zeros(lanes) + drive.dt, np.zeros(lanes) + drive.start
    state = _start(system, offset + drive.terms[0, 0], start)
    blocks, sound_samples = [], np.ones(lanes, int)
    for first in range(0, drive.samples, BLOCK):
        count = min(BLOCK, drive.samples - first)
        terms = np.zeros((BLOCK + 1, *drive.terms.shape[1:]))
        part = drive.terms[first : first + BLOCK + 1]
        terms[: len(part)] = part
        t = start + first * dt
        state, outputs, sound = _advance(
            system, state, terms, offset, t, dt, np.array(count), np.array(substeps)
        )
        blocks.append(np.asarray(outputs)[:count])
        sound_samples += np.asarray(sound) * (sound_samples > first)
    return Response(np.concatenate(blocks), sound_samples)


def fewest_substeps(rates: tuple[float, float], dt: float) -> int:
    """Enough to follow the slowest of a structure's `rates`, in 1/s, and to be stable at the fastest."""
    slowest, fastest = rates
    substeps = max(1, int(np.ceil(dt * max(slowest / 0.4, fastest / 1.2))))
    if substeps > MAX_SUBSTEPS:
        raise InputError(
            f"the structure responds at {fastest / (2 * np.pi):.3g} Hz, too fast for a step of {dt:g} s; "
            "check the units of its mass, stiffness and damping"
        )
    return substeps


def refine(simulate: Callable[[int], Response], substeps: int, tolerance: float) -> Response:
    """Halve the step until no output changes by more than `tolerance` of its peak."""
    coarse, halvings = simulate(substeps), 0
    while True:
        substeps *= 2
        fine = simulate(substeps)
        settled = _agree(coarse.outputs, fine.outputs, tolerance)
        halvings += bool(fine.sound.all())
        spent = substeps >= MAX_SUBSTEPS or 2 * substeps * len(fine.outputs) > MAX_REFINED_STEPS
        if (settled and fine.sound.all()) or halvings == MAX_HALVINGS or spent:
            return fine
        coarse = fine


def _agree(coarse: np.ndarray, fine: np.ndarray, tolerance: float) -> bool:
    # A block at a time: whole histories do not fit in the processor's cache.
    blocks = [slice(first, first + BLOCK) for first in range(0, len(fine), BLOCK)]
    change = np.max([np.abs(fine[block] - coarse[block]).max(axis=0) for block in blocks], axis=0)
    peak = np.max([np.abs(fine[block]).max(axis=0) for block in blocks], axis=0)
    return bool(np.all(change <= tolerance * peak))
