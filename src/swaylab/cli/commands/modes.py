from pathlib import Path
from typing import Annotated

import typer

from swaylab.base.errors import listed
from swaylab.cli.arguments import AsJson, OutputFolder, entries, span, value
from swaylab.cli.printing import print_json, print_table, print_warnings


def command(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="A file, zip or folder; several, as setups with references of one name; or a study.",
        ),
    ],
    output: OutputFolder,
    channels: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A,B,...", help="Channels to use, as inspect names them. Default: the responses."
        ),
    ] = None,
    band: Annotated[
        str | None, typer.Option(metavar="LOW,HIGH", help="Search only this band, in Hz.")
    ] = None,
    window: Annotated[
        str | None, typer.Option(metavar="START,END", help="Use only this span, in the file's seconds.")
    ] = None,
    dt: Annotated[
        str | None, typer.Option(metavar="SECONDS", help="The time step, where the file states none.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find frequencies, damping and shapes from responses alone, and write result.json and report.html."""
    from swaylab.jobs.modes import modes
    from swaylab.report.numbers import with_interval

    found = modes(
        files,
        channels=entries(channels),
        band=None if band is None else span(band),
        window=None if window is None else span(window, "--window", "times; give them in seconds", "10,70"),
        dt=None if dt is None else value(dt),
        output=output,
    )
    print_warnings(found.warnings)
    if as_json:
        print_json(found.to_json())
        return
    rows = [
        [number, *with_interval(mode.frequency_hz), *with_interval(mode.damping_ratio, 0.01), mode.confidence]
        for number, mode in enumerate(found.modes, start=1)
    ]
    if rows:
        columns = ["mode", "frequency (Hz)", "95% interval", "damping (%)", "95% interval", "confidence"]
        print_table("Modes", columns, rows)
    for number, mode in enumerate(found.modes, start=1):
        if mode.doubts:
            print(f"Mode {number} is doubtful: {'; '.join(mode.doubts)}")
    if found.rejected:
        print(f"Rejected candidates: {len(found.rejected)}, with their reasons in the report")
    if found.setups:
        print(f"Setups: {listed(found.setups, 12)}")
    print(f"Channels: {listed(found.channels, 12)}")
    print(f"Usable band: {found.band_hz[0]:.3g} to {found.band_hz[1]:.3g} Hz")
    print(f"Report: {(output / 'report.html').resolve()}")
