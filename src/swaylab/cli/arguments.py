"""Arguments that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

AsJson = Annotated[bool, typer.Option("--json", help="Print the result alone, as JSON.")]
OutputFolder = Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="Folder for the results.")]
ModelFile = Annotated[
    Path, typer.Argument(metavar="MODEL", help="A .sway file, or a study with no unknowns.")
]
RecordFile = Annotated[Path, typer.Argument(metavar="FILE", help="A file, or a zip or folder of one event.")]
HybridStudy = Annotated[Path, typer.Argument(metavar="STUDY", help="A hybrid study (TOML).")]


def entries(options: list[str] | None) -> list[str]:
    """Of an option that takes a list between commas, and may be repeated."""
    return [entry.strip() for option in options or () for entry in option.split(",") if entry.strip()]
