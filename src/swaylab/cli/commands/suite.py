from pathlib import Path
from typing import Annotated

import typer

from swaylab.base.errors import InputError
from swaylab.cli.arguments import AsJson, ModelFile, OutputFolder, entries
from swaylab.cli.printing import print_json, print_table, print_warnings


def command(
    model: ModelFile,
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help="The motions.")],
    output: OutputFolder,
    scales: Annotated[
        list[str] | None, typer.Option(metavar="0.5,1,2", help="Multiply each motion by these. Default: 1.")
    ] = None,
    draws: Annotated[
        int, typer.Option(metavar="N", help="Run N sets of parameters, drawn from the fit's uncertainty.")
    ] = 0,
    drift_limits: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B,...", help="Limits for fragility curves: ratios (0.02, 2%) or lengths (40mm)."
        ),
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster, not on this machine.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run a model over motions, scales and draws, and write peaks.csv and report.html."""
    factors = [_scale(text) for text in entries(scales or ["1"])]
    from swaylab.jobs.suite import suite
    from swaylab.report.suite_page import by_scale, fragility_table

    limits = entries(drift_limits)
    result = suite(
        model, inputs, output, scales=factors, draws=draws, drift_limits=limits, scheduler=scheduler
    )
    print_warnings(result.warnings)
    if as_json:
        print_json(result.to_json())
        return
    for table in (by_scale(result), fragility_table(result, result.intensities[0])):
        if table.rows:
            print_table(table.title, table.columns, table.rows)
    resumed = f", {result.resumed:,} of them from the run that was cut short" * bool(result.resumed)
    print(f"Peaks: {(output / 'peaks.csv').resolve()} ({result.runs:,} runs{resumed})")
    print(f"Report: {(output / 'report.html').resolve()}")


def _scale(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise InputError(f"--scales: {text!r} is not a number; give factors as in --scales 0.5,1,2") from None
