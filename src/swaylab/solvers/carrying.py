"""The state in which the records before have left a system.

The latest end states are kept, so that a series of n records takes about n runs and not n^2 / 2.
"""

import hashlib
import math
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from swaylab.mechanics.system import State
from swaylab.solvers.excitation import Batch, Excitation

KEPT = 256

_ends: OrderedDict[Any, State] = OrderedDict()
_lock = threading.Lock()


def run_in_series(run: Callable[[Batch, State, int], Any], subject: Any, batch: Batch, substeps: int) -> Any:
    """`run(batch, state, substeps)` after what the batch's one source follows. `subject` is what it steps."""
    (last,) = batch.sources
    assert isinstance(last, Excitation)
    leaves, form = jax.tree.flatten((subject, batch.scale))
    own = form, hashlib.sha256(b"".join(np.asarray(leaf).tobytes() for leaf in leaves)).digest(), substeps

    def key(excitation: Excitation) -> Any:
        return own, last.dt, excitation.digest

    pending, earlier, state = [], last.follows, None
    while earlier is not None and (state := _ends.get(key(earlier))) is None:
        pending.append(earlier)
        earlier = earlier.follows
    for excitation in reversed(pending):
        steps = math.ceil(substeps * excitation.dt / last.dt - 1e-9)
        state = run(Batch.of([excitation], scale=batch.scale, offset=0 * batch.offset), state, steps).state
        _keep(key(excitation), state)
    solution = run(batch, state, substeps)
    if not batch.offset.any():
        _keep(key(last), solution.state)
    return solution


def _keep(key: Any, state: State) -> None:
    with _lock:
        _ends[key] = state
        if len(_ends) > KEPT:
            _ends.popitem(last=False)
