from pathlib import Path
from typing import Annotated

import typer

from swaylab.cli.arguments import AsJson, OutputFolder, entries, span, value
from swaylab.cli.printing import print_json, print_table, print_warnings

# The latest spells of alarm that are printed.
MAX_SPELLS = 10


def command(
    output: OutputFolder,
    records: Annotated[
        list[Path] | None, typer.Argument(metavar="RECORD...", help="The records, or folders that hold them.")
    ] = None,
    study: Annotated[
        Path | None,
        typer.Option("--study", metavar="STUDY", help="Names the channels, and the inputs of earthquakes."),
    ] = None,
    conditions: Annotated[
        Path | None,
        typer.Option(metavar="TABLE", help="CSV of temperatures and the like, by record or time."),
    ] = None,
    baseline: Annotated[
        str | None,
        typer.Option(metavar="N", help="The first N records, or those to a date, are normal. Default: half."),
    ] = None,
    frequencies: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="CSV of frequencies, in place of records.")
    ] = None,
    false_alarm_every: Annotated[
        int, typer.Option(metavar="N", help="Allow one spell of false alarm in N records.")
    ] = 20_000,
    channels: Annotated[
        list[str] | None, typer.Option(metavar="A,B,...", help="Channels to use. Default: the responses.")
    ] = None,
    band: Annotated[
        str | None, typer.Option(metavar="LOW,HIGH", help="Follow only modes in this band, in Hz.")
    ] = None,
    dt: Annotated[
        str | None, typer.Option(metavar="SECONDS", help="The time step, where the files state none.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Dask cluster, not on this machine.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Follow modes over many records, raise alarms, and write modes.csv, result.json and report.html."""
    from swaylab.jobs.track import track
    from swaylab.report.track_page import modes_table, spells_table, verdict

    result = track(
        records or (),
        output,
        study=study,
        conditions=conditions,
        baseline=baseline,
        frequencies=frequencies,
        false_alarm_every=false_alarm_every,
        channels=entries(channels),
        band=None if band is None else span(band),
        dt=None if dt is None else value(dt),
        scheduler=scheduler,
    )
    print_warnings(result.warnings)
    if as_json:
        print_json(result.to_json())
        return
    for table in (modes_table(result), spells_table(result, MAX_SPELLS)):
        if table.rows:
            print_table(table.title, table.columns, table.rows)
    print(verdict(result))
    resumed = f", {result.resumed:,} of them from an earlier run" * bool(result.resumed)
    print(f"Modes: {(output / 'modes.csv').resolve()} ({len(result.records):,} records{resumed})")
    print(f"Report: {(output / 'report.html').resolve()}")
