"""Write a model as a script for another program."""

import os
from pathlib import Path

from swaylab import atomic
from swaylab.errors import InputError, suggestion
from swaylab.model.base import Fit, Model
from swaylab.study import opensees
from swaylab.study.loading import as_model, open_model
from swaylab.study.study import blamed_on

TARGETS = {"opensees": opensees.script}


def export(
    model: str | os.PathLike[str] | Model | Fit, output: str | os.PathLike[str], *, to: str = "opensees"
) -> None:
    """Write a model, a model file or a study with no unknowns to the script `output`."""
    path = Path(output)
    if to.lower() not in TARGETS:
        raise InputError(f"cannot export to {to!r}; {suggestion(to, TARGETS)}")
    if path.is_dir():
        raise InputError(f"{path} is a folder; name the script to write, as in {path / 'building.py'}")
    write = TARGETS[to.lower()]
    if isinstance(model, Model | Fit):
        text = write(as_model(model), "a model in memory")
    else:
        source = Path(model)
        atomic.refuse_overwriting([path], [source])
        with blamed_on(source):
            text = write(open_model(source), source.name)
    with atomic.staged(path.parent) as stage:
        (stage / path.name).write_text(text, "utf-8")
