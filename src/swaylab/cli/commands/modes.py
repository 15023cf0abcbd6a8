import re
from pathlib import Path
from typing import Annotated

import typer

from swaylab.cli.printing import AsJson, OutputFolder, print_json, print_table, print_warnings
from swaylab.errors import InputError, listed


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file, or a zip or folder of one event.")],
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
    dt: Annotated[
        str | None, typer.Option(metavar="SECONDS", help="The time step, where the file states none.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find frequencies, damping and shapes from responses alone, and write result.json and report.html."""
    from swaylab.jobs.modes import modes
    from swaylab.report.numbers import with_interval

    found = modes(
        file,
        channels=[name.strip() for text in channels or () for name in text.split(",") if name.strip()],
        band=None if band is None else _span(band),
        dt=None if dt is None else _value(dt),
        output=output,
    )
    print_warnings(found.warnings)
    if as_json:
        print_json(found.to_json())
        return
    rows = [
        [number, *with_interval(mode.frequency_hz), *with_interval(mode.damping_ratio, 0.01)]
        for number, mode in enumerate(found.modes, start=1)
    ]
    if rows:
        print_table("Modes", ["mode", "frequency (Hz)", "95% interval", "damping (%)", "95% interval"], rows)
    print(f"Channels: {listed(found.channels, 12)}")
    print(f"Usable band: {found.band_hz[0]:.3g} to {found.band_hz[1]:.3g} Hz")
    print(f"Report: {(output / 'report.html').resolve()}")


def _span(text: str) -> tuple[float | str, float | str]:
    ends = re.split(r"\s*(?:,|:|\bto\b|(?<![eE])-)\s*|(?<=[\dz])\s+(?=[\d.])", text.strip())
    if len(ends) != 2 or not all(ends):
        raise InputError(f"--band {text!r} is not two frequencies; give them in Hz, as in --band 0.5,20")
    return _value(ends[0]), _value(ends[1])


def _value(text: str) -> float | str:
    """A bare number is in the unit that the help names; other text carries its own."""
    try:
        return float(text)
    except ValueError:
        return text
