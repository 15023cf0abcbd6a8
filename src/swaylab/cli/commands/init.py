from pathlib import Path
from typing import Annotated

import typer

from swaylab.cli.arguments import AsJson, entries
from swaylab.cli.printing import print_json


def command(
    record: Annotated[
        Path, typer.Argument(metavar="RECORD", help="A file, or a zip or folder of one event.")
    ],
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="STUDY", help="The study to write (TOML).")
    ],
    stories: Annotated[int | None, typer.Option(metavar="N", help="Stories above the ground floor.")] = None,
    height: Annotated[
        list[str] | None,
        typer.Option(
            metavar="LENGTH,...", help='Of every story, as in "3.5 m", or of each from the lowest up.'
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Draft a commented study of a building from a record's headers."""
    from swaylab.jobs.init import init

    draft = init(record, output, stories=stories, height=entries(height) or None)
    if as_json:
        print_json(draft.to_json())
        return
    print(f"Study: {output.resolve()}")
    if draft.set_aside:
        print(f"Channels set aside: {len(draft.set_aside)}, with the reasons at its end")
    print(
        *(
            ["To fill in:", *draft.gaps]
            if draft.gaps
            else ["It has no gaps; check it, then run `swaylab assess`"]
        ),
        sep="\n  ",
    )
