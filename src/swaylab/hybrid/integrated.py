"""The numerical substructure under KR-alpha."""

from dataclasses import field, replace

import equinox as eqx
import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from jax.flatten_util import ravel_pytree

from swaylab.hybrid.partition import Partition
from swaylab.hybrid.replay import with_law
from swaylab.hybrid.shaking import Shaking
from swaylab.hybrid.substructure import NumericalSubstructure
from swaylab.mechanics.assembly import Assembly
from swaylab.mechanics.lanes import Inputs, Lanes
from swaylab.mechanics.maps import Dense
from swaylab.mechanics.pytree import STATIC
from swaylab.mechanics.system import Recurrent
from swaylab.solvers.kr_alpha import Carried, KrAlpha

_start = eqx.filter_jit(Assembly.start)


class KrAlphaSteps(Recurrent):
    """KR-alpha split round the laboratory: finish a step with the measured forces, and predict the next.

    The inputs are those forces and the ground's accelerations, which are `first_inputs` at time 0. Any more
    are a `Learner`'s news for the twins, whose `learned` parameters are named.
    """

    system: Assembly
    stepper: KrAlpha
    observed: Dense
    first_inputs: np.ndarray
    learned: tuple[str, ...] = field(metadata=STATIC)

    def start(self, inputs: Inputs, t: Lanes) -> Carried:
        return self.stepper.init(_start(self.system, self.first_inputs[:, None], t))

    def advance(self, state: Carried, inputs: Inputs, h: Lanes) -> Carried:
        loads, news = jnp.split(inputs, [len(self.first_inputs)])
        system, state = self._updated(state, news) if len(news) else (self.system, state)
        return self.stepper.predict(self.stepper.correct(system, state, loads[:, None], 0 * h, h), h)

    def observe(self, state: Carried, inputs: Inputs) -> Array:
        return self.observed(state[0].u)[:, 0]

    def _updated(self, state: Carried, news: Array) -> tuple[Assembly, Carried]:
        is_new, values, replayed = jnp.split(news, [1, 1 + len(self.learned)])
        *others, twins = self.system.links
        ((count, spring),) = twins.springs
        spring, dashpots = with_law(spring, twins.dashpots, self.learned, values.reshape(-1, 1, 1))
        twins = replace(twins, springs=((count, spring),), dashpots=dashpots)

        motion, a = state
        *theirs, own = motion.links
        replayed = ravel_pytree(own.memory)[1](replayed)
        memory = jax.tree.map(lambda new, old: jnp.where(is_new[0] > 0, new, old), replayed, own.memory)
        motion = motion._replace(links=(*theirs, own._replace(memory=memory)))
        return replace(self.system, links=(*others, twins)), (motion, a)


def integrated(partition: Partition, shaking: Shaking, spectral_radius: float) -> NumericalSubstructure:
    """A `spectral_radius` of 1 adds no numerical damping."""
    # The specimens' inertia comes back in their measured forces, but their C and K must be foreseen.
    foreseen = partition.whole._replace(mass=partition.whole.mass - partition.share.mass)
    ground, updating = np.c_[shaking.sampled()[:-1]], partition.setup.updating
    part = KrAlphaSteps(
        partition.numerical_system(),
        KrAlpha.of(foreseen, shaking.dt, spectral_radius),
        Dense.of(np.vstack([partition.rows, partition.floor_rows, partition.twin_rows])),
        np.r_[np.zeros(len(partition.rows)), ground[0]],
        tuple(updating.learned(partition.twins[0])) if updating else (),
    )
    return NumericalSubstructure("KR-alpha", part, ground, list(partition.floor_channels))
