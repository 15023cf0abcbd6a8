from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from swaylab.cli.arguments import AsJson
from swaylab.cli.printing import print_json, print_table, print_warnings

COLUMNS = ["name", "before", "after", "unit", "change", "95% interval", ""]


def command(
    before: Annotated[
        Path, typer.Argument(metavar="BEFORE", help="The earlier model.sway, or a result of modes.")
    ],
    after: Annotated[Path, typer.Argument(metavar="AFTER", help="The later one.")],
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="Folder for result.json and report.html."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show the change in each parameter and mode between two fits of one structure."""
    from swaylab.jobs.compare import compare
    from swaylab.report.compare_page import cells

    found = compare(before, after, output=output)
    print_warnings(found.warnings)
    if as_json:
        print_json(found.to_json())
        return
    # Parameters of one kind stand together, so that the story that differs stands out.
    kinds = [_kind(name) for name in found.changes]
    names = sorted(found.changes, key=lambda name: kinds.index(_kind(name)))
    modes = [mode for mode in found.modes if mode.observed]
    tables: dict[str, Mapping[str, Any]] = {
        "Parameters": {name: found.changes[name] for name in names},
        "Stories that no sensor parts": {group.name: group for group in found.groups},
        "Modes": {f"mode {mode.before} frequency": mode.frequency_hz for mode in modes}
        | {f"mode {mode.before} damping": mode.damping_ratio for mode in modes if mode.damping_ratio},
    }
    for title, changes in tables.items():
        if changes:
            print_table(title, COLUMNS, [[name, *cells(change)] for name, change in changes.items()])
    print("* Significant, allowing for the number of values compared.")
    for words, own in (
        ("Not measured, but given or kept by a refit", found.held),
        ("Fitted to both at once", found.common),
    ):
        if own:
            print(f"{words}: {', '.join(dict.fromkeys(name.rpartition('.')[2] for name in own))}")
    if output:
        print(f"Report: {(output / 'report.html').resolve()}")


def _kind(name: str) -> list[str]:
    return [part for part in name.split(".") if not part.isdigit()]
