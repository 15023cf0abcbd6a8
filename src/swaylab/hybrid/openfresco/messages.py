"""What travels: a vector of sizes, once, and then messages of `data_size` little-endian doubles."""

import struct
from enum import IntEnum
from typing import NamedTuple, Self

SIZE_VECTOR = struct.Struct("<11i")
MAX_DATA_SIZE = 4096


class Code(IntEnum):
    """The first number of a request."""

    OPEN = 1
    SETUP = 2
    TRIAL = 3
    EXECUTE = 4
    COMMIT = 5
    GET_ALL = 6
    GET_DISPLACEMENT = 7
    GET_VELOCITY = 8
    GET_ACCELERATION = 9
    GET_FORCE = 10
    GET_TIME = 11
    GET_INITIAL_STIFFNESS = 12
    GET_TANGENT = 13
    GET_DAMPING = 14
    GET_MASS = 15
    END = 99


class Sizes(NamedTuple):
    """How many numbers each block holds. A request packs the ctrl blocks, and a reply the daq blocks."""

    ctrl_displacement: int
    ctrl_velocity: int
    ctrl_acceleration: int
    ctrl_force: int
    ctrl_time: int
    daq_displacement: int
    daq_velocity: int
    daq_acceleration: int
    daq_force: int
    daq_time: int
    data_size: int

    @classmethod
    def unpack(cls, data: bytes) -> Self:
        return cls(*SIZE_VECTOR.unpack(data))

    @property
    def dofs(self) -> int:
        return self.ctrl_displacement

    @property
    def ctrl(self) -> tuple[int, ...]:
        return self[:5]

    @property
    def daq(self) -> tuple[int, ...]:
        return self[5:10]

    def for_adapter(self) -> "Sizes":
        """An adapter lays out displacement and force alone, so any other block would shift them."""
        n = max(self.dofs, 1)
        return Sizes(n, 0, 0, 0, 0, n, 0, 0, n, 0, max(self.data_size, 2 * n))

    def __str__(self) -> str:
        return " ".join(map(str, self))

    def problem(self, *, matrix: bool) -> str | None:
        """Why these sizes cannot carry a test under displacement control, and a `matrix` of the dofs."""
        if self.dofs < 1 or self.daq_force != self.dofs or self.ctrl_force:
            return "displacements must be commanded, no force commanded, and as many forces measured"
        if {*self.ctrl[:3], *self.daq[:4]} - {0, self.dofs} or {self.ctrl_time, self.daq_time} - {0, 1}:
            return f"each block must hold 0 or {self.dofs} numbers, and a time 0 or 1"
        least = max(1 + sum(self.ctrl), sum(self.daq))
        why = ""
        if matrix and self.dofs**2 > least:
            least, why = self.dofs**2, f", to hold an element's {self.dofs} x {self.dofs} matrix"
        if least > MAX_DATA_SIZE:
            return f"{self.dofs} degrees of freedom need messages of over {MAX_DATA_SIZE} numbers{why}"
        if not least <= self.data_size <= MAX_DATA_SIZE:
            return f"the data size must be from {least} to {MAX_DATA_SIZE}{why}, not {self.data_size}"
        return None


def backward_rates(x: float, earlier: tuple[float, float], dt: float) -> tuple[float, float]:
    """The velocity and acceleration that go with a displacement, from the two before it, newest first."""
    last, before = earlier
    return (3 * x - 4 * last + before) / (2 * dt), (x - 2 * last + before) / dt**2


SITE = Sizes(1, 0, 0, 0, 0, 1, 0, 0, 1, 0, 64)
