from pathlib import Path
from typing import Annotated

import typer

from swaylab.cli.arguments import AsJson, OutputFolder, entries
from swaylab.cli.results import print_assessment


def command(
    study: Annotated[Path, typer.Argument(metavar="STUDY", help="A study with [structure] and [channels].")],
    record: Annotated[
        Path, typer.Argument(metavar="RECORD", help="A file, or a zip or folder of one event.")
    ],
    output: OutputFolder,
    drift_limits: Annotated[
        list[str] | None, typer.Option(metavar="A,B,...", help="Ratios (0.02, 2%) or lengths (40mm).")
    ] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="An earlier fit of this building, to start from.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find what one earthquake did to a building, and write report.html, result.json and floors.csv."""
    from swaylab.jobs.assess import assess

    print_assessment(
        assess(study, record, drift_limits=entries(drift_limits), model=model, output=output), output, as_json
    )
