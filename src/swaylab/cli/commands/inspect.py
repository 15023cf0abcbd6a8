from typing import TYPE_CHECKING, Any

from swaylab.cli.arguments import AsJson, RecordFile
from swaylab.cli.printing import print_json, print_table, print_warnings

if TYPE_CHECKING:
    from swaylab.jobs.inspect import ChannelSummary


def command(
    file: RecordFile,
    as_json: AsJson = False,
) -> None:
    """List the channels of a record."""
    from swaylab.jobs.inspect import inspect

    found = inspect(file)
    print_warnings(found.warnings)
    if as_json:
        print_json(found.to_json())
        return
    channels = found.channels
    columns: dict[str, list[Any]] = {
        "channel": [channel.name for channel in channels],
        "samples": [channel.samples for channel in channels],
        "dt (s)": [channel.dt for channel in channels],
        "quantity": [channel.quantity for channel in channels],
        "unit in file": [channel.unit for channel in channels],
        "peak (SI)": [channel.peak for channel in channels],
    }
    dates = {channel.date for channel in channels}
    stated: dict[str, list[Any]] = {
        "location": [channel.description for channel in channels],
        "direction": [_direction(channel) for channel in channels],
        "first sample": [channel.date for channel in channels] if len(dates) > 1 else [],
        "notes": [_notes(channel) for channel in channels],
    }
    columns |= {heading: cells for heading, cells in stated.items() if any(cells)}
    title = f"{file}, from {dates.pop()}" if len(dates) == 1 and None not in dates else str(file)
    print_table(title, list(columns), zip(*columns.values(), strict=True))
    if found.arrays:
        shapes = [(name, " x ".join(map(str, shape))) for name, shape in found.arrays.items()]
        print_table("Other arrays", ["array", "shape"], shapes)


def _direction(channel: "ChannelSummary") -> str | None:
    if channel.dip in (-90, 90):
        return "up" if channel.dip == -90 else "down"
    azimuth = None if channel.azimuth is None else f"{channel.azimuth:g} deg"
    dip = f"dip {channel.dip:g} deg" if channel.dip else None
    return ", ".join(filter(None, (azimuth, dip))) or channel.component


def _notes(channel: "ChannelSummary") -> str:
    notes = [
        f"starts at {channel.start:.10g} s" if channel.start else None,
        None if channel.even else "uneven steps",
        f"{channel.missing} missing" if channel.missing else None,
        None if channel.unit else "no unit: the peak is as stored",
    ]
    return "; ".join(filter(None, notes))
