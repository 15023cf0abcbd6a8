"""Write a model as a script for another program."""

import os
from pathlib import Path

from swaylab.base import atomic, overwriting, seals
from swaylab.base.errors import InputError, blamed_on, suggestion
from swaylab.exporters import matrices, opensees
from swaylab.models.base import Fit, Model
from swaylab.study.loading import as_model, open_model

TARGETS = {"opensees": opensees.script}


def export(
    model: str | os.PathLike[str] | Model | Fit, output: str | os.PathLike[str], *, to: str = "opensees"
) -> None:
    """Write a model, a model file or a study with no unknowns to the script `output`.

    With `to="matrices"`, `output` is a folder for its mass, stiffness and damping as Matrix Market files.

    >>> swaylab.export("results/model.sway", "building.py")
    """
    path = Path(output)
    if to.lower() == "matrices":
        return _export_matrices(as_model(model), path)
    if to.lower() not in TARGETS:
        raise InputError(f"cannot export to {to!r}; {suggestion(to, [*TARGETS, 'matrices'])}")
    if path.is_dir():
        raise InputError(f"{path} is a folder; name the script to write, as in {path / 'building.py'}")
    write = TARGETS[to.lower()]
    source = None if isinstance(model, Model | Fit) else Path(model)
    overwriting.refuse_inputs([path], filter(None, [source]))
    overwriting.refuse_unless(_is_script, [path], "swaylab export")
    if source:
        with blamed_on(source):
            text = write(open_model(source), source.name)
    else:
        text = write(as_model(model), "a model in memory")
    with atomic.staged(path.parent) as stage:
        (stage / path.name).write_text(text, "utf-8")
        seals.seal(stage / path.name)
        # With no seal, nothing shows whether the script has been edited.
        if path.exists() and not seals.sealed(path):
            overwriting.set_aside([path])


def _export_matrices(model: Model, folder: Path) -> None:
    paths = [folder / name for name in matrices.FILES]
    overwriting.refuse_unless(matrices.is_as_written, paths, "swaylab export")
    with atomic.staged(folder) as stage:
        written = [path.name for path in matrices.write(model, stage)]
    for path in paths:
        if path.name not in written:
            path.unlink(missing_ok=True)


def _is_script(path: Path) -> bool:
    if sums := seals.sealed(path):
        return sums == {path.name: seals.checksum(path)}
    with path.open(encoding="utf-8") as file:
        return "for OpenSeesPy, in N, m, kg and s." in file.readline(200)
