from pathlib import Path
from typing import Annotated

import typer

from swaylab.base import atomic
from swaylab.cli.arguments import AsJson
from swaylab.cli.printing import print_json, print_table
from swaylab.cli.results import print_assessment, print_fit


def command(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Leave out to list them.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="DIR", help="Default: the example's name.")
    ] = None,
    run: Annotated[bool, typer.Option(help="Run the example after writing it.")] = True,
    as_json: AsJson = False,
) -> None:
    """List the examples, or write one (a commented study and its records) and run it."""
    from swaylab.jobs.example import assessed, catalogue, write_example

    if name is None:
        if as_json:
            print_json({"examples": [{"name": n, "description": text} for n, text in catalogue().items()]})
        else:
            print_table("Examples", ["name", "shows"], catalogue().items())
        return
    folder = output or Path(name)
    with atomic.claimed(folder):
        if run and (given := assessed(name)):
            from swaylab.jobs.assess import assess

            study, limits = write_example(name, folder), given["drift_limits"]
            print_assessment(
                assess(study, folder / given["record"], drift_limits=limits, output=folder), folder, as_json
            )
            return
        if run:
            from swaylab.jobs.fit import check_folder, fit

            check_folder(folder)
            print_fit(fit(write_example(name, folder), output=folder), folder, as_json)
            return
        study = write_example(name, folder)
    if as_json:
        print_json({"study": str(study.resolve())})
    else:
        print(f"Study: {study.resolve()}")
