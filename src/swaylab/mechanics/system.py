"""What a solver needs of anything that moves."""

from abc import abstractmethod
from typing import Any, ClassVar

from jaxtyping import Bool, Float

from swaylab.mechanics.lanes import Inputs, Lanes
from swaylab.mechanics.pytree import Pytree

# A pytree of arrays that end in the lane axis.
State = Any

# Far past any real motion, and far enough below overflow that squares and cubes stay finite.
RUNAWAY = 1e30


class System(Pytree):
    """Equations with their parameter values."""

    # False if a step multiplies matrices, which a single compiled kernel cannot do.
    one_kernel: ClassVar[bool] = True

    @abstractmethod
    def start(self, inputs: Inputs, t: Lanes) -> State: ...

    @abstractmethod
    def observe(self, state: State, inputs: Inputs) -> Float[Any, "output lane"]: ...

    def stable(self, state: State) -> Bool[Any, " lane"] | bool:
        """False where the motion has run away or the structure has collapsed."""
        return True


class Recurrent(System):
    """A system with no differential equation: its next state follows from the next inputs."""

    @abstractmethod
    def advance(self, state: State, inputs: Inputs, h: Lanes) -> State: ...
