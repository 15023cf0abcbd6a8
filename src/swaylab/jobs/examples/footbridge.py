"""A finite-element model of a footbridge, updated to its measured modes."""

from pathlib import Path

import numpy as np
from scipy import linalg

from swaylab.records.writing import write_table

SPANS, ELEMENTS, LENGTH = ("west", "middle", "east"), 8, 2.5
SENSORS = (3, 6, 10, 12, 14, 18, 21)

STUDY = """\
# A footbridge of three 20 m spans, as the matrices of a beam model. Its rotations have no mass.
# The modes are artificial, with noise. To check the fit, the east span was made 25% softer than modelled.
#
#   swaylab fit study.toml -o results
#   swaylab export results/model.sway --to matrices -o updated

[structure]
kind = "matrices"
mass_matrix = { unit = "kg", file = "mass.csv" }               # one column is a diagonal
stiffness_matrix = { unit = "N/m", file = "stiffness.csv" }    # the whole, as modelled
influence = { z = { file = "influence.csv" } }                 # what the ground carries when it moves up
"""
for _span in SPANS:
    STUDY += f"""
[[structure.part]]
name = "{_span}"
stiffness_matrix = {{ unit = "N/m", file = "{_span}.csv" }}
"""
STUDY += "\n[channels]                      # each is at a degree of freedom, from 1\n"
STUDY += "".join(f"node{node} = {{ at = {2 * node + 1} }}\n" for node in SENSORS)
STUDY += '\n[records]\nmodes = ["modes.csv"]\n'


def write_records(folder: Path) -> None:
    size, h, random = 2 * len(SPANS) * ELEMENTS + 2, LENGTH, np.random.default_rng(0)
    pattern = np.array([[12, 6, -12, 6], [6, 4, -6, 2], [-12, -6, 12, -6], [6, 2, -6, 4]])
    element, parts = 1e9 / h**3 * np.outer([1, h, 1, h], [1, h, 1, h]) * pattern, np.zeros((3, size, size))
    for index in range(len(SPANS) * ELEMENTS):
        parts[index // ELEMENTS, 2 * index : 2 * index + 4, 2 * index : 2 * index + 4] += element
    upward = 1 - np.arange(size) % 2
    mass, stiffness = (
        1500 * h * upward,
        parts.sum(axis=0) + np.diag(5e8 * (np.arange(size) % (2 * ELEMENTS) == 0)),
    )
    arrays = {
        "mass": mass,
        "stiffness": stiffness,
        "influence": upward,
        **dict(zip(SPANS, parts, strict=True)),
    }
    for name, array in arrays.items():
        np.savetxt(folder / f"{name}.csv", array, "%.10g", ",")

    inverse_squares, shapes = linalg.eigh(np.diag(mass), stiffness - 0.25 * parts[2])
    hertz, shapes = inverse_squares[:-6:-1] ** -0.5 / (2 * np.pi), shapes[2 * np.array(SENSORS), :-6:-1]
    shapes = shapes / shapes[np.abs(shapes).argmax(axis=0), range(5)] + 0.015 * random.normal(
        size=shapes.shape
    )
    hertz, ratios = hertz * (1 + 0.002 * random.normal(size=5)), 0.01 * np.exp(0.2 * random.normal(size=5))
    headings = ["frequency (Hz)", "damping_ratio", *(f"node{node}" for node in SENSORS)]
    write_table(folder / "modes.csv", headings, np.column_stack([hertz, ratios, shapes.T]).round(4).tolist())
