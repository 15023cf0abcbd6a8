from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from swaylab.cli.arguments import AsJson
from swaylab.cli.printing import print_json, print_table, print_warnings

if TYPE_CHECKING:
    from swaylab.scoring.changes import Change

COLUMNS = ["before", "after", "unit", "change", "95% interval", ""]


def command(
    before: Annotated[Path, typer.Argument(metavar="BEFORE", help="The earlier model.sway.")],
    after: Annotated[Path, typer.Argument(metavar="AFTER", help="The later model.sway.")],
    as_json: AsJson = False,
) -> None:
    """Show the change in each parameter and mode between two fits of one structure."""
    from swaylab.jobs.compare import compare

    found = compare(before, after)
    print_warnings(found.warnings)
    if as_json:
        print_json(found.to_json())
        return
    # Parameters of one kind stand together, so that the story that differs stands out.
    kinds = [name.rpartition(".")[2] for name in found.changes]
    names = sorted(found.changes, key=lambda name: kinds.index(name.rpartition(".")[2]))
    if names:
        print_table("Parameters", ["name", *COLUMNS], [[n, *_cells(found.changes[n])] for n in names])
    rows = [[f"mode {mode.before} frequency", *_cells(mode.frequency_hz)] for mode in found.modes]
    rows += [[f"mode {m.before} damping", *_cells(m.damping_ratio)] for m in found.modes if m.damping_ratio]
    if rows:
        print_table("Modes", ["name", *COLUMNS], rows)
    print("* The interval leaves out zero.")
    if held := dict.fromkeys(name.rpartition(".")[2] for name in found.held):
        print(f"Not measured, but given or kept by a refit: {', '.join(held)}")


def _cells(change: "Change") -> list[Any]:
    interval = None if change.low is None else f"{change.low:+.2%} to {change.high:+.2%}"
    return [change.before, change.after, change.unit, f"{change.value:+.2%}", interval, "*" * change.clear]
