"""Results on standard output; progress and warnings on standard error."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from swaylab.base.errors import Notice
from swaylab.base.progress import Advance


def print_json(result: Any) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))


def print_warnings(warnings: Iterable[Notice]) -> None:
    for warning in warnings:
        print(f"warning [{warning.code}]: {warning.message}", file=sys.stderr)


def print_table(title: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    # Text, so that a channel named "[red]" is not taken for markup.
    table = Table(title=Text(title), title_justify="left", box=box.SIMPLE_HEAD)
    for column in columns:
        table.add_column(Text(column), overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)


def _cell(cell: Any) -> str:
    if cell is None:
        return "-"
    return f"{cell:.5g}" if isinstance(cell, float) else str(cell)


@contextmanager
def progress_bar(label: str, total: int) -> Iterator[Advance]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress, TimeElapsedColumn

    console = Console(stderr=True)
    if not console.is_terminal:
        print(f"{label}...", file=sys.stderr, flush=True)
    columns = (*Progress.get_default_columns(), TimeElapsedColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bars:
        bar = bars.add_task(escape(label), total=total)
        yield lambda steps: bars.advance(bar, steps)
