"""The one definition of a residual: the value at which an output comes to rest once the inputs have ended."""

from typing import Any

import numpy as np
from jaxtyping import Bool, Float

from swaylab.mechanics.assembly import Assembly, Motion
from swaylab.solvers.excitation import SINC_DEGREE, Batch, Excitation
from swaylab.solvers.solve import solve

# Free vibration goes on until a period changes no residual by this share of the largest peak drift.
TOLERANCE = 5e-4
MAX_PERIODS = 200


def come_to_rest(
    system: Assembly, state: Motion, dt: np.ndarray, period: Any, size: np.ndarray, **method: Any
) -> tuple[Float[np.ndarray, "output lane"], Bool[np.ndarray, " lane"]]:
    """Each output at rest, and whether the structure still stands. `size` is each lane's peak drift.

    From `state`, the structure swings freely for as long as its springs go on slipping. The remainder is
    an elastic unloading. `method` holds the options of `solve`, for samples that are `dt` apart.
    """
    # In the shapes of the run before, so that its compiled program serves.
    powers = SINC_DEGREE + 1 if method["keep"].histories else 1
    still = Excitation(np.zeros((1, powers, system.loads.values.shape[1])), 1.0)
    quiet = Batch.of([still], np.zeros(len(dt), int))._replace(dt=dt)
    standing = np.ones(len(size), bool)
    if not any(links.has_memory for links in system.links):
        return 0 * system.observe(state, quiet.offset), standing
    flexibility = system.flexibility()

    def unloaded(state: Motion) -> np.ndarray:
        u, links = (
            flexibility(system.locked_in(state)),
            (own._replace(force=0 * own.force) for own in state.links),
        )
        return system.observe(Motion(u, 0 * u, 0 * u, tuple(links)), quiet.offset)

    rest, slipping = unloaded(state), standing.copy()
    for _ in range(MAX_PERIODS):
        samples = 1 + slipping * np.ceil(period / quiet.dt).astype(int)
        solution = solve(system, quiet._replace(samples=samples), state=state, **method)
        state, before, standing = solution.state, rest, standing & solution.stable
        with np.errstate(invalid="ignore", over="ignore"):
            rest = np.where(slipping, unloaded(state), rest)
            slipping &= standing & (np.abs(rest - before).max(axis=0) > TOLERANCE * size)
        if not slipping.any():
            break
    return rest, standing
