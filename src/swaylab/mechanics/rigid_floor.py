"""Sensors on floors that are rigid in plan. z points up, and a twist turns x towards y."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float

from swaylab.records.channels import Channel

# The six motions of a rigid body. A tilt along x carries what is above the ground towards +x.
X, Y, TWIST, UP, TILT_X, TILT_Y = range(6)
# Sensors part two motions only if they see them differently by this share, lengths being in plan radii.
DISTINCT = 0.05


def sensitivity(channel: Channel, height: float = 0.0) -> Float[np.ndarray, " 6"]:
    """What a sensor reads of each rigid motion about the plan's centre, `height` below it."""
    (along_x, along_y, up), (x, y) = channel.axis, channel.plan or (0.0, 0.0)
    twist = x * along_y - y * along_x
    return np.array([along_x, along_y, twist, up, height * along_x - x * up, height * along_y - y * up])


def shown(channels: Sequence[Channel], radius: float, motions: Sequence[int] = range(6)) -> list[int]:
    """The `motions` that one level's sensors tell apart. Translations come first, as they are the larger."""
    rows = np.array([sensitivity(channel) for channel in channels]).reshape(-1, 6)
    rows[:, [TWIST, TILT_X, TILT_Y]] /= radius
    found: list[int] = []
    for motion in (motion for motion in (X, Y, UP, TWIST, TILT_X, TILT_Y) if motion in motions):
        if len(rows) > len(found) and np.linalg.svd(rows[:, [*found, motion]])[1][-1] > DISTINCT:
            found.append(motion)
    return found


def from_sensors(
    channels: Sequence[Channel], radius: float, motions: Sequence[int]
) -> Float[np.ndarray, "6 sensor"]:
    """A level's rigid motion from its sensors' readings, by least squares. What they do not show is zero."""
    found, rows = shown(channels, radius, motions), np.reshape([sensitivity(c) for c in channels], (-1, 6))
    basis = np.eye(6)[:, found]
    if (X in found) != (Y in found):
        # Sensors that are all parallel show a motion along themselves.
        basis[:2, 0] = max(rows[:, :2], key=np.linalg.norm)
    return basis @ np.linalg.pinv(rows @ basis)
