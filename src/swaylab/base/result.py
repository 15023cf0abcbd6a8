"""How any result shows itself: as a short text, as HTML in a notebook, as a DataFrame and as a figure."""

import html
import pkgutil
from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure

# A table, by its headings. The first column names the rows.
Columns = Mapping[str, Any]

TEXT_ROWS, HTML_ROWS = 10, 40
MAX_CELL, MAX_LINE, MAX_WARNINGS = 32, 200, 5


class Result:
    """Base of what a function returns. A subclass gives `_summary` and `_columns`.

    Its plots come from `_plots`: its own, or, for a class below the report, those in report/result_plots.py.
    """

    def _summary(self) -> str:
        """A few words, such as "3 modes"."""
        raise NotImplementedError

    def _columns(self) -> Columns:
        """What `to_frame` holds."""
        raise NotImplementedError

    def _overview(self) -> Columns:
        """What is shown under the summary, if its numbers are too many to read."""
        return self._columns()

    def _plots(self) -> Sequence[Any]:
        # By name, since the report stands above most results, and is loaded only to draw.
        return pkgutil.resolve_name("swaylab.report.result_plots:plots")(self)

    def to_frame(self) -> "DataFrame":
        """The main numbers as a pandas DataFrame, in SI."""
        columns = self._columns()
        return import_pandas().DataFrame(columns).set_index(next(iter(columns)))

    def plot(self) -> "Figure":
        """A Plotly figure. A notebook draws it; elsewhere, call its `show` or `write_html`."""
        return pkgutil.resolve_name("swaylab.report.notebook:figure")(self._plots())

    def __init_subclass__(cls) -> None:
        # A dataclass would write its own, with every array in it, unless the class itself has one.
        cls.__repr__ = Result.__repr__  # type: ignore[method-assign]

    def __repr__(self) -> str:
        rows, notes = self._shown(TEXT_ROWS)
        rows = [[_cut(cell, MAX_CELL) for cell in row] for row in rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        table = ["  ".join(["", *map(str.ljust, row, widths)]).rstrip() for row in rows]
        title = f"{type(self).__name__}: {self._summary()}"
        return "\n".join([_cut(title, MAX_LINE), *table, *(_cut(note, MAX_LINE) for note in notes)])

    def _repr_html_(self) -> str:
        rows, notes = self._shown(HTML_ROWS)
        table = "".join(f"<tr>{_tagged('td' if n else 'th', row)}</tr>" for n, row in enumerate(rows))
        title = f"<p><b>{type(self).__name__}</b>: {html.escape(self._summary())}</p>"
        # These classes keep a notebook from reading mathematics between dollar signs.
        opening = '<div class="tex2jax_ignore mathjax_ignore">'
        return f"{opening}{title}<table>{table}</table>{_tagged('p', notes)}</div>"

    def _shown(self, most: int) -> tuple[list[list[str]], list[str]]:
        """The headings and first rows as text, and the lines to go under them."""
        columns, warnings = self._overview(), getattr(self, "warnings", ())
        count = len(next(iter(columns.values())))
        rows = [list(map(_text, row)) for row in islice(zip(*columns.values(), strict=True), most)]
        notes = [f"... and {counted(count - most, 'more row')}"] * (count > most)
        notes += [f"Warning ({warning.code}): {warning.message}" for warning in warnings[:MAX_WARNINGS]]
        notes += [f"... {len(warnings)} warnings in all"] * (len(warnings) > MAX_WARNINGS)
        return [list(columns), *rows] if rows else [], notes


def columns_of(entries: Iterable[Any], keys: Sequence[str]) -> dict[str, list[Any]]:
    """A table with a row for each entry, and a column for each of these attributes."""
    entries = list(entries)
    return {key: [getattr(entry, key) for entry in entries] for key in keys}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def import_pandas() -> ModuleType:
    try:
        import pandas
    except ImportError:
        raise ImportError("a DataFrame needs pandas; install it with: pip install pandas") from None
    return pandas


def _text(cell: object) -> str:
    return "-" if cell is None else f"{cell:.6g}" if isinstance(cell, float) else str(cell)


def _cut(text: str, most: int) -> str:
    """At most so many characters, and none that a terminal would act on."""
    text = text if len(text) <= most else f"{text[: most - 3]}..."
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _tagged(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{html.escape(text)}</{tag}>" for text in texts)
