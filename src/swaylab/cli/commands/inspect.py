from pathlib import Path
from typing import Annotated

import typer

from swaylab.cli.printing import AsJson, print_json, print_table, print_warnings


def command(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A file, or a zip or folder of one event.")],
    as_json: AsJson = False,
) -> None:
    """List the channels of a record."""
    from swaylab.jobs.inspect import inspect

    found = inspect(file)
    print_warnings(found.warnings)
    if as_json:
        print_json(found.to_json())
        return
    rows = []
    for channel in found.channels:
        notes = [
            channel.description,
            f"starts at {channel.start:g} s" if channel.start else None,
            None if channel.even else "uneven steps",
            f"{channel.missing} missing" if channel.missing else None,
            None if channel.unit else "no unit: the peak is as stored",
        ]
        facts = [channel.name, channel.samples, channel.dt, channel.quantity, channel.unit, channel.peak]
        rows.append([*facts, "; ".join(filter(None, notes))])
    columns = ["channel", "samples", "dt (s)", "quantity", "unit in file", "peak (SI)", "notes"]
    print_table(str(file), columns, rows)
    if found.arrays:
        shapes = [(name, " x ".join(map(str, shape))) for name, shape in found.arrays.items()]
        print_table("Other arrays", ["array", "shape"], shapes)
