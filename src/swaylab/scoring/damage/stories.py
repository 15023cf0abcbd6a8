"""A building's stories in each direction, and those that no sensor parts."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np

from swaylab.estimation.results import Z95
from swaylab.mechanics import rigid_floor
from swaylab.mechanics.structures.building.parts import MOTION
from swaylab.models.structural import StructuralModel
from swaylab.records.channels import outputs
from swaylab.scoring.changes import Change, Group

# Springs and columns only resemble a frame, so this share of a story's change may show in the next story.
LEAK = 0.12

# The names of the stories' stiffnesses in each direction, from the lowest up.
Stories = Mapping[str, Sequence[str]]


def stories_of(model: StructuralModel) -> Stories:
    found: dict[str, list[str]] = {}
    for name, parameter in model.structure.parameters().items():
        if parameter.key == "stiffness" and parameter.family[0] == "story":
            direction = str(parameter.family[1])
            found.setdefault(direction if direction in MOTION else "x", []).append(name)
    return found


def unparted(models: Sequence[StructuralModel], direction: str) -> Iterator[list[int]]:
    """Each run of stories between two floors that every model measured, or above the highest."""
    count = len(stories_of(models[0])[direction])
    floors = set.intersection(*(_measured_floors(model, direction) for model in models))
    for below, above in pairwise(sorted({0, *floors, count})):
        if above - below > 1:
            yield list(range(below + 1, above + 1))


def _measured_floors(model: StructuralModel, direction: str) -> set[int]:
    weights, radius = model.uncertainty.weights, getattr(model.structure, "radius", 1.0)
    sensors = [model.channels[name] for name in outputs(model.channels) if np.any(weights.get(name, 1))]
    floors = set()
    for floor in {sensor.floor for sensor in sensors if sensor.floor}:
        here = [sensor for sensor in sensors if sensor.floor == floor]
        if MOTION[direction] in rigid_floor.shown(here, radius):
            # A sensor across a story parts it from the one below too.
            floors |= {floor, floor - any(sensor.of == "story" for sensor in here)}
    return floors


def in_series(
    numbers: list[int], direction: str, springs: Sequence[Change], covariance: np.ndarray | None
) -> Group:
    """`covariance` is that of the logarithms of the springs' after / before, where they have one."""
    before, after = np.array([[1 / spring.before, 1 / spring.after] for spring in springs]).T
    ratio, shares, low, high = float(before.sum() / after.sum()), after / after.sum(), None, None
    if covariance is not None:
        reach = Z95 * np.sqrt(max(shares @ covariance @ shares, 0))
        low, high = (ratio * np.exp([-reach, reach]) - 1).tolist()
    sizes = float(1 / before.sum()), float(1 / after.sum())
    return Group(ratio - 1, low, high, *sizes, springs[0].unit, stories=numbers, direction=direction)


def leaks(changes: Sequence[float]) -> np.ndarray:
    """The error in each story's logarithm from the others' changes. It halves with each story between."""
    sizes = np.log(np.maximum(np.add(changes, 1), 0.01))
    # A change that all the stories share leaves the form as it was.
    sizes -= np.clip(0, sizes.min(), sizes.max())
    apart = np.abs(np.subtract.outer(range(len(sizes)), range(len(sizes))))
    return LEAK * np.linalg.norm((apart > 0) * 2.0 ** (1 - apart) * sizes, axis=1)
