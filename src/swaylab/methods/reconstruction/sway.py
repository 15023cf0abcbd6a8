"""What was measured of a building's motion in one direction."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from jaxtyping import Bool, Float, Int


@dataclass(frozen=True, eq=False)
class Sway:
    """The `ground`'s acceleration, and the motion of some `floors` relative to it, at the plan's centre.

    A displacement that was `integrated` from accelerations or velocities wanders at long periods.
    """

    dt: float
    ground: Float[np.ndarray, " time"]
    floors: Int[np.ndarray, " level"]
    displacements: Float[np.ndarray, "time level"]
    accelerations: Float[np.ndarray, "time level"]
    integrated: Bool[np.ndarray, " level"]

    @property
    def rows(self) -> Int[np.ndarray, " level"]:
        return self.floors - 1

    @property
    def duration(self) -> float:
        return len(self.ground) * self.dt

    def without(self, floor: int) -> Self:
        kept = self.floors != floor
        return replace(
            self,
            floors=self.floors[kept],
            displacements=self.displacements[:, kept],
            accelerations=self.accelerations[:, kept],
            integrated=self.integrated[kept],
        )
