"""The `swaylab` command."""

import importlib
import pkgutil
import sys

import typer

from swaylab import progress
from swaylab.cli import commands
from swaylab.cli.compile_cache import keep_compiled_programs
from swaylab.cli.printing import progress_bar
from swaylab.errors import InputError, RunError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def _start() -> None:
    """Identify a structure from its vibration records, and predict its response to other shaking."""
    keep_compiled_programs()


for _module in pkgutil.iter_modules(commands.__path__):
    app.command(_module.name)(importlib.import_module(f"{commands.__name__}.{_module.name}").command)


def main() -> None:
    try:
        with progress.shown_by(progress_bar):
            app(prog_name="swaylab")
    except (InputError, RunError) as error:
        print("error:", " ".join(str(error).splitlines()), file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
