"""CSV and other tables of text, OpenSees recorders among them."""

import csv
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from swaylab.errors import InputError
from swaylab.records import limits
from swaylab.records.formats import layout
from swaylab.records.formats.columns import Columns
from swaylab.records.formats.source import Source
from swaylab.records.record import Record

SUFFIXES = (".csv", ".tsv", ".txt", ".dat", ".out", ".asc", ".prn", ".tab", ".lvm")
# The layout is found from this many lines, and the rest are read in blocks.
_OPENING = 1000
_BLOCK = 5000
# A spreadsheet's errors, such as #DIV/0!, are no comments.
_COMMENT = r"(?:#+(?!N/A|NAME\?|[A-Z/0]+!)|%+|//)"
_CONTENT = re.compile(rf"""[\s,;|"\x1a]*+(?!{_COMMENT})\S""")


def matches(source: Source) -> bool:
    return source.suffix in SUFFIXES


def _separator(lines: Sequence[str]) -> str | None:
    """What separates the cells of the data; None for spaces."""
    filled = [re.sub(r'"[^"]*"', "0.0", line).strip(" \n") for line in lines if _CONTENT.match(line)]
    sample = [line for line in filled[len(filled) // 2 :][-40:] if re.search(r"\d", line)]

    def mostly(pattern: str) -> bool:
        return 2 * sum(bool(re.search(pattern, line)) for line in sample) > len(sample)

    for separator in ";|":
        if mostly(re.escape(separator)):
            return separator
    if mostly("\t") and not mostly(r",\s*\t|\t,"):
        return "\t"
    spaced_decimal_commas = r"^(?:[-+]?\d+(?:,\d+)?(?:[eE][-+]?\d+)? +)+[-+]?\d+(?:,\d+)?(?:[eE][-+]?\d+)?$"
    if not mostly(",") or mostly(spaced_decimal_commas):
        return None
    pair = re.compile(r"[-+]?\d+(,\d+([eE][-+]?\d+)?)?")
    if all(map(pair.fullmatch, sample)):
        # Two columns of whole numbers, or one with a decimal comma.
        header = [line for line in filled if not re.match(r"[-+]?\d", line)]
        if any(re.search(r"^-0,|,0\d", line) for line in filled) or (header and "," not in header[-1]):
            return None
        if not header:
            raise InputError(f"{sample[0]} may be one number or two; add a header that names the columns")
    return ","


def _split(line: str, separator: str | None) -> list[str]:
    if separator is None:
        return [cell.strip('"') for cell in line.split()]
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])


def _rows(lines: Sequence[str], separator: str | None) -> list[list[str]]:
    """One row a line. A quoted name may run over lines: those after its first are left blank."""
    rows: list[list[str]] = []
    while len(rows) < len(lines):
        at, taken = len(rows), 1
        row = _split(lines[at], separator)
        if separator and row and row[-1].endswith("\n"):
            reader = csv.reader(lines[at : at + 20], delimiter=separator, skipinitialspace=True)
            whole = next(reader)
            if not whole[-1].endswith("\n"):
                row, taken = whole, reader.line_num
        rows += [row] + [[]] * (taken - 1)
    return rows


def _spaced_names(line: str, width: int) -> list[str]:
    """Split a header over columns that spaces separate, though its names may hold spaces too."""
    text = line.strip().lstrip("#% ")
    for pattern in (
        r'"[^"]*"|[^\s(\[]+(?:\s*(?:\([^()]*\)|\[[^\[\]]*\]))?|\([^()]*\)|\[[^\[\]]*\]',
        r"\S+(?: \S+)*",
        r"[^,;]+",
        r"[^)\]]+[)\]]?",
    ):
        names = [name.strip(' ,;"') for name in re.findall(pattern, text)]
        if len(names) == width:
            return names
    return [text]


def _blocks(lines: Iterable[tuple[int, str]]) -> Iterator[list[tuple[int, str]]]:
    filled = (pair for pair in lines if _CONTENT.match(pair[1]))
    while block := list(itertools.islice(filled, _BLOCK)):
        yield block


def _values(block: list[tuple[int, str]], columns: Columns, separator: str | None) -> np.ndarray:
    """A block of lines as numbers: by NumPy where it is clean, else cell by cell."""
    texts = [line for _, line in block]
    width = len(columns.kinds)
    try:
        if columns.decimal == ",":
            if separator == "," or any("." in line for line in texts):
                raise ValueError
            texts = [line.replace(",", ".") for line in texts]
        table = np.loadtxt(
            [line.rstrip(f"\n {separator or ''}") for line in texts],
            delimiter=separator,
            ndmin=2,
            comments=None,
        )
        if columns.used[-1] < table.shape[1] <= width and "stamp" not in columns.kinds:
            return table[:, columns.used]
    except ValueError:
        pass
    return columns.values((number, _split(line, separator)) for number, line in block)


def read(source: Source) -> Record:
    text = source.text()
    opening = list(itertools.islice(text, _OPENING))
    declared = re.fullmatch(r'"?sep=(.)"?\s*', opening[0], re.IGNORECASE) if opening else None
    if declared:
        opening[0] = "\n"
    separator = declared[1] if declared else _separator(opening)
    every = _rows([re.sub(rf"^\s*{_COMMENT}(?![,;\t]) *", "", line) for line in opening], separator)
    rows = [row if _CONTENT.match(line) else [] for row, line in zip(every, opening, strict=True)]
    if separator is None:
        first, kinds = layout.find_data(rows)
        every = [_spaced_names(line, len(kinds)) for line in opening[:first]]
    columns = Columns.of(rows, every, separator)
    body = enumerate(itertools.chain(opening[columns.first :], text), columns.first + 1)
    tables, lines, count = [], [], 0
    for block in _blocks(body):
        tables.append(_values(block, columns, separator).T)
        lines.append(np.array([number for number, _ in block]))
        count += tables[-1].size
        limits.check_samples(count)
    table = np.concatenate(tables, axis=1, out=np.empty((len(columns.used), count // len(columns.used)))).T
    del tables
    return columns.record(table, np.concatenate(lines), recorder=source.suffix == ".out")
