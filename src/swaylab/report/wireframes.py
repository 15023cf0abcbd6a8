"""A structure as lines in space, and how a mode shape at its sensors moves them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from swaylab.mechanics.structures.base import Structure
from swaylab.records.channels import Channel, Position

# Between sensors the floors are interpolated, by a penalty on each story's deformation that is too small to
# move a measured floor. Twist costs more, so that it is drawn only where the sensors show it.
SMOOTHING = 1e-3 * np.array([1.0, 1.0, 10.0])
# A taller building shows only its base, its roof and the floors with sensors.
MAX_FLOORS = 8


class Wire(NamedTuple):
    """Points in metres, as (point, xyz), and how far each moves."""

    points: np.ndarray
    motion: np.ndarray


class Wireframe(NamedTuple):
    lines: Sequence[Wire]
    sensors: Wire


def wireframe(
    structure: Structure | None, channels: Sequence[Channel], shape: Sequence[float]
) -> Wireframe | None:
    """None unless two of the channels measure motion at floors, or at positions along a span."""
    moving = [(c, entry) for c, entry in zip(channels, shape, strict=True) if c.of is None]
    along = [(channel, entry) for channel, entry in moving if isinstance(channel.at, Position)]
    if len(along) > 1:
        return _span(getattr(structure, "length", None), along)
    # The `at` of matrices counts degrees of freedom, which have no place.
    floors = [] if structure and structure.kind == "matrices" else [pair for pair in moving if pair[0].floor]
    return _building(structure, floors) if len(floors) > 1 else None


def _building(structure: Structure | None, sensors: Sequence[tuple[Channel, float]]) -> Wireframe:
    floors = np.array([channel.floor for channel, _ in sensors])
    axes = np.array([channel.axis for channel, _ in sensors])
    places = np.array([channel.plan or (0, 0) for channel, _ in sensors], float)
    entries = np.array([entry for _, entry in sensors])
    heights = [height or 3.0 for height in getattr(structure, "heights", ())]
    heights += [3.0] * (floors.max() - len(heights))
    levels = np.r_[0, np.cumsum(heights)]
    plan = np.array(getattr(structure, "plan", None) or _plan_around(places, axes, levels[-1]))

    # Each floor is rigid, with its two sways and its twist times `radius` as unknowns.
    radius = np.hypot(*plan) / 2
    twists = (places[:, 0] * axes[:, 1] - places[:, 1] * axes[:, 0]) / radius
    readings = np.zeros((len(sensors), len(heights), 3))
    readings[np.arange(len(sensors)), floors - 1] = np.c_[axes[:, :2], twists]
    stories = np.diff(np.eye(len(levels)), axis=0)[:, 1:] / np.sqrt(heights / np.mean(heights))[:, None]
    rows = np.vstack([readings.reshape(len(sensors), -1), np.kron(stories, np.diag(SMOOTHING))])
    motion = np.linalg.lstsq(rows, np.r_[entries, np.zeros(3 * len(heights))])[0]
    motion = np.vstack([np.zeros(3), motion.reshape(-1, 3)])

    def on_floors(level: np.ndarray | int, place: np.ndarray) -> Wire:
        x, y, level = np.broadcast_arrays(place[..., 0], place[..., 1], level)
        sway_x, sway_y, twist = (motion[level] / [1, 1, radius]).T
        return Wire(np.c_[x, y, levels[level]], np.c_[sway_x - twist * y, sway_y + twist * x, 0 * x])

    corners = plan / 2 * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1], [-1, -1]])
    drawn = range(len(levels)) if len(heights) <= MAX_FLOORS else sorted({0, *floors, len(heights)})
    lines = [on_floors(level, corners) for level in drawn]
    lines += [on_floors(np.arange(len(levels)), corner) for corner in corners[:4]]
    # A sensor shows its own reading, so that one which disagrees with its floor stands off it.
    points, moved = on_floors(floors, places)
    return Wireframe(lines, Wire(points, moved + axes * (entries - np.sum(moved * axes, axis=1))[:, None]))


def _plan_around(places: np.ndarray, axes: np.ndarray, height: float) -> np.ndarray:
    """A plan that holds the sensors. It has no depth if they all lie in one plane and read in it."""
    extent = 2 * np.abs(places).max(axis=0)
    plan = np.where(extent > 0, extent, extent.max() or 0.3 * height)
    return plan * [1, bool(places[:, 1].any() or axes[:, 1].any())]


def _span(length: float | None, sensors: Sequence[tuple[Channel, float]]) -> Wireframe:
    """A line along each row of sensors, held at its ends if it is a beam of known `length`."""
    points = np.array([(channel.at, (channel.plan or (0, 0))[1], 0) for channel, _ in sensors], float)
    axes = np.array([channel.axis if channel.direction else (0, 0, 1) for channel, _ in sensors], float)
    readings = axes * np.array([entry for _, entry in sensors])[:, None]
    ends = [0.0, length] if length else []
    lines, moved = [], np.zeros_like(points)
    for offset in np.unique(points[:, 1]):
        row = points[:, 1] == offset
        x = np.unique([*points[row, 0], *ends])
        motion = np.zeros((len(x), 3))
        for axis in np.flatnonzero(axes[row].any(axis=0)):
            reads = row & (axes[:, axis] != 0)
            known = dict.fromkeys(ends, 0.0) | dict(zip(points[reads, 0], readings[reads, axis], strict=True))
            motion[:, axis] = np.interp(x, *np.transpose(sorted(known.items())))
        lines.append(Wire(np.c_[x, np.full(len(x), offset), 0 * x], motion))
        moved[row] = motion[np.searchsorted(x, points[row, 0])]
    return Wireframe(lines, Wire(points, moved))
