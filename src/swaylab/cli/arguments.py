"""Arguments that several commands take."""

import re
from pathlib import Path
from typing import Annotated

import typer

from swaylab.base.errors import InputError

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


def span(
    text: str, option: str = "--band", ends_are: str = "frequencies; give them in Hz", example: str = "0.5,20"
) -> tuple[float | str, float | str]:
    """Of an option that takes two ends, each with or without its unit."""
    ends = re.split(r"\s*(?:,|:|\bto\b|(?<=[^eE])-)\s*|(?<=[\dzs])\s+(?=[\d.])", text.strip())
    if len(ends) != 2 or not all(ends):
        raise InputError(f"{option} {text!r} is not two {ends_are}, as in {option} {example}")
    return value(ends[0]), value(ends[1])


def value(text: str) -> float | str:
    """A bare number is in the unit that the help names; other text carries its own."""
    try:
        return float(text)
    except ValueError:
        return text
