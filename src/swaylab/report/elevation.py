"""A building's elevation with its sensors, beside each story's drift ratio with its band and the limits."""

from collections.abc import Iterator

import numpy as np

from swaylab.methods.reconstruction.assessment import Assessment
from swaylab.models.display import Drawing, Mark
from swaylab.report.figures import TONES

WIDTH, TOP, BELOW = 420, 26, 80
# The building's sides, and the ends of the axis of drift.
LEFT, RIGHT, ZERO, END = 38, 118, 146, 406
INK, INFERRED, SENSOR, LIMIT, RULE = TONES["measured"], TONES["predicted"], "#1f6fb2", "#a8234f", "#dde2e8"


def elevation(found: Assessment, direction: str) -> Drawing:
    """Both directions have one scale."""
    heights, count = found.heights, len(found.heights)
    tall = float(np.clip(19 * count, 190, 520))
    y = TOP + tall * (1 - np.cumsum([0, *heights]) / heights.sum())
    most = max(max(drift.high, drift.edge or 0) / heights[drift.story - 1] for drift in found.drifts) or 1.0
    near = [ratio for limit in found.thresholds.values() if (ratio := (limit / heights).max()) < 2.5 * most]
    reach = 1.06 * max([most, *near])

    def x(ratio: float) -> float:
        return ZERO + (END - ZERO) * ratio / reach

    marks = list(_axis(reach, y[0]))
    for drift in (drift for drift in found.drifts if drift.direction == direction):
        height, top, bottom = heights[drift.story - 1], y[drift.story], y[drift.story - 1]
        middle, bar, tone = (
            (top + bottom) / 2,
            min(0.6 * (bottom - top), 14),
            INK if drift.measured else INFERRED,
        )
        shade = 0.05 + 0.6 * drift.ratio / (found.worst.ratio or 1)
        low, high = x(drift.low / height), x(drift.high / height)
        marks += [
            _mark(
                "rect",
                x=LEFT,
                y=top,
                width=RIGHT - LEFT,
                height=bottom - top,
                fill="#8c9aa9",
                fill_opacity=shade,
                stroke=INK,
            ),
            _mark(
                "rect", x=low, y=middle - bar / 2, width=high - low, height=bar, fill=tone, fill_opacity=0.25
            ),
            _mark("circle", cx=x(drift.ratio), cy=middle, r=min(4, bar / 2), fill=tone),
        ]
        if drift.edge:
            marks.append(
                _mark(
                    "circle",
                    cx=x(drift.edge / height),
                    cy=middle,
                    r=min(3.5, bar / 2),
                    fill="none",
                    stroke=tone,
                )
            )
        if drift.story % (1 + count // 40) == 0:
            marks.append(_text(LEFT - 8, middle + 4, str(drift.story), "end"))
    for label, limit in found.thresholds.items():
        if (ratios := limit / heights).max() < reach:
            marks.append(_text(x(ratios[-1]), TOP - 7, label, "middle", LIMIT))
            for ratio, bottom, top in zip(ratios, y, y[1:], strict=False):
                marks.append(
                    _mark(
                        "line",
                        x1=x(ratio),
                        x2=x(ratio),
                        y1=bottom,
                        y2=top,
                        stroke=LIMIT,
                        stroke_dasharray="4 3",
                    )
                )
    marks += [
        _text(2, TOP - 7, "Story", "start"),
        _mark("line", x1=LEFT - 16, x2=RIGHT + 16, y1=y[0], y2=y[0], stroke=INK, stroke_width=3),
        *(_sensor((LEFT + RIGHT) / 2, y[floor]) for floor in (0, *found.directions[direction].sway.floors)),
        *_legend(y[0] + 64, any(drift.edge for drift in found.drifts)),
    ]
    return Drawing(f"Along {direction}", WIDTH, TOP + tall + BELOW, marks)


def _axis(reach: float, base: float) -> Iterator[Mark]:
    decade = 10 ** np.floor(np.log10(reach / 5))
    step = next(digit * decade for digit in (1, 2, 5, 10) if reach / (digit * decade) <= 5.5)
    for tick in np.arange(0, reach, step):
        at = ZERO + (END - ZERO) * tick / reach
        yield _mark("line", x1=at, x2=at, y1=TOP, y2=base + 4, stroke=RULE if tick else INK)
        yield _text(at, base + 18, f"{100 * tick:g}", "middle")
    yield _mark("line", x1=ZERO, x2=END, y1=base, y2=base, stroke=INK)
    yield _text((ZERO + END) / 2, base + 36, "Peak drift, % of the story's height", "middle")


def _legend(y: float, edges: bool) -> Iterator[Mark]:
    yield _sensor(10, y - 4)
    for at, tone in ((80, INK), (166, INFERRED)):
        yield _mark("circle", cx=at, cy=y - 4, r=4, fill=tone)
    yield _mark("rect", x=238, y=y - 10, width=18, height=11, fill=INFERRED, fill_opacity=0.25)
    if edges:
        yield _mark("circle", cx=348, cy=y - 4, r=3.5, fill="none", stroke=INK)
    labels = {20: "sensor", 88: "measured", 174: "inferred", 261: "95% range", 356: "edge" * edges}
    yield from (_text(at, y, label, "start") for at, label in labels.items() if label)


def _sensor(x: float, y: float) -> Mark:
    return _mark("rect", x=x - 5, y=y - 5, width=10, height=10, fill=SENSOR, stroke="white")


def _text(x: float, y: float, text: str, anchor: str, colour: str = INK) -> Mark:
    return Mark("text", {"x": round(x, 1), "y": round(y, 1), "text-anchor": anchor, "fill": colour}, text)


def _mark(tag: str, **attributes: str | float) -> Mark:
    rounded = {
        key.replace("_", "-"): x if isinstance(x, str) else round(float(x), 2)
        for key, x in attributes.items()
    }
    return Mark(tag, rounded)  # type: ignore[arg-type]
