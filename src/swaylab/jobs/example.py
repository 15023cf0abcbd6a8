"""Write one of the examples: a commented study and generated records."""

import ast
import importlib
import os
import tempfile
import tomllib
from pathlib import Path
from types import ModuleType
from typing import Any

from swaylab.base import atomic
from swaylab.base.errors import InputError, suggestion
from swaylab.jobs import examples


def catalogue() -> dict[str, str]:
    """Each example's first line of description, read without importing it and so without JAX."""
    modules = sorted(Path(examples.__file__).parent.glob("[!_]*.py"))
    texts = {path.stem: ast.get_docstring(ast.parse(path.read_text("utf-8"))) or "" for path in modules}
    return {stem.replace("_", "-"): text.partition("\n")[0] for stem, text in texts.items()}


def write_example(name: str, folder: Path) -> Path:
    """Return the path of its study. Only files that `folder` lacks are written, and none may differ."""
    files = {folder / path: content for path, content in _generated(_module(name)).items()}
    missing = [target for target in files if not os.path.lexists(target)]
    for target, content in files.items():
        if target not in missing and not _alike(target, content):
            raise InputError(f"{target} exists and is not the example's; choose another folder with -o")
    for target in missing:
        with atomic.staged(target.parent) as stage:
            (stage / target.name).write_bytes(files[target])
    return folder / "study.toml"


def assessed(name: str) -> dict[str, Any] | None:
    """The record and drift limits of an example that is run by `assess`, and not by `fit`."""
    return getattr(_module(name), "ASSESSED", None)


def _module(name: str) -> ModuleType:
    if name not in catalogue():
        raise InputError(f"there is no example {name!r}; {suggestion(name, catalogue())}")
    return importlib.import_module(f"{examples.__name__}.{name.replace('-', '_')}")


def _alike(path: Path, content: bytes) -> bool:
    """Another release or machine may word a comment differently, or round the last digits."""
    import numpy as np

    try:
        found, wanted = path.read_text("utf-8"), content.decode()
        if path.suffix == ".toml":
            return tomllib.loads(found) == tomllib.loads(wanted)
        (heading, *rows), (own_heading, *own_rows) = found.splitlines(), wanted.splitlines()
        if heading != own_heading or len(rows) != len(own_rows):
            return False
        table, own = np.loadtxt(rows, delimiter=","), np.loadtxt(own_rows, delimiter=",")
        return bool(np.all(np.abs(table - own) <= 0.01 * np.abs(own).max(axis=0)))
    except (OSError, ValueError):
        return False


def _generated(example: ModuleType) -> dict[Path, bytes]:
    """Its study and records, by their paths within its folder."""
    with atomic.writing_to(atomic.TEMPORARY), tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch)
        (draft / "study.toml").write_text(example.STUDY, "utf-8")
        example.write_records(draft)
        paths = [path for path in sorted(draft.rglob("*")) if path.is_file()]
        return {path.relative_to(draft): path.read_bytes() for path in paths}
