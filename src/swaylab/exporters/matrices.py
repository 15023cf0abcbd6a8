"""The matrices of a model, with its fitted factors in them, as files for other programs."""

import hashlib
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from scipy import io, sparse

from swaylab.base.errors import InputError
from swaylab.mechanics.structures.assembled import Assembled
from swaylab.mechanics.structures.matrices import Matrices
from swaylab.models.base import Model
from swaylab.models.structural import StructuralModel

FILES = {"mass.mtx": "kg", "stiffness.mtx": "N/m", "damping.mtx": "N s/m"}


def write(model: Model, folder: Path) -> list[Path]:
    """Matrix Market, in SI. The damping of a reduced model is written only if it was given as a matrix."""
    if not isinstance(model, StructuralModel) or not isinstance(model.structure, Assembled):
        raise InputError("only a structure with masses has matrices; fit a building, a beam or matrices")
    model.require_absolute("an export")
    structure, found = model.structure, list[Any]()
    if isinstance(structure, Matrices) and structure.is_reduced:
        found = [structure.whole("mass_matrix"), structure.whole("stiffness_matrix")]
        found += [structure.damping_matrix.sparse] if structure.damping_matrix else []
    else:
        mass, damping, stiffness = structure.matrices()
        found = [np.asarray(matrix) for matrix in (mass, stiffness, damping)]
    for (name, unit), matrix in zip(FILES.items(), found, strict=False):
        io.mmwrite(text := BytesIO(), sparse.coo_array((matrix + matrix.T) / 2), symmetry="symmetric")
        heading, *lines = text.getvalue().decode().splitlines()
        lines = [heading, f"% In {unit}, at small amplitude. {_seal(lines)}", *lines, ""]
        (folder / name).write_text("\n".join(lines), "utf-8")
    return [folder / name for name in list(FILES)[: len(found)]]


def is_as_written(path: Path) -> bool:
    _, comment, *lines = path.read_text("utf-8").splitlines()
    return comment.endswith(_seal(lines))


def _seal(lines: list[str]) -> str:
    """The format allows a comment only at the top, so a script's seal does not serve."""
    return f"swaylab checksum: {hashlib.sha256(' '.join(lines).encode()).hexdigest()[:16]}"
