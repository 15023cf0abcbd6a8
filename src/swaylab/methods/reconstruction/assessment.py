"""What one earthquake did to a building."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from swaylab.base.errors import Notice
from swaylab.base.result import Columns, Result, columns_of
from swaylab.estimation.faults import Fault
from swaylab.methods.reconstruction import results
from swaylab.methods.reconstruction.direction import Reconstruction
from swaylab.records.record import Record

LISTS = (
    *("drifts", "limits", "displacements", "accelerations", "twists", "isolators", "frequencies"),
    *("softening", "checks", "next_sensors", "warnings", "spectra"),
)


@dataclass(frozen=True, eq=False, kw_only=True)
class Assessment(Result):
    """Each story's peak in `drifts`, and the other entries of result.json under their names there.

    `floors` holds every floor's motion with its bands, as floors.csv does.

    >>> found = swaylab.assess("building.toml", "event.csv")
    >>> found.worst.story, found.floors["story.1.x.drift"].quantity
    (1, 'displacement')
    """

    drifts: Sequence[results.Drift]
    limits: Sequence[results.Exceedance]
    displacements: Sequence[results.FloorPeak]
    accelerations: Sequence[results.FloorPeak]
    twists: Sequence[results.Twist]
    isolators: Sequence[results.FloorPeak]
    frequencies: Sequence[results.Frequency]
    softening: Sequence[results.Softening]
    spectra: Sequence[results.Spectrum]
    checks: Sequence[results.Check]
    next_sensors: Sequence[results.NextSensor]
    sensors: Sequence[Fault]
    warnings: Sequence[Notice]
    floors: Record
    # For the page: the stories' heights, each limit as a drift of each story, and the work in each direction.
    heights: np.ndarray
    thresholds: Mapping[str, np.ndarray] = field(default_factory=dict)
    directions: Mapping[str, Reconstruction] = field(default_factory=dict)

    @property
    def worst(self) -> results.Drift:
        """The story with the largest drift ratio at the plan's centre."""
        return max(self.drifts, key=lambda drift: drift.ratio)

    def to_json(self) -> dict[str, Any]:
        return {
            "record": self.floors.name,
            "corners_hz": {name: own.corner or None for name, own in self.directions.items()},
            "sensors": [fault.to_json() for fault in self.sensors],
            **{key: [asdict(entry) for entry in getattr(self, key)] for key in LISTS},
        }

    def _summary(self) -> str:
        worst = self.worst
        return (
            f"{self.floors.name}, worst drift {worst.ratio:.2%} in story {worst.story} along "
            f"{worst.direction}"
        )

    def _columns(self) -> Columns:
        return columns_of(self.drifts, list(asdict(self.worst)))
