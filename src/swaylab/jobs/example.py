"""Write one of the examples: a commented study and generated records."""

import ast
import importlib
import tempfile
from pathlib import Path
from types import ModuleType

from swaylab import atomic
from swaylab.errors import InputError, suggestion
from swaylab.jobs import examples


def catalogue() -> dict[str, str]:
    """Each example's first line of description, read without importing it and so without JAX."""
    modules = sorted(Path(examples.__file__).parent.glob("[!_]*.py"))
    texts = {path.stem: ast.get_docstring(ast.parse(path.read_text("utf-8"))) or "" for path in modules}
    return {stem.replace("_", "-"): text.partition("\n")[0] for stem, text in texts.items()}


def write_example(name: str, folder: Path) -> Path:
    """Return the path of its study. A file in `folder` that differs, such as an edited study, is kept."""
    if name not in catalogue():
        raise InputError(f"there is no example {name!r}; {suggestion(name, catalogue())}")
    example = importlib.import_module(f"{examples.__name__}.{name.replace('-', '_')}")
    files = {folder / path: content for path, content in _generated(example).items()}
    for target, content in files.items():
        if target.exists() and not (target.is_file() and target.read_bytes() == content):
            raise InputError(f"{target} exists and is not the example's; choose another folder with -o")
    for target, content in files.items():
        with atomic.staged(target.parent) as stage:
            (stage / target.name).write_bytes(content)
    return folder / "study.toml"


def _generated(example: ModuleType) -> dict[Path, bytes]:
    """Its study and records, by their paths within its folder."""
    with atomic.writing_to(atomic.TEMPORARY), tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch)
        (draft / "study.toml").write_text(example.STUDY, "utf-8")
        example.write_records(draft)
        paths = [path for path in sorted(draft.rglob("*")) if path.is_file()]
        return {path.relative_to(draft): path.read_bytes() for path in paths}
