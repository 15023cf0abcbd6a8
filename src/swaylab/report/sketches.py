"""A wireframe as the paths of an SVG picture that swings between the two extremes of a mode."""

import numpy as np

from swaylab.models.display import Sketch
from swaylab.report.wireframes import Wire, Wireframe

# Where x, y and z point on the page, whose own y runs down.
OBLIQUE = np.array([[1.0, 0.0], [0.55, -0.4], [0.0, -1.0]])
# The largest motion, and the margin, in a picture whose longer side is 100.
SWING, MARGIN = 11, 14


def sketch(title: str, frame: Wireframe) -> Sketch:
    wires = [*frame.lines, frame.sensors]
    flat = np.concatenate([wire.points for wire in wires]) @ OBLIQUE
    corner, size = flat.min(axis=0), np.ptp(flat, axis=0)
    scale = 100 / (size.max() or 1.0)
    swing = SWING / (max(np.linalg.norm(wire.motion @ OBLIQUE, axis=1).max() for wire in wires) or 1.0)

    def placed(wire: Wire, phase: float) -> list[str]:
        points = (wire.points @ OBLIQUE - corner) * scale + phase * swing * wire.motion @ OBLIQUE + MARGIN
        return [f"{x:.1f} {y:.1f}" for x, y in points]

    def lines(phase: float) -> str:
        return "".join(f"M{' '.join(placed(wire, phase))}" for wire in frame.lines)

    def dots(phase: float) -> str:
        return "".join(f"M{point}h0" for point in placed(frame.sensors, phase))

    width, height = (size * scale + 2 * MARGIN).round().tolist()
    return Sketch(title, width, height, lines(0), (lines(1), lines(-1)), (dots(1), dots(-1)))
