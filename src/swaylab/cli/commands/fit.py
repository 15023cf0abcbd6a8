from pathlib import Path
from typing import Annotated

import typer

from swaylab.cli.arguments import AsJson, OutputFolder
from swaylab.cli.results import print_fit


def command(
    study: Annotated[Path, typer.Argument(metavar="STUDY", help="The study file (TOML).")],
    output: OutputFolder,
    as_json: AsJson = False,
) -> None:
    """Fit a study to its records, and write model.sway, result.json and report.html."""
    from swaylab.jobs.fit import fit

    print_fit(fit(study, output=output), output, as_json)
