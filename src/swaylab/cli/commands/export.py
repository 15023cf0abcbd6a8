from pathlib import Path
from typing import Annotated

import typer

from swaylab.cli.arguments import AsJson, ModelFile
from swaylab.cli.printing import print_json


def command(
    model: ModelFile,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The script to write.")],
    to: Annotated[str, typer.Option(metavar="PROGRAM", help="The program to write for.")] = "opensees",
    as_json: AsJson = False,
) -> None:
    """Write an oscillator or a shear building as an OpenSeesPy script."""
    from swaylab.jobs.export import export

    export(model, output, to=to)
    if as_json:
        print_json({"script": str(output.resolve())})
    else:
        print(f"Script: {output.resolve()}")
