"""Modes as a table, and their shapes."""

import re
from collections.abc import Sequence

import numpy as np

from swaylab.estimation.results import Mode
from swaylab.models.display import Cell, Curve, Plot, Section, Table
from swaylab.report.numbers import significant, with_interval

SHAPES_PER_PLOT = 3
MAX_SHAPES = 12


def modes_section(modes: Sequence[Mode], text: str) -> Section:
    rows: list[list[Cell]] = []
    for number, mode in enumerate(modes, start=1):
        frequency = mode.frequency_hz
        period = significant(1 / frequency.value, 4) if frequency.value > 0 else None
        rows.append([number, *with_interval(frequency), period, *with_interval(mode.damping_ratio, 0.01)])
    columns = ["Mode", "Frequency (Hz)", "95% interval", "Period (s)", "Damping (%)", "95% interval"]
    shaped = [(number, mode) for number, mode in enumerate(modes, start=1) if len(mode.shape) > 1]
    return Section("Modes", [Table("", columns, rows), *_shapes(shaped[:MAX_SHAPES])], text)


def _shapes(modes: Sequence[tuple[int, Mode]]) -> list[Plot | Table]:
    if not modes:
        return []
    first = modes[0][1]
    levels = np.arange(1, len(first.shape) + 1)
    places = first.places or tuple(map(str, levels))
    floors = all(re.fullmatch(f"(?i)floor[ ._]?{n}", place) for n, place in zip(levels, places, strict=True))

    items: list[Plot | Table] = []
    for start in range(0, len(modes), SHAPES_PER_PLOT):
        curves = []
        for number, mode in modes[start : start + SHAPES_PER_PLOT]:
            # A building stands upright on its base; other places are only numbered.
            x, y = (np.r_[0, mode.shape], np.r_[0, levels]) if floors else (levels, np.array(mode.shape))
            curves.append(
                Curve(f"{number}: {significant(mode.frequency_hz.value, 3)} Hz", x, y, "line-points")
            )
        labels = ("Amplitude", "Floor") if floors else ("Place, as numbered in the table", "Amplitude")
        items.append(Plot("Mode shapes", *labels, curves))

    rows: list[list[Cell]] = [
        [place if floors else f"{index + 1}: {place}", *(f"{mode.shape[index]:z.3f}" for _, mode in modes)]
        for index, place in enumerate(places)
    ]
    columns = ["Place", *(f"Mode {number}" for number, _ in modes)]
    return [
        *items,
        Table("Shapes, each scaled to a largest entry of 1", columns, rows[::-1] if floors else rows),
    ]
