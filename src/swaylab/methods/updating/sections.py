"""The report of a fit to modes."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from swaylab.models.display import Cell, Curve, Plot, Section, Table

MAX_SHAPES, MAX_TERMS = 12, 5


def modes_section(
    details: Mapping[str, Any], sensors: Sequence[Sequence[str]], shapes: Sequence[Sequence[np.ndarray]]
) -> Section:
    """`shapes` holds, for each mode, the measured one and the model's before and after."""
    modes, scatter = details["measured_modes"], details["mode_scatter"]

    def cells(mode: Mapping[str, Any], key: str) -> list[Cell]:
        hertz, mac = mode[key]["frequency_hz"], mode[key]["mac"]
        return [f"{hertz:.4g}", f"{hertz / mode['measured_hz'] - 1:+z.2%}", mac and f"{mac:.3f}"]

    rows: list[list[Cell]] = [
        [
            m["name"],
            f"{m['measured_hz']:.4g}",
            *(c for k in ("before", "after") for c in (m[k]["mode"], *cells(m, k))),
        ]
        for m in modes
    ]
    sides = [(f"Model's mode {when}", f"{when.title()} (Hz)", "Error", "MAC") for when in ("before", "after")]
    items: list[Table | Plot] = [
        Table(
            "Before and after",
            ["Mode", "Measured (Hz)", *sides[0], *sides[1]],
            rows,
            "Modes are paired by shape.",
        )
    ]
    rows = [
        [
            m["name"],
            f"{m['measured_hz']:.4g}",
            *cells(m, "left_out"),
            f"{own['low']:.4g} to {own['high']:.4g}",
        ]
        for m in modes
        if (own := m["left_out"])
    ]
    columns = ["Mode", "Measured (Hz)", "Predicted (Hz)", "Error", "MAC", "95% interval (Hz)"]
    note = "Each row is a fit to the other modes. The measured frequency should lie in the interval."
    items += [Table("Each mode left out", columns, rows, note)] if rows else []
    for mode, names, (measured, before, after) in list(zip(modes, sensors, shapes, strict=True))[:MAX_SHAPES]:
        if len(names) > 1:
            places = np.arange(len(names))
            curves = [
                Curve("before", before, places, "dashed", "faint"),
                Curve("after", after, places, "line", "predicted"),
                Curve("measured", measured, places, "points", "measured"),
            ]
            title, ticks = (
                f"Mode {mode['name']}: {mode['measured_hz']:.4g} Hz",
                names if len(names) <= 24 else (),
            )
            items.append(Plot(title, "Amplitude", "Channel", curves, y_names=ticks))
    text = (
        f"Beyond any stated intervals, the frequencies scatter by about {scatter['frequency']:.2%} and the "
        f"shapes by {scatter['shape']:.1%}. The shapes show an error of about {scatter['model']:.1%} in the "
        "model's stiffness that no parameter holds. The intervals count all three."
    )
    if reduction := details.get("reduction"):
        text += (
            f" The {reduction['freedoms']} degrees of freedom were reduced to {reduction['coordinates']}, "
            f"with an error of {reduction['error']:.4%} at the answer."
        )
    return Section("Measured modes", items, text)


def combinations_section(combinations: Sequence[Mapping[str, Any]]) -> Section:
    rows: list[list[Cell]] = []
    for each in combinations:
        terms = sorted(each["weights"].items(), key=lambda term: -abs(term[1]))
        large = [
            f"{weight:+.2f} {name.removesuffix('.factor')}" for name, weight in terms if abs(weight) >= 0.15
        ]
        words = " ".join(large[:MAX_TERMS]) + " ..." * (not 0 < len(large) <= MAX_TERMS)
        widths = (f"±{each[key]:.1%}" for key in ("half_width", "prior_half_width"))
        rows.append([words, *widths, "yes" if each["fixed"] else "no"])
    fixed = sum(each["fixed"] for each in combinations)
    text = (
        f"The modes fix {fixed} of {len(rows)} combinations, by at least halving their range. Each is a "
        "weighted sum of changes in the logarithms. Along the others, the values stay much as expected."
    )
    return Section("What the modes fix", [Table("", ["Combination", "After", "Before", "Fixed"], rows)], text)
